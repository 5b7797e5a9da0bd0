// One polynomial at many points, each with the bits that it would get alone.
#include <upsweep/algorithms/polynomial.hpp>

#include <vector>

#include <upsweep/parallel/team.hpp>

#include "algorithms/recurrences/kernels.hpp"
#include "algorithms/recurrences/regrouped.hpp"
#include "simd/ieee_scope.hpp"

namespace upsweep::detail::recurrence {
namespace {

// Points that are evaluated together: several times what the kernel holds in registers.
constexpr std::size_t batch_size = 256;

// Below this many points, vectors and threads are better spent along the coefficients.
constexpr std::size_t many_points = 32;

// The steps in a thread's share: some tens of microseconds.
constexpr std::size_t steps_per_share = std::size_t{1} << 18;

template <class T>
T at_point(threads limit, const input<T>& coefficients, std::size_t length, const T& x) {
  return solve<T>(limit, {{&x, 0}, coefficients, {}, length, T(0)});
}

/// Horner's loop over coefficients [first, first + size), at most a run, from and into `values`.
template <class T>
void advance_points(const input<T>& coefficients, std::size_t first, std::size_t size,
                    const T* points, T* values, std::size_t count) {
  scratch<T> room;
  const T* c = read(coefficients, first, size, room.values);
  if constexpr (regroupable<T>) {
    active_kernels<T>().horner(c, size, points, values, count);
  } else {
    for (std::size_t k = 0; k < size; ++k) {
      for (std::size_t j = 0; j < count; ++j) values[j] = rule::step(points[j], values[j], c[k]);
    }
  }
}

/// A polynomial of more than one run: each point chains its own runs.
template <class T>
void regroup_points(const input<T>& coefficients, std::size_t length, const T* points, T* values,
                    std::size_t count) {
  struct point {
    rule::run_totals<T> totals;
    rule::gain factor;
    rule::chain chain;
    bool trusted = true;
  };
  std::vector<point> states(count);
  for (std::size_t j = 0; j < count; ++j) {
    states[j].totals = constant_totals(points[j]);
    states[j].factor = states[j].totals.factor();
  }
  const auto stays_trusted = [](point& at) {
    return at.trusted = at.trusted && at.totals.peak <= rule::allowance<T>(at.chain.entering);
  };
  const std::size_t last_run = (length - 1) / run_size * run_size;
  for (std::size_t first = 0; first < last_run; first += run_size) {
    std::fill_n(values, count, T(0));
    advance_points(coefficients, first, run_size, points, values, count);
    for (std::size_t j = 0; j < count; ++j) {
      point& at = states[j];
      at.totals.offset = values[j];
      if (stays_trusted(at)) at.chain.skip({at.factor, at.totals.from_zero()});
    }
  }
  for (std::size_t j = 0; j < count; ++j) {
    values[j] = stays_trusted(states[j]) ? static_cast<T>(states[j].chain.entering.value) : 0;
  }
  advance_points(coefficients, last_run, length - last_run, points, values, count);
  for (std::size_t j = 0; j < count; ++j) {
    if (!states[j].trusted) values[j] = at_point(threads(1), coefficients, length, points[j]);
  }
}

template <class T>
void at_points(const input<T>& coefficients, std::size_t length, const T* points, T* values,
               std::size_t count) {
  if constexpr (regroupable<T>) {
    if (length > run_size) return regroup_points(coefficients, length, points, values, count);
  }
  std::fill_n(values, count, T(0));
  for (std::size_t first = 0; first < length; first += run_size) {
    advance_points(coefficients, first, std::min(run_size, length - first), points, values, count);
  }
}

}  // namespace

template <class T>
void evaluate(threads limit, const input<T>& coefficients, std::size_t length,
              const input<T>& points, const output<T>& values, std::size_t count) {
  [[maybe_unused]] const simd::ieee_scope scope;
  const bool one_by_one = regroupable<T> && count < many_points && length > run_size;
  // Eight more steps stand for a point's reading and writing.
  const std::size_t share = (steps_per_share / (length + 8) / many_points + 1) * many_points;
  parallel::for_ranges(limit, count, share, [&](std::size_t first, std::size_t last) {
    scratch<T, batch_size> room;
    scratch<T, batch_size> results;
    for (; first < last; first += batch_size) {
      const std::size_t size = std::min(batch_size, last - first);
      const T* x = read(points, first, size, room.values);
      if (one_by_one) {
        for (std::size_t j = 0; j < size; ++j) {
          results.values[j] = at_point(limit, coefficients, length, x[j]);
        }
      } else {
        at_points(coefficients, length, x, results.values, size);
      }
      write(values, first, size, results.values);
    }
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define UPSWEEP_INSTANTIATE_EVALUATE(T)                                                            \
  template void evaluate(threads, const input<T>&, std::size_t, const input<T>&, const output<T>&, \
                         std::size_t);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_RECURRENCE_LANES(UPSWEEP_INSTANTIATE_EVALUATE)

}  // namespace upsweep::detail::recurrence
