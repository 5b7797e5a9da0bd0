// Recursive filters beside a plain loop and the order. tests/python/test_signal*.py have SciPy.
#include <complex>
#include <numbers>
#include <string>

#include <upsweep/algorithms/filter.hpp>
#include <upsweep/order/filter.hpp>

#include "algorithms/recurrences/arranged.hpp"
#include "support/caller.hpp"
#include "support/hash.hpp"

namespace upsweep::test {
namespace {

/// Poles at radius * exp(+-i angle).
template <class T>
section<T> resonator(double radius, double angle) {
  using R = detail::part_t<T>;
  return {R(0.25), R(0.1), R(-0.2), 1, R(-2 * radius * std::cos(angle)), R(radius * radius)};
}

template <class Wide, class T>
std::vector<Wide> through_loop(const std::vector<section<T>>& sections, const std::vector<T>& x) {
  std::vector<Wide> y(x.begin(), x.end());
  for (const section<T>& c : sections) {
    Wide z0 = 0, z1 = 0;
    for (Wide& sample : y) {
      const Wide in = sample;
      sample = c.b0 * in + z0;
      z0 = c.b1 * in - c.a1 * sample + z1;
      z1 = c.b2 * in - c.a2 * sample;
    }
  }
  return y;
}

template <class T>
void through_order(const std::vector<section<T>>& sections, std::vector<T>& x, T* state) {
  for (std::size_t first = 0; first < sections.size(); first += 16) {
    const std::size_t count = std::min<std::size_t>(sections.size() - first, 16);
    order::filter::solve<T>({&sections[first].b0, count, 2, false}, x.data(), x.size(),
                            state + 2 * first);
  }
}

/// Samples of X, computed in T.
template <class T, class X = T>
void check_drawn_filter(std::uint64_t seed, const three_sizes& shape, std::size_t count) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  using R = detail::part_t<X>;
  random_bits random(seed);
  std::vector<section<T>> sections;
  while (sections.size() < count) {
    sections.push_back(resonator<T>(1 - std::pow(0.1, 0.2 + 3 * random.unit()), 3 * random.unit()));
    if constexpr (detail::complex_number<T>) sections.back().a1 *= T(0.99F, 1e-4F);
  }
  const bool in_place = std::same_as<T, X> && random.below(3) == 0;
  const bool has_state = random.below(4) != 0;
  const arrangement of_y = arrangement::drawn(random);
  arranged_array<X> x(shape, in_place || random.below(8) != 0 ? of_y : arrangement::drawn(random),
                      0);
  x.memory = values_around(X(0), 1, x.memory.size(), seed);
  const std::size_t event = random.below(8), time = random.below(shape[1]);
  const R odd[] = {NAN, INFINITY, std::numeric_limits<R>::max(),
                   std::numeric_limits<R>::max() / 1e6F};
  if (event < 4) x.at(0, time, shape[2] / 2) = odd[event];
  for (std::size_t i = time; event == 4 && i < shape[1]; ++i) x.at(0, i, 0) = 0;
  const auto initial =
      values_around(T(0), has_state ? 1 : 0, 2 * count * shape[0] * shape[2], seed);

