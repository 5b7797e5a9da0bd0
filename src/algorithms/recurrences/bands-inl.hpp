// Cuts a panel of interleaved slices into bands: a vector goes down a band before the next does.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <bit>

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

// A band of each array, and the next, fit the level 1 cache, even if their rows compete for a few
// of its sets. With more rows, the processor would overlap neighbouring vectors too little.
inline constexpr std::size_t band_bytes = 4096;
inline constexpr std::size_t least_band_rows = 2;
inline constexpr std::size_t most_band_rows = 16;

template <class T>
HWY_INLINE std::size_t rows_at_once(const panel_rows<T>& rows) {
  if (rows.width <= lanes<T> || !rows.interleaved()) return rows.count;
  const std::size_t row_bytes = std::abs(rows.step.out) * sizeof(T);
  return std::clamp(band_bytes >> (std::bit_width(row_bytes | 1) - 1), least_band_rows,
                    most_band_rows);
}

/// Calls `visit(band)` on bands of `at_once` rows.
template <class T, class Visit>
HWY_INLINE void visit_bands(const panel_rows<T>& rows, std::size_t at_once, const Visit& visit) {
  if (rows.count <= at_once) return visit(rows);
  for (std::size_t i = 0; i < rows.count; i += at_once) {
    panel_rows<T> band = rows.moved(distances{}.after(i, rows.step));
    band.count = std::min(at_once, rows.count - i);
    visit(band);
  }
}

/// Prefetches slices [first, last) of the band after this one, row by row, which the hardware can
/// follow. It takes the inputs to be laid out as the output is.
template <class T>
class band_fetcher {
 public:
  HWY_INLINE band_fetcher(const panel_rows<T>& band, std::size_t first, std::size_t last)
      : row_bytes_(static_cast<std::ptrdiff_t>((last - first) * sizeof(T))),
        step_(band.step.out * static_cast<std::ptrdiff_t>(sizeof(T))),
        at_(static_cast<std::ptrdiff_t>(band.count) * step_ +
            static_cast<std::ptrdiff_t>(first * sizeof(T))),
        row_end_(at_ + row_bytes_) {}

  template <std::size_t Elements, bool WithA = true>
  HWY_INLINE void fetch(const panel_rows<T>& band) {
    constexpr std::ptrdiff_t bytes = Elements * sizeof(T);
#pragma GCC unroll 2
    for (std::ptrdiff_t line = 0; line < bytes; line += cache_line) {
      if constexpr (WithA) simd::prefetch_ahead(band.a, at_ + line);
      simd::prefetch_ahead(band.b, at_ + line);
      simd::prefetch_ahead(band.y, at_ + line);
    }
    at_ += bytes;
    if (at_ == row_end_) at_ = (row_end_ += step_) - row_bytes_;
  }

 private:
  std::ptrdiff_t row_bytes_, step_, at_, row_end_;
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
