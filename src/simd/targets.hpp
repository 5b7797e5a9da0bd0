// Include this before any Highway header. It picks the targets, and chooses among them by
// upsweep's own setting: Highway's is shared with every other user of Highway in the process.
#pragma once

#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_BROKEN_EMU128 1  // so that `scalar` is one lane with every compiler
#include <hwy/detect_compiler_arch.h>
#if HWY_ARCH_X86
#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_SSE4 | HWY_AVX2 | HWY_AVX3))
#elif HWY_ARCH_ARM_A64
#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | UPSWEEP_NEON))
// NEON is the baseline, and needs no dispatch. This stops Highway 1.0.3 from compiling it for AES.
#ifndef TOOLCHAIN_MISS_SYS_AUXV_H
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif
#else
#define HWY_DISABLED_TARGETS (~HWY_SCALAR)
#endif

// HWY_NEON also stands for AES, which the kernels do not use and boards such as the Raspberry Pi 4
// lack. Highway has a target without it from 1.0.4.
#define UPSWEEP_NEON (HWY_NEON_WITHOUT_AES != 0 ? HWY_NEON_WITHOUT_AES : HWY_NEON)
#include <hwy/detect_targets.h>
#ifndef HWY_NEON_WITHOUT_AES
#define HWY_NEON_WITHOUT_AES 0
#define HWY_CHOOSE_NEON_WITHOUT_AES HWY_CHOOSE_NEON
#endif

#include <atomic>

#include <upsweep/simd/isa.hpp>

namespace upsweep::simd {

/// The active `isa` as a number, or -1 before the first call of active_isa().
extern std::atomic<int> chosen_isa;

inline int isa_index() {
  const int chosen = chosen_isa.load(std::memory_order_relaxed);
  return chosen >= 0 ? chosen : static_cast<int>(active_isa());
}

}  // namespace upsweep::simd

/// The version of a function for the active instruction set. Highway's macros allow no comma
/// in `function`, so give a template one type argument.
#define UPSWEEP_DISPATCH(function)                                                           \
  ([] {                                                                                      \
    static constexpr decltype(HWY_CHOOSE_FALLBACK(function)) versions[] = {                  \
        HWY_CHOOSE_FALLBACK(function), HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
        HWY_CHOOSE_AVX3(function), HWY_CHOOSE_NEON_WITHOUT_AES(function)};                   \
    return versions[::upsweep::simd::isa_index()];                                           \
  }())
