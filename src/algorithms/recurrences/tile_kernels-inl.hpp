// The two passes over a tile, with a run in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

#if defined(UPSWEEP_RECURRENCE_TILE_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_RECURRENCE_TILE_KERNELS_INL
#undef UPSWEEP_RECURRENCE_TILE_KERNELS_INL
#else
#define UPSWEEP_RECURRENCE_TILE_KERNELS_INL
#endif

#include "algorithms/recurrences/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// Kernels on the runs of one tile. Each takes enough vectors at once to hide the latency of a
/// step, and no more, since the runs of a tile compete for a few cache sets.
template <class T>
struct tile_kernels {
  using block = columns<T>;
  static constexpr std::size_t line = cache_line / sizeof(T);
  static constexpr std::size_t vector_stride = lanes<T> * run_size;

  template <std::size_t Lines>
  static HWY_INLINE void stream_lines(errands<T>& pending) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Lines * line; i += lanes<T>) {
      simd::HWY_NAMESPACE::stream(hn::LoadU(tag<T>(), pending.from + i), tag<T>(), pending.to + i);
    }
    pending.from += Lines * line;
    pending.to += Lines * line;
    pending.lines -= Lines;
  }

  template <std::size_t Lines, bool Varying>
  static HWY_INLINE void fetch_lines(errands<T>& pending) {
    if (pending.fetch_bytes <= 0) return;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < Lines; ++i) {
      simd::prefetch_ahead(nullptr, static_cast<std::ptrdiff_t>(pending.fetch_b + i * cache_line));
      if constexpr (Varying) {
        simd::prefetch_ahead(nullptr,
                             static_cast<std::ptrdiff_t>(pending.fetch_a + i * cache_line));
      }
    }
    if constexpr (Varying) pending.fetch_a += Lines * cache_line;
    pending.fetch_b += Lines * cache_line;
    pending.fetch_bytes -= Lines * cache_line;
  }

  /// The share of the errands that goes with `Vectors` blocks.
  template <std::size_t Vectors, bool Varying>
  static HWY_INLINE void run_errands(errands<T>& pending) {
    constexpr std::size_t share =
        std::max<std::size_t>(Vectors * sizeof(block) / cache_line / 2, 1);
    fetch_lines<share, Varying>(pending);
    if (pending.lines >= share) {
      stream_lines<share>(pending);
    } else if (pending.one_pass) {
      fetch_lines<share, Varying>(pending);
    }
  }

  static void finish_errands(errands<T>& shared) {
    errands<T> pending = shared;
    while (pending.lines > 0) stream_lines<1>(pending);
    shared = pending;
  }

  static HWY_INLINE void stage(const block& values, T* rows) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < block::count; ++k) {
      hn::Store(values.v[k], tag<T>(), rows + k * runs_per_tile);
    }
  }

  /// Fills in the totals that depend on `a` alone, for a vector of runs in which none exceeds
  /// `largest`. Those of a fast decay are known without another look at it.
  static HWY_NOINLINE void complete_totals(const T* rows, tile_totals<T>& table, std::size_t run,
                                           vector<T> largest) {
    const tag<T> d;
    const auto one = hn::Set(d, T(1));
    const auto first = hn::Load(d, rows + run);
    const auto last = hn::Load(d, rows + (run_size - 1) * runs_per_tile + run);
    const auto quartered = hn::Set(d, order::recurrence::largest_state<T> / 4);
    const auto response = hn::LoadU(d, table.response + run);
    const auto decays = hn::And(hn::Le(largest, one), hn::Lt(hn::Abs(response), quartered));
    vector_totals<tag<T>> totals;
    totals.offset = totals.response = totals.common = hn::Zero(d);
    totals.growth = totals.peak = one;
    totals.excess = hn::Neg(one);
    if (!hn::AllTrue(d, hn::AndNot(hn::Eq(first, last), decays))) {
      totals.excess = hn::Zero(d);
      totals.common = first;
      for (std::size_t i = 0; i < run_size; ++i) {
        totals.push(hn::Load(d, rows + i * runs_per_tile + run), hn::Zero(d));
      }
    }
    totals.offset = hn::LoadU(d, table.offset + run);
    totals.response = response;
    totals.store(table, run);
  }

  template <std::size_t Vectors, bool Varying>
  static void total(const T* from_a, const T* from_b, staged_tile<T> tile, tile_totals<T>& table,
                    errands<T>& shared) {
    errands<T> pending = shared;
    const tag<T> d;
    const vector<T> constant = hn::Set(d, tile.constant);
    for (std::size_t run = 0; run < tile.runs; run += Vectors * lanes<T>) {
      vector<T> offset[Vectors], response[Vectors], largest[Vectors];
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) {
        offset[j] = largest[j] = hn::Zero(d);
        response[j] = hn::Set(d, order::recurrence::largest_state<T>);
      }
      for (std::size_t i = 0; i < run_size; i += block::count) {
        run_errands<Vectors, Varying>(pending);
#pragma GCC unroll 8
        for (std::size_t j = 0; j < Vectors; ++j) {
          const std::size_t from = run * run_size + j * vector_stride + i;
          const std::size_t to = i * runs_per_tile + run + j * lanes<T>;
          block a;
          if constexpr (Varying) stage(a = block::load(from_a + from, run_size), tile.a + to);
          const block b = block::load(from_b + from, run_size);
          stage(b, tile.b + to);
#pragma GCC unroll 4
          for (std::size_t k = 0; k < block::count; ++k) {
            offset[j] = step(Varying ? a.v[k] : constant, offset[j], b.v[k]);
            if constexpr (Varying) {
              response[j] = hn::Mul(a.v[k], response[j]);
              largest[j] = hn::Max(hn::Abs(a.v[k]), largest[j]);
            }
          }
        }
      }
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) {
        hn::StoreU(offset[j], d, table.offset + run + j * lanes<T>);
        if constexpr (Varying) {
          hn::StoreU(response[j], d, table.response + run + j * lanes<T>);
          complete_totals(tile.a, table, run + j * lanes<T>, largest[j]);
        }
      }
    }
    shared = pending;
  }

  /// total() for a constant coefficient, when nothing will be written. It takes two blocks at a
  /// time, or the errands would be a third of its instructions.
  static void total_only(const T* b, staged_tile<T> tile, tile_totals<T>& table,
                         errands<T>& shared) {
    constexpr std::size_t vectors = 4;
    errands<T> pending = shared;
    const tag<T> d;
    const vector<T> constant = hn::Set(d, tile.constant);
    for (std::size_t run = 0; run < tile.runs; run += vectors * lanes<T>) {
      vector<T> offset[vectors] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
      for (std::size_t i = 0; i < run_size; i += 2 * block::count) {
        fetch_lines<(2 * vectors * sizeof(block) + cache_line - 1) / cache_line, false>(pending);
#pragma GCC unroll 4
        for (std::size_t j = 0; j < vectors; ++j) {
          const T* from = b + run * run_size + j * vector_stride + i;
          const block values[2] = {block::load(from, run_size),
                                   block::load(from + block::count, run_size)};
#pragma GCC unroll 8
          for (std::size_t k = 0; k < 2 * block::count; ++k) {
            offset[j] = step(constant, offset[j], values[k / block::count].v[k % block::count]);
          }
        }
      }
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) {
        hn::StoreU(offset[j], d, table.offset + run + j * lanes<T>);
      }
    }
    shared = pending;
  }

  template <std::size_t Vectors, bool Varying>
  static void expand(staged_tile<T> tile, const T* starts, T* out, errands<T>& shared) {
    errands<T> pending = shared;
    const tag<T> d;
    const vector<T> constant = hn::Set(d, tile.constant);
    for (std::size_t run = 0; run < tile.runs; run += Vectors * lanes<T>) {
      vector<T> y[Vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) y[j] = hn::LoadU(d, starts + run + j * lanes<T>);
      for (std::size_t i = 0; i < run_size; i += block::count) {
        run_errands<Vectors, Varying>(pending);
#pragma GCC unroll 4
        for (std::size_t j = 0; j < Vectors; ++j) {
          block outputs;
#pragma GCC unroll 4
          for (std::size_t k = 0; k < block::count; ++k) {
            const std::size_t at = (i + k) * runs_per_tile + run + j * lanes<T>;
            const vector<T> a = Varying ? hn::Load(d, tile.a + at) : constant;
            outputs.v[k] = y[j] = step(a, y[j], hn::Load(d, tile.b + at));
          }
          outputs.store(out + run * run_size + j * vector_stride + i, run_size);
        }
      }
    }
    shared = pending;
  }

  static void total_runs(const T* a, const T* b, staged_tile<T> tile, tile_totals<T>& totals,
                         errands<T>& pending) {
    if (tile.a != nullptr) return total<2, true>(a, b, tile, totals, pending);
    if (tile.b != nullptr) return total<4, false>(a, b, tile, totals, pending);
    total_only(b, tile, totals, pending);
  }

  static void expand_runs(staged_tile<T> tile, const T* starts, T* out, errands<T>& pending) {
    (tile.a != nullptr ? expand<4, true> : expand<4, false>)(tile, starts, out, pending);
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