  arranged_array<T> before(shape, of_y, T(42));
  if (in_place) before.memory.assign(x.memory.begin(), x.memory.end());
  arranged_array<T> expected = before;
  std::vector<T> final_state(initial.size()), line(shape[1]), z(2 * count);
  for (std::size_t slice = 0; slice < shape[0] * shape[2]; ++slice) {
    const std::size_t batch = slice / shape[2], channel = slice % shape[2];
    const auto place = [&](std::size_t k) {
      return ((k / 2 * shape[0] + batch) * 2 + k % 2) * shape[2] + channel;
    };
    for (std::size_t k = 0; k < z.size(); ++k) z[k] = has_state ? initial[place(k)] : T(0);
    for (std::size_t i = 0; i < line.size(); ++i) line[i] = x.at(batch, i, channel);
    through_order(sections, line, z.data());
    for (std::size_t i = 0; i < line.size(); ++i) expected.at(batch, i, channel) = line[i];
    for (std::size_t k = 0; k < z.size(); ++k) final_state[place(k)] = z[k];
  }
  for_each_isa([&] {
    arranged_array<T> y = before;
    std::vector<T> state = has_state ? initial : std::vector<T>();
    const threads team(1 + static_cast<int>(random.below(3)));
    if (in_place) {
      sosfilt(team, sections, y.view(shape), y.view(shape), axis(1), state);
    } else {
      sosfilt(team, sections, x.view(shape), y.view(shape), axis(-2), state);
    }
    EXPECT_TRUE(same_bits(y.memory, expected.memory));
    EXPECT_TRUE(!has_state || same_bits(state, final_state));
  });
}

template <class T, class X = T>
void check_drawn_filters() {
  random_bits random(sizeof(T) + sizeof(X));
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const three_sizes shape{1 + seed % 2, 1 + random.below(seed % 6 == 0 ? 600 : 70),
                            1 + random.below(seed % 4 == 0   ? 110
                                             : seed % 4 == 1 ? 9
                                                             : 2)};
    check_drawn_filter<T, X>(seed, shape, 1 + random.below(seed % 3 == 0 ? 20 : 6));
  }
  for (const std::size_t channels : {1, 1, 1, 2, 3, 9, 34}) {
    const std::size_t count = 1 + random.below(channels > 3 ? 2 : 5);
    const three_sizes shape{channels == 2 ? 2U : 1U,
                            4400 + 4096 * count + random.below(40'000 / channels), channels};
    check_drawn_filter<T, X>(random(), shape, count);
  }
}

TEST(Filter, FloatsHaveTheBitsOfTheOrder) { check_drawn_filters<float>(); }
TEST(Filter, DoublesHaveTheBitsOfTheOrder) { check_drawn_filters<double>(); }
TEST(Filter, FloatsMayBeFilteredInDouble) { check_drawn_filters<double, float>(); }
TEST(Filter, ComplexFloatsHaveTheBitsOfTheOrder) { check_drawn_filters<std::complex<float>>(); }
TEST(Filter, ComplexDoublesHaveTheBitsOfTheOrder) { check_drawn_filters<std::complex<double>>(); }

TEST(Filter, WideRowsAndLongCascadesAreCutIntoPieces) {
  check_drawn_filter<double>(3, {1, 8'700, 259}, 1);
  check_drawn_filter<float>(4, {1, 71'000, 1}, 18);
}

TEST(Filter, TheHeadIsTheLoopAndTheRestIsMoreAccurate) {
  const std::vector sections{resonator<double>(0.9999, 0.001), resonator<double>(0.999, 0.002)};
  const auto x = random_values<double>(100'000, 1);
  const auto loop = through_loop<double>(sections, x);
  const auto exact = through_loop<long double>(sections, x);
  std::vector<double> y(x.size());
  sosfilt(sections, x, y);
  EXPECT_TRUE(same_bits(std::span(y).first(12'288), std::span(loop).first(12'288)));
  long double ours = 0, loops = 0;
  for (std::size_t i = 50'000; i < y.size(); ++i) {
    ours = std::max(ours, std::fabs(y[i] - exact[i]));
    loops = std::max(loops, std::fabs(loop[i] - exact[i]));
  }
  EXPECT_LT(ours, loops / 2);
}

TEST(Filter, WhatDoesNotDecayIsTheLoopThroughout) {
  const auto x = random_values<double>(30'000, 1);
  for (const section<double> last :
       {section<double>{1, 0, 0, 1, -1, 0}, resonator<double>(1, 0.3), resonator<double>(1.03, 0.3),
        resonator<double>(1 - 1e-7, 1)}) {
    const std::vector sections{resonator<double>(0.9, 1), last};
    std::vector<double> y(x.size());
    sosfilt(sections, x, y);
    EXPECT_TRUE(same_bits(y, through_loop<double>(sections, x))) << last.a2;
  }
}

TEST(Filter, SilenceEndsInZerosAndNotInSubnormals) {
  const std::vector sections(3, resonator<float>(0.99, 0.3));
  for (const std::size_t block : {64, 20'480}) {
    std::vector<float> x(20'480), state(6);
    x[0] = 1;
    ASSERT_EQ(std::fpclassify(through_loop<float>(sections, x).back()), FP_SUBNORMAL);
    for (std::size_t first = 0; first < x.size(); first += block) {
      const std::span<float> part(&x[first], block);
      sosfilt(sections, part, part, state);
    }
    EXPECT_EQ(std::count(x.begin() + 15'000, x.end(), 0), 5480);
    EXPECT_EQ(state, std::vector<float>(6));
  }
}

TEST(Filter, TheCallersModeChangesNothingAndIsKept) {
  const std::vector sections(2, resonator<float>(0.9, 0.3));
  const auto x = random_values<float>(20'000, 1, -1e-38, 1e-38);
  std::vector<float> expected(x.size());
  sosfilt(sections, x, expected);
  EXPECT_NE(expected.back(), 0);
  for (const float_mode mode : unusual_modes) {
    std::vector<float> y(x.size());
    in_mode(mode, [&] {
      const int rounding = std::fegetround();
      sosfilt(sections, x, y);
      EXPECT_EQ(std::fegetround(), rounding);
      EXPECT_EQ(std::fetestexcept(FE_UNDERFLOW), 0);
    });
    EXPECT_TRUE(same_bits(y, expected));
  }
}

TEST(Filter, BadArgumentsAreRefusedBeforeAnythingIsWritten) {
  std::vector<section<double>> sections(2, resonator<double>(0.5, 1));
  std::vector<double> x(8, 1), y(8, 7), state(4, 3);
  const auto refuses = [&](const char* cause, const auto& call) {
    try {
      call();
      ADD_FAILURE() << cause;
    } catch (const std::invalid_argument& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
    EXPECT_TRUE(y == std::vector<double>(8, 7) && state == std::vector<double>(4, 3));
  };
  const std::span<double> all(y);
  refuses("output", [&] { sosfilt(sections, x, all.first(7), state); });
  refuses("state", [&] { sosfilt(sections, x, y, std::span(state).first(3)); });
  refuses("overlap", [&] { sosfilt(sections, all.first(7), all.last(7), state); });
  refuses("overlap", [&] { sosfilt(sections, x, y, all.first(4)); });
  refuses("axis",
          [&] { sosfilt(sections, strided(x.data(), {8}), strided(y.data(), {8}), axis(1)); });
  refuses("one section", [&] { sosfilt(std::span(sections).first(0), x, y); });
  sections[1].a0 = 2;
  refuses("section 1", [&] { sosfilt(sections, x, y, state); });
}

}  // namespace
}  // namespace upsweep::test
