// A recurrence of order k is a first-order one on its last k values, with the companion matrix as
// its coefficient. The array is cut into stretches so long that this matrix's power at least
// halves any state: an error in a regrouped state then dies away as the loop's own do. Each stretch
// is the plain loop from its entering state. Without such a power, so is the whole array.
#include <upsweep/algorithms/higher_order.hpp>

#include <cmath>
#include <optional>

#include <upsweep/order/sum.hpp>
#include <upsweep/parallel/relay.hpp>
#include <upsweep/scan/engine.hpp>

#include "algorithms/recurrences/arrays.hpp"
#include "algorithms/recurrences/kernels.hpp"
#include "simd/ieee_scope.hpp"

namespace upsweep::detail::recurrence {
namespace {

// A stretch is a multiple of this. It is no power of two, to spread stretches over cache sets.
constexpr std::size_t stretch_unit = 272;

// Beyond these, a thread's buffers or the k * k work between stretches outweigh the gain.
constexpr std::size_t longest_stretch = 32 * stretch_unit;
constexpr std::size_t highest_order = 16;

// A response that swells by some factor before it decays can cost the matrix's power that factor
// in accuracy. Up to this one, that is not worth computing the power again.
constexpr double harmless_transient = 16;

/// The largest state that is regrouped. It leaves room for a transient before the decay.
template <class T>
constexpr double moderate = std::same_as<T, float> ? 0x1p100 : 0x1p900;

/// The plain loop, in place on `y`, which has the earlier values before it.
template <class T, class Coefficient>
void filter_loop(std::span<const Coefficient> a, T* y, std::size_t count) {
  for (T* at = y; at != y + count; ++at) {
    T sum = *at;
    for (std::size_t k = a.size(); k > 0; --k) sum = rule::step<T>(a[k - 1], *(at - k), sum);
    *at = sum;
  }
}

/// The plain loop over [first, last). `history` holds the last values, oldest first.
template <class T>
void filter_serially(std::span<const T> a, const input<T>& b, const output<T>& y, std::size_t first,
                     std::size_t last, std::vector<T>& history) {
  const std::size_t order = a.size();
  const std::size_t strip = std::min(last - first, std::max(stretch_unit, order));
  history.resize(order + strip);
  for (; first < last; first += strip) {
    const std::size_t count = std::min(strip, last - first);
    copy_in(b, first, count, history.data() + order);
    filter_loop(a, history.data() + order, count);
    write(y, first, count, history.data() + order);
    std::copy(history.data() + count, history.data() + count + order, history.data());
  }
  history.resize(order);
}

/// The companion matrix to the power `length`, row by row, on states that are oldest first.
struct matrix_power {
  std::size_t length = 0;
  std::vector<rule::gain> entries;
};

/// Where `length` steps take a state that is `height` at position `j` and otherwise zero. Each
/// value is held as the sum of two doubles.
template <class T>
void respond_precisely(std::span<const T> a, std::size_t j, double height, std::size_t length,
                       double* response) {
  std::vector<double> high(a.size() + length);
  std::vector<double> low(high.size());
  high[j] = height;
  for (std::size_t i = a.size(); i < high.size(); ++i) {
    double sum = 0;
    double lost = 0;
    for (std::size_t k = a.size(); k > 0; --k) {
      const double factor = a[k - 1];
      const double term = factor * high[i - k];
      const double next = sum + term;
      lost += std::fma(factor, high[i - k], -term) + order::rounding_error(sum, term, next) +
              factor * low[i - k];
      sum = next;
    }
    high[i] = sum + lost;
    low[i] = order::rounding_error(sum, lost, high[i]);
  }
  std::copy_n(&high[length], a.size(), response);
}

/// The least power below `size` that halves every state, from the loop's responses to large ones.
template <class T>
std::optional<matrix_power> halving_power(std::span<const T> a, std::size_t size) {
  constexpr double large = moderate<double>;
  const std::size_t order = a.size();
  if (order == 0 || order > highest_order || size <= stretch_unit) return {};
  std::vector<double> responses(order * order);
  for (std::size_t j = 0; j < order; ++j) responses[j * order + j] = large;
  const auto halves = [&responses] {
    double total = 0;
    for (const double response : responses) total += std::fabs(response);
    return total <= large / 2;
  };
  double peak = 0;
  for (std::size_t length = stretch_unit; length < size && length <= longest_stretch;
       length += stretch_unit) {
    for (std::size_t j = 0; j < order; ++j) {
      double values[highest_order + stretch_unit] = {};
      std::copy_n(&responses[j * order], order, values);
      filter_loop(a, values + order, stretch_unit);
      std::copy_n(values + stretch_unit, order, &responses[j * order]);
      for (const double value : values) peak = std::max(peak, std::fabs(value));
    }
    if (!halves()) continue;
    // For float, the responses are already in twice the precision.
    if (std::same_as<T, double> && peak > harmless_transient * large) {
      for (std::size_t j = 0; j < order; ++j) {
        respond_precisely(a, j, large, length, &responses[j * order]);
      }
      if (!halves()) return {};
    }
    matrix_power power{length, {}};
    for (std::size_t i = 0; i < order * order; ++i) {
      const double response = responses[i % order * order + i / order];
      const bool deep = std::fabs(response) < large * 0x1p-1022;
      power.entries.push_back({0, deep ? response / (large * 0x1p-1022) : response / large, deep});
    }
    return power;
  }
  return {};
}

template <class T>
struct filter_job {
  std::span<const T> a;
  const input<T>& b;
  const output<T>& y;
  std::size_t size;
  matrix_power power;
  std::vector<T> state;

