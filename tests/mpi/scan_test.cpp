// The distributed scan has the bits of one process, however the array is split.
#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include <upsweep/mpi/scan.hpp>

#include "mpi/support.hpp"
#include "support/catalogue.hpp"
#include "support/mix.hpp"

namespace upsweep::mpi {
namespace {

using order::group_size;
using order::tile_size;

/// Where each rank's part starts, and the end. Cuts fall anywhere, on and beside the starts of
/// units, and on each other.
std::vector<std::size_t> random_split(std::size_t n, int ranks, std::uint64_t seed) {
  test::random_bits random(seed * 100 + ranks);
  std::vector<std::size_t> cuts{0, n};
  for (int r = 1; r < ranks; ++r) {
    const std::size_t units[] = {1, tile_size, group_size}, unit = units[random.below(3)];
    const std::size_t near = random.below(3) == 0 ? cuts.back() : random.below(n + 1) / unit * unit;
    cuts.push_back(std::clamp<std::size_t>(near + random.below(3), 1, n + 1) - 1);
  }
  std::ranges::sort(cuts);
  return cuts;
}

template <class E, class Op, class Out = detail::output_t<Op, E>>
void compare_with_one_process(communicator& comm, const std::vector<E>& x, Op op,
                              detail::partial_t<Op, E> init, int splits) {
  std::vector<Out> inclusive(x.size()), exclusive(x.size());
  upsweep::inclusive_scan(std::span(x), std::span(inclusive), op);
  upsweep::exclusive_scan(std::span(x), std::span(exclusive), init, op);
  const std::vector total{upsweep::reduce(std::span(x), op, init)};
  for (int seed = 0; seed < splits; ++seed) {
    SCOPED_TRACE(std::to_string(x.size()) + " elements, split " + std::to_string(seed));
    const auto cuts = random_split(x.size(), comm.size(), seed);
    const auto own = [&](const auto& all) {
      return std::span(all).first(cuts[comm.rank() + 1]).subspan(cuts[comm.rank()]);
    };
    std::vector<Out> storage(own(x).size());
    const std::span<Out> y = storage;
    mpi::inclusive_scan(comm, own(x), y, op);
    EXPECT_TRUE(test::same_bits(y, own(inclusive)));
    std::span<const E> in = own(x);
    if constexpr (std::same_as<E, Out>) in = {y.begin(), std::ranges::copy(in, y.begin()).out};
    mpi::exclusive_scan(comm, in, y, init, op);
    EXPECT_TRUE(test::same_bits(y, own(exclusive)));
    EXPECT_TRUE(test::same_bits(std::vector{mpi::reduce(comm, own(x), op, init)}, total));
  }
}

TEST(DistributedScan, NoValueChangesOnTheWayIn) {
  test::for_each_group([](communicator& comm) {
    const std::vector x{5, -1};
    EXPECT_EQ(mpi::reduce(comm, x, plus{}, 0.5), 4 * comm.size() + 0.5);
    std::vector<std::size_t> y(2);
    mpi::inclusive_scan(comm, x, y, maximum{});
    EXPECT_THROW(mpi::exclusive_scan(comm, x, y, 0.5), std::invalid_argument);
    EXPECT_EQ(y, (std::vector<std::size_t>{5, 5}));
    std::vector<double> sums(2);
    mpi::inclusive_scan(comm, std::vector{(1L << 60) + 1, -(1L << 60)}, sums);
    EXPECT_EQ(sums[1], comm.rank() + 1);
  });
}

TEST(DistributedScan, FloatSumsHaveTheBitsOfOneProcess) {
  test::for_each_group([](communicator& comm) {
    for (const std::size_t n : {0, 3, 4096, 10000, 5 * 262144 + 77}) {
      compare_with_one_process(comm, test::random_values<float>(n, 1, 0, 1), plus{}, 0.1F, 4);
    }
  });
}

TEST(DistributedScan, SoDoTheyOnSeveralNodes) {
  test::for_each_group({12}, [](communicator& group) {
    // On two nodes the summaries of most splits go by allgather.
    for (const int node : {group.rank() / 7, group.rank() % 2}) {
      communicator comm(group.native(), {.node = node});
      compare_with_one_process(comm, test::random_values<float>(group_size + 9999, 1), plus{}, 0.5F,
                               4);
      compare_with_one_process(comm, test::random_values<std::uint64_t>(999, 1), plus{}, 5, 2);
    }
  });
}

TEST(DistributedScan, SoDoOtherOperators) {
  test::for_each_group({7, 3, 2}, [](communicator& comm) {
    const std::size_t n = 2 * group_size + 5000;
    // Doubles, since rounding to float would hide the grouping.
    const auto near_one = test::random_values<double>(n, 2, 0.99, 1.01);
    compare_with_one_process(comm, near_one, multiplies{}, 3.0, 2);
    compare_with_one_process(comm, near_one, log_sum_exp{}, 3.0, 1);
    compare_with_one_process(comm, test::random_values<std::int16_t>(n, 3), minimum{},
                             std::int16_t{9}, 2);
    compare_with_one_process(comm, test::random_values<std::uint64_t>(n, 4), test::mix{},
                             std::uint64_t{5}, 4);
  });
}

TEST(DistributedScan, SoDoesEveryEntryOfTheCatalogues) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    test::for_each_pair([&]<class Op, class E>([[maybe_unused]] Op op, E) {
      // Each operator on one type, and a sum of each type that is not a plain number.
      using usual = std::conditional_t<detail::defined_on<Op, double>, double, std::int16_t>;
      if constexpr (std::same_as<E, usual> || !detail::defined_on<Op, usual> ||
                    (std::same_as<Op, plus> && !detail::number<E>)) {
        const auto x = test::sample_values<E>(5 * tile_size + 77, 1);
        const auto init = detail::lift<detail::partial_t<Op, E>, Op>(x[1], x.size());
        compare_with_one_process(comm, x, op, init, 3);
      }
    });
  });
}

