// The plain loop on a panel of complex numbers or integers, a row at a time.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class T>
struct row_kernels {
  using lane = part_t<T>;
  using V = vector<lane>;

#if HWY_TARGET != HWY_SCALAR
  static constexpr std::ptrdiff_t per_vector = sizeof(V) / sizeof(T);

  static HWY_INLINE V load(const T* from) {
    return hn::LoadU(tag<lane>(), reinterpret_cast<const lane*>(from));
  }

  /// An input's row, which is contiguous or one value.
  class input {
   public:
    HWY_INLINE input(const T* row, std::ptrdiff_t gap)
        : row_(gap != 0 ? row : copies_.values), gap_(gap) {
      if (gap == 0) std::fill_n(copies_.values, per_vector, *row);
    }
    HWY_INLINE V operator[](std::ptrdiff_t j) const { return load(row_ + j * gap_); }

   private:
    detail::scratch<T, per_vector> copies_;
    const T* row_;
    std::ptrdiff_t gap_;
  };

  /// The low 64 bits of a product, from its 32-bit halves; or the schoolbook product.
  static HWY_INLINE V product(V a, V y) {
    const tag<lane> d;
    if constexpr (std::integral<T>) {
      const auto halves = [](V x, V z) HWY_ATTR {
        const hn::Repartition<std::uint32_t, tag<lane>> narrow;
        return hn::MulEven(hn::BitCast(narrow, x), hn::BitCast(narrow, z));
      };
      const V middle = hn::Add(halves(hn::ShiftRight<32>(a), y), halves(a, hn::ShiftRight<32>(y)));
      return hn::Add(halves(a, y), hn::ShiftLeft<32>(middle));
    } else {
      const V by_real = hn::Mul(hn::DupEven(a), y);
      const V by_imag = hn::Mul(hn::DupOdd(a), hn::Reverse2(d, y));
      return hn::Add(by_real, hn::Xor(by_imag, hn::OddEven(hn::Zero(d), hn::Set(d, -lane(0)))));
    }
  }

  /// Takes adjacent slices of the first row a vector at a time, and returns how many. It stops at a
  /// NaN, which scalar code may turn into an infinity.
  static HWY_INLINE std::ptrdiff_t step_vectors(const panel_rows<T>& row,
                                                entering_states<T> before) {
    const tag<lane> d;
    const input a(row.a, row.across.in[of_a]), b(row.b, row.across.in[of_b]),
        y(before.values, before.across);
    std::ptrdiff_t j = 0;
    for (; j + per_vector <= static_cast<std::ptrdiff_t>(row.width); j += per_vector) {
      const V part = product(a[j], y[j]);
      if constexpr (!std::integral<T>) {
        if (HWY_UNLIKELY(!hn::AllTrue(d, hn::Eq(part, part)))) break;
      }
      hn::StoreU(hn::Add(part, b[j]), d, reinterpret_cast<lane*>(row.y + j));
    }
    return j;
  }
#else
  static HWY_INLINE std::ptrdiff_t step_vectors(const panel_rows<T>&, entering_states<T>) {
    return 0;
  }
#endif

  [[gnu::flatten]] static HWY_NOINLINE void by_rows(panel_rows<T> row, entering_states<T> before) {
    const distances& gap = row.across;
    const bool has_vectors = row.adjacent() && row.width >= most_lanes<T>;
    for (std::size_t left = row.count;; row = row.moved(row.step)) {
      for (std::ptrdiff_t j = has_vectors ? step_vectors(row, before) : 0;
           j < static_cast<std::ptrdiff_t>(row.width); ++j) {
        row.y[j * gap.out] = rule::step(row.a[j * gap.in[of_a]], before.values[j * before.across],
                                        row.b[j * gap.in[of_b]]);
      }
      if (--left == 0) return;
      before = {row.y, gap.out};
    }
  }

  [[gnu::flatten]] static HWY_NOINLINE void by_slices(const panel_rows<T> rows,
                                                      entering_states<T> before) {
    for (std::size_t j = 0; j < rows.width; ++j) {
      loop_down(rows.moved(distances{}.after(j, rows.across)), before[j]);
    }
  }

  static void loop(const panel_rows<T>& rows, entering_states<T> before, std::size_t sheets,
                   const distances& between) {
    for (std::size_t sheet = 0; sheet < sheets; ++sheet) {
      (rows.interleaved() ? by_rows : by_slices)(rows.moved(distances{}.after(sheet, between)),
                                                 before.from(sheet * rows.width));
    }
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
