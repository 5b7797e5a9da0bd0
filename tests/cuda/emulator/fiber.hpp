// A function with a stack of its own. swapcontext() makes a system call at each switch, and a test
// switches millions of times, so contexts only start fibers and _longjmp() moves between them.
#pragma once

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <setjmp.h>
#include <ucontext.h>

#include <cstddef>
#include <memory>

namespace upsweep::emulator {

class fiber {
 public:
  /// `entry` runs at the first resume(), and must never return.
  explicit fiber(void (*entry)()) : entry_(entry), stack_(new char[stack_bytes]) {}

  /// Runs the fiber until it suspends.
  void resume() {
    current = this;
    if (_setjmp(host) != 0) return;
    if (started_) jump(place_, 1);
    started_ = true;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stack_.get();
    context.uc_stack.ss_size = stack_bytes;
    makecontext(&context, entry_, 0);
    setcontext(&context);
  }

  /// Returns from the resume() that is running this fiber.
  static void suspend() {
    if (_setjmp(current->place_) == 0) jump(host, 1);
  }

 private:
  // Enough for unoptimised code, and no power of two, so that stacks spread over the cache's sets.
  static constexpr std::size_t stack_bytes = 48 * 1024 + 320;

  // The C library's own. The wrappers of fortified and sanitized builds take the stack that a jump
  // leaves for dead: one refuses, and the other makes a system call and drops its checks.
  static inline const auto jump =
      reinterpret_cast<void (*)(jmp_buf, int)>(dlsym(dlopen(LIBC_SO, RTLD_NOW), "_longjmp"));

  static inline fiber* current;
  static inline jmp_buf host;

  void (*entry_)();
  std::unique_ptr<char[]> stack_;
  jmp_buf place_{};
  bool started_ = false;
};

}  // namespace upsweep::emulator
