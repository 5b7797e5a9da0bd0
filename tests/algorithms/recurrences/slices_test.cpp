// Recurrences along an axis, on shapes, strides and operands that are drawn from a seed.
#include <complex>
#include <string>

#include <upsweep/algorithms/recurrence_axis.hpp>

#include "algorithms/recurrences/arranged.hpp"
#include "algorithms/recurrences/reference.hpp"

namespace upsweep::test {
namespace {

template <class T>
T drawn_number(random_bits& random, double low, double high) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(random());
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(low + (high - low) * random.unit());
  } else {
    using part = typename T::value_type;
    // The schoolbook product of an infinity may be NaN, where the right one is infinite.
    if (random.below(500) == 0) return {INFINITY, INFINITY};
    return {drawn_number<part>(random, low, high), random.below(2) == 0 ? part(0) : part(0.01)};
  }
}

/// One slice, computed in Wide.
template <class Wide>
class slice_reference {
 public:
  explicit slice_reference(Wide initial) : state_(initial) {}

  Wide push(Wide a, Wide b) {
    if constexpr (std::floating_point<Wide>) {
      return state_.push(a, b);
    } else {
      return state_ = order::recurrence::step(a, state_, b);
    }
  }

 private:
  std::conditional_t<std::floating_point<Wide>, order::recurrence::accumulator<Wide>, Wide> state_;
};

/// If Wide is not T, the coefficient is a number that only Wide has.
template <class T, class Wide = T>
void check_drawn_call(std::uint64_t seed, std::size_t length, std::size_t least_width = 1) {
  SCOPED_TRACE("seed " + std::to_string(seed) + ", length " + std::to_string(length));
  random_bits random(seed);
  const three_sizes shape{1 + random.below(2), length,
                          least_width + random.below(random.below(3) == 0 ? 75 : 18)};
  const arrangement of_y = arrangement::drawn(random);
  const auto of_input = [&](std::size_t odds) {
    arrangement how = random.below(8) == 0 ? arrangement::drawn(random) : of_y;
    how.repeats_in_time = random.below(odds) == 0;
    how.repeats_across = random.below(2 * odds) == 0;
    return how;
  };
  const bool in_place = random.below(3) == 0;
  const bool a_is_number = !std::same_as<T, Wide> || random.below(6) == 0;
  const bool initial_is_number = random.below(2) == 0;
  arranged_array<T> a(shape, of_input(3), T()), b(shape, in_place ? of_y : of_input(8), T());
  std::vector<T> initial(shape[0] * shape[2]);
  for (T& value : a.memory) value = drawn_number<T>(random, 0.95, 1);
  for (T& value : b.memory) value = drawn_number<T>(random, -1, 1);
  for (T& value : initial) value = initial_is_number ? T(2) : drawn_number<T>(random, -1, 1);
  Wide number = drawn_number<Wide>(random, 0.95, 1);
  if constexpr (std::floating_point<T>) {  // what may hand over, and what does
    const std::size_t event = random.below(8);
    const T above_one[] = {T(1.0001), T(1.034), T(100)};
    const std::size_t time = random.below(length), channel = random.below(shape[2]);
    if (event < 3) a.at(0, time, channel) = above_one[event];
    if (event < 2) number = Wide(above_one[event]) + (number - 1) / 1e6F;
    if (event == 3) b.at(0, time, channel) = order::recurrence::largest_state<T> * 64;
  }

  const arranged_array<T> before = in_place ? b : arranged_array<T>(shape, of_y, T(42));
  arranged_array<T> expected = before;
  for (std::size_t slice = 0; slice < initial.size(); ++slice) {
    const std::size_t batch = slice / shape[2], channel = slice % shape[2];
    slice_reference<Wide> reference(initial[slice]);
    for (std::size_t i = 0; i < length; ++i) {
      const Wide factor = a_is_number ? number : Wide(a.at(batch, i, channel));
      expected.at(batch, i, channel) = T(reference.push(factor, b.at(batch, i, channel)));
    }
  }
  for_each_isa([&] {
    using operand = detail::recurrence::operand<T>;
    arranged_array<T> y = before;
    const strided<T> factors = a.view(shape), starts(initial.data(), {shape[0], 1, shape[2]});
    linear_recurrence(a_is_number ? operand(number) : operand(factors),
                      (in_place ? y : b).view(shape), y.view(shape), axis(1),
                      initial_is_number ? operand(2) : operand(starts));
    EXPECT_TRUE(same_bits(y.memory, expected.memory));
  });
}

