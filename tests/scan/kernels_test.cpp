// Each loop of the compiled kernels, and the strips around them, against the scalar order.
#include <array>
#include <cmath>
#include <ranges>
#include <span>

#include <upsweep/detail/scan/compiled_backend.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

/// `n` elements with a step, among others that must stay as they are.
template <class E>
struct spaced {
  spaced(std::size_t n, std::ptrdiff_t stride, std::size_t offset)
      : room(n * std::abs(stride) + offset + 1, E(77)),
        first(room.data() + offset + (stride < 0 ? (n - 1) * -stride : 0)),
        step(stride) {}

  E& operator[](std::size_t i) const { return first[static_cast<std::ptrdiff_t>(i) * step]; }
  [[nodiscard]] detail::any_array from(std::size_t i) const { return {&(*this)[i], step}; }

  std::vector<E> room;
  E* first;
  std::ptrdiff_t step;
};

/// Scans and folds prefixes of `x`, in two calls, with each kind of step.
template <class Op, class E>
void check_walks(const std::vector<E>& x, int rounds = 150) {
  using C = detail::compute_t<Op, E>;
  using library = detail::compiled<Op, C>;
  constexpr std::ptrdiff_t steps[][2] = {{1, 1}, {-1, -1}, {3, 1}, {-1, 1}, {1, -1}, {-2, 2}};
  const C init = x[1];
  const std::vector<E> expected[] = {in_order(x, Op{}), in_order(x, Op{}, std::optional(x[1]))};
  for_each_isa([&] {
    random_bits random(1);
    for (int round = 0; round < rounds; ++round) {
      const auto [in_step, out_step] = steps[round % 6];
      const std::size_t n = round < 12 ? x.size() : 2 + random.below(2U << random.below(10));
      const std::size_t cut = 1 + random.below(std::min<std::size_t>(n - 1, 40));
      const bool exclusive = round / 6 % 2 == 1, starts = exclusive || random.below(2) == 0;
      const bool in_place = in_step == out_step && round >= 12 && random.below(2) == 0;
      const std::size_t whole = (round < 12 ? 1 : random.below(2))
                                << 30;  // which bypasses the cache
      const threads limit(3);           // products take no fewer
      SCOPED_TRACE(round);
      // Mostly so that the blocks can be streamed as they are.
      const std::size_t offset = round < 12 && round != 6
                                     ? (n * (out_step < 0 ? 3 : 0)) % 4 + 4 * random.below(4)
                                     : random.below(16);
      spaced<E> in(n, in_step, random.below(16)), out(n, out_step, offset),
          want(n, out_step, offset);
      const spaced<E>& from = in_place ? out : in;
      for (std::size_t i = 0; i < n; ++i) {
        from[i] = x[i];
        want[i] = !exclusive ? expected[starts][i] : i > 0 ? expected[1][i - 1] : x[1];
      }
      auto state = library::start(starts ? &init : nullptr), folded = state;
      for (const auto [first, count] :
           {std::array{std::size_t{0}, cut}, std::array{cut, n - cut}}) {
        library::fold(limit, folded, {from.from(first)}, count, nullptr);
        library::scan(limit, state, {from.from(first)}, {out.from(first), {}, in_place}, count,
                      exclusive, whole);
      }
      ASSERT_TRUE(same_bits(out.room, want.room));
      ASSERT_TRUE(identical(static_cast<E>(*folded.last), expected[starts][n - 1]));
      ASSERT_TRUE(identical(*state.last, *folded.last));

      if (in_step != out_step) continue;
      using at_once = detail::whole_array<Op, E>;
      for (std::size_t i = 0; i < n; ++i) from[i] = x[i];
      E total{};
      at_once::reduce(limit, from.first, total, n, starts ? &x[1] : nullptr, in_step);
      at_once::scan(limit, from.first, out.first, n, starts ? &x[1] : nullptr, in_step, exclusive);
      ASSERT_TRUE(same_bits(out.room, want.room));
      ASSERT_TRUE(identical(total, expected[starts][n - 1]));
    }
  });
}

