// The order's scalar steps on a panel of long slices, with a slice in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

#include <memory>

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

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

/// regrouping_steps for a whole vector, with so little state that two fit the registers. One that
/// `Bets` on no handover has only one loop, and in place of gauges the largest coefficient.
template <class D, bool Repeats, bool Bets, class T = hn::TFromD<D>>
struct light_steps {
  using V = hn::Vec<D>;
  using wide = wide_lanes<D>;

  regrouping_steps<D, Repeats> all;

  /// Floats widen faster from memory than from registers.
  HWY_INLINE V push(const panel_rows<T>& row, std::size_t j, V& largest) {
    const T* const from_a = Repeats ? row.a : row.a + j;
    const T* const from_b = row.b + j;
    const V a = Repeats ? all.constant : hn::LoadU(D(), from_a);
    const V b = hn::LoadU(D(), from_b);
    all.regrouped = step(a, all.regrouped, b);
    if constexpr (!Bets) all.loop = step(a, all.loop, b);
    if constexpr (Repeats) {
      all.totals.offset = all.totals.offset.next_offset(wide::operand(a), wide::operand(from_b));
    } else {
      all.totals.advance(wide::operand(from_a), wide::operand(from_b));
      if constexpr (Bets) largest = hn::Max(hn::Abs(a), largest);
    }
    return all.regrouped;
  }

  HWY_INLINE void store(panel_state<T>& state, std::size_t slot) const {
    hn::StoreU(Bets ? all.regrouped : all.loop, D(), state.loop + slot);
    hn::StoreU(all.regrouped, D(), state.regrouped + slot);
    all.totals.offset.store(state.totals.offset, slot);
    if constexpr (!Repeats) all.totals.response.store(state.totals.response, slot);
  }
};

template <class T>
struct panel_kernels {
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

  /// light_steps on the adjacent slices [first, last), a whole number of pairs of vectors. Returns
  /// false if it Bets, and a coefficient that does not repeat is above one.
  template <std::size_t Bytes, bool Repeats, bool Bets>
  static HWY_NOINLINE bool pairs_of(const panel_rows<T>& all, std::size_t first, std::size_t last,
                                    panel_state<T>& state) {
    using D = tag<T, Bytes>;
    constexpr std::size_t size = lanes<T, Bytes>;
    const D d;
    const slice_lanes<D, spacing::whole> holder;
    const panel_rows<T> band = all;
    band_fetcher next(band, first, last);
    auto largest = hn::Zero(d);
    for (std::size_t j = first; j < last; j += 2 * size) {
      panel_rows<T> row = band.moved(distances{}.after(j, band.across));
      const std::ptrdiff_t gap = band.across.in[of_a];
      light_steps<D, Repeats, Bets> lower{{holder.load(row.a, gap), state, j}};
      light_steps<D, Repeats, Bets> upper{
          {holder.load(row.a + gap * std::ptrdiff_t{size}, gap), state, j + size}};
      for (std::size_t left = row.count;; row = row.moved(band.step)) {
        next.template fetch<2 * size, !Repeats>(band);
        const auto low = lower.push(row, 0, largest);
        const auto high = upper.push(row, size, largest);
        hn::StoreU(low, d, row.y);
        hn::StoreU(high, d, row.y + size);
        if (--left == 0) break;
      }
      lower.store(state, j);
      upper.store(state, j + size);
    }
    return hn::AllFalse(d, hn::Gt(largest, hn::Set(d, 1)));
  }

  /// The same on the first `width`, by the widest vectors as far as they go.
  template <bool Repeats, bool Bets>
  static bool regroup_pairs(const panel_rows<T>& band, std::size_t width, panel_state<T>& state) {
    const std::size_t most = width - width % (2 * lanes<T, widest_bytes>);
    const bool won = most == 0 || pairs_of<widest_bytes, Repeats, Bets>(band, 0, most, state);
    return (most == width || pairs_of<usual_bytes, Repeats, Bets>(band, most, width, state)) && won;
  }

