#include "simd/targets.hpp"

#include <algorithm>
#include <limits>

#include "algorithms/recurrences/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/recurrences/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using order::recurrence::run_size;
using simd::cache_line;
using simd::HWY_NAMESPACE::lanes;
using simd::HWY_NAMESPACE::tag;
using simd::HWY_NAMESPACE::vector;

template <class V>
HWY_INLINE V step(V a, V y, V b) {
  return hn::Add(hn::Mul(a, y), b);
}

/// A few consecutive elements of as many runs as there are lanes: v[k] has element k of each.
template <class T>
struct columns {
  // Half a 256-bit vector comes from memory on its own, so no shuffle has to cross the halves.
  static constexpr std::size_t count = std::min(lanes<T>, 16 / sizeof(T));

  vector<T> v[count];

  static HWY_INLINE columns load(const T* from, std::size_t stride) {
    const hn::CappedTag<T, count> part;
    columns loaded;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) {
      const auto low = hn::LoadU(part, from + k * stride);
      if constexpr (lanes<T> == count) {
        loaded.v[k] = low;
      } else {
        loaded.v[k] = join(hn::LoadU(part, from + (k + count) * stride), low);
      }
    }
    loaded.transpose();
    return loaded;
  }

  HWY_INLINE void store(T* to, std::size_t stride) {
    const hn::CappedTag<T, count> part;
    transpose();
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) {
      if constexpr (lanes<T> == count) {
        hn::StoreU(v[k], part, to + k * stride);
      } else {
        store_halves(v[k], part, to + k * stride, to + (k + count) * stride);
      }
    }
  }

 private:
#if HWY_TARGET == HWY_SCALAR
  template <class Half>
  static vector<T> join(Half, Half);
  template <class D>
  static void store_halves(vector<T>, D, T*, T*);
  HWY_INLINE void transpose() {}
#else
  template <class Half>
  static HWY_INLINE vector<T> join(Half high, Half low) {
    return hn::Combine(tag<T>(), high, low);
  }

  template <class D>
  static HWY_INLINE void store_halves(vector<T> both, D part, T* low, T* high) {
    hn::StoreU(hn::LowerHalf(part, both), part, low);
    hn::StoreU(hn::UpperHalf(part, both), part, high);
  }

  /// Interleaves two vectors, taken as lanes of type Lane.
  template <class Lane>
  static HWY_INLINE void interleave(vector<T> x, vector<T> y, vector<T>& low, vector<T>& high) {
    const hn::Repartition<Lane, tag<T>> d;
    low = hn::BitCast(tag<T>(), hn::InterleaveLower(d, hn::BitCast(d, x), hn::BitCast(d, y)));
    high = hn::BitCast(tag<T>(), hn::InterleaveUpper(d, hn::BitCast(d, x), hn::BitCast(d, y)));
  }

  HWY_INLINE void transpose() {
    if constexpr (count == 2) {
      interleave<T>(v[0], v[1], v[0], v[1]);
    } else {
      vector<T> pairs[4];
      interleave<T>(v[0], v[1], pairs[0], pairs[1]);
      interleave<T>(v[2], v[3], pairs[2], pairs[3]);
      interleave<double>(pairs[0], pairs[2], v[0], v[1]);
      interleave<double>(pairs[1], pairs[3], v[2], v[3]);
    }
  }
#endif
};

/// order::recurrence::run_totals in each lane.
template <class D, class T = hn::TFromD<D>>
struct vector_totals {
  hn::Vec<D> offset, response, excess, growth, peak, common;

  template <class Table>
  static HWY_INLINE vector_totals load(const Table& from, std::size_t i) {
    const D d;
    return {hn::LoadU(d, from.offset + i), hn::LoadU(d, from.response + i),
            hn::LoadU(d, from.excess + i), hn::LoadU(d, from.growth + i),
            hn::LoadU(d, from.peak + i),   hn::LoadU(d, from.common + i)};
  }

  template <class Table>
  HWY_INLINE void store(Table& to, std::size_t i) const {
    const D d;
    hn::StoreU(offset, d, to.offset + i);
    hn::StoreU(response, d, to.response + i);
    hn::StoreU(excess, d, to.excess + i);
    hn::StoreU(growth, d, to.growth + i);
    hn::StoreU(peak, d, to.peak + i);
    hn::StoreU(common, d, to.common + i);
  }