constexpr std::size_t past_two_tiles = 2 * order::tile_size + 333;

/// Numbers of magnitude near 1, in every direction.
template <class T>
std::vector<std::complex<T>> turns(std::size_t n) {
  std::vector<std::complex<T>> z;
  for (const T angle : random_values<T>(n, 1, -3, 3)) z.push_back(std::polar(T(1), angle));
  return z;
}

TEST(Kernels, Sums) {
  check_walks<plus>(random_values<float>(past_two_tiles, 1));
  check_walks<plus>(random_values<double>(past_two_tiles, 2));
  check_walks<plus>(std::vector<float>(past_two_tiles, -0.0F), 12);
  check_walks<plus>(turns<float>(past_two_tiles));
  check_walks<plus>(turns<double>(past_two_tiles));
}

TEST(Kernels, ExactOperators) {
  check_walks<plus>(random_values<std::uint32_t>(past_two_tiles, 1));
  check_walks<plus>(random_values<std::uint64_t>(past_two_tiles, 2));
  auto odd = random_values<std::uint64_t>(past_two_tiles, 3);
  for (auto& value : odd) value |= 1;
  check_walks<multiplies>(odd);
  auto rising = random_values<double>(past_two_tiles, 4, -20, 20);
  for (std::size_t i = 0; i < rising.size(); ++i) rising[i] += static_cast<double>(i) - 300;
  rising[rising.size() - 100] = NAN;
  check_walks<maximum>(rising);
  for (std::size_t i = 0; i < 700; ++i) {  // a long stay at zeros of either sign
    if (rising[i] > -100) rising[i] = i == 601 ? 0.0 : -0.0;
  }
  check_walks<maximum>(std::vector<float>(rising.begin(), rising.end()));
}

TEST(Kernels, NanInEachLaneOfAMaximum) {
  for (std::size_t at = 100; at < 100 + order::block_size; ++at) {
    auto x = random_values<float>(200, at, 1, 2);
    x[at] = NAN;
    check_walks<maximum>(x, 12);
    check_walks<maximum>(std::vector<double>(x.begin(), x.end()), 12);
  }
}

/// Factors of about 2^exponent, which turn back each time that the product is far out of range.
template <class E>
std::vector<E> swinging(std::vector<E> x, int exponent) {
  const std::size_t swing = 2500 / exponent;
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] *=
        std::ldexp(detail::part_t<E>(1), (i + swing / 2) / swing % 2 == 0 ? exponent : -exponent);
  }
  return x;
}

TEST(Kernels, ProductsOfAnyRange) {
  for (const int exponent : {1, 15, 17, 31, 33, 40, 55, 57, 66, 100}) {
    SCOPED_TRACE(exponent);
    auto x = swinging(random_values<double>(past_two_tiles, 1, -1.5, -0.58), exponent);
    x[x.size() - 900] = exponent % 2 == 0 ? 0 : INFINITY;
    check_walks<multiplies>(x, 40);
    check_walks<multiplies>(std::vector<float>(x.begin(), x.end()), 40);
  }
}

TEST(Kernels, ComplexProductsOfAnyRange) {
  for (const int exponent : {1, 29, 40, 55, 100}) {
    SCOPED_TRACE(exponent);
    auto z = swinging(turns<double>(past_two_tiles), exponent);
    for (std::size_t i = 500; i < 2000; ++i) {  // ever nearer to an axis
      z[i] = {std::abs(z[i]), std::ldexp(z[i].imag(), static_cast<int>(500 - i))};
    }
    z[z.size() - 900] = exponent % 2 == 0 ? 0 : INFINITY;
    check_walks<multiplies>(z, 30);
    check_walks<multiplies>(std::vector<std::complex<float>>(z.begin(), z.end()), 30);
  }
}

TEST(Kernels, LogSumExp) {
  check_walks<log_sum_exp>(random_values<double>(past_two_tiles, 1, -9, 9));
}

