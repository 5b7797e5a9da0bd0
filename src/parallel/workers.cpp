// One task makes oneTBB start a worker for every slot of the arena, and its workers start one
// another, so one that cannot be started aborts the process. Hence the room is checked beforehand,
// and where there is too little of it, or of CPU time, the work goes to a narrower arena.
#include "parallel/workers.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <map>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include "parallel/quota.hpp"

namespace upsweep::parallel {
namespace {

// Ample for hundreds of workers to start. Any that have not come by then are at other work.
constexpr std::chrono::milliseconds roll_call_time{50};

// Address space beside the stack: glibc's heap for a thread is 64 MiB, and the rest is for oneTBB's
// allocator and the kernels' buffers.
constexpr std::size_t working_bytes = std::size_t{72} << 20;

/// A thread that does nothing but count against the limits until `gate` is free.
struct stand_in {
  std::mutex* gate = nullptr;
  void* memory = nullptr;
  pthread_t thread{};
  long id = 0;

  bool start(const pthread_attr_t& attributes) {
    memory = mmap(nullptr, working_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return false;
    if (pthread_create(&thread, &attributes, wait, this) == 0) return true;
    munmap(memory, working_bytes);
    return false;
  }

  void end() const {
    pthread_join(thread, nullptr);
    // Linux counts a thread for a moment longer than it takes to join it.
    while (syscall(SYS_tgkill, getpid(), id, 0) == 0) std::this_thread::yield();
    munmap(memory, working_bytes);
  }

  static void* wait(void* address) {
    auto& self = *static_cast<stand_in*>(address);
    self.id = syscall(SYS_gettid);
    const std::lock_guard pass(*self.gate);
    return nullptr;
  }
};

/// How many of `wanted` more threads, with stacks of that size and memory to work in, the process
/// can have at once. It finds out by starting them, since limits of many kinds decide that. They
/// are gone when it returns.
int room_for_threads(int wanted, std::size_t stack_bytes) {
  std::mutex gate;
  std::vector<stand_in> all(wanted, {&gate});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  int started = 0;
  gate.lock();
  while (started < wanted && all[started].start(attributes)) ++started;
  gate.unlock();
  pthread_attr_destroy(&attributes);
  for (int k = 0; k < started; ++k) all[k].end();
  return started;
}

/// An arena with `width` - 1 workers, and a slot of their own for each of `width` callers.
class narrow_arena {
 public:
  explicit narrow_arena(int width) : arena_(2 * width - 1, width), free_slots_(width) {
    arena_.initialize();  // which, having thrown once, would spin in execute()
  }

  static narrow_arena& of_width(int width) {
    static std::mutex mutex;
    static auto& all = *new std::map<int, narrow_arena>;  // threads may use them during exit
    const std::lock_guard lock(mutex);
    return all.try_emplace(width, width).first->second;
  }

  /// Runs nothing if callers alone fill the width. oneTBB would move the work to another thread.
  void run(detail::function_ref<void()> work) {
    const struct slot {
      std::atomic<int>& free;
      bool held = free-- > 0;
      ~slot() { ++free; }
    } own{free_slots_};
    if (!own.held) return;
    std::fenv_t mode;
    std::fegetenv(&mode);
    arena_.execute([&] {
      std::fesetenv(&mode);  // an arena imposes that of its first caller
      work();
    });
  }

 private:
  tbb::task_arena arena_;
  std::atomic<int> free_slots_;
};

void run_at_width(int width, int whole, detail::function_ref<void()> work) {
  if (width == whole) {
    work();
  } else if (width > 1) {
    narrow_arena::of_width(width).run(work);
  }
}

/// Has all the workers start now, while the room is known to be there.
void call_the_roll(int width) {
  const auto deadline = std::chrono::steady_clock::now() + roll_call_time;
  std::atomic<int> absent = width;
  const auto answer = [&] {
    --absent;
    while (absent > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  };
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::task_group group(context);
    for (int k = 1; k < width; ++k) group.run(answer);
    answer();
    group.wait();
  });
}

/// `width`, or as much of it as there are threads for.
int started_width(int width, int whole) {
  static std::atomic<int> started = 1;
  static std::atomic<bool> full = false;
  static std::mutex mutex;
  if (width <= started || full) return std::min<int>(width, started);
  const std::lock_guard lock(mutex);
  if (const int missing = width - started; missing > 0 && !full) {
    const int room = room_for_threads(
        missing + 1, tbb::global_control::active_value(tbb::global_control::thread_stack_size));
    // The program needs room too. So half of too little is taken, and only once.
    const int reached = started + (room > missing ? missing : room / 2);
    if (reached > started) run_at_width(reached, whole, [&] { call_the_roll(reached); });
    started = reached;
    full = 1 < reached && reached < width;
  }
  return std::min<int>(width, started);
}

int whole_width() {
  const std::size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(tbb::this_task_arena::max_concurrency(), allowed));
}

}  // namespace

int arena_width() {
  // If oneTBB runs out of memory as it first counts the cores, every later call of it spins.
  static const bool usable = [] {
    try {
      return whole_width() > 0;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }();
  return usable ? whole_width() : 1;
}

void with_workers(int size, detail::function_ref<void()> work) {
  const int whole = arena_width();
  // A team that is larger than the quota was asked for by number.
  const int paid = size <= cpu_quota() ? std::min(whole, cpu_quota()) : whole;
  run_at_width(started_width(paid, whole), whole, work);
}

}  // namespace upsweep::parallel
