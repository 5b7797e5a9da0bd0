#include <cstddef>
#include <string>
#include <vector>

#include <upsweep/algorithms/bidiagonal.hpp>
#include <upsweep/algorithms/higher_order.hpp>
#include <upsweep/algorithms/polynomial.hpp>
#include <upsweep/algorithms/recurrence.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>
#include <upsweep/detail/parallel/team.hpp>

#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

constexpr std::size_t array_bytes = std::size_t{256} << 20;

template <class T>
std::vector<T> spread(std::size_t n, double low, double high) {
  std::vector<T> values(n);
  for (std::size_t i = 0; i < n; ++i) {
    values[i] =
        static_cast<T>(low + (high - low) / 4096 * static_cast<int>(i * 2654435761U >> 9 & 4095));
  }
  return values;
}

/// `a(i)` gives the coefficient. The compiler fuses each step into one instruction.
template <class T, class A>
[[gnu::noinline]] void plain_loop(A a, const T* b, T* y, std::size_t n) {
  T state = 0;
  for (std::size_t i = 0; i < n; ++i) y[i] = state = a(i) * state + b[i];
}

template <class T>
void constant(contest& race, T a, std::size_t n) {
  const auto b = spread<T>(n, -1, 1);
  std::vector<T> y(n);
  race.add("upsweep", [&] { linear_recurrence(a, b, y); });
  race.add("plain loop",
           [&] { plain_loop([a](std::size_t) { return a; }, b.data(), y.data(), n); });
  if (n * sizeof(T) == array_bytes)
    race.add_copies(b.data(), y.data(), array_bytes, threads().count());
  race.run();
}

void double_on_floats(contest& race) {
  const auto b = spread<float>(array_bytes / sizeof(float), -1, 1);
  std::vector<float> y(b.size());
  race.add("upsweep", [&] { linear_recurrence(0.99, b, y); });
  race.add("plain loop", [&] {
    double state = 0;
    for (std::size_t i = 0; i < b.size(); ++i)
      y[i] = static_cast<float>(state = 0.99 * state + b[i]);
  });
  race.run();
}

void in_reverse(contest& race) {
  const auto b = spread<float>(array_bytes / sizeof(float), -1, 1);
  std::vector<float> y(b.size());
  race.add("upsweep", [&] { linear_recurrence(0.99F, reversed(b), reversed(y)); });
  race.add("plain loop", [&] {
    float state = 0;
    for (std::size_t i = b.size(); i-- > 0;) y[i] = state = 0.99F * state + b[i];
  });
  race.run();
}

void in_place(contest& race) {
  auto y = spread<float>(array_bytes / sizeof(float), -1, 1);
  // Small enough that repeating it does not overflow.
  const auto a = [](std::size_t) { return 0.01F; };
  race.add("upsweep", [&] { linear_recurrence(a(0), y, y); });
  race.add("plain loop", [&] { plain_loop(a, y.data(), y.data(), y.size()); });
  race.run();
}

template <class T>
void varying(contest& race, double low, double high) {
  const std::size_t n = array_bytes / sizeof(T);
  const auto a = spread<T>(n, low, high);
  const auto b = spread<T>(n, -1, 1);
  std::vector<T> y(n);
  race.add("upsweep", [&] { linear_recurrence(a, b, y); });
  race.add("plain loop", [&] {
    plain_loop([from = a.data()](std::size_t i) { return from[i]; }, b.data(), y.data(), n);
  });
  race.add("elementwise a * b, all cores", [&] {
    parallel::for_ranges({}, n, n / threads().count(), [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) y[i] = a[i] * b[i];
    });
  });
  race.run();
}

void down_columns(contest& race, std::size_t rows, std::size_t columns) {
  const auto a = spread<float>(rows * columns, 0.5, 1);
  const auto b = spread<float>(rows * columns, -1, 1);
  std::vector<float> y(b.size());
  race.add("upsweep", [&] {
    linear_recurrence(strided(a.data(), {rows, columns}), strided(b.data(), {rows, columns}),
                      strided(y.data(), {rows, columns}), axis(0));
  });
  race.add("vectorised loop over rows", [&] {
    for (std::size_t i = 0; i < columns; ++i) y[i] = b[i];
    for (std::size_t i = columns; i < y.size(); ++i) y[i] = a[i] * y[i - columns] + b[i];
  });
  race.run();
}

