// The up-sweep and the down-sweep over the maps of a tile's runs.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// Scalar code, but compiled for each instruction set, so that std::fma is one instruction where
/// there is one.
template <class T>
struct map_kernels {
  [[gnu::flatten]] static void prepare_constant(T a, constant_runs<T>& runs) {
    rule::run_totals<T> totals;
    for (std::size_t i = 0; i < run_size; ++i) totals.push(rule::affine_row<T>{a, 0});
    runs = {a, totals, {totals.factor()}};
    for (std::size_t level = 0; level < rule::run_levels; ++level) {
      runs.gains[level + 1] = then(runs.gains[level], runs.gains[level]);
    }
  }

  template <bool Constant>
  static HWY_INLINE rule::run_totals<T> totals_of(const tile_maps<T>& tile, std::size_t run) {
    if constexpr (!Constant) return tile.totals[run];
    rule::run_totals<T> totals = tile.constant->totals;
    totals.offset = tile.totals.offset[run];
    return totals;
  }

  template <bool Constant>
  [[gnu::flatten]] HWY_NOINLINE static void pair_runs(tile_maps<T>& tile) {
    rule::map<T>* const blocks = tile.blocks;
    const std::size_t runs = tile.runs;
    bool never_grows = tile.arrays < most_arrays;
    for (std::size_t run = 0; run < runs; ++run) {
      const rule::run_totals<T> totals = totals_of<Constant>(tile, run);
      blocks[run] = {Constant ? tile.constant->gains[0] : totals.factor(), totals.from_zero()};
      never_grows &= totals.watched.peak == 1;
    }
    tile.never_grows = never_grows;
    for (std::size_t level = 1, half = 1; half < runs_per_tile; ++level, half *= 2) {
      for (std::size_t run = 2 * half - 1; run < runs; run += 2 * half) {
        if constexpr (Constant) {
          blocks[run] = {tile.constant->gains[level], blocks[run](blocks[run - half].from_zero)};
        } else {
          blocks[run] = then(blocks[run - half], blocks[run]);
        }
      }
    }
  }

  /// enter_runs() for a whole tile, if it is plainly trusted. Without growth that needs only the
  /// states' values, which are half of the work.
  static HWY_INLINE bool enter_runs_without_growth(const tile_maps<T>& tile,
                                                   const rule::state<T>& state, T* starts) {
    if (!tile.never_grows || state.growth > 1 || tile.runs < runs_per_tile) return false;
    order::wide<T> values[runs_per_tile + 1];
    values[0] = state.value;
    for (std::size_t run = 0; run < runs_per_tile; ++run) {
      const double value = order::rounded(values[run]);
      if (!(std::fabs(value) > 0 && std::fabs(value) <= rule::largest_state<T>)) return false;
      starts[run] = static_cast<T>(value);
      const rule::map<T>& block = tile.blocks[run];
      values[run + 1] = block.factor.apply(values[run & (run + 1)], block.from_zero.value);
    }
    return true;
  }

  [[gnu::flatten]] static std::size_t enter_runs(const tile_maps<T>& tile, rule::state<T>& state,
                                                 T* starts) {
    if (enter_runs_without_growth(tile, state, starts)) return runs_per_tile;
    rule::state<T> entering[runs_per_tile + 1];
    entering[0] = state;
    std::size_t run = 0;
    for (; run < tile.runs; ++run) {
      const auto totals = tile.arrays == 1 ? totals_of<true>(tile, run) : tile.totals[run];
      if (totals.watched.call_for_handover(entering[run])) break;
      starts[run] = entering[run].narrow();
      entering[run + 1] = tile.blocks[run](entering[run & (run + 1)]);
    }
    state = entering[run];
    return run;
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
