// Exponentially weighted statistics, by West's update of a weighted mean and variance. At each step
// the past's weight decays, and a value that is present then takes its share of the whole.
#include "tables/ewm.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/order/exp_log.hpp>

#include "tables/decay.hpp"
#include "tables/strips.hpp"

namespace upsweep::tables {
namespace {

constexpr double no_statistic = std::numeric_limits<double>::quiet_NaN();

/// Decay alone never gets from a subnormal number to zero, and some processors are slow on those.
double decayed(double weight, double decay) {
  const double left = weight * decay;
  return left < std::numeric_limits<double>::min() ? 0 : left;
}

/// What is known of a group's weights.
struct weights {
  double past = 0;
  std::uint64_t values = 0;
};

/// The weights of the past and of a new value, and their sum.
struct shares {
  double past, fresh, whole;
};

/// The options, as the steps use them.
struct weighting {
  double decay;
  double fresh;
  std::uint64_t least_values;
  bool adjust;
  bool ignore_na;

  weighting(const ewm_options& options, std::uint64_t least)
      : decay(1 - options.alpha),
        fresh(options.adjust ? 1 : options.alpha),
        least_values(std::max<std::uint64_t>(options.min_periods, least)),
        adjust(options.adjust),
        ignore_na(options.ignore_na) {}

  void pass_gap(weights& group) const {
    if (!ignore_na) group.past = decayed(group.past, decay);
  }

  shares admit(weights& group) const {
    const double past = group.past * decay, whole = past + fresh;
    group.past = adjust ? whole : 1;
    ++group.values;
    return {past, fresh, whole};
  }

  [[nodiscard]] bool shows(const weights& group) const { return group.values >= least_values; }
};

struct running_mean {
  weights weight;
  double mean = 0;

  /// Takes a row, and returns its result.
  double step(double x, const weighting& rule) {
    if (std::isfinite(x)) {
      move_towards(x, rule.admit(weight));
    } else {
      rule.pass_gap(weight);
    }
    return rule.shows(weight) ? mean : no_statistic;
  }

 private:
  /// Starts from the heavier side, so that a constant stays exact and a lost past leaves no trace.
  void move_towards(double x, shares of) {
    const double gap = x - mean;
    double next =
        of.past >= of.fresh ? mean + of.fresh / of.whole * gap : x - of.past / of.whole * gap;
    if (!std::isnormal(next)) [[unlikely]] {
      if (std::isinf(gap)) next = of.past / of.whole * mean + of.fresh / of.whole * x;
      if (x == 0 && next == mean && of.fresh > 0) next = 0;  // as in decayed()
    }
    mean = next;
  }
};

class running_variance {
 public:
  weights weight;

  void step(double x, const weighting& rule) {
    if (!std::isfinite(x)) return rule.pass_gap(weight);
    const shares of = rule.admit(weight);
    const double half = x / 2;
    if (weight.values > 1) {
      const double gap = (half - latest_) - offset_;
      const double spread = of.past * freedom_ + 2 * of.fresh;
      // Neither division waits for the other.
      const double per_whole = 1 / of.whole, per_spread = 1 / spread, past = of.past * per_whole;
      const double kept = freedom_ * of.whole * per_spread, share = 4 * of.fresh * per_spread;
      freedom_ = past * (spread * per_whole);
      offset_ = -past * gap;
      const double next = variance_ * kept + share * gap * gap;
      if (is_plain(variance_, next)) [[likely]] {
        variance_ = next;
      } else {
        leave_range(variance_ * kept, share, gap);
      }
    }
    latest_ = half;
  }

  /// The variance, or its `root`.
  [[nodiscard]] double result(bool bias, bool root) const {
    const double held = bias ? variance_ * freedom_ : variance_;
    if (variance_ < 0) [[unlikely]] {
      return root ? std::sqrt(-held) * unit : -held * unit * unit;
    }
    return root ? std::sqrt(held) : held;
  }

 private:
  static constexpr double unit = 0x1p600;  // in which the square of any gap is finite

  /// Whether `old` is not negative and `next` is normal, by integers, whose units are idle here.
  static bool is_plain(double old, double next) {
    const std::uint64_t sign = order::to_bits(old) & order::to_bits(-0.0);
    return ((order::to_bits(next) | sign) >> order::fraction_bits) - 1 < 2 * order::exponent_bias;
  }

  /// Sets the variance where the old or the new one is not a normal number.
  void leave_range(double old_part, double share, double gap) {
    constexpr double least = std::numeric_limits<double>::min();
    const bool was_large = variance_ < 0;
    variance_ = (was_large ? -old_part * unit * unit : old_part) + share * gap * gap;
    if (std::isinf(variance_)) {
      gap /= unit;
      variance_ = (was_large ? old_part : -old_part / unit / unit) - share * gap * gap;
    } else if (variance_ < least) {  // as in decayed()
      variance_ = 0;
      if (std::fabs(offset_) < least) offset_ = 0;
    }
  }

  // The mean is kept as its distance from the latest value, so that a large offset costs no digits.
  // Both are halved, so that no difference overflows.
  double latest_ = 0;
  double offset_ = 0;
  // Without bias. One that would overflow is kept negated, in units squared, until it has decayed.
  double variance_ = 0;
  double freedom_ = 0;  // 1 less the sum of the squared shares, kept so that nothing cancels
};

/// How much of a weight is left at each row, after the time since the row before it in its group.
class time_decay {
 public:
  explicit time_decay(const ewm_options& options)
      : times_(*options.times), rate_(rate_of(options)) {}

