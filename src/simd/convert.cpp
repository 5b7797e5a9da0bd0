#include "simd/targets.hpp"

#include <upsweep/detail/simd/convert.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Signature>
struct converter;

template <class From, class To>
struct converter<To(From)> {
  using wider = std::conditional_t<(sizeof(From) > sizeof(To)), From, To>;
  using from_tag = hn::Rebind<From, tag<wider>>;
  using to_tag = hn::Rebind<To, tag<wider>>;
  static constexpr std::size_t step = lanes<wider>;

  /// Converts lanes to To. Integers double in width at most from 32 bits, as Highway 1.0 requires.
  template <class V, class T = hn::TFromV<V>>
  static HWY_INLINE hn::Vec<to_tag> convert(V v) {
    if constexpr (sizeof(T) == sizeof(To)) {
      return hn::BitCast(to_tag(), v);
    } else if constexpr (sizeof(T) > sizeof(To)) {
#if HWY_TARGET == HWY_SCALAR  // whose DemoteTo saturates in place of overflowing
      return hn::Set(to_tag(), static_cast<To>(hn::GetLane(v)));
#else
      return hn::DemoteTo(to_tag(), v);
#endif
    } else if constexpr (sizeof(T) < 4) {
      return convert(hn::PromoteTo(hn::Rebind<std::int32_t, to_tag>(), v));
    } else {
      return convert(hn::PromoteTo(hn::Rebind<hwy::MakeWide<T>, to_tag>(), v));
    }
  }

  template <bool Backwards>
  static HWY_INLINE hn::Vec<to_tag> load_converted(const From* from) {
    const auto v = convert(hn::LoadU(from_tag(), from));
    if constexpr (Backwards) return hn::Reverse(to_tag(), v);
    return v;
  }

  template <bool Backwards>
  static void load(const From* from, To* to, std::size_t n) {
    std::size_t i = 0;
    for (; i + step <= n; i += step) {
      const From* lowest = Backwards ? from - i - (step - 1) : from + i;
      prefetch_ahead(lowest, Backwards ? -prefetch_distance : prefetch_distance);
      hn::StoreU(load_converted<Backwards>(lowest), to_tag(), to + i);
    }
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
    for (; i < n; ++i) to[i] = static_cast<To>(*(Backwards ? from - i : from + i));
  }

  template <bool Backwards>
  static void store(const From* from, To* to, std::size_t n, bool bypass_cache) {
    const auto ragged = [=](std::size_t i, std::size_t end) {
      for (; i < end; ++i) *(Backwards ? to - i : to + i) = static_cast<To>(from[i]);
    };
    store_values<Backwards>(
        to_tag(), to, n, bypass_cache ? stores::streamed : stores::unaligned, ragged,
        [=](std::size_t i) HWY_ATTR { return load_converted<Backwards>(from + i); });
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class From, class To>
void load_converted(const From* from, To* to, std::size_t n, bool backwards) {
  (backwards ? UPSWEEP_DISPATCH(converter<To(From)>::template load<true>)
             : UPSWEEP_DISPATCH(converter<To(From)>::template load<false>))(from, to, n);
}

template <class From, class To>
void store_converted(const From* from, To* to, std::size_t n, bool backwards, bool bypass_cache) {
  (backwards
       ? UPSWEEP_DISPATCH(converter<To(From)>::template store<true>)
       : UPSWEEP_DISPATCH(converter<To(From)>::template store<false>))(from, to, n, bypass_cache);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_LOADS(From, To) template void load_converted(const From*, To*, std::size_t, bool);
#define UPSWEEP_STORES(From, To) \
  template void store_converted(const From*, To*, std::size_t, bool, bool);
// NOLINTEND(bugprone-macro-parentheses)
#define UPSWEEP_LOADS_BITS(Bits, To) \
  UPSWEEP_LOADS(std::int##Bits##_t, To) UPSWEEP_LOADS(std::uint##Bits##_t, To)

UPSWEEP_LOADS_BITS(8, std::uint32_t)
UPSWEEP_LOADS_BITS(16, std::uint32_t)
UPSWEEP_LOADS_BITS(32, std::uint32_t)
UPSWEEP_LOADS_BITS(8, std::uint64_t)
UPSWEEP_LOADS_BITS(16, std::uint64_t)
UPSWEEP_LOADS_BITS(32, std::uint64_t)
UPSWEEP_LOADS_BITS(64, std::uint64_t)
UPSWEEP_LOADS(float, float)
UPSWEEP_LOADS(float, double)
UPSWEEP_LOADS(double, double)
UPSWEEP_STORES(std::uint32_t, std::uint32_t)
UPSWEEP_STORES(std::uint64_t, std::uint64_t)
UPSWEEP_STORES(float, float)
UPSWEEP_STORES(double, float)
UPSWEEP_STORES(double, double)

}  // namespace upsweep::simd
#endif