template <class T, class Wide = T>
void check_drawn_calls(std::uint64_t short_ones, std::uint64_t long_ones) {
  for (std::uint64_t seed = 0; seed < short_ones; ++seed) {
    check_drawn_call<T, Wide>(seed, 1 + seed % (seed % 5 == 0 ? 151 : 19));
    // Rows from 1 KiB are written one by one.
    if (seed % 4 == 0) check_drawn_call<T, Wide>(seed, 1 + seed % 7, 1'000 / sizeof(T));
  }
  for (std::uint64_t seed = 0; seed < long_ones; ++seed) {
    check_drawn_call<T, Wide>(short_ones + seed, 1'024 + seed * 37 % 420);
  }
}

TEST(RecurrenceSlices, FloatsHaveTheBitsOfTheOrder) { check_drawn_calls<float>(600, 120); }
TEST(RecurrenceSlices, DoublesHaveTheBitsOfTheOrder) { check_drawn_calls<double>(600, 120); }
TEST(RecurrenceSlices, FloatsAreComputedInTheDoubleOfTheirCoefficient) {
  check_drawn_calls<float, double>(300, 30);
}

// So many floats or doubles fill pairs of 512-bit vectors, then a pair of 256 bits, and leave some.
constexpr std::size_t of_every_vector = 59;

void check_equal_slices(float a, float term, float initial) {
  constexpr std::size_t length = 2'500, width = of_every_vector;
  const std::vector<float> b(length * width, term);
  const std::vector<float> expected =
      ordered_recurrence(std::vector(length, a), std::vector(length, term), initial);
  for_each_isa([&] {
    for (const bool in_place : {false, true}) {
      std::vector<float> y = b;
      linear_recurrence(a, strided(in_place ? y.data() : b.data(), {length, width}),
                        strided(y.data(), {length, width}), axis(0), initial);
      for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], expected[i / width]) << i;
    }
  });
}

TEST(RecurrenceSlices, CoefficientsThatRepeatMayHandOverLate) {
  check_equal_slices(1.003F, -0.3F, 100);  // near an unstable fixed point, the terms cancel
  check_equal_slices(0.99999F, 1e33F, 0);  // the state outgrows what is regrouped
}

/// A NaN in another channel must not hide the growth. It also makes that channel hand over, so only
/// without one does the growth alone lose a bet on no handover.
template <class T>
void check_one_growing_channel(bool beside_nan) {
  constexpr std::size_t length = 1'500, width = of_every_vector;
  const std::vector<T> b = random_values<T>(length * width, 1);
  for (const std::size_t channel : {0, 15, 31, 40, 50}) {
    // Growth within the limit, which fades, and then two steps that pass it only together.
    // Much more would overflow the map of a run of doubles, which hands over anyway.
    std::vector<T> a = random_values<T>(length * width, 2, 0.99, 1);
    for (const std::size_t time : {1'030, 1'290, 1'330}) a[time * width + channel] = -10;
    for (std::size_t time = 1'200; beside_nan && time < length; ++time) {
      a[time * width + (channel ^ 8)] = NAN;
    }
    std::vector<T> expected(b.size());
    for (std::size_t j = 0; j < width; ++j) {
      slice_reference<T> reference(0);
      for (std::size_t i = j; i < b.size(); i += width) expected[i] = reference.push(a[i], b[i]);
    }
    for_each_isa([&] {
      for (const bool in_place : {false, true}) {
        std::vector<T> y = b;
        linear_recurrence(strided(a.data(), {length, width}),
                          strided(in_place ? y.data() : b.data(), {length, width}),
                          strided(y.data(), {length, width}), axis(0));
        EXPECT_TRUE(same_bits(y, expected)) << channel << (in_place ? ", in place" : "");
      }
    });
  }
}

TEST(RecurrenceSlices, OneChannelMayGrowAndHandOver) {
  for (const bool beside_nan : {false, true}) {
    check_one_growing_channel<float>(beside_nan);
    check_one_growing_channel<double>(beside_nan);
  }
}

TEST(RecurrenceSlices, OtherTypesHaveTheBitsOfTheLoop) {
  check_drawn_calls<std::uint64_t>(300, 10);
  check_drawn_calls<std::complex<float>>(300, 10);
  check_drawn_calls<std::complex<double>>(300, 10);
}

}  // namespace
}  // namespace upsweep::test
