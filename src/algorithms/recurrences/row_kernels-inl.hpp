// Lanes of an array, points of a polynomial and stretches of a filter, a row at a time.
// Included once for each instruction set, after <hwy/highway.h>.

#if defined(UPSWEEP_RECURRENCE_ROW_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_RECURRENCE_ROW_KERNELS_INL
#undef UPSWEEP_RECURRENCE_ROW_KERNELS_INL
#else
#define UPSWEEP_RECURRENCE_ROW_KERNELS_INL
#endif

#include <limits>

#include "algorithms/recurrences/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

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

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
