// Keeps a caller's floating-point mode out of the results, and the kernels' exceptions from the
// caller.
#pragma once

#include <cstdint>

#include <upsweep/detail/simd/long_double_scope.hpp>

namespace upsweep::simd {

/// While it lives, this thread's `float` and `double` arithmetic rounds to nearest, keeps
/// subnormals and traps nothing. Afterwards the mode and the exception flags are as they were.
///
/// Linking a program with -ffast-math turns on flush-to-zero for the whole process, which would
/// change the bits. Regrouped operands and unused vector lanes raise exceptions that a plain loop
/// does not. Threads that parallel::run_team starts inherit the mode, but need a scope of their own
/// to keep their flags.
///
/// Only accesses to memory are sure to stay inside the scope.
#if defined(__x86_64__)
class ieee_scope {
 public:
  ieee_scope() {
    asm volatile("stmxcsr %0" : "=m"(saved_) : : "memory");
    if ((saved_ & ~flags) != standard) write(standard | (saved_ & flags));
  }
  // Writing costs a third of what reading again would, to see whether it is needed.
  ~ieee_scope() { write(saved_); }
  ieee_scope(const ieee_scope&) = delete;
  ieee_scope& operator=(const ieee_scope&) = delete;

 private:
  static constexpr std::uint32_t flags = 0x3f;
  static constexpr std::uint32_t standard = 0x1f80;  // MXCSR with every exception masked

  static void write(const std::uint32_t& mode) {
    asm volatile("ldmxcsr %0" : : "m"(mode) : "memory");
  }

  std::uint32_t saved_ = 0;
};
#elif defined(__aarch64__)
class ieee_scope {
 public:
  ieee_scope() {
    asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(mode_), "=r"(flags_) : : "memory");
    if (mode_ != 0) asm volatile("msr fpcr, xzr" : : : "memory");
  }
  ~ieee_scope() {
    std::uint64_t flags = 0;
    asm volatile("mrs %0, fpsr" : "=r"(flags) : : "memory");
    if (flags != flags_) asm volatile("msr fpsr, %0" : : "r"(flags_) : "memory");
    if (mode_ != 0) asm volatile("msr fpcr, %0" : : "r"(mode_) : "memory");
  }
  ieee_scope(const ieee_scope&) = delete;
  ieee_scope& operator=(const ieee_scope&) = delete;

 private:
  std::uint64_t mode_ = 0;
  std::uint64_t flags_ = 0;
};
#else
using ieee_scope = long_double_scope;  // which covers every type there
#endif

}  // namespace upsweep::simd
