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

  // A panel's tables are loaded and stored once for this many rows. Four were slower where rows
  // are a power of two apart, and so compete for one cache set.
  static constexpr std::size_t rows_at_once = 2;

  template <std::size_t Count, bool Regroups, class D>
  static HWY_INLINE void advance_lanes(D d, const panel_rows<T>& rows, panel<T>& state,
                                       std::size_t j) {
    auto loop = hn::LoadU(d, state.loop + j);
    auto regrouped = loop;
    vector_totals<D> totals;
    if constexpr (Regroups) {
      regrouped = hn::LoadU(d, state.regrouped + j);
      totals.load(state.totals, j);
    }
    hn::Vec<D> y[Count];
#pragma GCC unroll 2
    for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(Count); ++i) {
      const T* row_a = rows.a + i * rows.a_step;
      const auto a = rows.a_across == 0 ? hn::Set(d, *row_a) : hn::LoadU(d, row_a + j);
      const auto b = hn::LoadU(d, rows.b + i * rows.b_step + j);
      y[i] = loop = step(a, loop, b);
      if constexpr (Regroups) {
        totals.push(a, b);
        regrouped = step(a, regrouped, b);
        const auto handed_over = hn::Gt(totals.peak, hn::LoadU(d, state.allowance + j));
        y[i] = hn::IfThenElse(handed_over, loop, regrouped);
      }
    }
    hn::StoreU(y[0], d, rows.y + j);
    if constexpr (Count == 2) hn::StoreU(y[1], d, rows.y + rows.y_step + j);
    hn::StoreU(loop, d, state.loop + j);
    if constexpr (Regroups) {
      hn::StoreU(regrouped, d, state.regrouped + j);
      totals.store(state.totals, j);
    }
  }

  template <std::size_t Count, bool Regroups>
  static void advance_rows(const panel_rows<T> rows, panel<T>& state) {
    constexpr std::size_t line = cache_line / sizeof(T);
    const std::size_t rows_ahead = simd::prefetch_distance / (rows.width * sizeof(T)) + Count;
    const auto ahead = static_cast<std::ptrdiff_t>(rows_ahead * sizeof(T));
    std::size_t j = 0;
    for (; j + lanes<T> <= rows.width; j += lanes<T>) {
#pragma GCC unroll 2
      for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(Count); ++i) {
        if (j % line != 0) break;
        simd::prefetch_ahead(rows.a + i * rows.a_step + j * rows.a_across, ahead * rows.a_step);
        simd::prefetch_ahead(rows.b + i * rows.b_step + j, ahead * rows.b_step);
        simd::prefetch_ahead(rows.y + i * rows.y_step + j, ahead * rows.y_step);
      }
      advance_lanes<Count, Regroups>(tag<T>(), rows, state, j);
    }
    if constexpr (lanes<T> != 1) {
      for (; j < rows.width; ++j) advance_lanes<Count, Regroups>(one_lane(), rows, state, j);
    }
  }

  static void advance_panel(const panel_rows<T>& all, panel<T>& state, bool regroups) {
    for (std::size_t done = 0; done < all.count; done += rows_at_once) {
      const auto i = static_cast<std::ptrdiff_t>(done);
      panel_rows<T> rows = all;
      rows.a += i * all.a_step;
      rows.b += i * all.b_step;
      rows.y += i * all.y_step;
      if (done + rows_at_once <= all.count) {
        regroups ? advance_rows<2, true>(rows, state) : advance_rows<2, false>(rows, state);
      } else {
        regroups ? advance_rows<1, true>(rows, state) : advance_rows<1, false>(rows, state);
      }
    }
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
