// Each way through the tile engine on many threads. CI runs this under the thread sanitizer.
#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class Op>
void check_on_many_threads(std::size_t n, Op op) {
  const auto x = random_values<std::uint64_t>(n, 1);
  const auto expected = plain_loop<std::uint64_t>(x, op, 5);
  std::vector<std::uint64_t> y(n);
  upsweep::inclusive_scan(threads(8), x, y, op, 5);
  EXPECT_TRUE(same_bits(y, expected));
  y = x;
  upsweep::exclusive_scan(threads(5), y, y, 5, op);
  EXPECT_TRUE(same_bits(y, shifted<std::uint64_t>(expected, 5)));
  EXPECT_EQ(upsweep::reduce(threads(3), x, op, 5), expected.back());
}

TEST(Engine, CompiledKernels) { check_on_many_threads(enough_for_a_team<std::uint64_t>, plus{}); }

TEST(Engine, OutputsThatBypassTheCache) { check_on_many_threads((2 << 20) + 77, bit_xor{}); }

const auto wary_sum = [](std::uint64_t a, std::uint64_t b) {
  return b == 0 ? throw std::domain_error("zero") : a + b;
};

TEST(Engine, UsersOperators) { check_on_many_threads(long_enough, wary_sum); }

TEST(Engine, AnExceptionReachesTheCaller) {
  std::vector<std::uint64_t> x(long_enough, 1);
  x[long_enough / 2 + 1] = 0;
  EXPECT_THROW(upsweep::inclusive_scan(threads(8), x, x, wary_sum), std::domain_error);
}

TEST(Engine, AThreadWithNoMemoryLeavesTheWorkToTheOthers) {
  constexpr std::size_t n = 64 * order::tile_size;
  const auto count_tiles = [](int stages) {
    const auto up_sweep = [](auto&, std::size_t, std::size_t) { return 1; };
    std::atomic<int> left = stages;
    order::accumulator<order::any<int, plus>> state;
    detail::scan_tiles(threads(8), state, {0, n}, order::tile_size, [&] {
      if (--left != 0) throw std::bad_alloc();
      return detail::folding_stage<decltype(up_sweep)>{up_sweep};
    });
    return *state.last;
  };
  EXPECT_EQ(count_tiles(1), 64);
  EXPECT_EQ(count_tiles(3), 64);  // only the third to try gets its memory
  EXPECT_THROW(count_tiles(0), std::bad_alloc);
}

}  // namespace
}  // namespace upsweep::test
