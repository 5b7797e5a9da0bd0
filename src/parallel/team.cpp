#include <upsweep/detail/parallel/team.hpp>

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <new>
#include <thread>

#include <upsweep/detail/parallel/interrupt.hpp>

#include "parallel/openmp.hpp"
#include "parallel/watch.hpp"
#include "parallel/workers.hpp"

namespace upsweep::parallel {
namespace {

// A wait that has lasted this long is made only a few percent longer by sleeping through it.
constexpr std::chrono::milliseconds eager_wait{5};
constexpr std::chrono::microseconds lazy_wait_slice{100};

class team {
 public:
  team(int size, detail::function_ref<void(int)> body) : size_(size), body_(body) {}

  /// Returns false, with no member run, if there is no worker or no memory to reach one.
  bool run() {
    try {
      if (lent_ != nullptr) {
        share_with_openmp();
      } else {
        with_workers(size_, [this] { share_with_workers(); });
      }
    } catch (const std::bad_alloc&) {
      if (finished_ > 0) throw;
    }
    if (failure_) std::rethrow_exception(failure_);
    return finished_ > 0;
  }

 private:
  void share_with_workers() {
    tbb::this_task_arena::isolate([&] {
      // Its own context: cancelling the caller's tasks must not leave an output half written.
      tbb::task_group_context context(
          tbb::task_group_context::isolated,
          tbb::task_group_context::default_traits | tbb::task_group_context::fp_settings);
      tbb::task_group group(context);
      for (int member = 1; member < size_; ++member) group.run([this] { run_next(); });
      run_member(0);
      if (watch_ != nullptr) keep_watch();
      group.wait();
    });
  }

  void share_with_openmp() {
    const std::thread::id caller = std::this_thread::get_id();
    std::fenv_t mode;
    std::fegetenv(&mode);
    auto take_part = [&] {
      if (std::this_thread::get_id() == caller) {
        run_member(0);
        return watch_ != nullptr ? keep_watch() : run_the_rest();
      }
      const openmp_threads::scope lends(lent_);
      std::fenv_t own;
      std::fegetenv(&own);
      std::fesetenv(&mode);
      run_the_rest();
      std::fesetenv(&own);
    };
    lent_->region([](void* part) { (*static_cast<decltype(take_part)*>(part))(); }, &take_part,
                  lent_->count, 0);
  }

  void run_member(int member) {
    const watch::scope watched(watch_);
    try {
      // Isolated, so that a body that calls oneTBB cannot pick up a team-mate that waits for it.
      lent_ != nullptr ? body_(member) : tbb::this_task_arena::isolate([&] { body_(member); });
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    ++finished_;
  }

  bool run_next() {
    const int member = next_++;
    if (member < size_) run_member(member);
    return member < size_;
  }

  void run_the_rest() {
    while (run_next()) {
    }
  }

  // Only the calling thread can learn that the work is to stop, so it must not wait in the runtime.
  void keep_watch() {
    run_the_rest();
    const auto lazy_from = std::chrono::steady_clock::now() + eager_wait;
    while (finished_ < size_) {
      watch_->look();
      if (std::chrono::steady_clock::now() < lazy_from) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(lazy_wait_slice);
      }
    }
  }

  int size_;
  detail::function_ref<void(int)> body_;
  watch* watch_ = watch::current;
  const openmp_threads* lent_ = openmp_threads::current;
  std::atomic<int> next_ = 1;
  std::atomic<int> finished_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_team(int size, detail::function_ref<void(int)> body) {
  if (size > 1 && threads(size).count() > 1 && team(size, body).run()) return;
  for (int member = 0; member < size; ++member) body(member);
}

}  // namespace upsweep::parallel
