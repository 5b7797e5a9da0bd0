// Pins the bits of recurrences and solves on every platform. A change here changes users' results.
#include <complex>

#include <upsweep/upsweep.hpp>

#include "support/hash.hpp"

namespace upsweep::test {
namespace {

template <class T>
void expect_recurrence_hash(std::uint64_t recorded) {
  constexpr std::size_t n = 262'144 + 3 * 4096 + 77;
  const auto a = random_values<T>(n, 1, 0.9999, 1);
  const auto b = random_values<T>(n, 2);
  const auto diagonal = random_values<T>(n + 1, 3, 1, 1.0001);
  const auto right = random_values<T>(n + 1, 4);
  for_each_isa([&] {
    std::vector<T> results[] = {std::vector<T>(n), std::vector<T>(n + 1), std::vector<T>(n)};
    linear_recurrence(a, b, results[0], 1);
    solve_lower_bidiagonal(diagonal, a, right, results[1]);
    higher_order_recurrence({1.8F, -0.9F}, b, results[2]);
    std::uint64_t hash = 0;
    for (const auto& values : results) hash = hash_of(values, hash);
    EXPECT_EQ(hash, recorded);
  });
}

TEST(Hash, FloatRecurrences) { expect_recurrence_hash<float>(9661430897118109440U); }
TEST(Hash, DoubleRecurrences) { expect_recurrence_hash<double>(18149763880393220853U); }

/// Coefficients are close to `rate`. The hashes are in the order of the forms below.
template <class T>
void pin_recurrences(const char* what, T rate, std::size_t n, recorded_hashes recorded) {
  const auto a = values_around(rate, 0.001, n, 1), b = values_around(T(0), 1, n, 2);
  const auto diagonal = values_around(T(1.01F), 0.001, n, 3);
  const std::vector<T> above(a.begin() + 1, a.end()), points(a.begin(), a.begin() + 19);
  auto growing = a;
  growing[n / 2] = T(100);
  for_each_isa([&] {
    std::vector<T> y(n);
    hashed_forms forms;
    linear_recurrence(rate, b, y, 1);
    forms.push_back({"constant", hash_of(y)});
    linear_recurrence(reversed(a), reversed(b), reversed(y));
    forms.push_back({"reverse", hash_of(y)});
    linear_recurrence(growing, b, y);
    forms.push_back({"handover", hash_of(y)});
    // A complex quotient comes from the compiler's run-time library, and its bits vary.
    if constexpr (std::is_floating_point_v<T>) {
      solve_upper_bidiagonal(diagonal, above, b, y);
      forms.push_back({"upper solve", hash_of(y)});
    }
    horner_scan(b, rate, y);
    forms.push_back({"horner_scan", hash_of(y)});

    y.resize(points.size());
    polyval(b, points, y);
    y.push_back(polyval(b, rate));
    y.push_back(decode(b, a));
    forms.push_back({"polyval and decode", hash_of(y)});

    if constexpr (!std::is_same_v<T, long double>) {
      y.resize(1500 * 19);
      std::uint64_t hash = 0;
      for (const std::size_t rows : {1500, 19}) {
        const std::vector shape{rows, y.size() / rows};
        for (const int k : {0, 1}) {
          linear_recurrence(strided(a.data(), shape), strided(b.data(), shape),
                            strided(y.data(), shape), axis(k));
          hash = hash_of(y, hash);
        }
      }
      forms.push_back({"axis", hash});
    }
    expect_hashes(what, forms, recorded);
  });
}

TEST(Hash, EveryFormOfRecurrence) {
  pin_recurrences<float>(
      "float recurrence", 0.998F, 270'001,
      {0xf81e7dc2, 0x006dc320, 0x91be1363, 0x9f456c8b, 0xaefd088a, 0xcf1cca90, 0x1e8718d5});
  pin_recurrences<double>(
      "double recurrence", 0.998, 270'001,
      {0xa10cc9a4, 0x6b12ccb8, 0xb48edecb, 0xa3590552, 0x75867439, 0x8743abe4, 0x21116bd9});
  pin_recurrences<std::complex<float>>(
      "complex float recurrence", {0.6F, 0.79F}, 30'001,
      {0xc21cf7dc, 0x097ef111, 0x99655a6e, 0x88788b66, 0x4dcc33b5, 0x38eed368});
  pin_recurrences<std::complex<double>>(
      "complex double recurrence", {0.6, 0.79}, 30'001,
      {0x6cb7a7aa, 0x04df60b0, 0xdb024fdb, 0xbc044765, 0x73ec6a8b, 0xc5bcd132});
  if (!long_double_is_x87) return;
  pin_recurrences<long double>(
      "long double recurrence", 0.998, 3001,
      {0xfbbffddf, 0x7b3de372, 0x5aec7a2e, 0x4c600385, 0xd17b364c, 0x3093a248});
}

TEST(Hash, RecurrencesOfFloatsComputedInDouble) {
  const auto b = random_values<float>(270'001, 2);
  for_each_isa([&] {
    std::vector<float> first(b.size()), second(b.size());
    linear_recurrence(0.998, b, first, 0.1);
    higher_order_recurrence({1.8, -0.9}, b, second);
    expect_hashes("float recurrence in double",
                  {{"constant", hash_of(first)}, {"second order", hash_of(second)}},
                  {0x86a9fe07, 0xaa94c22d});
  });
}

/// Both are longer than their heads.
template <class T>
void pin_regrouped_runs(const char* what, recorded_hashes recorded) {
  const auto x = values_around(T(0), 1, 70'001, 2);
  const section<T> sections[] = {{0.02F, 0.04F, 0.02F, 1, -1.56F, 0.64F},
                                 {1, -2, 1, 1, -1.998F, 0.99801F}};
  for_each_isa([&] {
    std::vector<T> y(x.size());
    sosfilt(sections, x, y);
    hashed_forms forms{{"sosfilt", hash_of(y)}};
    if constexpr (!std::is_floating_point_v<T>) {
      linear_recurrence(values_around(T(0.6F, 0.79F), 0.001, x.size(), 1), x, y);
      forms.push_back({"recurrence", hash_of(y)});
    }
    expect_hashes(what, forms, recorded);
  });
}

TEST(Hash, FiltersAndLongComplexRecurrences) {
  pin_regrouped_runs<float>("float", {0x5697f43e});
  pin_regrouped_runs<double>("double", {0xd8ffc147});
  pin_regrouped_runs<std::complex<float>>("complex float", {0x6cf31308, 0x1c0ced53});
  pin_regrouped_runs<std::complex<double>>("complex double", {0x4edecc1b, 0x1be77dc6});
}

}  // namespace
}  // namespace upsweep::test