  // Targets disagree on Max of a NaN, but every output from a NaN coefficient on is NaN anyway.
  HWY_INLINE void push(hn::Vec<D> a, hn::Vec<D> b) {
    const auto one = hn::Set(D(), T(1));
    const auto size = hn::Abs(a);
    offset = step(a, offset, b);
    response = hn::Mul(a, response);
    excess = step(size, excess, hn::Sub(size, one));
    growth = hn::Max(hn::Mul(size, growth), one);
    peak = hn::Max(growth, peak);
    common = hn::IfThenElseZero(hn::Eq(a, common), a);
  }
};

/// Kernels on the runs of one tile. Each takes enough vectors at once to hide the latency of a
/// step, and no more, since runs that are 512 bytes apart compete for the same cache sets.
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
#pragma GCC unroll 4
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

  static void total_varying(const tile_input<T> in, tile_totals<T>& table, errands<T>& shared) {
    errands<T> pending = shared;
    const order::recurrence::run_totals<T> none;
    const tag<T> d;
    for (std::size_t run = 0; run < in.runs; run += lanes<T>) {
      const T* from_a = in.a + run * run_size;
      const T* from_b = in.b + run * run_size;
      vector_totals<tag<T>> totals{hn::Set(d, none.offset), hn::Set(d, none.response),
                                   hn::Set(d, none.excess), hn::Set(d, none.growth),
                                   hn::Set(d, none.peak),   block::load(from_a, run_size).v[0]};
      for (std::size_t i = 0; i < run_size; i += block::count) {
        run_errands<1, true>(pending);
        const block a = block::load(from_a + i, run_size);
        const block b = block::load(from_b + i, run_size);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < block::count; ++k) totals.push(a.v[k], b.v[k]);
      }
      totals.store(table, run);
    }
    shared = pending;
  }

  /// The loop over each run, from `starts` to `out` if it Expands, otherwise from 0 to `out[run]`.
  template <std::size_t Vectors, bool Varying, bool Expands>
  static void loop_runs(const tile_input<T> in, const T* starts, T* out, errands<T>& shared) {
    errands<T> pending = shared;
    const tag<T> d;
    const vector<T> constant = hn::Set(d, in.constant);
    for (std::size_t run = 0; run < in.runs; run += Vectors * lanes<T>) {
      vector<T> y[Vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) {
        y[j] = Expands ? hn::LoadU(d, starts + run + j * lanes<T>) : hn::Zero(d);
      }
      for (std::size_t i = run * run_size; i < (run + 1) * run_size; i += block::count) {
        run_errands<Vectors, Varying>(pending);
        block b[Vectors];
#pragma GCC unroll 4
        for (std::size_t j = 0; j < Vectors; ++j) {
          block a;
          if constexpr (Varying) a = block::load(in.a + i + j * vector_stride, run_size);
          b[j] = block::load(in.b + i + j * vector_stride, run_size);
#pragma GCC unroll 4
          for (std::size_t k = 0; k < block::count; ++k) {
            b[j].v[k] = y[j] = step(Varying ? a.v[k] : constant, y[j], b[j].v[k]);
          }
        }
        if constexpr (Expands) {
#pragma GCC unroll 4
          for (std::size_t j = 0; j < Vectors; ++j)
            b[j].store(out + i + j * vector_stride, run_size);
        }
      }
      if constexpr (!Expands) {
#pragma GCC unroll 4
        for (std::size_t j = 0; j < Vectors; ++j) hn::StoreU(y[j], d, out + run + j * lanes<T>);
      }
    }
    shared = pending;
  }

  static void total_runs(const tile_input<T>& in, tile_totals<T>& totals, errands<T>& pending) {
    if (in.a != nullptr) return total_varying(in, totals, pending);
    loop_runs<4, false, false>(in, nullptr, totals.offset, pending);
  }

  static void expand_runs(const tile_input<T>& in, const T* starts, T* out, errands<T>& pending) {
    if (in.a != nullptr) return loop_runs<2, true, true>(in, starts, out, pending);
    loop_runs<2, false, true>(in, starts, out, pending);
  }
};

