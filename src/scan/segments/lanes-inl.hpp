// Rows of one length, with one in each vector lane.
//
// Squares of 128 bits a side are transposed on the way in and out, which takes no move between the
// halves of a vector. Nothing outside a row is touched, and each square is read before it is
// written, so rows may be apart, or scanned in place. Reversing or shifting a square's columns
// only renames its vectors.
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
  std::ptrdiff_t step;  // along a row
};

/// Walks along a vector's worth of rows, a square at a time. A `Plain` walk is forwards and
/// inclusive, and a fifth quicker for knowing it.
template <class Form, bool Plain = true>
class row_group;

#if HWY_TARGET != HWY_SCALAR
template <class Form, bool Plain>
class row_group {
  using E = typename Form::stored_type;
  using V = typename Form::V;
  using D = typename Form::D;

 public:
  static constexpr std::size_t side = 16 / sizeof(typename Form::value_type);

  struct square {
    V column[side];
  };

  /// Each `first` is the lowest address of a row's first square.
  HWY_INLINE row_group(lane_rows<const E> in, lane_rows<E> out, std::size_t length, bool exclusive,
                       V opening)
      : in_(in), out_(out), length_(length), exclusive_(!Plain && exclusive), waiting_(opening) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < side; ++k) last_.column[k] = end_.column[k] = hn::Zero(D());
    // Later, in place, this load would wait for the stores that it overlaps.
    if (length % side != 0) end_ = read(in_.first + along(in_, length - side));
  }

  /// The next square, which starts at column j.
  [[nodiscard]] HWY_INLINE square load(std::size_t j) {
#pragma GCC unroll 2
    for (std::size_t k = 0; k < side * Form::width * sizeof(E); k += cache_line) {
      const std::size_t share = j * (Form::width - 1) * sizeof(E) + k;  // of a later group
      prefetch_ahead(in_.first, prefetch_distance + static_cast<std::ptrdiff_t>(share));
    }
    if (j > 0) in_.first += along(in_, side);
    return read(in_.first);
  }

  /// Takes the inclusive outputs.
  HWY_INLINE void store(std::size_t j, const square& outputs) {
    last_ = outputs;
    if (exclusive_) {
#pragma GCC unroll 4
      for (V& column : last_.column) column = delayed(column);
    }
    if (j > 0) out_.first += along(out_, side);
    write(last_);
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
      const V column = output(end_.column[k], length_ - side + k);
      last_.column[side - 1] = exclusive_ ? delayed(column) : column;
    }
    out_.first += along(out_, length_ % side);
    write(last_);
  }

 private:
  using part = hn::CappedTag<E, side>;

  template <class Rows>
  static HWY_INLINE std::ptrdiff_t along(const Rows& rows, std::size_t columns) {
    return static_cast<std::ptrdiff_t>(columns) * (Plain ? 1 : rows.step);
  }

  HWY_INLINE V delayed(V column) {
    const V earlier = waiting_;
    waiting_ = column;
    return earlier;
  }

  static HWY_INLINE square facing(std::ptrdiff_t step, const square& s) {
    if (Plain || step > 0) return s;
    square reversed;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < side; ++k) reversed.column[k] = s.column[side - 1 - k];
    return reversed;
  }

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

  [[nodiscard]] HWY_INLINE square read(const E* first) const {
    square rows;
#pragma GCC unroll 4
    for (std::ptrdiff_t k = 0; k < std::ptrdiff_t{side}; ++k) {
      const E* const from = first + k * in_.across;
      const auto lower = hn::LoadU(part(), from);
      if constexpr (Form::width == side) {
        rows.column[k] = Form::widen(lower);
      } else {
        const auto upper = hn::LoadU(part(), from + in_.upper);
        rows.column[k] = Form::widen(hn::Combine(typename Form::stored(), upper, lower));
      }
    }
    return facing(in_.step, transposed(rows));
  }

  HWY_INLINE void write(const square& columns) const {
    const square rows = transposed(facing(out_.step, columns));
#pragma GCC unroll 4
    for (std::ptrdiff_t k = 0; k < std::ptrdiff_t{side}; ++k) {
      E* const to = out_.first + k * out_.across;
      const auto narrowed = Form::narrow(rows.column[k]);
      if constexpr (Form::width == side) {
        hn::StoreU(narrowed, part(), to);
      } else {
        hn::StoreU(hn::LowerHalf(part(), narrowed), part(), to);
        hn::StoreU(hn::UpperHalf(part(), narrowed), part(), to + out_.upper);
      }
    }
  }

  lane_rows<const E> in_;
  lane_rows<E> out_;
  std::size_t length_;
  bool exclusive_;
  V waiting_;    // the next exclusive outputs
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
    if (!passes(rows.in.lowest(length) + j * rows.in.across, n)) return false;
  }
  return true;
}