void second_order(contest& race) {
  const auto b = spread<float>(array_bytes / sizeof(float), -1, 1);
  std::vector<float> y(b.size());
  race.add("upsweep", [&] { higher_order_recurrence({1.8F, -0.9F}, b, y); });
  race.add("plain loop", [&] {
    float last = 0;
    float before = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
      y[i] = 1.8F * last + (b[i] - 0.9F * before);
      before = std::exchange(last, y[i]);
    }
  });
  race.run();
}

void bidiagonal(contest& race) {
  const std::size_t n = array_bytes / sizeof(double);
  const auto diagonal = spread<double>(n, 1, 2);
  const auto below = spread<double>(n - 1, -1, 1);
  const auto b = spread<double>(n, -1, 1);
  std::vector<double> x(n);
  race.add("upsweep", [&] { solve_lower_bidiagonal(diagonal, below, b, x); });
  race.add("substitution", [&] {
    double last = x[0] = b[0] / diagonal[0];
    for (std::size_t i = 1; i < n; ++i) x[i] = last = (b[i] - below[i - 1] * last) / diagonal[i];
  });
  race.run();
}

void long_polynomial(contest& race, double x) {
  const auto c = spread<double>(65536, -1, 2);
  race.add("upsweep", [&] { benchmark::DoNotOptimize(polyval(threads(1), c, x)); });
  race.add("Horner's loop", [&] {
    double value = 0;
    for (const double next : c) value = value * x + next;
    benchmark::DoNotOptimize(value + 0);
  });
  race.run();
}

void many_points(contest& race, std::size_t length, std::size_t count) {
  const auto c = spread<double>(length, -1, 1);
  const auto x = spread<double>(count, -1, 1);
  std::vector<double> y(count);
  race.add("upsweep", [&] { polyval(threads(1), c, x, y); });
  race.add("Horner's loop at each", [&] {
    for (std::size_t i = 0; i < count; ++i) {
      double value = 0;
      for (const double next : c) value = value * x[i] + next;
      y[i] = value;
    }
  });
  race.run();
}

const bool recurrences_added = [] {
  add_contest("float, constant a", [](contest& c) { constant(c, 0.99F, array_bytes / 4); });
  add_contest("float, varying a", [](contest& c) { varying<float>(c, 0.5, 1); });
  add_contest("double, constant a", [](contest& c) { constant(c, 0.99, array_bytes / 8); });
  add_contest("double, varying a", [](contest& c) { varying<double>(c, 0.5, 1); });
  add_contest("float, small a", [](contest& c) { varying<float>(c, 0, 0.3); });
  add_contest("float, a near one", [](contest& c) { varying<float>(c, 0.99, 1.005); });
  add_contest("float, handover at once", [](contest& c) { varying<float>(c, 2, 3); });
  add_contest("float, in reverse", in_reverse);
  add_contest("float, in place", in_place);
  add_contest("float, a double for a", double_on_floats);
  add_contest("float, down 8192 columns", [](contest& c) { down_columns(c, 8192, 8192); });
  add_contest("float, down 64 columns of 1,000", [](contest& c) { down_columns(c, 1000, 64); });
  add_contest("float, down 64 columns of 20,000", [](contest& c) { down_columns(c, 20000, 64); });
  add_contest("float, down 4 columns of 20,000", [](contest& c) { down_columns(c, 20000, 4); });
  add_contest("float, second order", second_order);
  add_contest("double, bidiagonal solve", bidiagonal);
  for (const std::size_t n : {16, 300, 1000, 4096, 65536}) {
    add_contest("length " + std::to_string(n), [n](contest& c) { constant(c, 0.99F, n); });
  }
  for (const char* x : {"0.5", "0.9999", "1.001"}) {
    add_contest(std::string("polyval, 65,536 doubles at ") + x,
                [x](contest& c) { long_polynomial(c, std::stod(x)); });
  }
  add_contest("polyval, 16 doubles at 65,536 points",
              [](contest& c) { many_points(c, 16, 65536); });
  return add_contest("polyval, 1,000 doubles at 1,000 points",
                     [](contest& c) { many_points(c, 1000, 1000); });
}();

}  // namespace
}  // namespace upsweep::bench
