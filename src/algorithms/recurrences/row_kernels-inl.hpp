// Slices of an array and points of a polynomial, a row at a time.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// Kernels whose lanes are neighbours in memory.
template <class T>
struct row_kernels {
  using one_lane = hn::CappedTag<T, 1>;

  // A panel's tables are loaded and stored once for this many rows. Four were slower where rows
  // are a power of two apart, and so compete for one cache set.
  static constexpr std::size_t rows_at_once = 2;

  template <std::size_t Count, bool Regroups, class D>
  static HWY_INLINE void advance_slices(D d, const panel_rows<T>& rows, panel<T>& state,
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
      const T* row_b = rows.b + i * rows.b_step + j;
      const auto b = hn::LoadU(d, row_b);
      y[i] = loop = step(a, loop, b);
      if constexpr (Regroups) {
        using wide = wide_lanes<D>;
        totals.advance(rows.a_across == 0 ? wide::operand(a) : wide::operand(row_a + j),
                       wide::operand(row_b));
        totals.grow(hn::Abs(a));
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
      advance_slices<Count, Regroups>(tag<T>(), rows, state, j);
    }
    if constexpr (lanes<T> != 1) {
      for (; j < rows.width; ++j) advance_slices<Count, Regroups>(one_lane(), rows, state, j);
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

  /// Like horner_from().
  template <std::size_t Vectors, class D>
  static HWY_INLINE std::size_t horner_wide_from(std::size_t i, D d, const T* coefficients,
                                                 const T* points,
                                                 wide_table<T, most_points>& values,
                                                 std::size_t count) {
    using wide = wide_lanes<D>;
    constexpr std::size_t width = hn::MaxLanes(D());
    for (; i + Vectors * width <= count; i += Vectors * width) {
      wide y[Vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) y[j] = wide::load(values, i + j * width);
      for (std::size_t k = 0; k < run_size; ++k) {
        const auto c = wide::operand(hn::Set(d, coefficients[k]));
#pragma GCC unroll 4
        for (std::size_t j = 0; j < Vectors; ++j) {
          y[j] = y[j].next_offset(wide::operand(hn::LoadU(d, points + i + j * width)), c);
        }
      }
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) y[j].store(values, i + j * width);
    }
    return i;
  }

  static void horner_wide(const T* coefficients, const T* points,
                          wide_table<T, most_points>& values, std::size_t count) {
    std::size_t i = horner_wide_from<4>(0, tag<T>(), coefficients, points, values, count);
    i = horner_wide_from<1>(i, tag<T>(), coefficients, points, values, count);
    horner_wide_from<1>(i, one_lane(), coefficients, points, values, count);
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
