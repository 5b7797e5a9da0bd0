// The plain loop on a panel of floats or doubles, with a slice in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

#include "simd/wide_row-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class D>
struct plain_steps {
  static constexpr bool writes = true;
  hn::Vec<D> y;

  HWY_INLINE hn::Vec<D> push(hn::Vec<D> a, hn::Vec<D> b) { return y = step(a, y, b); }
};

template <class T>
struct loop_kernels {
  // The plain loop prefetches in panels that overfill the level 2 cache.
  static constexpr std::size_t fetched_bytes = std::size_t{1} << 18;

  // Side by side in the plain loop: enough to hide the latency of a step.
  static constexpr std::size_t vectors = 4;

  /// Several vectors of one row of an input.
  static HWY_INLINE void load_strip(const T* from, std::ptrdiff_t across,
                                    vector<T> (&to)[vectors]) {
    if (HWY_LIKELY(across != 0)) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < vectors; ++k) to[k] = hn::LoadU(tag<T>(), from + k * lanes<T>);
    } else {
#pragma GCC unroll 4
      for (vector<T>& each : to) each = hn::Set(tag<T>(), *from);
    }
  }

  /// The plain loop on the first `width` adjacent slices, a whole number of strips.
  template <bool Fetches>
  static HWY_NOINLINE void loop_strips(const panel_rows<T>& all, entering_states<T> before,
                                       std::size_t width) {
    const panel_rows<T> band = all;
    band_fetcher next(band, 0, width);
    for (std::size_t j = 0; j < width; j += vectors * lanes<T>) {
      panel_rows<T> row = band.moved(distances{}.after(j, band.across));
      vector<T> a[vectors], b[vectors], y[vectors];
      load_strip(before.from(j).values, before.across, y);
      for (std::size_t left = row.count;; row = row.moved(band.step)) {
        if constexpr (Fetches) next.template fetch<vectors * lanes<T>>(band);
        load_strip(row.a, row.across.in[of_a], a);
        load_strip(row.b, row.across.in[of_b], b);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < vectors; ++k) {
          hn::StoreU(y[k] = step(a[k], y[k], b[k]), tag<T>(), row.y + k * lanes<T>);
        }
        if (--left == 0) break;
      }
    }
  }

  /// The plain loop on the slices from `first` on.
  template <bool Adjacent>
  [[gnu::flatten]] static HWY_NOINLINE void loop_vectors(const panel_rows<T>& band,
                                                         entering_states<T> before,
                                                         std::size_t first) {
    visit_vectors<Adjacent>(
        band, first,
        [&]<class Holder>(Holder holder, const panel_rows<T>& part, std::size_t j) HWY_ATTR {
          plain_steps<typename Holder::descriptor> steps{
              holder.load(before.from(j).values, before.across)};
          holder.walk(part, steps);
        });
  }

  /// Wide rows of adjacent slices, one by one, so that the output is one unbroken run.
  static HWY_NOINLINE void loop_rows(const panel_rows<T>& all, entering_states<T> before) {
    using D = tag<T, widest_bytes>;
    constexpr std::size_t size = lanes<T, widest_bytes>;
    const slice_lanes<D, spacing::whole> holder;
    panel_rows<T> row = all;
    for (std::size_t left = row.count;; row = row.moved(row.step)) {
      const auto at = [&](std::size_t j) HWY_ATTR {
        const panel_rows<T> part = row.moved(distances{}.after(j, row.across));
        return step(holder.load(part.a, row.across.in[of_a]),
                    holder.load(before.from(j).values, before.across),
                    holder.load(part.b, row.across.in[of_b]));
      };
      simd::HWY_NAMESPACE::write_row<size>(row.y, row.width, at,
                                           [](auto v, T* to) HWY_ATTR { hn::StoreU(v, D(), to); });
      before = {row.y, 1};
      if (--left == 0) return;
    }
  }

  template <bool Fetches>
  static HWY_INLINE void loop_band(const panel_rows<T>& band, entering_states<T> before) {
    if (!band.adjacent()) return loop_vectors<false>(band, before, 0);
    const std::size_t in_strips = band.width - band.width % (vectors * lanes<T>);
    if (in_strips == band.width) return loop_strips<Fetches>(band, before, in_strips);
    if (in_strips > 0) loop_strips<Fetches>(band, before, in_strips);
    loop_vectors<true>(band, before, in_strips);
  }

  [[gnu::flatten]] static HWY_NOINLINE void loop_sheets(const panel_rows<T>& rows,
                                                        entering_states<T> initial,
                                                        std::size_t sheets,
                                                        const distances& between) {
    const std::size_t at_once = rows_at_once(rows);
    const bool fetches =
        rows.count * rows.width * sizeof(T) >= fetched_bytes && rows.count > most_band_rows;
    for (std::size_t sheet = 0; sheet < sheets; ++sheet) {
      entering_states<T> before = initial.from(sheet * rows.width);
      visit_bands(rows.moved(distances{}.after(sheet, between)), at_once,
                  [&](const panel_rows<T>& band) HWY_ATTR {
                    fetches ? loop_band<true>(band, before) : loop_band<false>(band, before);
                    before = band.last_outputs();
                  });
    }
  }

  static void loop(const panel_rows<T>& rows, entering_states<T> before, std::size_t sheets,
                   const distances& between) {
    if (rows.width * sizeof(T) >= simd::wide_row_bytes && rows.adjacent()) {
      for (std::size_t sheet = 0; sheet < sheets; ++sheet) {
        loop_rows(rows.moved(distances{}.after(sheet, between)), before.from(sheet * rows.width));
      }
      return;
    }
    const std::size_t bytes = rows.count * std::abs(rows.step.out) * sizeof(T);
    if (sheets == 1 && rows.count <= most_band_rows && bytes <= band_bytes) {
      return loop_band<false>(rows, before);
    }
    loop_sheets(rows, before, sheets, between);
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
