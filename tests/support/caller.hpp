// The states that a caller's thread may be in. It needs nothing of the library.
#pragma once

#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <functional>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace upsweep::test {

/// Runs `call` on a thread with a stack of 32 KiB, or the least that the system allows.
inline void on_a_small_stack(std::function<void()> call) {
  std::size_t bytes = 32 << 10;
#ifdef __has_feature
#if __has_feature(address_sanitizer)
  bytes *= 8;  // it multiplies the size of each frame, so only an ordinary build tests the limit
#endif
#endif
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<std::size_t>(bytes, PTHREAD_STACK_MIN));
  pthread_attr_setguardsize(&attributes, 1 << 20);  // so that no frame can jump over it
  const auto start = [](void* body) -> void* {
    (*static_cast<decltype(call)*>(body))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &call), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

enum class float_mode { standard, flushing, upward, trapping };

inline constexpr float_mode unusual_modes[] = {float_mode::flushing, float_mode::upward,
                                               float_mode::trapping};

/// Runs `call` in `mode`, where the machine has that.
inline void in_mode(float_mode mode, const std::function<void()>& call) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetenv(FE_DFL_ENV);
#ifdef __x86_64__
  if (mode == float_mode::flushing) _mm_setcsr(_mm_getcsr() | 0x8040);  // FTZ and DAZ
#endif
  if (mode == float_mode::upward) std::fesetround(FE_UPWARD);
  // Not FE_INEXACT, which MPI's own clocks raise.
  if (mode == float_mode::trapping) feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW);
  call();
  std::fesetenv(&saved);
}

}  // namespace upsweep::test