/// Op, on each element times its index.
template <class Op>
struct times_index {
  using combines_as = Op;
  Op op;
  static double lift(double x, std::uint64_t index) { return x * static_cast<double>(index); }
};

TEST(DistributedScan, ALiftIsGivenTheIndexInTheWholeArray) {
  test::for_each_group({7, 3}, [](communicator& comm) {
    const auto x = test::random_values<double>(2 * group_size + 5000, 5);
    compare_with_one_process(comm, x, times_index<plus>{}, 3.0, 3);
    compare_with_one_process(comm, x, times_index<maximum>{}, 3.0, 3);
  });
}

TEST(DistributedScan, ExactOperatorsKeepTheirOrderAndNeedNoIdentity) {
  test::for_each_group({7, 3, 2}, [](communicator& comm) {
    struct ends {
      ends(int a, int b) : first(a), last(b) {}
      int first, last;
    };
    const auto outer = exact([](ends a, ends b) { return ends(a.first, b.last); });
    std::vector<ends> x(comm.rank() % 2 == 0 ? 0 : 2, ends(comm.rank(), comm.rank()));
    mpi::inclusive_scan(comm, x, x, outer);
    for (const ends& y : x) EXPECT_EQ(y.first * 100 + y.last, 100 + comm.rank());
    EXPECT_EQ(mpi::reduce(comm, x, outer).last, comm.size() / 2 * 2 - 1);
    x.clear();
    EXPECT_THROW((void)mpi::reduce(comm, x, outer), std::invalid_argument);
    EXPECT_EQ(mpi::reduce(comm, std::vector<double>(), multiplies{}), 1);
  });
}

TEST(DistributedScan, MovesSummariesAndAtMostATileOfElements) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    std::vector<float> x(4 * group_size + tile_size - 1, 1);
    const std::size_t before = comm.executor().bytes_sent();
    mpi::inclusive_scan(comm, x, x);
    const std::size_t summaries = comm.size() * (2 * 63 + 4);
    EXPECT_LT(comm.executor().bytes_sent() - before, (tile_size + summaries) * sizeof(float));
    EXPECT_EQ(x.back(), static_cast<float>((comm.rank() + 1) * x.size()));
  });
}

TEST(DistributedScan, OneRanksFailureThrowsOnAllBeforeAnythingIsWritten) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    const std::vector<float> x(3 * tile_size, comm.rank() == 0 ? -1 : 1);
    std::vector<float> y(comm.rank() == 1 ? 2 : x.size());
    EXPECT_CONTAINS(test::message_of<std::exception>([&] { mpi::inclusive_scan(comm, x, y); }),
                    comm.rank() == 1 ? "upsweep: the output has 2" : "rank 1: the output has 2");
    y.resize(x.size());
    const auto picky = [](float a, float b) {
      return b < 0 ? throw std::range_error("negative") : a + b;
    };
    EXPECT_CONTAINS(
        test::message_of<std::exception>([&] { mpi::inclusive_scan(comm, x, y, picky); }),
        comm.rank() == 0 ? "negative" : "rank 0: negative");
    EXPECT_EQ(y, std::vector<float>(y.size()));
  });
}

}  // namespace
}  // namespace upsweep::mpi
