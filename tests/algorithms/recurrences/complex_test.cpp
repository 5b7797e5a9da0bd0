// Complex recurrences that are long enough to be regrouped.
#include <complex>
#include <deque>

#include <upsweep/algorithms/recurrence.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>
#include <upsweep/order/complex_recurrence.hpp>

#include "algorithms/recurrences/arranged.hpp"
#include "algorithms/recurrences/reference.hpp"
#include "support/hash.hpp"

namespace upsweep::test {
namespace {

constexpr std::size_t complex_head = order::complex_recurrence::head_size;

template <class T>
std::vector<T> in_complex_order(const std::vector<T>& a, const std::vector<T>& b, T initial) {
  std::vector<T> y(b.size());
  order::complex_recurrence::accumulator<T> reference(initial);
  for (std::size_t i = 0; i < b.size(); ++i) y[i] = reference.push(a[i], b[i]);
  return y;
}

/// Events come a few runs after the head.
template <class T>
std::vector<recurrence_case<T>> hard_complex_recurrences() {
  using R = typename T::value_type;
  constexpr std::size_t n = complex_head + 9'001, at = complex_head + 1'500;
  const auto all = [](std::complex<double> value) { return std::vector<T>(n, T(value)); };
  const auto noise = values_around(T(0), 1, n, 1),
             varying = values_around(T(0.6F, 0.79F), 0.004, n, 2);
  const R huge = std::numeric_limits<R>::max();
  return {
      {"decay", all(std::polar(0.99, 0.1)), noise, 1},
      {"varying", varying, noise, {1, 2}},
      {"slow decay at resonance", all({0, 0.9997}), all({0.3, 0.7})},
      {"rotation", all(std::polar(1.0, 0.1)), noise},
      {"no decay later", patched(varying, at, at + 999, T(0, 1)), noise},
      {"an unstable fixed point later", patched(varying, at, n, T(2)),
       patched(patched(noise, at, n, T(-1)), at - 1, at, T(1))},
      {"growth in the head", patched(varying, 999, 1000, T(3)), noise},
      {"fast decay of a large state", all(0.05),
       patched(all(0), at, at + 1, T(std::sqrt(huge) / 1e5F))},
      {"overflow", all(0.75), patched(noise, at, at + 2, T(huge))},
      {"infinite b", varying, patched(noise, at, at + 1, T(INFINITY, INFINITY))},
      {"NaN in a", patched(varying, at, at + 1, T(NAN)), noise},
  };
}

template <class T>
void check_hard_complex_recurrences() {
  for (const auto& [name, a, b, initial] : hard_complex_recurrences<T>()) {
    SCOPED_TRACE(name);
    const std::vector<T> expected = in_complex_order(a, b, initial);
    const auto loop = plain_recurrence<T>(a, b, initial);
    const auto exact = plain_recurrence<std::complex<long double>>(a, b, initial);
    long double ours = 0, loops = 0;
    for (std::size_t i = complex_head; i < b.size(); ++i) {
      if (!std::isfinite(loop[i].real()) || !std::isfinite(loop[i].imag())) {
        ASSERT_TRUE(identical(std::isinf(expected[i].real()), std::isinf(loop[i].real()))) << i;
        ASSERT_FALSE(std::isfinite(std::abs(expected[i]))) << i;
        continue;
      }
      ASSERT_TRUE(expected[i] != T(0) || !std::isnormal(loop[i].real())) << i;
      ours = std::max(ours, std::abs(std::complex<long double>(expected[i]) - exact[i]));
      loops = std::max(loops, std::abs(std::complex<long double>(loop[i]) - exact[i]));
    }
    EXPECT_LE(ours, 8 * loops);
    int team = 0;
    for_each_isa([&, &a = a, &b = b, &initial = initial] {
      std::vector<T> y = b;
      linear_recurrence(threads(++team), a, y, y, initial);
      EXPECT_TRUE(same_bits(y, expected));
    });
  }
}

TEST(ComplexRecurrence, HardFloats) { check_hard_complex_recurrences<std::complex<float>>(); }
TEST(ComplexRecurrence, HardDoubles) { check_hard_complex_recurrences<std::complex<double>>(); }

TEST(ComplexRecurrence, ANumberADequeAndReversedRangesGiveTheSameBits) {
  using T = std::complex<double>;
  const T a = std::polar(0.999, 0.1);
  auto b = values_around(T(0), 1, 400'000, 1);
  const auto expected = in_complex_order(std::vector(b.size(), a), b, T(0));
  ASSERT_FALSE(expected == plain_recurrence<T>(std::vector(b.size(), a), b, T(0)));
  std::deque<T> pieces(b.begin(), b.end());
  linear_recurrence(threads(3), a, pieces, pieces);
  EXPECT_TRUE(std::ranges::equal(pieces, expected));
  std::ranges::reverse(b);
  linear_recurrence(threads(3), a, reversed(b), reversed(b));
  EXPECT_TRUE(std::equal(b.rbegin(), b.rend(), expected.begin()));
}

/// Each channel is one of the cases.
template <class T>
void check_complex_slices(std::initializer_list<std::size_t> picked, const arrangement& how) {
  const auto cases = hard_complex_recurrences<T>();
  const three_sizes shape{1, cases[0].b.size(), picked.size()};
  arranged_array<T> a(shape, how, T(0)), b = a, expected = a;
  std::vector<T> initial;
  for (const std::size_t k : picked) {
    const std::vector<T> line = in_complex_order(cases[k].a, cases[k].b, cases[k].initial);
    for (std::size_t i = 0; i < line.size(); ++i) {
      a.at(0, i, initial.size()) = cases[k].a[i];
      b.at(0, i, initial.size()) = cases[k].b[i];
      expected.at(0, i, initial.size()) = line[i];
    }
    initial.push_back(cases[k].initial);
  }
  for_each_isa([&] {
    arranged_array<T> y = b;
    linear_recurrence(a.view(shape), y.view(shape), y.view(shape), axis(1),
                      strided(initial.data(), {1, 1, picked.size()}));
    EXPECT_TRUE(same_bits(y.memory, expected.memory));
  });
}

TEST(ComplexRecurrence, SlicesHaveTheBitsThatTheyWouldAlone) {
  check_complex_slices<std::complex<double>>({0, 1, 2, 3, 4, 6, 7, 8, 9}, {});
  check_complex_slices<std::complex<float>>({0, 1, 3, 6, 9}, {.backwards = true});
  check_complex_slices<std::complex<float>>({1, 6, 9}, {.time_is_last = true, .backwards = true});
  check_complex_slices<std::complex<double>>({1, 5, 6, 10}, {.step = 2});  // two hand over late
}

}  // namespace
}  // namespace upsweep::test
