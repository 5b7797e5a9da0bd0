// One polynomial at many points, each with the bits that it would get alone.
#include <upsweep/algorithms/polynomial.hpp>

#include <cmath>
#include <memory>
#include <new>

#include <upsweep/detail/parallel/team.hpp>

#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::recurrence {
namespace {

// Points that are evaluated together. Two batches must fit a small stack.
template <class T>
constexpr std::size_t batch_size = std::min(most_points, 2 * strip_length<T>);

// Below this many points, vectors and threads are better spent along the coefficients.
constexpr std::size_t many_points = 32;

// The steps in a thread's share: some tens of microseconds.
constexpr std::size_t steps_per_share = std::size_t{1} << 18;

template <class T>
T at_point(threads limit, const source<T>& coefficients, std::size_t length, const T& x) {
  return solve<T>(limit, {{{&x, 0}}, coefficients, {}, length, T(0)});
}

/// Horner's loop at `Points` points, side by side in registers.
template <std::size_t Points, class T>
void horner_at(const T* c, std::size_t size, const T* points, T* values) {
  T y[Points];
#pragma GCC unroll 4
  for (std::size_t j = 0; j < Points; ++j) y[j] = values[j];
  for (std::size_t k = 0; k < size; ++k) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Points; ++j) y[j] = rule::step(points[j], y[j], c[k]);
  }
#pragma GCC unroll 4
  for (std::size_t j = 0; j < Points; ++j) values[j] = y[j];
}

/// Horner's loop over coefficients [first, first + size), at most a strip, from and into `values`.
template <class T>
[[gnu::flatten]] void advance_points(const source<T>& coefficients, std::size_t first,
                                     std::size_t size, const T* points, T* values,
                                     std::size_t count) {
  if (first > 0) parallel::interruption_point();
  scratch<T> room;
  const T* c = coefficients.read(first, size, room.values);
  if constexpr (regroupable<T>) {
    active_kernels<T>().horner(c, size, points, values, count);
  } else {
    constexpr std::size_t together = std::integral<T> ? 4 : 2;  // which hides a step's latency
    std::size_t j = 0;
    for (; j + together <= count; j += together)
      horner_at<together>(c, size, points + j, values + j);
    for (; j < count; ++j) horner_at<1>(c, size, points + j, values + j);
  }
}

/// A polynomial longer than the head: each point chains its own runs.
template <class T>
class regrouped_points {
 public:
  regrouped_points(const T* points, std::size_t count) : points_(points), count_(count) {
    T none[run_size];
    std::fill_n(none, run_size, -T(0));  // which changes no sum
    total_run(none, rule::largest_state<T>);
    for (std::size_t j = 0; j < count; ++j) {
      point& at = states_[j];
      at.totals.response = wide_[j];
      at.factor = at.totals.factor();
      for (std::size_t i = 0; i < run_size && std::fabs(points[j]) > 1; ++i) {
        at.totals.watched.push(rule::affine_row<T>{points[j], 0});
      }
    }
  }

  [[gnu::flatten]] void evaluate(const source<T>& coefficients, std::size_t length, T* values) {
    const std::size_t last_run = (length - 1) / run_size * run_size;
    scratch<T> room;
    for (std::size_t first = 0; first < last_run; first += run_size) {
      parallel::interruption_point();
      const T* c = coefficients.read(first, run_size, room.values);
      total_run(c, 0);
      for (std::size_t j = 0; j < count_; ++j) {
        point& at = states_[j];
        at.totals.offset = wide_[j];
        if (at.stays_trusted()) at.chain.skip({at.factor, at.totals.from_zero()});
      }
    }
    for (std::size_t j = 0; j < count_; ++j) values[j] = states_[j].chain.entering().narrow();
    advance_points(coefficients, last_run, length - last_run, points_, values, count_);
    for (std::size_t j = 0; j < count_; ++j) {
      if (!states_[j].stays_trusted())
        values[j] = at_point(threads(1), coefficients, length, points_[j]);
    }
  }

 private:
  struct point {
    point() : chain(0) {}  // an initialiser on the member would zero all its levels
    bool stays_trusted() {
      return trusted = trusted && !totals.watched.call_for_handover(chain.entering());
    }

    rule::run_totals<T> totals;
    rule::gain<T> factor{};
    bool trusted = true;
    rule::run_chain<T> chain;
  };

  void total_run(const T* coefficients, double start) {
    for (std::size_t j = 0; j < count_; ++j) wide_.set(j, start);
    active_kernels<T>().horner_wide(coefficients, run_size, points_, wide_, count_);
  }

  const T* points_;
  std::size_t count_;
  wide_table<T, most_points> wide_;
  point states_[most_points];
};

/// `each` is how many threads one point may have, if it goes alone.
template <class T>
void at_points([[maybe_unused]] threads each, const source<T>& coefficients, std::size_t length,
               const T* points, T* values, std::size_t count) {
  if constexpr (regroupable<T>) {
    if (length > rule::head_size) {
      const std::unique_ptr<regrouped_points<T>> together(
          count < many_points ? nullptr : new (std::nothrow) regrouped_points<T>(points, count));
      if (together) return together->evaluate(coefficients, length, values);
      for (std::size_t j = 0; j < count; ++j) {
        values[j] = at_point(each, coefficients, length, points[j]);
      }
      return;
    }
  }
  std::fill_n(values, count, T(0));
  for (std::size_t first = 0; first < length; first += strip_length<T>) {
    advance_points(coefficients, first, std::min(strip_length<T>, length - first), points, values,
                   count);
  }
}

}  // namespace

template <class T>
void evaluate(threads limit, const source<T>& coefficients, std::size_t length,
              const source<T>& points, const sink<T>& values, std::size_t count) {
  // Eight more steps stand for a point's reading and writing.
  const std::size_t share = (steps_per_share / (length + 8) / many_points + 1) * many_points;
  parallel::for_ranges(limit, count, share, [&](std::size_t first, std::size_t last) {
    [[maybe_unused]] const arithmetic_scope<T> scope;
    scratch<T, batch_size<T>> room;
    scratch<T, batch_size<T>> results;
    for (; first < last; first += batch_size<T>) {
      const std::size_t size = std::min(batch_size<T>, last - first);
      const T* x = points.read(first, size, room.values);
      at_points(count < many_points ? limit : threads(1), coefficients, length, x, results.values,
                size);
      values.write(first, size, results.values);
    }
  });
}

UPSWEEP_RECURRENCE_IN_FLOATS(evaluate)
UPSWEEP_RECURRENCE_IN(evaluate, std::uint64_t)

}  // namespace upsweep::detail::recurrence