  /// Takes the next strip. The array is good until the next call.
  const double* of(const batch& rows) {
    const std::int64_t* const times =
        times_.read(rows.first, rows.size, room_.data(), present_.data());
    double* const decays = decays_.data();
    latest_.grow(rows.code_count);
    latest_.visit(rows.codes, rows.size, false, [&](std::int64_t& latest, std::size_t i) {
      if (rows.codes[i] == no_group) return;
      if (present_[i] == 0 || times[i] < latest) refuse(rows.first + i, present_[i] != 0);
      decays[i] = static_cast<double>(static_cast<std::uint64_t>(times[i]) -
                                      static_cast<std::uint64_t>(latest));
      latest = times[i];
    });
    decay_over(rate_, decays, rows.size);
    return decays;
  }

 private:
  /// -log(1 - alpha) for a tick. It is finite, so that no time is no decay.
  static double rate_of(const ewm_options& options) {
    constexpr double most = std::numeric_limits<double>::max();
    if (options.alpha == 1) return most;
    const double step = order::log_one_plus(options.alpha / (1 - options.alpha));
    return std::min(step / options.halflife, most);
  }

  [[noreturn]] static void refuse(std::size_t row, bool present) {
    const std::string time = "the time in row " + std::to_string(row);
    if (!present) throw std::invalid_argument(time + " is missing");
    throw std::invalid_argument("times must be sorted, within each group if there are any, but " +
                                time + " is earlier than one before it");
  }

  const column& times_;
  double rate_;
  detail::group_table<std::int64_t> latest_{std::numeric_limits<std::int64_t>::min()};
  std::vector<std::int64_t> room_ = std::vector<std::int64_t>(strip_rows);
  std::vector<std::uint8_t> present_ = std::vector<std::uint8_t>(strip_rows);
  std::vector<double> decays_ = std::vector<double>(strip_rows);
};

/// All the rows as one group.
class one_group final : public grouping {
 public:
  explicit one_group(std::size_t rows) : rows_(rows) {}

  [[nodiscard]] std::size_t size() const override { return rows_; }

  void for_each_batch(bool /*reverse*/, threads /*limit*/,
                      detail::function_ref<void(const batch&)> consume) override {
    const std::vector<std::uint32_t> codes(std::min(rows_, batch_rows), no_group + 1);
    for (std::size_t first = 0; first < rows_; first += batch_rows) {
      if (first > 0) parallel::interruption_point();
      consume({first, std::min(batch_rows, rows_ - first), codes.data(), no_group + 2});
    }
  }

 private:
  std::size_t rows_;
};

void ewm_mean(const column& x, grouping& by, const ewm_options& options, const result& y,
              threads limit) {
  const weighting rule(options, 1);
  scan_by_group<double>(x, by, false, y, limit, running_mean(),
                        [&](strip<double> rows, const batch&) {
                          return [rows, rule](running_mean& group, std::size_t i) {
                            rows.y[i] = group.step(rows.x[i], rule);
                          };
                        });
}

void ewm_timed_mean(const column& x, grouping& by, const ewm_options& options, const result& y,
                    threads limit) {
  const weighting rule(options, 1);
  time_decay decay(options);
  const auto kernel = [&](strip<double> rows, const batch& codes) {
    return [rows, rule, decays = decay.of(codes)](running_mean& group, std::size_t i) {
      weighting now = rule;
      now.decay = decays[i];
      if (!rule.adjust) now.fresh = 1 - group.weight.past * now.decay;
      rows.y[i] = group.step(rows.x[i], now);
    };
  };
  scan_by_group<double>(x, by, false, y, limit, running_mean(), kernel);
}

void ewm_variance(const column& x, grouping& by, const ewm_options& options, bool root,
                  const result& y, threads limit) {
  // One value has no unbiased variance, and with no memory there is never a second.
  const bool bias = options.bias;
  const weighting rule(options, bias ? 1 : options.alpha < 1 ? 2 : x.size() + 1);
  const auto kernel = [&](strip<double> rows, const batch&) {
    return [rows, rule, bias, root](running_variance& group, std::size_t i) {
      group.step(rows.x[i], rule);
      rows.y[i] = rule.shows(group.weight) ? group.result(bias, root) : no_statistic;
    };
  };
  scan_by_group<double>(x, by, false, y, limit, running_variance(), kernel);
}

}  // namespace

void ewm(ewm_statistic statistic, const column& x, grouping* by, const ewm_options& options,
         const result& y, threads limit) {
  const simd::ieee_scope scope;
  one_group all(x.size());
  grouping& groups = by != nullptr ? *by : all;
  if (statistic != ewm_statistic::mean) {
    if (options.times != nullptr) throw std::invalid_argument("only the mean takes times");
    return ewm_variance(x, groups, options, statistic == ewm_statistic::std, y, limit);
  }
  (options.times != nullptr ? ewm_timed_mean : ewm_mean)(x, groups, options, y, limit);
}

}  // namespace upsweep::tables
