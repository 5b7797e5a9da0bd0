// What the threads of one run_watched() share.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include <upsweep/detail/parallel/function_ref.hpp>

namespace upsweep::parallel {

class watch {
 public:
  /// Puts this thread under a watch, or under none, while it lives.
  class scope {
   public:
    explicit scope(watch* inner) : outer_(std::exchange(current, inner)) {}
    ~scope() { current = outer_; }
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;

   private:
    watch* outer_;
  };

  explicit watch(detail::function_ref<bool()> should_stop) : should_stop_(should_stop) {}

  static inline thread_local watch* current = nullptr;  // this thread's, if any

  /// Asks whether to stop, if this is the thread that made the watch and it is time to.
  void look();

  [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

 private:
  detail::function_ref<bool()> should_stop_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_look_;  // from the first, so short work reads no clock
  std::atomic<bool> stopped_ = false;
};

}  // namespace upsweep::parallel
