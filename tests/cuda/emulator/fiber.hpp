// A function with a stack of its own. swapcontext() makes a system call at each switch, and a test
// switches millions of times, so contexts only start fibers and _longjmp() moves between them.
#pragma once

#include <sanitizer/common_interface_defs.h>
#include <setjmp.h>
#include <ucontext.h>

#include <cstddef>
#include <memory>

// Null, unless the address sanitizer is linked in.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace upsweep::emulator {

class fiber {
 public:
  /// `entry` runs at the first resume(), and must never return.
  explicit fiber(void (*entry)()) : entry_(entry), stack_(new char[stack_bytes]) {}

  /// Runs the fiber until it suspends.
  void resume() {
    current = this;
    if (_setjmp(host) != 0) return arrive(nullptr, nullptr);
    leave_for(stack_.get(), stack_bytes);
    if (started_) _longjmp(place_, 1);
    started_ = true;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stack_.get();
    context.uc_stack.ss_size = stack_bytes;
    makecontext(&context, start, 0);
    setcontext(&context);
  }

  /// Returns from the resume() that is running this fiber.
  static void suspend() {
    if (_setjmp(current->place_) != 0) return arrive(&host_stack, &host_bytes);
    leave_for(host_stack, host_bytes);
    _longjmp(host, 1);
  }

 private:
  // Enough for unoptimised code, and no power of two, so that stacks spread over the cache's sets.
  static constexpr std::size_t stack_bytes = 48 * 1024 + 320;

  static void start() {
    arrive(&host_stack, &host_bytes);
    current->entry_();
  }

  static void leave_for(const void* stack, std::size_t bytes) {
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&frames, stack, bytes);
  }

  static void arrive(const void** from, std::size_t* bytes) {
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(frames, from, bytes);
  }

  static inline fiber* current;
  static inline jmp_buf host;
  static inline const void* host_stack;
  static inline std::size_t host_bytes;
  static inline void* frames;  // the sanitizer's own

  void (*entry_)();
  std::unique_ptr<char[]> stack_;
  jmp_buf place_{};
  bool started_ = false;
};

}  // namespace upsweep::emulator
