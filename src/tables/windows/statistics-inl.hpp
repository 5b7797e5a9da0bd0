// The rolling statistics as operators, on a double or on a vector of them with the same bits.
//
// A window is a suffix of one block and a prefix of the next. So an operator has
//   empty()         the partial of no elements
//   extend(p, x)    p with one more element, at either end; a missing one changes nothing
//   join(a, b)      the partial of the elements of both
//   finish(a, b)    the statistic of the window that the two make up
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "tables/windows/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::windows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Keeps a double's sign, its exponent and its first 26 significant bits.
inline constexpr std::uint64_t high_bits = ~std::uint64_t{0} << 27;

/// What the operators need besides arithmetic and comparisons.
template <class V>
struct lanes {
  using D = hn::DFromV<V>;

  static HWY_INLINE V all(double x) { return hn::Set(D(), x); }
  static HWY_INLINE V pick(hn::Mask<D> first, V a, V b) { return hn::IfThenElse(first, a, b); }
  static HWY_INLINE V keep(hn::Mask<D> kept, V a) { return hn::IfThenElseZero(kept, a); }
  static HWY_INLINE V root(V a) { return hn::Sqrt(a); }
  static HWY_INLINE V high_part(V a) {
    return hn::And(a, hn::BitCast(D(), hn::Set(hn::RebindToUnsigned<D>(), high_bits)));
  }
  static HWY_INLINE auto present(V x) { return hn::Eq(x, x); }
  static HWY_INLINE V difference(V a, V b) { return a - b; }
};

template <>
struct lanes<double> {
  static constexpr double missing = not_a_number;

  static HWY_INLINE double all(double x) { return x; }
  static HWY_INLINE double pick(bool first, double a, double b) { return first ? a : b; }
  static HWY_INLINE double keep(bool kept, double a) { return kept ? a : 0; }
  static HWY_INLINE double root(double a) { return std::sqrt(a); }
  static HWY_INLINE double high_part(double a) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(a) & high_bits);
  }
  static HWY_INLINE bool present(double x) { return !std::isnan(x); }
  static HWY_INLINE double difference(double a, double b) { return a - b; }
};

template <>
struct lanes<int128> {
  static constexpr int128 missing = no_integer;

  static HWY_INLINE int128 pick(bool first, int128 a, int128 b) { return first ? a : b; }
  static HWY_INLINE int128 keep(bool kept, int128 a) { return kept ? a : 0; }
  static HWY_INLINE bool present(int128 x) { return x != no_integer; }
  static HWY_INLINE double difference(int128 a, int128 b) {
    const auto low = static_cast<std::int64_t>(a - b);  // converts without a call
    return low == a - b ? static_cast<double>(low) : static_cast<double>(a - b);
  }
};

/// The sum and the mean. The high and the low half of each significand are added separately, which
/// leaves either total 26 bits to grow in. So both are exact while the number of elements times the
/// ratio of the largest magnitude to the smallest is at most 2^25, at a third of the cost of
/// compensated addition.
template <class V>
class sums {
  using L = lanes<V>;

 public:
  using element = V;
  using on_doubles = sums<double>;
  struct partial {
    V high, low, count;
  };

  explicit sums(const job& work)
      : least_(L::all(work.min_periods)), mean_(work.statistic == rolling_statistic::mean) {}

  static HWY_INLINE partial empty() { return {L::all(0), L::all(0), L::all(0)}; }

  static HWY_INLINE partial extend(const partial& p, V x) {
    const auto present = L::present(x);
    const V value = L::keep(present, x), high = L::high_part(value);
    return {p.high + high, p.low + (value - high), p.count + L::keep(present, L::all(1))};
  }

  static HWY_INLINE partial join(const partial& a, const partial& b) {
    return {a.high + b.high, a.low + b.low, a.count + b.count};
  }

  [[nodiscard]] HWY_INLINE V finish(const partial& a, const partial& b) const {
    const auto [high, low, count] = join(a, b);
    V result = high + low;
    // With the sum's rounding error, the mean of equal values is that value.
    if (mean_) result = result / count + (low - (result - high)) / count;
    // An infinity has NaN for its low half.
    result = L::pick(L::present(result), result, high * L::all(infinity));
    return L::pick(count < least_, L::all(not_a_number), result);
  }

 private:
  V least_;
  bool mean_;
};

/// The same for integers of any size, and with the same bits where those are exact.
class wide_sums {
  using L = lanes<int128>;

 public:
  using element = int128;
  struct partial {
    int128 total;
    double count;
  };

  explicit wide_sums(const job& work) : reals_(work) {}

  static HWY_INLINE partial empty() { return {0, 0}; }

  static HWY_INLINE partial extend(const partial& p, int128 x) {
    return L::present(x) ? partial{p.total + x, p.count + 1} : p;
  }

