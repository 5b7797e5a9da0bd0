// The two sweeps over a tile of floats, computed in double.
// Included once for each instruction set, after <hwy/highway.h>.

#if defined(UPSWEEP_RECURRENCE_MIXED_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_RECURRENCE_MIXED_KERNELS_INL
#undef UPSWEEP_RECURRENCE_MIXED_KERNELS_INL
#else
#define UPSWEEP_RECURRENCE_MIXED_KERNELS_INL
#endif

#include "algorithms/recurrences/tile_kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// The tile is transposed and staged as floats, which halves the shuffles and the cache that it
/// takes. The transposes are a step apart from the arithmetic, whose vectors have another width.
struct mixed_sweeps {
  using of_floats = tile_kernels<float>;
  using block = columns<float>;
  using narrow = hn::Rebind<float, tag<double>>;
  static constexpr std::size_t vectors = 4;
  static constexpr std::size_t width = vectors * lanes<double>;  // the runs that go together
  static constexpr std::size_t count = 8;                        // the elements in a step
  static constexpr std::size_t across = width / lanes<float>;    // the blocks in a row of them
  static constexpr std::size_t blocks = across * count / block::count;

  static HWY_INLINE vector<double> load(const float* from) {
    return hn::PromoteTo(tag<double>(), hn::LoadU(narrow(), from));
  }

  static HWY_INLINE void store(vector<double> values, float* to) {
#if HWY_TARGET == HWY_SCALAR  // whose DemoteTo saturates in place of overflowing
    *to = static_cast<float>(hn::GetLane(values));
#else
    hn::StoreU(hn::DemoteTo(narrow(), values), narrow(), to);
#endif
  }

  static void up_sweep(const float* const* arrays, staged_tile<double, float>& tile,
                       traffic<float>& shared) {
    const float* const from = arrays[of_b];
    float* const rows = tile.rows[of_b];
    using wide = wide_lanes<tag<double>>;
    traffic<float> pending = shared;
    const vector<double> a = hn::Set(tag<double>(), tile.constant->a);
    for (std::size_t run = 0; run < tile.runs; run += width) {
      wide offsets[vectors];
#pragma GCC unroll 4
      for (wide& offset : offsets) offset = wide::of(hn::Zero(tag<double>()));
      for (std::size_t first = 0; first <= run_size; first += count) {
        if (first < run_size) {
          of_floats::advance_traffic<width * count * sizeof(float), 1, true>(pending);
#pragma GCC unroll 4
          for (std::size_t turn = 0; turn < blocks; ++turn) {
            const std::size_t i = first + turn / across * block::count;
            const std::size_t lane = run + turn % across * lanes<float>;
            block::load(from + lane * run_size + i, run_size)
                .stage(rows + i * runs_per_tile + lane, runs_per_tile);
          }
        }
        if (first == 0) continue;
        for (std::size_t i = first - count; i < first; ++i) {
#pragma GCC unroll 4
          for (std::size_t j = 0; j < vectors; ++j) {
            const float* b = rows + i * runs_per_tile + run + j * lanes<double>;
            offsets[j] = offsets[j].next_offset(a, load(b));
          }
        }
      }
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) {
        offsets[j].store(tile.totals.offset, run + j * lanes<double>);
      }
    }
    shared = pending;
    map_kernels<double>::pair_runs<true>(tile);
  }

  static void down_sweep(const staged_tile<double, float>& tile, const double* starts, float* out,
                         traffic<float>& shared) {
    float* const rows = tile.rows[of_b];
    traffic<float> pending = shared;
    const vector<double> a = hn::Set(tag<double>(), tile.constant->a);
    for (std::size_t run = 0; run < tile.runs; run += width) {
      vector<double> y[vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) {
        y[j] = hn::LoadU(tag<double>(), starts + run + j * lanes<double>);
      }
      for (std::size_t first = 0; first <= run_size; first += count) {
        if (first < run_size) {
          of_floats::advance_traffic<width * count * sizeof(float), 1, false>(pending);
          for (std::size_t i = first; i < first + count; ++i) {
#pragma GCC unroll 4
            for (std::size_t j = 0; j < vectors; ++j) {
              float* const at = rows + i * runs_per_tile + run + j * lanes<double>;
              y[j] = step(a, y[j], load(at));
              store(y[j], at);
            }
          }
        }
        if (first == 0) continue;
#pragma GCC unroll 4
        for (std::size_t turn = 0; turn < blocks; ++turn) {
          const std::size_t i = first - count + turn / across * block::count;
          const std::size_t lane = run + turn % across * lanes<float>;
          block::load_staged(rows + i * runs_per_tile + lane, runs_per_tile)
              .store(out + lane * run_size + i, run_size);
        }
      }
    }
    shared = pending;
  }
};

constexpr tile_sweeps<double, float> mixed_table{mixed_sweeps::up_sweep, mixed_sweeps::down_sweep};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
