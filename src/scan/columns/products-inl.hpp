// Real products of columns, in order::product. Scaling by a power of two changes no rounding, so a
// sheet is multiplied as it is while its range allows, and from there on with exponents kept apart.
// Included once for each instruction set, after bands-inl.hpp.

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// An output has at most four factors and five carries. It and all on its way stay normal, or are
/// truly zero, if a factor is a float or within 2^128 of one, and a carry is within 2^64.
template <class E, int FactorRange = 128>
class unscaled_lanes : public lane_algebra<E, double> {
 public:
  using V = vector<double>;
  static constexpr grouping groups = grouping::sklansky_blocks;
  static constexpr bool always_sound = false;

  HWY_INLINE unscaled_lanes() : factors_(hn::Zero(words())), carries_(factors_) {}

  static HWY_INLINE V combine(V a, V b) { return hn::Mul(a, b); }

  HWY_INLINE V lift(V v) {
    // GCC would regroup a patch's terms as a tree, which does not fit the registers.
    if constexpr (std::same_as<E, double>) {
      factors_ = pinned(hn::Or(factors_, above(FactorRange, v)));
    }
    return v;
  }

  HWY_INLINE V tidy(V v) {
    carries_ = hn::Or(carries_, above(carry_range, v));
    return v;
  }

  [[nodiscard]] HWY_INLINE bool elements_sound() const {
    return std::same_as<E, float> || none(beyond(FactorRange, factors_));
  }
  [[nodiscard]] HWY_INLINE bool sound() const {
    return none(hn::Or(beyond(FactorRange, factors_), beyond(carry_range, carries_)));
  }

 private:
  using words = tag<std::uint64_t>;
  using bits = vector<std::uint64_t>;

  static constexpr int carry_range = 64;

  /// Has in its exponent field how far that of `v` is above `-range`; 0 for a zero.
  static HWY_INLINE bits above(int range, V v) {
    const double least = order::power_of_two(-range);
    const bits raw = hn::BitCast(words(), v);
    const auto zeros = hn::RebindMask(words(), hn::Eq(v, hn::Zero(tag<double>())));
    return hn::IfThenZeroElse(zeros, hn::Sub(raw, hn::Set(words(), order::to_bits(least))));
  }

  static HWY_INLINE bits beyond(std::uint64_t range, bits seen) {
    return hn::And(seen, hn::Set(words(), (0x800 - 2 * range) << order::fraction_bits));
  }
  static HWY_INLINE bool none(bits found) {
    return hn::AllTrue(words(), hn::Eq(found, hn::Zero(words())));
  }

  bits factors_;
  bits carries_;
};

/// order::product_algebra, with no branches. An exponent is a whole number in a double.
template <class E>
struct scaled_lanes : lane_algebra<E, double> {
  using V = vector<double>;
  static constexpr grouping groups = grouping::sklansky_blocks;
  static constexpr bool cheap = false;

  struct partial {
    V mantissa;
    V exponent;
  };

  static HWY_INLINE partial combine(const partial& a, const partial& b) {
    return {hn::Mul(a.mantissa, b.mantissa), hn::Add(a.exponent, b.exponent)};
  }

  /// The mantissa is in [2^-52, 4), unless it is zero, infinite or NaN, whatever its exponent.
  static HWY_INLINE partial lift(V v) {
    const V power = hn::And(v, all(detail::highest<double>));
    const auto field = hn::BitCast(words(), within(power, 0x1p-1022, 0x1p1022));
    const auto inverse = hn::Sub(hn::BitCast(words(), all(0x1p1023)), field);
    const auto low_bits = hn::ShiftRight<order::fraction_bits>(field);
    return {hn::Mul(v, hn::BitCast(tag<double>(), inverse)),
            hn::Sub(hn::Or(hn::BitCast(tag<double>(), low_bits), all(0x1p52)), all(bias))};
  }

  static HWY_INLINE partial tidy(const partial& p) {
    const partial split = lift(p.mantissa);
    return {split.mantissa, hn::Add(split.exponent, p.exponent)};
  }

  /// The first of two steps leaves the normal range only where the second gives zero or infinity.
  static HWY_INLINE V lower(const partial& p) {
    const V second = within(p.exponent, -1000, 1000);
    const V first = within(hn::Sub(p.exponent, second), -700, 700);
    // A product that underflows is slow on many processors, so one that is sure to takes a zero.
    const auto vanishes = hn::And(hn::Lt(p.exponent, all(-1100)),
                                  hn::Lt(hn::Abs(p.mantissa), all(detail::highest<double>)));
    return hn::Mul(hn::Mul(p.mantissa, power_of_two(first)),
                   hn::IfThenZeroElse(vanishes, power_of_two(second)));
  }

 private:
  using words = tag<std::uint64_t>;

  // Adding this to an exponent leaves its field in the low bits.
  static constexpr double bias = 0x1p52 + order::exponent_bias;

  static HWY_INLINE V all(double value) { return hn::Set(tag<double>(), value); }
  static HWY_INLINE V within(V v, double low, double high) {
    return hn::Min(hn::Max(v, all(low)), all(high));
  }
  static HWY_INLINE V power_of_two(V exponent) {
    const auto field = hn::BitCast(words(), hn::Add(exponent, all(bias)));
    return hn::BitCast(tag<double>(), hn::ShiftLeft<order::fraction_bits>(field));
  }
};

/// The kernel: Unscaled while that is sound, and then Scaled.
template <class Unscaled, class Scaled>
struct product_columns {
  using unscaled = band_scan<Unscaled>;
  using scaled = band_scan<Scaled>;
  using cuts = typename unscaled::cuts;

  static constexpr std::size_t state_per_column =
      unscaled::state_per_column + scaled::state_per_column;

  static void run(column_job& job) {
    unscaled scan(job, job.state);
    for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
      band_place at{job.first, 0};
      if (job.first == 0) job.rescaled = false;
      if (!job.rescaled) {
        scan.start();
        if (scan.advance(sheet, at)) continue;
      }
      finish(job, sheet, at);
    }
  }

  static HWY_NOINLINE void finish(column_job& job, std::size_t sheet, band_place at) {
    const cuts row(job);
    // Carries that are not yet set come along too, and are never read.
    const std::size_t count = (row.count + 1) / 2 * 2 * unscaled::steps::levels_in(job);
    auto* const from = static_cast<vector<double>*>(job.state);
    auto* const to = reinterpret_cast<typename scaled::P*>(from + count);
    const bool has_state = job.length > band_rows || job.init[0] != nullptr;
    for (std::size_t k = 0; has_state && !job.rescaled && k < count; ++k) {
      to[k] = Scaled::lift(from[k]);
    }
    job.rescaled = true;
    scaled(job, to).advance(sheet, at);
  }
};

template <class Unscaled, class Scaled, class Both = product_columns<Unscaled, Scaled>>
constexpr column_kernel product_kernel_of{Both::run, small_sheets<Unscaled>::run,
                                          Both::state_per_column};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
