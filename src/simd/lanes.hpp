// The operators and lane types that are compiled, as lists for explicit instantiation.
#pragma once

#include <complex>
#include <cstdint>

#define UPSWEEP_WRAPPING_LANES(X, Op) X(Op, std::uint32_t) X(Op, std::uint64_t)
#define UPSWEEP_REAL_LANES(X, Op) X(Op, float) X(Op, double)
#define UPSWEEP_ORDERED_LANES(X, Op) \
  UPSWEEP_WRAPPING_LANES(X, Op) X(Op, std::int32_t) X(Op, std::int64_t) UPSWEEP_REAL_LANES(X, Op)

#define UPSWEEP_EXACT_LANES(X)          \
  UPSWEEP_WRAPPING_LANES(X, plus)       \
  UPSWEEP_WRAPPING_LANES(X, multiplies) \
  UPSWEEP_WRAPPING_LANES(X, bit_and)    \
  UPSWEEP_WRAPPING_LANES(X, bit_or)     \
  UPSWEEP_WRAPPING_LANES(X, bit_xor)    \
  UPSWEEP_ORDERED_LANES(X, minimum)     \
  UPSWEEP_ORDERED_LANES(X, maximum)

#define UPSWEEP_COLUMN_LANES(X) UPSWEEP_EXACT_LANES(X) UPSWEEP_REAL_LANES(X, plus)

#define UPSWEEP_ROUNDING_LANES(X)     \
  UPSWEEP_REAL_LANES(X, plus)         \
  X(plus, std::complex<float>)        \
  X(plus, std::complex<double>)       \
  X(multiplies, double)               \
  X(multiplies, std::complex<double>) \
  X(log_sum_exp, double)
