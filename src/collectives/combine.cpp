// The built-in operators on two arrays, element by element.
#include <upsweep/collectives/combiner.hpp>

#include "simd/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "collectives/combine.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <upsweep/detail/simd/ieee_scope.hpp>

HWY_BEFORE_NAMESPACE();
namespace upsweep::collectives::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class D, class Op>
HWY_INLINE hn::Vec<D> combine_lanes(D, Op, hn::Vec<D> a, hn::Vec<D> b) {
  constexpr bool least = std::same_as<Op, minimum>;
  if constexpr (std::same_as<Op, plus>) {
    return hn::Add(a, b);
  } else if constexpr (std::same_as<Op, multiplies>) {
    return hn::Mul(a, b);
  } else if constexpr (std::same_as<Op, bit_and>) {
    return hn::And(a, b);
  } else if constexpr (std::same_as<Op, bit_or>) {
    return hn::Or(a, b);
  } else if constexpr (std::same_as<Op, bit_xor>) {
    return hn::Xor(a, b);
  } else if constexpr (std::integral<hn::TFromD<D>>) {
    return least ? hn::Min(a, b) : hn::Max(a, b);
  } else {
    // Min and Max treat NaN and the zeros differently from one target to the next.
    const auto takes_b = hn::Or(hn::IsNaN(b), least ? hn::Lt(b, a) : hn::Lt(a, b));
    return hn::IfThenElse(hn::Eq(a, b), least ? hn::Or(a, b) : hn::And(a, b),
                          hn::IfThenElse(takes_b, b, a));
  }
}

template <class Job>
void combine_arrays(void* to, const void* left, const void* right, std::size_t count) {
  using T = typename Job::first_type;
  constexpr typename Job::second_type op;
  // The caller's type may be another of the same width: long long for long, say.
  using element [[gnu::may_alias]] = T;
  auto* out = static_cast<element*>(to);
  const auto* a = static_cast<const element*>(left);
  const auto* b = static_cast<const element*>(right);
  std::size_t i = 0;
  // Highway 1.0.3 multiplies integers of 16 and 32 bits on every target, and no others.
  constexpr bool has_lanes = !std::same_as<decltype(op), const multiplies> ||
                             std::floating_point<T> || sizeof(T) == 2 || sizeof(T) == 4;
  if constexpr (HWY_TARGET != HWY_SCALAR && has_lanes) {
    const hn::ScalableTag<T> d;
    const std::size_t lanes = hn::Lanes(d);
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
      const auto low = combine_lanes(d, op, hn::LoadU(d, a + i), hn::LoadU(d, b + i));
      const auto high =
          combine_lanes(d, op, hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes));
      hn::StoreU(low, d, out + i);
      hn::StoreU(high, d, out + i + lanes);
    }
  }
  for (; i < count; ++i) out[i] = op(T{a[i]}, T{b[i]});
}

}  // namespace upsweep::collectives::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::collectives {
namespace {

template <class T, class Op>
void dispatch_combine(void* to, const void* left, const void* right, std::size_t count) {
  using job = std::pair<T, Op>;
  UPSWEEP_DISPATCH(combine_arrays<job>)(to, left, right, count);
}

// Flattened, or the linker might pick a copy of the operator that was compiled with a user's flags.
template <class T, class Op>
[[gnu::flatten]] void combine_one_by_one(void* to, const void* left, const void* right,
                                         std::size_t count) {
  constexpr Op op{};
  detail::combine_loop<T, Op>(&op, to, left, right, count);
}

}  // namespace
}  // namespace upsweep::collectives

namespace upsweep::detail {

// Types share a kernel wherever the bits come out alike.
template <class T, class Op>
void combine_kernel(const void*, void* to, const void* left, const void* right, std::size_t count) {
  using collectives::dispatch_combine;
  if constexpr (complex_number<T> && std::same_as<Op, plus>) {
    combine_kernel<typename T::value_type, Op>(nullptr, to, left, right, 2 * count);
  } else if constexpr (one_of<T, long double, std::complex<long double>>) {
    const simd::ieee_scope mode;  // the C library may work on doubles too
    const simd::long_double_scope wide_mode;
    collectives::combine_one_by_one<T, Op>(to, left, right, count);
  } else if constexpr (complex_number<T> || std::same_as<Op, log_sum_exp>) {
    const simd::ieee_scope mode;
    collectives::combine_one_by_one<T, Op>(to, left, right, count);
  } else if constexpr (std::floating_point<T>) {
    const simd::ieee_scope mode;
    dispatch_combine<T, Op>(to, left, right, count);
  } else if constexpr (one_of<Op, bit_and, bit_or, bit_xor>) {
    dispatch_combine<std::uint8_t, Op>(to, left, right, count * sizeof(T));
  } else if constexpr (one_of<Op, minimum, maximum> && std::is_signed_v<T>) {
    dispatch_combine<hwy::SignedFromSize<sizeof(T)>, Op>(to, left, right, count);
  } else {
    dispatch_combine<hwy::UnsignedFromSize<sizeof(T)>, Op>(to, left, right, count);
  }
}

#define UPSWEEP_KERNEL(T, Op) \
  template void combine_kernel<T, Op>(const void*, void*, const void*, const void*, std::size_t);
#define UPSWEEP_ARITHMETIC(T)   \
  UPSWEEP_KERNEL(T, plus)       \
  UPSWEEP_KERNEL(T, multiplies) \
  UPSWEEP_KERNEL(T, minimum)    \
  UPSWEEP_KERNEL(T, maximum)
#define UPSWEEP_INTEGER(T)   \
  UPSWEEP_ARITHMETIC(T)      \
  UPSWEEP_KERNEL(T, bit_and) \
  UPSWEEP_KERNEL(T, bit_or)  \
  UPSWEEP_KERNEL(T, bit_xor)
#define UPSWEEP_REAL(T)                 \
  UPSWEEP_ARITHMETIC(T)                 \
  UPSWEEP_KERNEL(T, log_sum_exp)        \
  UPSWEEP_KERNEL(std::complex<T>, plus) \
  UPSWEEP_KERNEL(std::complex<T>, multiplies)

UPSWEEP_REAL(float)
UPSWEEP_REAL(double)
UPSWEEP_REAL(long double)
UPSWEEP_INTEGER(signed char)
UPSWEEP_INTEGER(unsigned char)
UPSWEEP_INTEGER(short)
UPSWEEP_INTEGER(unsigned short)
UPSWEEP_INTEGER(int)
UPSWEEP_INTEGER(unsigned)
UPSWEEP_INTEGER(long)
UPSWEEP_INTEGER(unsigned long)
UPSWEEP_INTEGER(long long)
UPSWEEP_INTEGER(unsigned long long)

}  // namespace upsweep::detail
#endif
