// Real products of columns, in order::product. Scaling by a power of two changes no rounding, so a
// sheet is multiplied as it is while its range allows, and from there on with exponents kept apart.
// Included once for each instruction set, after bands-inl.hpp.

#include "simd/exponent_window.hpp"
#include "simd/scaled-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// An output has at most four factors and five carries. It and all on its way stay normal, or are
/// truly zero, if a factor is a float or within 2^128 of one, and a carry is within 2^64.
template <class E, std::size_t Bytes, int FactorRange = 128>
class unscaled_lanes : public lane_algebra<E, double, Bytes> {
 public:
  using V = vector<double, Bytes>;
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
  using words = tag<std::uint64_t, Bytes>;
  using bits = vector<std::uint64_t, Bytes>;

  static constexpr int carry_range = 64;

  /// Has in its exponent field how far that of `v` is above `-range`; 0 for a zero.
  static HWY_INLINE bits above(std::uint64_t range, V v) {
    const bits raw = hn::BitCast(words(), v);
    const auto zeros = hn::RebindMask(words(), hn::Eq(v, hn::Zero(tag<double, Bytes>())));
    return hn::IfThenZeroElse(zeros,
                              hn::Sub(raw, hn::Set(words(), exponent_window<double>(range).least)));
  }

  static HWY_INLINE bits beyond(std::uint64_t range, bits seen) {
    return hn::And(seen, hn::Set(words(), exponent_window<double>(range).outside));
  }
  static HWY_INLINE bool none(bits found) {
    return hn::AllTrue(words(), hn::Eq(found, hn::Zero(words())));
  }

  bits factors_;
  bits carries_;
};

template <class E, std::size_t Bytes, class Steps = scaled_vectors<tag<double, Bytes>>>
struct scaled_lanes : lane_algebra<E, double, Bytes>, Steps {
  static constexpr grouping groups = grouping::sklansky_blocks;
  static constexpr bool cheap = false;

  using Steps::lift;
  using Steps::tidy;
  using typename Steps::partial;
  using typename Steps::V;

  static HWY_INLINE V lower(const partial& p) { return Steps::template lower<E>(p); }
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
    auto* const from = static_cast<typename unscaled::P*>(job.state);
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