  [[nodiscard]] HWY_INLINE double finish(const partial& a, const partial& b) const {
    const int128 total = a.total + b.total;
    // Whole multiples of 2^48, and the rest: each is a double, for up to 2^37 elements.
    const auto high = static_cast<double>(static_cast<std::int64_t>(total >> 48)) * 0x1p48;
    const auto low = static_cast<double>(static_cast<std::int64_t>(total & 0xffff'ffff'ffff));
    return reals_.finish({high, low, a.count + b.count}, sums<double>::empty());
  }

 private:
  sums<double> reals_;
};

/// The variance and the standard deviation, by Youngs and Cramer's update and its pairwise form.
/// Each term is a square, so nothing cancels, and no division waits for another. A partial measures
/// its elements from the first that it met, which is inside every window that uses it. So a large
/// mean costs no digits, and equal values give exactly 0.
template <class V, class E = V>
class deviations {
  using L = lanes<V>;

 public:
  using element = E;
  using on_doubles = deviations<double>;
  struct partial {
    E origin;
    V sum;      // of the elements less the origin
    V squares;  // of the deviations from their mean
    V count;
  };

  explicit deviations(const job& work)
      : least_(L::all(std::max({work.min_periods, work.ddof + 1, 1.0}))),
        ddof_(L::all(work.ddof)),
        root_(work.statistic == rolling_statistic::std) {}

  static HWY_INLINE partial empty() { return {E{}, L::all(0), L::all(0), L::all(0)}; }

  static HWY_INLINE partial extend(const partial& p, E x) {
    const auto present = lanes<E>::present(x);
    const E origin = lanes<E>::pick(p.count == L::all(0), lanes<E>::keep(present, x), p.origin);
    const V value = L::keep(present, lanes<E>::difference(x, origin));
    const V count = p.count + L::keep(present, L::all(1));
    const V gap = L::keep(present, p.count * value - p.sum);
    return {origin, p.sum + value, p.squares + square_over(gap, p.count * count), count};
  }

  static HWY_INLINE partial join(const partial& a, const partial& b) {
    const V count = a.count + b.count, pairs = a.count * b.count;
    const V shift = lanes<E>::difference(b.origin, a.origin);
    const V gap = pairs * shift + (a.count * b.sum - b.count * a.sum);
    // An infinity has made `gap` infinite or NaN, wherever it lies. The result is then NaN.
    const V squares = (a.squares + b.squares) + (square_over(gap, pairs * count) + gap * L::all(0));
    const auto only_b = a.count == L::all(0);
    return {lanes<E>::pick(only_b, b.origin, a.origin),
            L::pick(only_b, b.sum, a.sum + (b.sum + b.count * shift)), squares, count};
  }

  [[nodiscard]] HWY_INLINE V finish(const partial& a, const partial& b) const {
    const partial both = join(a, b);
    const V variance = both.squares / (both.count - ddof_);
    return L::pick(both.count < least_, L::all(not_a_number), root_ ? L::root(variance) : variance);
  }

 private:
  /// For a whole `divisor`, which is 0 only where `gap` is.
  static HWY_INLINE V square_over(V gap, V divisor) {
    return gap * (gap / (divisor + L::all(0x1p-100)));
  }

  V least_, ddof_;
  bool root_;
};

/// The maximum, and the minimum as that of the negated values.
template <class V>
class extremes {
  using L = lanes<V>;

 public:
  using element = V;
  using on_doubles = extremes<double>;
  struct partial {
    V greatest, count;
  };

  explicit extremes(const job& work)
      : least_(L::all(std::max(work.min_periods, 1.0))),
        sign_(L::all(work.statistic == rolling_statistic::min ? -1 : 1)) {}

  static HWY_INLINE partial empty() { return {L::all(-infinity), L::all(0)}; }

  [[nodiscard]] HWY_INLINE partial extend(const partial& p, V x) const {
    return {greater(p.greatest, x * sign_), p.count + L::keep(L::present(x), L::all(1))};
  }

  static HWY_INLINE partial join(const partial& a, const partial& b) {
    return {greater(a.greatest, b.greatest), a.count + b.count};
  }

  [[nodiscard]] HWY_INLINE V finish(const partial& a, const partial& b) const {
    const auto [greatest, count] = join(a, b);
    return L::pick(count < least_, L::all(not_a_number), greatest * sign_);
  }

 private:
  /// `a` if `b` is NaN, or if they are zeros. Max differs from one target to the next in both.
  static HWY_INLINE V greater(V a, V b) { return L::pick(a < b, b, a); }

  V least_, sign_;
};

/// Calls `kernel.run<Op>()` with the job's operator. With `Wide`, that may be one on int128.
template <class V, bool Wide, class Kernel>
void with_operator(const job& work, const Kernel& kernel) {
  using enum rolling_statistic;
  if (work.statistic == min || work.statistic == max) return kernel.template run<extremes<V>>();
  const bool spread = work.statistic == var || work.statistic == std;
  if constexpr (Wide) {
    if (work.wide && spread) return kernel.template run<deviations<V, int128>>();
    if (work.wide) return kernel.template run<wide_sums>();
  }
  spread ? kernel.template run<deviations<V>>() : kernel.template run<sums<V>>();
}

}  // namespace upsweep::tables::windows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
