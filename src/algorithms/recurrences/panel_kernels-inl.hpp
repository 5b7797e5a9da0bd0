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

template <class T>
struct panel_kernels {
  // A vector goes down this many rows before the next has its turn: few enough for the processor
  // to overlap the two, and for the rows' cache lines to stay until they are used up. Rows that are
  // far apart often compete for one cache set, of eight lines.
  static constexpr std::size_t near_rows_at_once = 8;
  static constexpr std::size_t far_rows_at_once = 4;
  static constexpr std::size_t far_bytes = 2048;

  // Side by side in the plain loop: enough to hide the latency of a step.
  static constexpr std::size_t vectors = 4;

  static HWY_INLINE bool are_adjacent(const distances& across) {
    return across.out == 1 && ((across.in[of_a] | across.in[of_b]) & ~1) == 0;
  }

  static HWY_INLINE std::size_t rows_at_once(const panel_rows<T>& rows) {
    const bool interleaved = std::abs(rows.across.out) < std::abs(rows.step.out) ||
                             std::abs(rows.across.in[of_b]) < std::abs(rows.step.in[of_b]);
    if (rows.width <= lanes<T> || !interleaved) return rows.count;
    return std::abs(rows.step.out) * sizeof(T) < far_bytes ? near_rows_at_once : far_rows_at_once;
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
  static HWY_NOINLINE void loop_strips(const panel_rows<T>& band, entering_states<T> before,
                                       std::size_t width) {
    const distances along = band.step;
    for (std::size_t j = 0; j < width; j += vectors * lanes<T>) {
      panel_rows<T> row = band.moved(distances{}.after(j, band.across));
      vector<T> a[vectors], b[vectors], y[vectors];
      load_strip(before.from(j).values, before.across, y);
      for (std::size_t left = row.count;; row = row.moved(along)) {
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

  static HWY_INLINE void loop_band(const panel_rows<T>& band, entering_states<T> before) {
    if (!are_adjacent(band.across)) return loop_vectors<false>(band, before, 0);
    const std::size_t in_strips = band.width - band.width % (vectors * lanes<T>);
    if (in_strips == band.width) return loop_strips(band, before, in_strips);
    if (in_strips > 0) loop_strips(band, before, in_strips);
    loop_vectors<true>(band, before, in_strips);
  }

  [[gnu::flatten]] static HWY_NOINLINE void loop_sheets(const panel_rows<T>& rows,
                                                        entering_states<T> initial,
                                                        std::size_t sheets,
                                                        const distances& between) {
    const std::size_t at_once = rows_at_once(rows);
    for (std::size_t sheet = 0; sheet < sheets; ++sheet) {
      entering_states<T> before = initial.from(sheet * rows.width);
      visit_bands(rows.moved(distances{}.after(sheet, between)), at_once,
                  [&](const panel_rows<T>& band) HWY_ATTR {
                    loop_band(band, before);
                    before = band.last_outputs();
                  });
    }
  }

  static void loop(const panel_rows<T>& rows, entering_states<T> before, std::size_t sheets,
                   const distances& between) {
    if (sheets == 1 && rows.count <= far_rows_at_once) return loop_band(rows, before);
    loop_sheets(rows, before, sheets, between);
  }

  template <bool Adjacent, bool Repeats>
  [[gnu::flatten]] static HWY_NOINLINE void regroup_band(const panel_rows<T>& band,
                                                         panel_state<T>& state) {
    visit_vectors<Adjacent>(
        band, 0,
        [&]<class Holder>(Holder holder, const panel_rows<T>& part, std::size_t j) HWY_ATTR {
          regrouping_steps<typename Holder::descriptor, Repeats> steps(
              holder.load(part.a, part.across.in[of_a]), state, j);
          holder.walk(part, steps);
          steps.store(state, j);
        });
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
    for (std::size_t j = 0; j < slots; ++j) {
      repeats ? state.totals.offset.set(j, 0) : state.totals.reset(j);
    }
  }

  static void regroup(const panel_rows<T>& rows, std::size_t first, entering_states<T> initial,
                      panel_state<T>& state) {
    if (first % run_size == 0) start_runs(rows, first, initial, state);
    const auto regroup_in =
        are_adjacent(rows.across)
            ? (state.repeats ? regroup_band<true, true> : regroup_band<true, false>)
            : (state.repeats ? regroup_band<false, true> : regroup_band<false, false>);
    visit_bands(rows, rows_at_once(rows),
                [&](const panel_rows<T>& band) HWY_ATTR { regroup_in(band, state); });
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
