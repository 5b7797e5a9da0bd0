// The order's scalar steps on the slices of a panel, with a slice in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

#include <memory>

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class D>
struct plain_steps {
  static constexpr bool writes = true;
  hn::Vec<D> y;

  HWY_INLINE hn::Vec<D> push(hn::Vec<D> a, hn::Vec<D> b) { return y = step(a, y, b); }
};

/// order::recurrence::accumulator::push, within a run. The plain loop runs beside the regrouped
/// one, so that a slice can hand over where it is. A run that `Repeats` needs only its offset.
template <class D, bool Repeats, class T = hn::TFromD<D>>
struct regrouping_steps {
  using V = hn::Vec<D>;
  using wide = wide_lanes<D>;
  static constexpr bool writes = true;

  V constant, loop, regrouped, allowance;
  vector_totals<D> totals;

  HWY_INLINE regrouping_steps(V first_a, const panel_state<T>& state, std::size_t slot)
      : constant(first_a),
        loop(hn::LoadU(D(), state.loop + slot)),
        regrouped(hn::LoadU(D(), state.regrouped + slot)),
        allowance(hn::LoadU(D(), state.allowance + slot)) {
    totals.load(state.totals, slot);
  }

  HWY_INLINE V push(V a, V b) {
    if constexpr (Repeats) a = constant;
    loop = step(a, loop, b);
    regrouped = step(a, regrouped, b);
    if constexpr (Repeats) {
      totals.offset = totals.offset.next_offset(wide::operand(a), wide::operand(b));
      return regrouped;
    } else {
      totals.push(a, b);
      return hn::IfThenElse(hn::Gt(totals.peak, allowance), loop, regrouped);
    }
  }

  HWY_INLINE void store(panel_state<T>& state, std::size_t slot) const {
    hn::StoreU(loop, D(), state.loop + slot);
    hn::StoreU(regrouped, D(), state.regrouped + slot);
    Repeats ? totals.offset.store(state.totals.offset, slot) : totals.store(state.totals, slot);
  }
};

/// regrouping_steps for a whole vector, with so little state that two fit the registers. Unless the
/// run `Repeats`, it bets on no handover and no coefficient above one, and so has only one loop.
template <class T, bool Repeats>
struct light_steps {
  using wide = wide_lanes<tag<T>>;

  regrouping_steps<tag<T>, Repeats> all;

  /// Floats widen faster from memory than from registers.
  HWY_INLINE vector<T> push(const panel_rows<T>& row, std::size_t j, vector<T>& largest) {
    const T* const from_a = Repeats ? row.a : row.a + j;
    const T* const from_b = row.b + j;
    const vector<T> a = Repeats ? all.constant : hn::LoadU(tag<T>(), from_a);
    const vector<T> b = hn::LoadU(tag<T>(), from_b);
    all.regrouped = step(a, all.regrouped, b);
    if constexpr (Repeats) {
      all.loop = step(a, all.loop, b);
      all.totals.offset = all.totals.offset.next_offset(wide::operand(a), wide::operand(from_b));
    } else {
      all.totals.advance(wide::operand(from_a), wide::operand(from_b));
      largest = hn::Max(hn::Abs(a), largest);
    }
    return all.regrouped;
  }

  HWY_INLINE void store(panel_state<T>& state, std::size_t slot) const {
    hn::StoreU(Repeats ? all.loop : all.regrouped, tag<T>(), state.loop + slot);
    hn::StoreU(all.regrouped, tag<T>(), state.regrouped + slot);
    all.totals.offset.store(state.totals.offset, slot);
    if constexpr (!Repeats) all.totals.response.store(state.totals.response, slot);
  }
};

/// Prefetches the band after this one, row by row, which the hardware can follow. It takes the
/// inputs to be laid out as the output is.
template <class T>
class band_fetcher {
 public:
  HWY_INLINE band_fetcher(const panel_rows<T>& band, std::size_t width)
      : row_bytes_(static_cast<std::ptrdiff_t>(width * sizeof(T))),
        step_(band.step.out * static_cast<std::ptrdiff_t>(sizeof(T))),
        at_(static_cast<std::ptrdiff_t>(band.count) * step_),
        row_end_(at_ + row_bytes_) {}

