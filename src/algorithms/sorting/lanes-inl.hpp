// Partitioning the lanes of a vector. Highway's Compress would do, but with 1.0.3 GCC copies its
// table to the stack for each call, which takes 20 times as long.
// Included once for each instruction set, after <hwy/highway.h>.
#include <array>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace upsweep::sorting::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// At most eight 32-bit words, so that the table has 8 KiB.
template <class T>
using key_tag = hn::CappedTag<T, 32 / sizeof(T)>;

/// For each mask, the words whose bits are set, and then the others.
template <std::size_t Words>
alignas(32) inline constexpr auto partition_table = [] {
  std::array<std::int32_t, (Words << Words)> table{};
  std::size_t at = 0;
  for (std::size_t mask = 0; mask < (1U << Words); ++mask) {
    for (const std::size_t wanted : {1, 0}) {
      for (std::size_t word = 0; word < Words; ++word) {
        if ((mask >> word & 1) == wanted) table[at++] = static_cast<std::int32_t>(word);
      }
    }
  }
  return table;
}();

/// The lanes that `chosen` marks, and then the others, each in their order.
template <class D>
HWY_INLINE hn::Vec<D> chosen_first([[maybe_unused]] D d, hn::Vec<D> v,
                                   [[maybe_unused]] hn::Mask<D> chosen) {
#if HWY_TARGET == HWY_SCALAR
  return v;
#else
  const hn::Repartition<std::int32_t, D> words;
  constexpr std::size_t count = hn::MaxLanes(words);
  std::uint8_t mask[8];
  hn::StoreMaskBits(words, hn::MaskFromVec(hn::BitCast(words, hn::VecFromMask(d, chosen))), mask);
  const auto order = hn::SetTableIndices(words, &partition_table<count>[mask[0] * count]);
  return hn::BitCast(d, hn::TableLookupLanes(hn::BitCast(words, v), order));
#endif
}

}  // namespace upsweep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