  /// Takes each slot from the run that ended before row `first`, or from `initial`, to the next.
  [[gnu::flatten]] static HWY_NOINLINE void start_runs(const panel_rows<T>& rows, std::size_t first,
                                                       entering_states<T> initial,
                                                       panel_state<T>& state) {
    const std::size_t left = rows.width % lanes<T>;
    const std::size_t last_lanes = left == 0 ? 0 : lanes_for(left);
    const std::size_t slots = rows.width - left + last_lanes;
    bool repeats = first > 0 && rows.step.in[of_a] == 0 && rows.adjacent();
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

  /// Whether none of the first `width` slices has handed over, and light_steps can take this run.
  static HWY_INLINE bool bet_stands(const panel_rows<T>& rows, std::size_t width,
                                    const panel_state<T>& state) {
    bool stands = state.repeats || rows.across.in[of_a] == 1;
    for (std::size_t j = 0; j < width; ++j) {
      stands &= state.chains[j].allowance >= state.totals.peak[j];
    }
    return stands;
  }

  /// Whether none of the first `width` slices has grown in this run, or does in this band. Their
  /// gauges then stay as they are, so light_steps needs no bet.
  static HWY_INLINE bool never_grows(const panel_rows<T>& band, std::size_t width,
                                     const panel_state<T>& state) {
    const tag<T> d;
    auto grows = hn::FirstN(d, 0);
    for (std::ptrdiff_t i = -1; i < static_cast<std::ptrdiff_t>(band.count); ++i) {
      const T* const row = i < 0 ? state.totals.peak : band.a + i * band.step.in[of_a];
      for (std::size_t j = 0; j < width; j += 2 * lanes<T>) {
        // Their Max would let one slice's NaN hide another's growth.
        const auto low = hn::Gt(hn::Abs(hn::LoadU(d, row + j)), hn::Set(d, 1));
        const auto high = hn::Gt(hn::Abs(hn::LoadU(d, row + j + lanes<T>)), hn::Set(d, 1));
        grows = hn::Or(grows, hn::Or(low, high));
      }
    }
    return hn::AllFalse(d, grows);
  }

  static bool regroup(const panel_rows<T>& rows, std::size_t first, entering_states<T> initial,
                      panel_state<T>& state) {
    if (first % run_size == 0) start_runs(rows, first, initial, state);
    const bool adjacent = rows.adjacent();
    const bool in_pairs = adjacent && rows.across.in[of_b] == 1 && rows.width >= 2 * lanes<T>;
    // One coefficient for all slices needs its gauges only in the first run.
    const bool bets = in_pairs && state.may_bet &&
                      (rows.across.in[of_a] == 1 || (rows.step.in[of_a] == 0 && first >= run_size));
    // With no bet, each band is looked at before it is overwritten.
    const bool looks = in_pairs && !bets && !state.repeats && rows.across.in[of_a] == 1;
    const std::size_t paired =
        bets || looks || (in_pairs && state.repeats) ? rows.width - rows.width % (2 * lanes<T>) : 0;
    if (bets && !bet_stands(rows, paired, state)) return false;
    const auto pairs = looks           ? regroup_pairs<false, false>
                       : !bets         ? regroup_pairs<true, false>
                       : state.repeats ? regroup_pairs<true, true>
                                       : regroup_pairs<false, true>;
    const auto rest = state.repeats ? regroup_band<true, true>
                      : adjacent    ? regroup_band<true, false>
                                    : regroup_band<false, false>;
    bool won = true;
    visit_bands(rows, rows_at_once(rows), [&](const panel_rows<T>& band) HWY_ATTR {
      const std::size_t taken = looks && !never_grows(band, paired, state) ? 0 : paired;
      if (taken > 0) won &= pairs(band, taken, state);
      if (taken < band.width) rest(band, taken, state);
    });
    return won;
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
