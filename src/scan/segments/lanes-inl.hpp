// Rows of one length, with one in each vector lane.
//
// Squares of 128 bits a side are transposed on the way in and out, which takes no move between the
// halves of a vector. Nothing outside a row is touched, and each square is read before it is
// written, so rows may be apart, or scanned in place.
// Included once for each instruction set, after <hwy/highway.h> and forms-inl.hpp.

#include "scan/segments/batch.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// The rows in one array. Lane k of a vector's lower half has the row `k * across` after the first,
/// and that of its upper half the row `upper` after that. Lanes may share a row.
template <class E>
struct lane_rows {
  E* first;
  std::ptrdiff_t across, upper;
};

/// Walks along a vector's worth of rows, a square at a time.
template <class Form>
class row_group;

#if HWY_TARGET != HWY_SCALAR
template <class Form>
class row_group {
  using E = typename Form::stored_type;
  using V = typename Form::V;
  using D = typename Form::D;

 public:
  static constexpr std::size_t side = 16 / sizeof(typename Form::value_type);

  struct square {
    V column[side];
  };

  HWY_INLINE row_group(lane_rows<const E> in, lane_rows<E> out, std::size_t length)
      : in_(in), out_(out), length_(length) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < side; ++k) last_.column[k] = end_.column[k] = hn::Zero(D());
    // Later, in place, this load would wait for the stores that it overlaps.
    if (length % side != 0) end_ = read(length - side);
  }

  /// The square that starts at column j.
  [[nodiscard]] HWY_INLINE square load(std::size_t j) const {
#pragma GCC unroll 2
    for (std::size_t k = 0; k < side * Form::width * sizeof(E); k += cache_line) {
      const std::size_t share = j * Form::width * sizeof(E) + k;  // of a later group
      prefetch_ahead(in_.first, prefetch_distance + static_cast<std::ptrdiff_t>(share));
    }
    return read(j);
  }

  HWY_INLINE void store(std::size_t j, const square& outputs) {
    last_ = outputs;
    const square rows = transposed(outputs);
#pragma GCC unroll 4
    for (std::ptrdiff_t k = 0; k < std::ptrdiff_t{side}; ++k) {
      E* const to = out_.first + k * out_.across + j;
      const auto narrowed = Form::narrow(rows.column[k]);
      if constexpr (Form::width == side) {
        hn::StoreU(narrowed, part(), to);
      } else {
        hn::StoreU(hn::LowerHalf(part(), narrowed), part(), to);
        hn::StoreU(hn::UpperHalf(part(), narrowed), part(), to + out_.upper);
      }
    }
  }

  /// Does the columns after the last whole square, in one that overlaps it. `output(column, j)`
  /// takes each.
  template <class Output>
  HWY_INLINE void finish(const Output& output) {
    if (length_ % side == 0) return;
#pragma GCC unroll 4
    for (std::size_t k = 1; k < side; ++k) {
      if (k + length_ % side < side) continue;
#pragma GCC unroll 4
      for (std::size_t i = 1; i < side; ++i) last_.column[i - 1] = last_.column[i];
      last_.column[side - 1] = output(end_.column[k], length_ - side + k);
    }
    store(length_ - side, last_);
  }

 private:
  using part = hn::CappedTag<E, side>;

  static HWY_INLINE square transposed(const square& s) {
    const V a = hn::InterleaveLower(D(), s.column[0], s.column[1]);
    const V b = hn::InterleaveUpper(D(), s.column[0], s.column[1]);
    if constexpr (side == 2) {
      return {{a, b}};
    } else {
      const hn::Repartition<hwy::MakeWide<typename Form::value_type>, D> pairs;
      const auto c = hn::BitCast(pairs, hn::InterleaveLower(D(), s.column[2], s.column[3]));
      const auto d = hn::BitCast(pairs, hn::InterleaveUpper(D(), s.column[2], s.column[3]));
      return {{hn::BitCast(D(), hn::InterleaveLower(pairs, hn::BitCast(pairs, a), c)),
               hn::BitCast(D(), hn::InterleaveUpper(pairs, hn::BitCast(pairs, a), c)),
               hn::BitCast(D(), hn::InterleaveLower(pairs, hn::BitCast(pairs, b), d)),
               hn::BitCast(D(), hn::InterleaveUpper(pairs, hn::BitCast(pairs, b), d))}};
    }
  }

  [[nodiscard]] HWY_INLINE square read(std::size_t j) const {
    square rows;
#pragma GCC unroll 4
    for (std::ptrdiff_t k = 0; k < std::ptrdiff_t{side}; ++k) {
      const E* const from = in_.first + k * in_.across + j;
      const auto lower = hn::LoadU(part(), from);
      if constexpr (Form::width == side) {
        rows.column[k] = Form::widen(lower);
      } else {
        const auto upper = hn::LoadU(part(), from + in_.upper);
        rows.column[k] = Form::widen(hn::Combine(typename Form::stored(), upper, lower));
      }
    }
    return transposed(rows);
  }

  lane_rows<const E> in_;
  lane_rows<E> out_;
  std::size_t length_;
  square last_;  // the latest outputs
  square end_;   // the last inputs, unless they are a whole square
};
#endif

/// Whether `passes(values, n)` holds for runs that make up the rows' inputs.
template <class E, class C, class Test>
HWY_INLINE bool all_inputs(const detail::row_batch<E, C>& rows, const Test& passes) {
  const auto length = static_cast<std::ptrdiff_t>(rows.length);
  const bool joined = rows.in.across == length;
  const std::size_t n = joined ? rows.count * rows.length : rows.length;
  for (std::ptrdiff_t j = 0; j < (joined ? 1 : static_cast<std::ptrdiff_t>(rows.count)); ++j) {
    if (!passes(rows.in.first + j * rows.in.across, n)) return false;
  }
  return true;
}

/// A detail::row_kernel. `Scan<Form>(init).lanes(group, length)` does a row_group.
template <template <class> class Scan, class Form, class E, class C>
HWY_INLINE bool scan_in_lanes(const detail::row_batch<E, C>& rows) {
  constexpr auto side = static_cast<std::ptrdiff_t>(row_group<Form>::side);
  constexpr auto width = static_cast<std::ptrdiff_t>(Form::width);
  const std::size_t length = rows.length;
  if (length < row_group<Form>::side) return false;
  const Scan<Form> scan(rows.init);
  const std::ptrdiff_t in_across = rows.in.across, out_across = rows.out.across;
  lane_rows<const E> in{rows.in.first, in_across, side * in_across};
  lane_rows<E> out{rows.out.first, out_across, side * out_across};
  for (auto left = static_cast<std::ptrdiff_t>(rows.count);;) {
    std::ptrdiff_t taken = width;
    if (HWY_UNLIKELY(left < width)) {
      const bool spread = left >= side;  // or else each half has one row
      taken = spread ? left : std::min(left, width / side);
      in.upper = (taken - (spread ? side : 1)) * in_across;
      out.upper = (taken - (spread ? side : 1)) * out_across;
      if (!spread) in.across = out.across = 0;
    }
    row_group<Form> group(in, out, length);
    scan.lanes(group, length);
    if ((left -= taken) == 0) return true;
    in.first += taken * in_across;
    out.first += taken * out_across;
  }
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