/// A detail::row_kernel for rows of `Length`, or for 0 of any, by the plain loop. Up to three
/// elements, every order is that loop with `init` applied last.
template <std::size_t Length, bool Exact, class Op, class E, class C>
HWY_INLINE bool scan_in_turn(const detail::row_batch<E, C>& given, Op op, C neutral) {
  const detail::row_batch<E, C> rows = given;  // which no store can alias
  const auto length = static_cast<std::ptrdiff_t>(Length > 0 ? Length : rows.length);
  const C init = rows.init != nullptr ? *rows.init : neutral;
  const auto each_row = [&](const auto& scan) HWY_ATTR {
    for (std::ptrdiff_t j = 0; j < static_cast<std::ptrdiff_t>(rows.count); ++j) {
      scan(rows.in.first + j * rows.in.across, rows.out.first + j * rows.out.across);
    }
  };
  const C start = Exact ? init : neutral;
  const auto output = [&](C total) { return static_cast<E>(Exact ? total : op(init, total)); };
  if (rows.opening == nullptr) {
    each_row([&](const E* in, E* out) {
      C total = start;
#pragma GCC unroll 3
      for (std::ptrdiff_t i = 0; i < length; ++i) {
        out[i * rows.out.step] = output(total = op(total, static_cast<C>(in[i * rows.in.step])));
      }
    });
  } else {
    each_row([&, opening = static_cast<E>(*rows.opening)](const E* in, E* out) {
      C total = start;
      E last = opening;
#pragma GCC unroll 3
      for (std::ptrdiff_t i = 0; i < length; ++i) {
        total = op(total, static_cast<C>(in[i * rows.in.step]));
        out[i * rows.out.step] = last;
        last = output(total);
      }
    });
  }
  return true;
}

/// A detail::row_kernel for the rows that are quicker in turn than in the lanes of Form.
template <class Form, bool Exact, class Op, class E, class C>
HWY_INLINE bool scan_tiny_rows(const detail::row_batch<E, C>& rows, Op op, C neutral) {
  if constexpr (row_group<Form>::side > 2) {
    if (rows.length == 2) return scan_in_turn<2, Exact>(rows, op, neutral);
  }
  return rows.length == 3 && scan_in_turn<3, Exact>(rows, op, neutral);
}

template <template <class> class Scan, class Form, bool Plain, class E, class C>
HWY_INLINE bool scan_row_groups(const detail::row_batch<E, C>& rows) {
  constexpr auto side = static_cast<std::ptrdiff_t>(row_group<Form>::side);
  constexpr auto width = static_cast<std::ptrdiff_t>(Form::width);
  const std::size_t length = rows.length;
  const Scan<Form> scan(rows.init);
  const std::ptrdiff_t in_across = rows.in.across, out_across = rows.out.across;
  lane_rows<const E> in{rows.in.lowest(side), in_across, side * in_across, rows.in.step};
  lane_rows<E> out{rows.out.lowest(side), out_across, side * out_across, rows.out.step};
  const bool exclusive = rows.opening != nullptr;
  const auto opening = Form::all(exclusive ? *rows.opening : C());
  for (auto left = static_cast<std::ptrdiff_t>(rows.count);;) {
    std::ptrdiff_t taken = width;
    if (HWY_UNLIKELY(left < width)) {
      const bool spread = left >= side;  // or else each half has one row
      taken = spread ? left : std::min(left, width / side);
      in.upper = (taken - (spread ? side : 1)) * in_across;
      out.upper = (taken - (spread ? side : 1)) * out_across;
      if (!spread) in.across = out.across = 0;
    }
    row_group<Form, Plain> group(in, out, length, exclusive, opening);
    scan.lanes(group, length);
    if ((left -= taken) == 0) return true;
    in.first += taken * in_across;
    out.first += taken * out_across;
  }
}

/// A detail::row_kernel for rows of a square or more. `Scan<Form>(init).lanes(group, length)` does
/// a row_group.
template <template <class> class Scan, class Form, class Rows>
HWY_INLINE bool scan_in_lanes(const Rows& rows) {
  return rows.in.step > 0 && rows.out.step > 0 && rows.opening == nullptr
             ? scan_row_groups<Scan, Form, true>(rows)
             : scan_row_groups<Scan, Form, false>(rows);
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