  template <std::size_t Vectors, bool WithA = true>
  HWY_INLINE void fetch(const panel_rows<T>& band) {
    constexpr std::ptrdiff_t bytes = Vectors * lanes<T> * sizeof(T);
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

template <class T>
struct panel_kernels {
  // A vector goes down a band of rows before the next has its turn. A band of each array, and the
  // next, fit the level 1 cache, even if the rows compete for a few of its sets. With more rows
  // than this, the processor would overlap neighbouring vectors too little.
  static constexpr std::size_t band_bytes = 4096;
  static constexpr std::size_t least_rows = 2;
  static constexpr std::size_t most_rows = 16;

  // The plain loop prefetches in panels that overfill the level 2 cache.
  static constexpr std::size_t fetched_bytes = std::size_t{1} << 18;

  // Side by side in the plain loop: enough to hide the latency of a step.
  static constexpr std::size_t vectors = 4;

  static HWY_INLINE std::size_t rows_at_once(const panel_rows<T>& rows) {
    if (rows.width <= lanes<T> || !rows.interleaved()) return rows.count;
    const std::size_t row_bytes = std::abs(rows.step.out) * sizeof(T);
    return std::clamp(band_bytes >> (std::bit_width(row_bytes | 1) - 1), least_rows, most_rows);
  }

  /// Calls `visit(band)` on bands of `at_once` rows.
  template <class Visit>
  static HWY_INLINE void visit_bands(const panel_rows<T>& rows, std::size_t at_once,
                                     const Visit& visit) {
    if (rows.count <= at_once) return visit(rows);
    for (std::size_t i = 0; i < rows.count; i += at_once) {
      panel_rows<T> band = rows.moved(distances{}.after(i, rows.step));
      band.count = std::min(at_once, rows.count - i);
      visit(band);
    }
  }

  /// Several vectors of one row of an input.
  static HWY_INLINE void load_strip(const T* from, std::ptrdiff_t across,
                                    vector<T> (&to)[vectors]) {
    if (HWY_LIKELY(across != 0)) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < vectors; ++k) to[k] = hn::LoadU(tag<T>(), from + k * lanes<T>);
    } else {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < vectors; ++k) to[k] = hn::Set(tag<T>(), *from);
    }
  }

  /// The plain loop on the first `width` adjacent slices, a whole number of strips.
  template <bool Fetches>
  static HWY_NOINLINE void loop_strips(const panel_rows<T>& all, entering_states<T> before,
                                       std::size_t width) {
    const panel_rows<T> band = all;
    band_fetcher next(band, width);
    for (std::size_t j = 0; j < width; j += vectors * lanes<T>) {
      panel_rows<T> row = band.moved(distances{}.after(j, band.across));
      vector<T> a[vectors], b[vectors], y[vectors];
      load_strip(before.from(j).values, before.across, y);
      for (std::size_t left = row.count;; row = row.moved(band.step)) {
        if constexpr (Fetches) next.template fetch<vectors>(band);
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
        rows.count * rows.width * sizeof(T) >= fetched_bytes && rows.count > most_rows;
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
    const std::size_t bytes = rows.count * std::abs(rows.step.out) * sizeof(T);
    if (sheets == 1 && rows.count <= most_rows && bytes <= band_bytes)
      return loop_band<false>(rows, before);
    loop_sheets(rows, before, sheets, between);
  }

  template <bool Adjacent, bool Repeats>
  [[gnu::flatten]] static HWY_NOINLINE void regroup_band(const panel_rows<T>& band,
                                                         std::size_t first, panel_state<T>& state) {
    visit_vectors<Adjacent>(
        band, first,
        [&]<class Holder>(Holder holder, const panel_rows<T>& part, std::size_t j) HWY_ATTR {
          regrouping_steps<typename Holder::descriptor, Repeats> steps(
              holder.load(part.a, part.across.in[of_a]), state, j);
          holder.walk(part, steps);
          steps.store(state, j);
        });
  }

  /// light_steps on the first `width` adjacent slices, a whole number of pairs of vectors. Returns
  /// false if a coefficient that does not repeat is above one.
  template <bool Repeats>
  static HWY_NOINLINE bool regroup_pairs(const panel_rows<T>& all, std::size_t width,
                                         panel_state<T>& state) {
    const tag<T> d;
    const slice_lanes<tag<T>, spacing::whole> holder;
    const panel_rows<T> band = all;
    band_fetcher next(band, width);
    vector<T> largest = hn::Zero(d);
    for (std::size_t j = 0; j < width; j += 2 * lanes<T>) {
      panel_rows<T> row = band.moved(distances{}.after(j, band.across));
      const std::ptrdiff_t gap = band.across.in[of_a];
      light_steps<T, Repeats> lower{{holder.load(row.a, gap), state, j}};
      light_steps<T, Repeats> upper{
          {holder.load(row.a + gap * lanes<T>, gap), state, j + lanes<T>}};
      for (std::size_t left = row.count;; row = row.moved(band.step)) {
        next.template fetch<2, !Repeats>(band);
        const vector<T> low = lower.push(row, 0, largest);
        const vector<T> high = upper.push(row, lanes<T>, largest);
        hn::StoreU(low, d, row.y);
        hn::StoreU(high, d, row.y + lanes<T>);
        if (--left == 0) break;
      }
      lower.store(state, j);
      upper.store(state, j + lanes<T>);
    }
    return hn::AllFalse(d, hn::Gt(largest, hn::Set(d, 1)));
  }

  /// Takes each slot from the run that ended before row `first`, or from `initial`, to the next.
  [[gnu::flatten]] static HWY_NOINLINE void start_runs(const panel_rows<T>& rows, std::size_t first,
                                                       entering_states<T> initial,
                                                       panel_state<T>& state) {
    const std::size_t left = rows.width % lanes<T>;
    const std::size_t last_lanes = left == 0 ? 0 : lanes_for(left);
    const std::size_t slots = rows.width - left + last_lanes;
    bool repeats = first > 0 && rows.step.in[of_a] == 0;
    for (std::size_t j = 0; j < slots; ++j) {
      auto& [allowance, chain] = state.chains[j];
      const T peak = first == 0 ? 1 : state.totals.peak[j];
      if (first == 0) {
        state.loop[j] = initial[j < slots - last_lanes / 2 ? j : j - (slots - rows.width)];
        allowance = rule::allowance(std::construct_at(&chain, state.loop[j])->entering());
      } else if (peak <= allowance) {
        chain.skip(state.totals[j].to_map());
        allowance = rule::allowance(chain.entering());
      } else {
        allowance = 0;
      }
      const bool plain = first < rule::head_size || allowance < 1;
      state.allowance[j] = plain ? 0 : allowance;
      state.regrouped[j] = plain ? state.loop[j] : chain.entering().narrow();
      repeats = repeats && (plain || peak <= allowance);
    }
    state.repeats = repeats;
    vector_totals<tag<T>> fresh;
    fresh.reset();
    for (std::size_t j = 0; j < slots; j += lanes<T>) {
      repeats ? fresh.offset.store(state.totals.offset, j) : fresh.store(state.totals, j);
    }
  }

  static bool regroup(const panel_rows<T>& rows, std::size_t first, entering_states<T> initial,
                      panel_state<T>& state) {
    if (first % run_size == 0) start_runs(rows, first, initial, state);
    const bool adjacent = rows.adjacent();
    const bool bets = state.may_bet && rows.step.in[of_a] != 0 && rows.across.in[of_a] == 1;
    const bool light = adjacent && rows.across.in[of_b] == 1 && (bets || state.repeats);
    const std::size_t in_pairs = light ? rows.width - rows.width % (2 * lanes<T>) : 0;
    const auto pairs = state.repeats ? regroup_pairs<true> : regroup_pairs<false>;
    const auto rest =
        adjacent ? (state.repeats ? regroup_band<true, true> : regroup_band<true, false>)
                 : (state.repeats ? regroup_band<false, true> : regroup_band<false, false>);
    bool won = true;
    for (std::size_t j = 0; bets && j < in_pairs; ++j) won &= state.chains[j].allowance >= 1;
    visit_bands(rows, rows_at_once(rows), [&](const panel_rows<T>& band) HWY_ATTR {
      if (in_pairs > 0) won &= pairs(band, in_pairs, state);
      if (in_pairs < band.width) rest(band, in_pairs, state);
    });
    return won;
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
