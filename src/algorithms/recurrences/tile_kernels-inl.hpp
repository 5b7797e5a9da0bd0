// The up-sweep and the down-sweep over a tile, with a run in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

#include <array>

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// Kernels on the runs of one tile. Each takes enough vectors at once to hide the latency of a
/// step, and no more, since the runs of a tile compete for a few cache sets.
///
/// Floats that are computed in double are still transposed and staged as floats, which halves the
/// shuffles and the cache that they take.
template <class T, class Stored = T>
struct tile_kernels {
  using array_rows = std::array<Stored*, most_arrays>;
  using wide = wide_lanes<tag<T>>;
  using block = columns<Stored>;
  static constexpr std::size_t line = cache_line / sizeof(Stored);
  static constexpr bool mixed = !std::same_as<T, Stored>;
  static constexpr std::size_t count = mixed ? 8 : 4;  // the elements in a step
  static constexpr std::size_t vectors = 4;            // at once, in the down-sweep

  // Whole vectors only: a non-temporal store of a partial one writes 16 bytes.
  template <std::size_t Lines>
  static HWY_INLINE void stream_lines(traffic<Stored>& pending) {
    const tag<Stored> d;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Lines * line; i += lanes<Stored>) {
      simd::HWY_NAMESPACE::stream(hn::LoadU(d, pending.from + i), d, pending.to + i);
    }
    pending.from += Lines * line;
    pending.to += Lines * line;
    pending.lines -= Lines;
  }

  template <std::size_t Lines, std::size_t Arrays>
  static HWY_INLINE void fetch_lines(traffic<Stored>& pending) {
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
  static HWY_INLINE void advance_traffic(traffic<Stored>& pending) {
    constexpr std::size_t lines = Bytes / cache_line;
    constexpr std::size_t eighths = std::same_as<Stored, float> && Arrays == 1 ? 5 : 6;
    constexpr std::size_t early = lines * eighths / 8;
    constexpr std::size_t share = std::max<std::size_t>(Up ? early : lines - early, 1);
    fetch_lines<share, Arrays>(pending);
    if (pending.lines >= share) {
      stream_lines<share>(pending);
    } else if constexpr (lines > share) {
      if (pending.one_pass) fetch_lines<lines - share, Arrays>(pending);
    }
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
  static void total(const Stored* const* arrays, staged_tile<T, Stored>& tile,
                    traffic<Stored>& shared) {
    constexpr std::size_t width = Vectors * lanes<T>;      // the runs that go together
    constexpr std::size_t across = width / lanes<Stored>;  // the blocks in a row of them
    constexpr bool lags = std::same_as<Stored, float> && Arrays < most_arrays;
    constexpr std::size_t kept = Keeps ? run_size : 2 * count;
    traffic<Stored> pending = shared;
    const tag<T> d;
    const auto constant = wide::operand(hn::Set(d, Arrays == 1 ? tile.constant->a : 0));
    const auto from = std::to_array({arrays[of_b], arrays[of_a], arrays[of_diagonal]});
    const array_rows rows = std::to_array(tile.rows);
    for (std::size_t run = 0; run < tile.runs; run += width) {
      vector_totals<tag<T>> totals[Vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) totals[j].reset();
      for (std::size_t first = 0; first < run_size + (lags ? count : 0); first += count) {
        if (first < run_size) {
          advance_traffic<width * count * sizeof(Stored), Arrays, true>(pending);
#pragma GCC unroll 16
          for (std::size_t turn = 0; turn < count / block::count * across; ++turn) {
            const std::size_t i = first + turn / across * block::count;
            const std::size_t lane = run + turn % across * lanes<Stored>;
            block in[Arrays];
#pragma GCC unroll 3
            for (std::size_t k = 0; k < Arrays; ++k) {
              in[k] = block::load(from[k] + lane * run_size + i, run_size);
              Stored* const to = rows[k] + i % kept * runs_per_tile + lane;
              if constexpr (Keeps || lags) in[k].stage(to, runs_per_tile);
            }
            if constexpr (!lags) push(totals[turn % across], in, constant);
          }
        }
        if (!lags || first == 0) continue;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; ++i) {
          const std::size_t at = ((first - count) % kept + i) * runs_per_tile + run;
#pragma GCC unroll 4
          for (std::size_t j = 0; j < Vectors; ++j) {
            push_staged<Arrays>(totals[j], rows, at + j * lanes<T>, constant);
          }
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
  static void expand(const staged_tile<T, Stored>& tile, const T* starts, Stored* out,
                     traffic<Stored>& shared) {
    traffic<Stored> pending = shared;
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
          outputs.store(out + (run + j * lanes<T>)*run_size + i, run_size);
        }
      }
    }
    shared = pending;
  }

  static HWY_INLINE void store_narrowed(vector<T> values, float* to) {
#if HWY_TARGET == HWY_SCALAR  // whose DemoteTo saturates in place of overflowing
    *to = static_cast<float>(hn::GetLane(values));
#else
    const hn::Rebind<float, tag<T>> narrow;
    hn::StoreU(hn::DemoteTo(narrow, values), narrow, to);
#endif
  }

  /// expand() in place in the staged floats. Their vectors have another width than the
  /// arithmetic's, so the transposes lag a step behind it.
  static void expand_mixed(const staged_tile<T, Stored>& tile, const T* starts, Stored* out,
                           traffic<Stored>& shared) {
    constexpr std::size_t width = vectors * lanes<T>;
    constexpr std::size_t across = width / lanes<Stored>;
    traffic<Stored> pending = shared;
    const tag<T> d;
    const vector<T> a = hn::Set(d, tile.constant->a);
    Stored* const rows = tile.rows[of_b];
    for (std::size_t run = 0; run < tile.runs; run += width) {
      vector<T> y[vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) y[j] = hn::LoadU(d, starts + run + j * lanes<T>);
      for (std::size_t first = 0; first <= run_size; first += count) {
        if (first < run_size) {
          advance_traffic<width * count * sizeof(Stored), 1, false>(pending);
          for (std::size_t i = first; i < first + count; ++i) {
#pragma GCC unroll 4
            for (std::size_t j = 0; j < vectors; ++j) {
              Stored* const at = rows + i * runs_per_tile + run + j * lanes<T>;
              y[j] = step(a, y[j], wide::operand(at));
              store_narrowed(y[j], at);
            }
          }
        }
        if (first == 0) continue;
#pragma GCC unroll 4
        for (std::size_t turn = 0; turn < count / block::count * across; ++turn) {
          const std::size_t i = first - count + turn / across * block::count;
          const std::size_t lane = run + turn % across * lanes<Stored>;
          block::load_staged(rows + i * runs_per_tile + lane, runs_per_tile)
              .store(out + lane * run_size + i, run_size);
        }
      }
    }
    shared = pending;
  }

  static void up_sweep(const Stored* const* from, staged_tile<T, Stored>& tile,
                       traffic<Stored>& pending) {
    if constexpr (!mixed) {
      if (tile.arrays == most_arrays) return total<2, 3>(from, tile, pending);
      if (tile.arrays == 2)
        return (pending.one_pass ? total<2, 2, false> : total<2, 2>)(from, tile, pending);
    }
    (pending.one_pass ? total<4, 1, false> : total<4, 1>)(from, tile, pending);
  }

  static void down_sweep(const staged_tile<T, Stored>& tile, const T* starts, Stored* out,
                         traffic<Stored>& pending) {
    if constexpr (mixed) {
      expand_mixed(tile, starts, out, pending);
    } else {
      (tile.arrays == 1   ? expand<1>
       : tile.arrays == 2 ? expand<2>
                          : expand<3>)(tile, starts, out, pending);
    }
  }

  static constexpr tile_sweeps<T, Stored> sweeps{up_sweep, down_sweep};
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
