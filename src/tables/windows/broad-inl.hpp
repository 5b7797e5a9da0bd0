// Windows of more than a piece. Their blocks would outgrow the cache, and be too few to fill the
// lanes. So the column is cut into pieces, and neighbouring pieces lie side by side in a vector.
//
//   | rest of an earlier run | remainder | whole pieces ...      | prefix of the last piece |
//   |<--------- scanned backwards ------>|<- from their totals ->|<--- scanned forwards --->|
//
// The forward scans give the totals, and the whole pieces are themselves a window of totals. So a
// row costs what it does in a narrow window.
// Included once for each instruction set, after lane_rows-inl.hpp.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/simd/memory.hpp>

#include "tables/windows/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::windows::HWY_NAMESPACE {

/// The total of the latest `width` pieces, by two scans whose blocks count from piece 0.
template <class Op>
class piece_totals {
  using single = typename Op::on_doubles;
  using partial = typename single::partial;
  static constexpr std::size_t fields = sizeof(partial) / sizeof(double);

 public:
  piece_totals(std::size_t width, std::size_t first)
      : slots_(width, single::empty()), next_(first % width) {}

  /// Takes the totals of the next pieces, and gives that of the window before each.
  HWY_NOINLINE typename Op::partial push(typename Op::partial totals) {
    double all[fields][lane_count], one[fields];
    static_assert(sizeof all == sizeof totals);
    std::memcpy(all, &totals, sizeof all);
    for (std::ptrdiff_t k = 0; k < lane_count; ++k) {
      std::memcpy(one, &window_, sizeof one);
      for (std::size_t f = 0; f < fields; ++f) std::swap(one[f], all[f][k]);
      partial total;
      std::memcpy(&total, one, sizeof one);
      push_one(total);
    }
    std::memcpy(static_cast<void*>(&totals), all, sizeof all);
    return totals;
  }

 private:
  void push_one(const partial& total) {
    if (next_ == slots_.size()) {
      partial suffix = prefix_ = single::empty();
      for (; next_ > 0; --next_) {
        const partial own = std::exchange(slots_[next_ - 1], suffix);
        suffix = single::join(own, suffix);
      }
    }
    prefix_ = single::join(prefix_, total);
    window_ = single::join(std::exchange(slots_[next_++], total), prefix_);
  }

  std::vector<partial> slots_;  // this block's totals, then the suffixes of the block before
  std::size_t next_;
  partial prefix_ = single::empty(), window_ = single::empty();
};

/// The windows that end in pieces [first, last), of `piece` rows each.
struct broad_windows {
  const job& work;
  by_rows shape;
  std::ptrdiff_t piece, first, last;

  template <class Op>
  void run() const {
    using partial = typename Op::partial;
    const auto width = static_cast<std::ptrdiff_t>(shape.width);
    const std::ptrdiff_t whole = width / piece - 1, remainder = width % piece;
    const std::ptrdiff_t lead = std::min(first, (whole + lane_count - 1) / lane_count * lane_count);
    const lane_rows rows(work, 0, piece, shape.ahead);
    const simd::scratch_buffer memory(piece * (sizeof(vector) + sizeof(partial)));
    auto* const values = reinterpret_cast<vector*>(memory.data());
    auto* const prefixes = reinterpret_cast<partial*>(values + piece);
    piece_totals<Op> totals(whole, first - lead);
    const Op op(work);
    for (std::ptrdiff_t number = first - lead; number < last; number += lane_count) {
      if (number % (64 * lane_count) == 0) parallel::interruption_point();
      const std::ptrdiff_t at = number * piece;
      rows.load(at, piece, values);
      scan_forwards(op, values, piece, prefixes, rows.inputs(at - width));
      partial middle = totals.push(prefixes[piece - 1]);
      if (number < first) continue;
      if (remainder > 0) {
        rows.load(at - width + piece, remainder, values);
        fold_backwards(op, middle, values, remainder);
      }
      rows.load(at - width, piece, values);
      scan_backwards(op, middle, values, piece, prefixes, rows.inputs(at + lane_count * piece),
                     rows.outputs(at));
      rows.store(at, piece, values);
    }
  }

  // Inlined among the calls above, these loops would keep their state on the stack.

  template <class Op, class Partial>
  static HWY_NOINLINE void scan_forwards(const Op op, const vector* x, std::ptrdiff_t n,
                                         Partial* prefixes, const upcoming next) {
    Partial prefix = Op::empty();
    for (std::ptrdiff_t k = 0; k < n; ++k) {
      next.prefetch(k);
      prefix = op.extend(prefix, x[k]);
      prefixes[k] = prefix;
    }
  }

  template <class Op, class Partial>
  static HWY_NOINLINE void fold_backwards(const Op op, Partial& total, const vector* x,
                                          std::ptrdiff_t n) {
    Partial suffix = total;
    while (n-- > 0) suffix = op.extend(suffix, x[n]);
    total = suffix;
  }

  /// The outputs replace `x`.
  template <class Op, class Partial>
  static HWY_NOINLINE void scan_backwards(const Op op, Partial suffix, vector* x, std::ptrdiff_t n,
                                          const Partial* prefixes, const upcoming next,
                                          const upcoming y) {
    for (std::ptrdiff_t k = 0; k < n; ++k) {
      next.prefetch(k);
      y.prefetch(k);
      const vector value = x[n - 1 - k];
      x[n - 1 - k] = op.finish(suffix, prefixes[n - 1 - k]);
      suffix = op.extend(suffix, value);
    }
  }
};

}  // namespace upsweep::tables::windows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
