// Keeps a caller's floating-point mode out of `long double` results, and their exceptions from the
// caller.
#pragma once

#include <cfenv>
#include <cstdint>

namespace upsweep::simd {

/// While it lives, this thread's `long double` arithmetic rounds to nearest at full precision, and
/// traps nothing. Afterwards the mode and the exception flags are as they were. Each thread needs
/// its own. Only accesses to memory are sure to stay inside the scope.
class long_double_scope {
 public:
  long_double_scope(const long_double_scope&) = delete;
  long_double_scope& operator=(const long_double_scope&) = delete;

#ifdef __x86_64__  // whose whole environment takes longer to save than a short scan does
  long_double_scope() {
    asm volatile("fnstcw %0\n\tfnstsw %1" : "=m"(mode_), "=m"(status_) : : "memory");
    if (mode_ != standard) write(standard);
  }
  ~long_double_scope() {
    std::uint16_t status = 0;
    asm volatile("fnstsw %0" : "=m"(status) : : "memory");
    // Before the mode returns, since unmasking a raised flag would trap.
    if ((status & flags) != (status_ & flags)) restore_flags();
    if (mode_ != standard) write(mode_);
  }

 private:
  static constexpr std::uint16_t flags = 0x3f;
  static constexpr std::uint16_t standard = 0x37f;

  static void write(std::uint16_t mode) { asm volatile("fldcw %0" : : "m"(mode) : "memory"); }

  void restore_flags() const {
    if ((status_ & flags) == 0) {
      asm volatile("fnclex" : : : "memory");
      return;
    }
    std::uint32_t environment[7] = {};  // the status word is second
    asm volatile("fnstenv %0" : "=m"(environment) : : "memory");
    environment[1] = (environment[1] & ~std::uint32_t{flags}) | (status_ & flags);
    asm volatile("fldenv %0" : : "m"(environment) : "memory");
  }

  std::uint16_t mode_ = 0;
  std::uint16_t status_ = 0;
#else
  long_double_scope() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~long_double_scope() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace upsweep::simd
