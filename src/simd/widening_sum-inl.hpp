// The sum of narrow integers in 64 bits, without widening each of them that far.
// Included once for each instruction set, after walk-inl.hpp.

#include <concepts>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Any byte but 0 is a true `bool`.
template <std::integral E>
HWY_INLINE std::uint64_t widening_sum(const E* elements, std::size_t n) {
  constexpr bool flags = std::same_as<E, bool>;
  using lane = std::conditional_t<flags, std::uint8_t, E>;
  using word = std::conditional_t<std::same_as<E, std::uint32_t>, E, std::int32_t>;
  using V = hn::Vec<walk_tag<word>>;
  const walk_tag<word> d;
  const hn::Rebind<lane, walk_tag<word>> stored;
  constexpr std::size_t step = hn::MaxLanes(walk_tag<word>());
  const auto* const in = reinterpret_cast<const lane*>(elements);

  const auto load = [=](std::size_t i) HWY_ATTR {
    auto v = hn::LoadU(stored, in + i);
    if constexpr (flags) v = hn::Min(v, hn::Set(stored, 1));
    if constexpr (sizeof(E) < sizeof(word)) {
      return hn::PromoteTo(d, v);
    } else {
      return v;
    }
  };
  const auto total_of = [](V v) HWY_ATTR {
    return hn::GetLane(pairwise_total<vector_form<plus, word>, shuffles<V, word>, 1>(&v));
  };

  // Sums of this many halves of a word fit a word.
  constexpr std::size_t longest = std::size_t{1} << 15;
  std::uint64_t total = 0;
  std::size_t i = 0;
  while (n - i >= 2 * step) {
    V wrapped = hn::Zero(d), upper = hn::Zero(d);
    const std::size_t end = i + std::min(longest, (n - i) / (2 * step) * (2 * step));
#pragma GCC unroll 2
    for (; i < end; i += 2 * step) {
      prefetch_ahead(in + i);
      const V a = load(i), b = load(i + step);
      wrapped = hn::Add(wrapped, hn::Add(a, b));
      if constexpr (sizeof(E) == sizeof(word))
        upper = hn::Add(upper, hn::Add(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b)));
    }
    // The sum of the lower halves is what the wrapped sum has beyond that of the upper ones.
    const auto above = static_cast<std::uint64_t>(total_of(upper)) << 16;
    total += above + static_cast<std::int32_t>(total_of(wrapped) - above);
  }
  for (; i < n; ++i) total += static_cast<std::uint64_t>(flags ? in[i] != 0 : in[i]);
  return total;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