  /// Moves `state` over the stretch at `first`, which takes zeros to `ends[i * stretches]`.
  void skip(std::size_t first, const T* ends) {
    const std::size_t order = a.size();
    T next[highest_order];
    bool trusted = true;
    for (std::size_t i = 0; i < order; ++i) {
      double sum = ends[i * stretches];
      for (std::size_t j = 0; j < order; ++j)
        sum = power.entries[i * order + j].apply(state[j], sum);
      const bool cancels = sum == 0 && ends[i * stretches] != 0;
      trusted = trusted && !cancels && std::fabs(sum) <= moderate<T> &&
                std::fabs(state[i]) <= moderate<T>;
      next[i] = trusted ? static_cast<T>(sum) : 0;
    }
    if (trusted) {
      std::copy_n(next, order, state.begin());
    } else {
      filter_serially<T>(a, b, {}, first, first + power.length, state);
    }
  }

  void work(parallel::runner& runner) {
    const kernels<T>& kernel = active_kernels<T>();
    const std::size_t length = power.length;
    const std::size_t block = stretches * length;
    const std::size_t history = stretches * a.size();
    std::vector<T> inputs(block);
    std::vector<T> rows(history + block);
    T* const outputs = rows.data() + history;
    for (auto chunk = runner.claim(); chunk != parallel::runner::none; chunk = runner.claim()) {
      const std::size_t first = chunk * block;
      const std::size_t count = std::min(block, size - first);
      if (count < block) copy_in(b, first, count, outputs);  // what follows them is never used
      kernel.to_rows(count < block ? outputs : read(b, first, count, outputs), inputs.data(),
                     length);
      std::fill_n(rows.data(), history, T(0));
      kernel.filter_rows(a.data(), a.size(), inputs.data(), outputs, length);
      runner.take_turn([&] {
        for (std::size_t j = 0; j * length < count; ++j) {
          for (std::size_t i = 0; i < a.size(); ++i) rows[i * stretches + j] = state[i];
          if ((j + 1) * length <= count) skip(first + j * length, rows.data() + block + j);
        }
      });
      kernel.filter_rows(a.data(), a.size(), inputs.data(), outputs, length);
      kernel.from_rows(outputs, inputs.data(), length);
      write(y, first, count, inputs.data());
    }
  }
};

}  // namespace

template <class T>
void filter(threads limit, std::span<const T> a, const input<T>& b, const output<T>& y,
            std::size_t size, std::span<const T> initial) {
  [[maybe_unused]] const simd::ieee_scope scope;
  std::vector<T> history(initial.rbegin(), initial.rend());
  history.resize(a.size());
  std::optional<matrix_power> power = halving_power(a, size);
  if (!power) return filter_serially(a, b, y, 0, size, history);
  const std::size_t block = stretches * power->length;
  filter_job<T> job{a, b, y, size, std::move(*power), std::move(history)};
  parallel::run_relay(team_for(limit, size, 4 * block), (size + block - 1) / block,
                      [&](parallel::runner& runner) { job.work(runner); });
}

template void filter(threads, std::span<const float>, const input<float>&, const output<float>&,
                     std::size_t, std::span<const float>);
template void filter(threads, std::span<const double>, const input<double>&, const output<double>&,
                     std::size_t, std::span<const double>);

}  // namespace upsweep::detail::recurrence
