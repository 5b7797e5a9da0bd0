// The rolling statistics as operators, on a double or on a vector of them with the same bits.
//
// A window is a suffix of one block and a prefix of the next. So an operator has
//   empty()         the partial of no elements
//   extend(p, x)    p with one more element, at either end; a missing one changes nothing
//   join(a, b)      the partial of the elements of both
//   finish(a, b)    the statistic of the window that the two make up
// An infinity is missing, as in pandas.
// Included once for each instruction set, after <hwy/highway.h>.

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tables/windows/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::windows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Keeps a double's sign, its exponent and its first 26 significant bits.
inline constexpr std::uint64_t high_bits = ~std::uint64_t{0} << 27;

/// What is left can be divided by this exactly, even if it is subnormal.
inline constexpr double high_unit = 0x1p27;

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
  static HWY_INLINE auto present(V x) { return hn::Abs(x) < all(infinity); }
  static HWY_INLINE bool every(hn::Mask<D> holds) { return hn::AllTrue(D(), holds); }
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
  static HWY_INLINE bool present(double x) { return std::isfinite(x); }
  static HWY_INLINE bool every(bool holds) { return holds; }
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
/// compensated addition. The high total is kept in `high_unit`s, so that it does not overflow.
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
      : least_(L::all(work.least_values())), mean_(work.statistic == rolling_statistic::mean) {}

  static HWY_INLINE partial empty() { return {L::all(0), L::all(0), L::all(0)}; }

  static HWY_INLINE partial extend(const partial& p, V x) {
    const auto present = L::present(x);
    const V value = L::keep(present, x), high = L::high_part(value);
    return {p.high + high * L::all(1 / high_unit), p.low + (value - high),
            p.count + L::keep(present, L::all(1))};
  }

  static HWY_INLINE partial join(const partial& a, const partial& b) {
    return {a.high + b.high, a.low + b.low, a.count + b.count};
  }

  [[nodiscard]] HWY_INLINE V finish(const partial& a, const partial& b) const {
    const auto [high, low, count] = join(a, b);
    const V unit = L::all(high_unit);
    V result = statistic(high * unit, low, count);
    if (const auto fits = L::present(high * unit + low); !L::every(fits)) [[unlikely]] {
      result = L::pick(fits, result, statistic(high, low / unit, count) * unit);
    }
    return L::pick(count < least_, L::all(not_a_number), result);
  }

 private:
  [[nodiscard]] HWY_INLINE V statistic(V high, V low, V count) const {
    const V sum = high + low;
    // With the sum's rounding error, the mean of equal values is that value.
    return mean_ ? sum / count + (low - (sum - high)) / count : sum;
  }

  V least_;
  bool mean_;
};

/// The same bits for half the work, if one total is enough: see job::has_short_values().
template <class V>
class short_sums {
  using L = lanes<V>;

 public:
  using on_doubles = short_sums<double>;
  struct partial {
    V total, count;
  };

  explicit short_sums(const job& work)
      : least_(L::all(work.least_values())), mean_(work.statistic == rolling_statistic::mean) {}

  static HWY_INLINE partial empty() { return {L::all(0), L::all(0)}; }

  static HWY_INLINE partial extend(const partial& p, V x) {
    const auto present = L::present(x);
    return {p.total + L::keep(present, x), p.count + L::keep(present, L::all(1))};
  }

  static HWY_INLINE partial join(const partial& a, const partial& b) {
    return {a.total + b.total, a.count + b.count};
  }

  [[nodiscard]] HWY_INLINE V finish(const partial& a, const partial& b) const {
    const auto [total, count] = join(a, b);
    return L::pick(count < least_, L::all(not_a_number), mean_ ? total / count : total);
  }

 private:
  V least_;
  bool mean_;
};

/// Sums of integers of any size, with the bits of `sums` where those are exact.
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
    return reals_.finish({high / high_unit, low, a.count + b.count}, sums<double>::empty());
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
      : least_(L::all(work.least_values())),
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
    const V squares = (a.squares + b.squares) + square_over(gap, pairs * count);
    const auto only_b = a.count == L::all(0);
    return {lanes<E>::pick(only_b, b.origin, a.origin),
            L::pick(only_b, b.sum, a.sum + (b.sum + b.count * shift)), squares, count};
  }

  [[nodiscard]] HWY_INLINE V finish(const partial& a, const partial& b) const {
    const partial both = join(a, b);
    // Differences that overflow may have left NaN.
    const V squares = L::pick(both.squares < L::all(infinity), both.squares, L::all(infinity));
    const V variance = squares / (both.count - ddof_);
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
      : least_(L::all(work.least_values())),
        sign_(L::all(work.statistic == rolling_statistic::min ? -1 : 1)) {}

  static HWY_INLINE partial empty() { return {L::all(-infinity), L::all(0)}; }

  [[nodiscard]] HWY_INLINE partial extend(const partial& p, V x) const {
    const auto present = L::present(x);
    return {greater(p.greatest, L::pick(present, x * sign_, L::all(-infinity))),
            p.count + L::keep(present, L::all(1))};
  }

  static HWY_INLINE partial join(const partial& a, const partial& b) {
    return {greater(a.greatest, b.greatest), a.count + b.count};
  }

  [[nodiscard]] HWY_INLINE V finish(const partial& a, const partial& b) const {
    const auto [greatest, count] = join(a, b);
    return L::pick(count < least_, L::all(not_a_number), greatest * sign_);
  }

 private:
  /// `a` if both are zeros, of which Max picks differently from one target to the next.
  static HWY_INLINE V greater(V a, V b) { return L::pick(a < b, b, a); }

  V least_, sign_;
};

/// Calls `kernel.run<Op>()` with the job's operator. Only queues have those on int128, and only
/// vectors gain enough from `short_sums` to compile it.
template <class V, class Kernel>
void with_operator(const job& work, const Kernel& kernel) {
  using enum rolling_statistic;
  if (work.statistic == min || work.statistic == max) return kernel.template run<extremes<V>>();
  const bool spread = work.statistic == var || work.statistic == std;
  if constexpr (std::is_same_v<V, double>) {
    if (work.wide && spread) return kernel.template run<deviations<V, int128>>();
    if (work.wide) return kernel.template run<wide_sums>();
  } else if (!spread && work.has_short_values()) {
    return kernel.template run<short_sums<V>>();
  }
  spread ? kernel.template run<deviations<V>>() : kernel.template run<sums<V>>();
}

}  // namespace upsweep::tables::windows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