/// Kernels whose lanes are neighbours in memory.
template <class T>
struct row_kernels {
  using one_lane = hn::CappedTag<T, 1>;
  using block = columns<T>;

  // A panel's tables are loaded and stored once for this many rows.
  static constexpr std::size_t rows_at_once = 4;

  template <bool Regroups, class D>
  static HWY_INLINE void advance_lanes(D d, const panel_rows<T>& rows, std::size_t count,
                                       panel<T>& state, std::size_t j) {
    auto loop = hn::LoadU(d, state.loop + j);
    auto regrouped = loop;
    vector_totals<D> totals;
    if constexpr (Regroups) {
      regrouped = hn::LoadU(d, state.regrouped + j);
      totals = vector_totals<D>::load(state.totals, j);
    }
    constexpr std::ptrdiff_t ahead = rows_at_once * sizeof(T);
    for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(count); ++i) {
      const T* at_a = rows.a + i * rows.a_step + j * rows.a_across;
      const T* at_b = rows.b + i * rows.b_step + j;
      T* at_y = rows.y + i * rows.y_step + j;
      simd::prefetch_ahead(at_a, ahead * rows.a_step);
      simd::prefetch_ahead(at_b, ahead * rows.b_step);
      simd::prefetch_ahead(at_y, ahead * rows.y_step);
      const auto a = rows.a_across == 0 ? hn::Set(d, *at_a) : hn::LoadU(d, at_a);
      const auto b = hn::LoadU(d, at_b);
      auto y = loop = step(a, loop, b);
      if constexpr (Regroups) {
        totals.push(a, b);
        regrouped = step(a, regrouped, b);
        y = hn::IfThenElse(hn::Gt(totals.peak, hn::LoadU(d, state.allowance + j)), loop, regrouped);
      }
      hn::StoreU(y, d, at_y);
    }
    hn::StoreU(loop, d, state.loop + j);
    if constexpr (Regroups) {
      hn::StoreU(regrouped, d, state.regrouped + j);
      totals.store(state.totals, j);
    }
  }

  template <bool Regroups>
  static void advance_rows(panel_rows<T> rows, panel<T>& state) {
    for (; rows.count > 0; rows.count -= rows_at_once) {
      const std::size_t count = std::min(rows_at_once, rows.count);
      std::size_t j = 0;
      for (; j + lanes<T> <= rows.width; j += lanes<T>) {
        advance_lanes<Regroups>(tag<T>(), rows, count, state, j);
      }
      if constexpr (lanes<T> != 1) {
        for (; j < rows.width; ++j) advance_lanes<Regroups>(one_lane(), rows, count, state, j);
      }
      if (count == rows.count) return;
      rows.a += static_cast<std::ptrdiff_t>(count) * rows.a_step;
      rows.b += static_cast<std::ptrdiff_t>(count) * rows.b_step;
      rows.y += static_cast<std::ptrdiff_t>(count) * rows.y_step;
    }
  }

  static void advance_panel(const panel_rows<T>& rows, panel<T>& state, bool regroups) {
    (regroups ? advance_rows<true> : advance_rows<false>)(rows, state);
  }

  /// Takes as many points as fill `Vectors` vectors at a time, and returns the index it reached.
  template <std::size_t Vectors, class D>
  static HWY_INLINE std::size_t horner_from(std::size_t i, D d, const T* coefficients,
                                            std::size_t length, const T* points, T* values,
                                            std::size_t count) {
    constexpr std::size_t width = hn::MaxLanes(D());
    for (; i + Vectors * width <= count; i += Vectors * width) {
      hn::Vec<D> y[Vectors];
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) y[j] = hn::LoadU(d, values + i + j * width);
      for (std::size_t k = 0; k < length; ++k) {
        const auto c = hn::Set(d, coefficients[k]);
#pragma GCC unroll 8
        for (std::size_t j = 0; j < Vectors; ++j) {
          y[j] = step(hn::LoadU(d, points + i + j * width), y[j], c);
        }
      }
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) hn::StoreU(y[j], d, values + i + j * width);
    }
    return i;
  }

  static void horner(const T* coefficients, std::size_t length, const T* points, T* values,
                     std::size_t count) {
    std::size_t i = horner_from<8>(0, tag<T>(), coefficients, length, points, values, count);
    i = horner_from<1>(i, tag<T>(), coefficients, length, points, values, count);
    horner_from<1>(i, one_lane(), coefficients, length, points, values, count);
  }

  template <class D>
  static HWY_INLINE std::size_t divide_from(std::size_t i, D d, const T* diagonal, const T* off,
                                            const T* right, T* to_a, T* to_b, std::size_t count) {
    const auto infinity = hn::Set(d, std::numeric_limits<T>::infinity());
    const auto least = hn::Set(d, std::numeric_limits<T>::min());
    for (; i + hn::MaxLanes(d) <= count; i += hn::MaxLanes(d)) {
      const auto pivot = hn::LoadU(d, diagonal + i);
      const auto link = hn::LoadU(d, off + i);
      const auto a = hn::Div(hn::Neg(link), pivot);
      const auto b = hn::Div(hn::LoadU(d, right + i), pivot);
      const auto a_holds = hn::Or(hn::Ge(hn::Abs(a), least), hn::Eq(link, hn::Zero(d)));
      const auto both_hold = hn::And(a_holds, hn::Lt(hn::Abs(b), infinity));
      hn::StoreU(hn::IfThenElse(both_hold, a, infinity), d, to_a + i);
      hn::StoreU(b, d, to_b + i);
    }
    return i;
  }

  static void divide(const T* diagonal, const T* off, const T* right, T* a, T* b,
                     std::size_t count) {
    const std::size_t i = divide_from(0, tag<T>(), diagonal, off, right, a, b, count);
    divide_from(i, one_lane(), diagonal, off, right, a, b, count);
  }

  static void to_rows(const T* from, T* rows, std::size_t length) {
    for (std::size_t j = 0; j < stretches; j += lanes<T>) {
      for (std::size_t i = 0; i < length; i += block::count) {
        const block values = block::load(from + j * length + i, length);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < block::count; ++k) {
          hn::StoreU(values.v[k], tag<T>(), rows + (i + k) * stretches + j);
        }
      }
    }
  }

  static void from_rows(const T* rows, T* to, std::size_t length) {
    for (std::size_t j = 0; j < stretches; j += lanes<T>) {
      for (std::size_t i = 0; i < length; i += block::count) {
        block values;
#pragma GCC unroll 4
        for (std::size_t k = 0; k < block::count; ++k) {
          values.v[k] = hn::LoadU(tag<T>(), rows + (i + k) * stretches + j);
        }
        values.store(to + j * length + i, length);
      }
    }
  }

  static void filter_rows(const T* a, std::size_t order, const T* b, T* y, std::size_t length) {
    constexpr std::size_t vectors = 4;
    const tag<T> d;
    for (std::size_t i = 0; i < length * stretches; i += vectors * lanes<T>) {
      vector<T> sum[vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) sum[j] = hn::LoadU(d, b + i + j * lanes<T>);
      for (std::size_t k = order; k > 0; --k) {
        const T* earlier = y + i - k * stretches;
#pragma GCC unroll 4
        for (std::size_t j = 0; j < vectors; ++j) {
          sum[j] = step(hn::Set(d, a[k - 1]), hn::LoadU(d, earlier + j * lanes<T>), sum[j]);
        }
      }
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) hn::StoreU(sum[j], d, y + i + j * lanes<T>);
    }
  }
};

template <class T>
constexpr kernels<T> kernel_table{
    tile_kernels<T>::total_runs,   tile_kernels<T>::expand_runs, tile_kernels<T>::finish_errands,
    row_kernels<T>::advance_panel, row_kernels<T>::horner,       row_kernels<T>::divide,
    row_kernels<T>::to_rows,       row_kernels<T>::from_rows,    row_kernels<T>::filter_rows};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail::recurrence {

template <class T>
const kernels<T>& active_kernels() {
  return *UPSWEEP_DISPATCH(kernel_table<T>);
}

template const kernels<float>& active_kernels();
template const kernels<double>& active_kernels();

}  // namespace upsweep::detail::recurrence
#endif
