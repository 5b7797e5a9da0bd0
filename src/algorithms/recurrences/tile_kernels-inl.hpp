// The up-sweep and the down-sweep over a tile, with a run in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

#if defined(UPSWEEP_RECURRENCE_TILE_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_RECURRENCE_TILE_KERNELS_INL
#undef UPSWEEP_RECURRENCE_TILE_KERNELS_INL
#else
#define UPSWEEP_RECURRENCE_TILE_KERNELS_INL
#endif

#include <array>

#include "algorithms/recurrences/map_kernels-inl.hpp"
#include "algorithms/recurrences/wide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// Kernels on the runs of one tile. Each takes enough vectors at once to hide the latency of a
/// step, and no more, since the runs of a tile compete for a few cache sets.
template <class T>
struct tile_kernels {
  using array_rows = std::array<T*, most_arrays>;
  using wide = wide_lanes<tag<T>>;
  using block = columns<T>;
  static constexpr std::size_t line = cache_line / sizeof(T);
  static constexpr std::size_t vector_stride = lanes<T> * run_size;

  // Whole vectors only: a non-temporal store of a partial one writes 16 bytes.
  template <std::size_t Lines>
  static HWY_INLINE void stream_lines(traffic<T>& pending) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Lines * line; i += lanes<T>) {
      simd::HWY_NAMESPACE::stream(hn::LoadU(tag<T>(), pending.from + i), tag<T>(), pending.to + i);
    }
    pending.from += Lines * line;
    pending.to += Lines * line;
    pending.lines -= Lines;
  }

  template <std::size_t Lines, std::size_t Arrays>
  static HWY_INLINE void fetch_lines(traffic<T>& pending) {
    if (pending.fetch_bytes <= 0) return;
#pragma GCC unroll 3
    for (std::size_t k = 0; k < Arrays; ++k) {
#pragma GCC unroll 32
      for (std::size_t i = 0; i < Lines; ++i) {
        simd::prefetch_ahead(nullptr,
                             static_cast<std::ptrdiff_t>(pending.fetch[k] + i * cache_line));
      }
      pending.fetch[k] += Lines * cache_line;
    }
    pending.fetch_bytes -= Lines * cache_line;
  }

  /// The share of the traffic that goes with `Bytes` of a tile in its `Up` sweep or the other.
  /// The up-sweep has about three quarters of the arithmetic; a little less for one array of
  /// floats.
  template <std::size_t Bytes, std::size_t Arrays, bool Up>
  static HWY_INLINE void advance_traffic(traffic<T>& pending) {
    constexpr std::size_t lines = Bytes / cache_line;
    constexpr std::size_t eighths = std::same_as<T, float> && Arrays == 1 ? 5 : 6;
    constexpr std::size_t early = lines * eighths / 8;
    constexpr std::size_t share = std::max<std::size_t>(Up ? early : lines - early, 1);
    fetch_lines<share, Arrays>(pending);
    if (pending.lines >= share) {
      stream_lines<share>(pending);
    } else if constexpr (lines > share) {
      if (pending.one_pass) fetch_lines<lines - share, Arrays>(pending);
    }
  }

  static void finish_writes(traffic<T>& shared) {
    traffic<T> pending = shared;
    while (pending.lines > 0) stream_lines<1>(pending);
    shared = pending;
  }

  /// Adds a block of each array to the totals.
  template <std::size_t Arrays, class Operand>
  static HWY_INLINE void push(vector_totals<tag<T>>& totals, const block (&in)[Arrays],
                              const Operand& constant) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < block::count; ++k) {
      if constexpr (Arrays == 1) {
        totals.offset = totals.offset.next_offset(constant, wide::operand(in[of_b].v[k]));
      } else if constexpr (Arrays == 2) {
        totals.push(in[of_a].v[k], in[of_b].v[k]);
      } else {
        totals.push(in[of_diagonal].v[k], in[of_a].v[k], in[of_b].v[k]);
      }
    }
  }

  /// push() for one vector of a recurrence, from where it was staged.
  template <std::size_t Arrays, class Operand>
  static HWY_INLINE void push_staged(vector_totals<tag<T>>& totals, const array_rows& rows,
                                     std::size_t at, const Operand& constant) {
    if constexpr (Arrays == 1) {
      totals.offset = totals.offset.next_offset(constant, wide::operand(rows[of_b] + at));
    } else {
      totals.advance(wide::operand(rows[of_a] + at), wide::operand(rows[of_b] + at));
      totals.grow(hn::Abs(hn::Load(tag<T>(), rows[of_a] + at)));
    }
  }

  /// Floats widen faster from memory than from registers, so their totals lag a step behind the
  /// staging. Unless it `Keeps` the rows, they are reused, which spares the cache.
  template <std::size_t Vectors, std::size_t Arrays, bool Keeps = true>
  static void total(const T* const* arrays, staged_tile<T>& tile, traffic<T>& shared) {
    constexpr std::size_t count = 4;  // the elements in a step
    constexpr bool lags = std::same_as<T, float> && Arrays < most_arrays;
    constexpr std::size_t kept = Keeps ? run_size : 2 * count;
    traffic<T> pending = shared;
    const tag<T> d;
    const auto constant = wide::operand(hn::Set(d, Arrays == 1 ? tile.constant->a : 0));
    const auto from = std::to_array({arrays[of_b], arrays[of_a], arrays[of_diagonal]});
    const array_rows rows = std::to_array(tile.rows);
    for (std::size_t run = 0; run < tile.runs; run += Vectors * lanes<T>) {
      vector_totals<tag<T>> totals[Vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) totals[j].reset();
      for (std::size_t first = 0; first < run_size + (lags ? count : 0); first += count) {
        if (first < run_size) {
          advance_traffic<Vectors * count * sizeof(vector<T>), Arrays, true>(pending);
#pragma GCC unroll 16
          for (std::size_t turn = 0; turn < count / block::count * Vectors; ++turn) {
            const std::size_t i = first + turn / Vectors * block::count;
            const std::size_t lane = run + turn % Vectors * lanes<T>;
            block in[Arrays];
#pragma GCC unroll 3
            for (std::size_t k = 0; k < Arrays; ++k) {
              in[k] = block::load(from[k] + lane * run_size + i, run_size);
              if constexpr (Keeps || lags)
                in[k].stage(rows[k] + i % kept * runs_per_tile + lane, runs_per_tile);
            }
            if constexpr (!lags) push(totals[turn % Vectors], in, constant);
          }
        }
        if (!lags || first == 0) continue;
#pragma GCC unroll 16
        for (std::size_t turn = 0; turn < count * Vectors; ++turn) {
          const std::size_t i = (first - count) % kept + turn / Vectors;
          const std::size_t lane = run + turn % Vectors * lanes<T>;
          push_staged<Arrays>(totals[turn % Vectors], rows, i * runs_per_tile + lane, constant);
        }
      }
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) {
        const std::size_t at = run + j * lanes<T>;
        totals[j].store(tile.totals, at);
        hn::StoreU(totals[j].reach, d, tile.totals.reach + at);
        hn::StoreU(totals[j].scale, d, tile.totals.scale + at);
      }
    }
    shared = pending;
    map_kernels<T>::template pair_runs<Arrays == 1>(tile);
  }

  template <std::size_t Arrays>
  static void expand(const staged_tile<T>& tile, const T* starts, T* out, traffic<T>& shared) {
    constexpr std::size_t vectors = 4;
    traffic<T> pending = shared;
    const tag<T> d;
    const vector<T> constant = hn::Set(d, Arrays == 1 ? tile.constant->a : 0);
    const auto rows = std::to_array(tile.rows);
    for (std::size_t run = 0; run < tile.runs; run += vectors * lanes<T>) {
      vector<T> y[vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) y[j] = hn::LoadU(d, starts + run + j * lanes<T>);
      for (std::size_t i = 0; i < run_size; i += block::count) {
        advance_traffic<vectors * sizeof(block), Arrays, false>(pending);
#pragma GCC unroll 4
        for (std::size_t j = 0; j < vectors; ++j) {
          block outputs;
#pragma GCC unroll 4
          for (std::size_t k = 0; k < block::count; ++k) {
            const std::size_t at = (i + k) * runs_per_tile + run + j * lanes<T>;
            const vector<T> a = Arrays == 1 ? constant : hn::Load(d, rows[of_a] + at);
            const vector<T> b = hn::Load(d, rows[of_b] + at);
            outputs.v[k] = y[j] =
                Arrays < most_arrays
                    ? step(a, y[j], b)
                    : hn::Div(hn::Sub(b, hn::Mul(a, y[j])), hn::Load(d, rows[of_diagonal] + at));
          }
          outputs.store(out + run * run_size + j * vector_stride + i, run_size);
        }
      }
    }
    shared = pending;
  }

  static void up_sweep(const T* const* from, staged_tile<T>& tile, traffic<T>& pending) {
    if (tile.arrays == 3) return total<2, 3>(from, tile, pending);
    if (tile.arrays == 2) return total<2, 2>(from, tile, pending);
    (pending.one_pass ? total<4, 1, false> : total<4, 1>)(from, tile, pending);
  }

  static void down_sweep(const staged_tile<T>& tile, const T* starts, T* out, traffic<T>& pending) {
    if (tile.arrays == 3) return expand<3>(tile, starts, out, pending);
    (tile.arrays == 2 ? expand<2> : expand<1>)(tile, starts, out, pending);
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
