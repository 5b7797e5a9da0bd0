// Writes a wide row as one unbroken run of aligned vectors. Some processors write that twice as
// fast as two runs that alternate. Included once for each instruction set, after <hwy/highway.h>.

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// `at(j)` gives the Size outputs from j on, for `store(values, to)`. The row holds at least four
/// such vectors. Its first and last are read before any is written, since they overlap the others,
/// so it may be in place.
template <std::size_t Size, class T, class At, class Store>
HWY_INLINE void write_row(T* out, std::size_t width, const At& at, const Store& store) {
  const std::size_t last = width - Size;
  std::size_t j = Size - reinterpret_cast<std::uintptr_t>(out) / sizeof(T) % Size;
  const auto head = at(0), second = at(j), tail = at(last);
  store(head, out);
  store(second, out + j);
  for (j += Size; j + 3 * Size < last; j += 4 * Size) {
    const decltype(head) v[] = {at(j), at(j + Size), at(j + 2 * Size), at(j + 3 * Size)};
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) store(v[k], out + j + k * Size);
  }
  for (; j < last; j += Size) store(at(j), out + j);
  store(tail, out + last);
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