TEST(Kernels, OnThreads) {
  check_walks<multiplies>(random_values<float>(3 * order::group_size, 1, 0.99, 1.01), 12);
  check_walks<plus>(random_values<double>(enough_for_a_team<double>, 2), 12);
  auto odd = random_values<std::uint64_t>(enough_for_a_team<std::uint64_t>, 3);
  for (auto& value : odd) value |= 1;
  check_walks<multiplies>(odd, 2);
  auto rising = random_values<double>(enough_for_a_team<double>, 4, -9000, 0);
  for (std::size_t i = 0; i < rising.size(); ++i) rising[i] += static_cast<double>(i) - 1e6;
  rising[rising.size() - 9000] = NAN;
  check_walks<maximum>(rising, 2);
}

#if !defined(__clang__) || __clang_major__ >= 16  // earlier ones cannot compile libstdc++'s views
// The start is timed, and the rest goes to one thread if the view is cheap, or else to several.
TEST(Kernels, ViewsOfAnyCost) {
  using backend = detail::compiled_backend<float, plus>;
  const auto x = random_values<float>(long_enough, 1);
  for (const int delay : {0, 10}) {
    const auto view = std::views::transform(x, [delay](float value) {
      for (int i = 0; i < delay; ++i) asm volatile("");
      return value;
    });
    std::vector<float> y(x.size());
    backend::state_type state;
    backend::scan(threads(2), state, view.begin(), y.data(), 37, false);
    backend::scan(threads(2), state, view.begin() + 37, &y[37], x.size() - 37, false);
    EXPECT_TRUE(same_bits(y, in_order(x, plus{}))) << delay;
  }
}
#endif

// A complex number is aligned only as its parts are, and a streamed store needs more.
TEST(Kernels, ComplexOutputsPastTheCacheAtTheAlignmentOfAPart) {
  using C = std::complex<double>;
  using library = detail::compiled<plus, C>;
  const auto x = turns<double>(past_two_tiles);
  std::vector<double> room(2 * x.size() + 1);
  const std::span y(reinterpret_cast<C*>(room.data() + 1), x.size());
  for_each_isa([&] {
    auto state = library::start(nullptr);
    library::scan(threads(1), state, {x.data()}, {y.data()}, x.size(), false, std::size_t{1} << 30);
    EXPECT_TRUE(same_bits(std::vector(y.begin(), y.end()), in_order(x, plus{})));
  });
}

TEST(Kernels, NarrowIntegersAddUpIn64Bits) {
  using library = detail::compiled<plus, std::uint64_t>;
  detail::for_each_element([]<class E>(E) {
    if constexpr (detail::integer<E> && sizeof(E) < 8) {
      using limits = std::numeric_limits<E>;
      constexpr std::size_t longest = 70'003;
      for (const auto& x : {random_values<E>(longest, 1), std::vector(longest, limits::min()),
                            std::vector(longest, limits::max())}) {
        const auto sums = plain_loop<std::uint64_t>(x, plus{});
        for (const std::size_t n : {std::size_t{15}, std::size_t{16}, std::size_t{301}, longest}) {
          for_each_isa([&] {
            auto state = library::start(nullptr);
            library::fold(threads(), state, {x.data()}, n, nullptr);
            library::fold(threads(), state, {{&x[n - 1], -1}}, n, nullptr);
            EXPECT_EQ(state.last, 2 * sums[n - 1]) << n;
            for (const std::ptrdiff_t step : {1, -1, 2}) {
              const spaced<E> in(n, step, 0);
              const spaced<std::uint64_t> out(n, step, 0);
              for (std::size_t i = 0; i < n; ++i) in[i] = x[i];
              state = library::start(nullptr);
              library::scan(threads(), state, {in.from(0)}, {out.from(0)}, n, false, 0);
              std::size_t wrong = 0;
              for (std::size_t i = 0; i < n; ++i) wrong += out[i] != sums[i];
              EXPECT_EQ(wrong, 0U) << n;
            }
          });
        }
      }
    }
  });
}

}  // namespace
}  // namespace upsweep::test
