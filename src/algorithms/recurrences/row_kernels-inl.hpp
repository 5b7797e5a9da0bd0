// Slices of an array and points of a polynomial, a row at a time.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// What Horner's loop needs of wide_lanes, in the precision of T.
template <class D, class T>
struct plain_lanes {
  using V = hn::Vec<D>;
  V y;

  // NOLINTNEXTLINE(modernize-use-equals-default): GCC cannot inline a defaulted one on AArch64
  HWY_INLINE plain_lanes() {}
  HWY_INLINE plain_lanes(V value) : y(value) {}

  static HWY_INLINE V operand(V x) { return x; }
  static HWY_INLINE plain_lanes load(const T* from, std::size_t i) {
    return hn::LoadU(D(), from + i);
  }
  HWY_INLINE void store(T* to, std::size_t i) const { hn::StoreU(y, D(), to + i); }
  HWY_INLINE plain_lanes next_offset(V a, V b) const { return step(a, y, b); }
};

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
      const T* row_a = rows.a + i * rows.step.in[of_a];
      const auto a = rows.across.in[of_a] == 0 ? hn::Set(d, *row_a) : hn::LoadU(d, row_a + j);
      const T* row_b = rows.b + i * rows.step.in[of_b] + j;
      const auto b = hn::LoadU(d, row_b);
      y[i] = loop = step(a, loop, b);
      if constexpr (Regroups) {
        using wide = wide_lanes<D>;
        totals.advance(rows.across.in[of_a] == 0 ? wide::operand(a) : wide::operand(row_a + j),
                       wide::operand(row_b));
        totals.grow(hn::Abs(a));
        regrouped = step(a, regrouped, b);
        const auto handed_over = hn::Gt(totals.peak, hn::LoadU(d, state.allowance + j));
        y[i] = hn::IfThenElse(handed_over, loop, regrouped);
      }
    }
    hn::StoreU(y[0], d, rows.y + j);
    if constexpr (Count == 2) hn::StoreU(y[1], d, rows.y + rows.step.out + j);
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
        simd::prefetch_ahead(rows.a + i * rows.step.in[of_a] + j * rows.across.in[of_a],
                             ahead * rows.step.in[of_a]);
        simd::prefetch_ahead(rows.b + i * rows.step.in[of_b] + j, ahead * rows.step.in[of_b]);
        simd::prefetch_ahead(rows.y + i * rows.step.out + j, ahead * rows.step.out);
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
      rows.a += i * all.step.in[of_a];
      rows.b += i * all.step.in[of_b];
      rows.y += i * all.step.out;
      if (done + rows_at_once <= all.count) {
        regroups ? advance_rows<2, true>(rows, state) : advance_rows<2, false>(rows, state);
      } else {
        regroups ? advance_rows<1, true>(rows, state) : advance_rows<1, false>(rows, state);
      }
    }
  }

  /// Takes as many points as fill `Vectors` vectors at a time, and returns the index it reached.
  template <template <class, class> class Lanes, std::size_t Vectors, class D, class Values>
  static HWY_INLINE std::size_t horner_from(std::size_t i, D d, const T* coefficients,
                                            std::size_t length, const T* points, Values& values,
                                            std::size_t count) {
    using state = Lanes<D, T>;
    constexpr std::size_t width = hn::MaxLanes(D());
    for (; i + Vectors * width <= count; i += Vectors * width) {
      state y[Vectors];
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) y[j] = state::load(values, i + j * width);
      for (std::size_t k = 0; k < length; ++k) {
        const auto c = state::operand(hn::Set(d, coefficients[k]));
#pragma GCC unroll 8
        for (std::size_t j = 0; j < Vectors; ++j) {
          y[j] = y[j].next_offset(state::operand(hn::LoadU(d, points + i + j * width)), c);
        }
      }
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) y[j].store(values, i + j * width);
    }
    return i;
  }

  template <template <class, class> class Lanes, std::size_t Vectors, class Values>
  static void horner(const T* c, std::size_t length, const T* points, Values values,
                     std::size_t count) {
    std::size_t i = horner_from<Lanes, Vectors>(0, tag<T>(), c, length, points, values, count);
    i = horner_from<Lanes, 1>(i, tag<T>(), c, length, points, values, count);
    horner_from<Lanes, 1>(i, one_lane(), c, length, points, values, count);
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
