// Keeps a caller's floating-point mode out of the results.
#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace upsweep::simd {

/// Rounds to nearest and keeps subnormals on this thread while it lives. Linking a program with
/// -ffast-math turns on flush-to-zero for the whole process, which would change the bits.
/// Threads that parallel::run_team starts inherit the mode.
class ieee_scope {
 public:
  ieee_scope() : saved_(read() & mode_bits) {
    if (saved_ != 0) write(read() & ~mode_bits);
  }
  ~ieee_scope() {
    if (saved_ != 0) write(read() | saved_);
  }
  ieee_scope(const ieee_scope&) = delete;
  ieee_scope& operator=(const ieee_scope&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t mode_bits = 0xe040;  // MXCSR: FTZ, rounding, DAZ
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t mode_bits = 0x1c00000;  // FPCR: FZ, rounding
  static std::uint64_t read() {
    std::uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  static constexpr std::uint64_t mode_bits = 0;
  static std::uint64_t read() { return 0; }
  static void write(std::uint64_t) {}
#endif

  std::uint64_t saved_;
};

}  // namespace upsweep::simd
