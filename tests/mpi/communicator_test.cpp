// The communicator's promises, beyond giving the host's results.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <stdexcept>
#include <thread>
#include <vector>

#include <upsweep/collectives/grouping.hpp>

#include "mpi/support.hpp"
#include "support/catalogue.hpp"

namespace upsweep::mpi {
namespace {

using floats = std::vector<float>;

floats floats_of(int rank, std::size_t n) { return test::random_values<float>(n, rank); }

/// The sum over ranks [first, last), grouped as `split` says.
template <class Split>
floats grouped_sum(int first, int last, std::size_t n, Split split) {
  if (last - first == 1) return floats_of(first, n);
  floats sum = grouped_sum(first, split(first, last), n, split);
  const floats right = grouped_sum(split(first, last), last, n, split);
  for (std::size_t i = 0; i < n; ++i) sum[i] += right[i];
  return sum;
}

TEST(Communicator, FloatsDependOnlyOnTheValuesAndTheRankCount) {
  test::for_each_group(test::both_ways([](communicator& comm) {
    const int rank = comm.rank(), size = comm.size();
    const auto tree = [&](int a, int b) { return collectives::reduction_split(size, a, b); };
    for (const std::size_t n : {24, 840 * 170}) {
      const floats in = floats_of(rank, n), total = grouped_sum(0, size, n, tree);
      floats out(n);
      comm.allreduce(in, out);
      EXPECT_TRUE(test::same_bits(out, total));
      out = in;
      comm.reduce(out, out, plus{}, size - 1);
      EXPECT_TRUE(test::same_bits(out, rank == size - 1 ? total : in));
      const std::size_t block = n / size;
      const auto own = std::span(out).first(block);
      comm.reduce_scatter(std::span(in).first(block * size), own);
      EXPECT_TRUE(test::same_bits(own, std::span(total).subspan(rank * block, block)));
      comm.scan(in, out);
      EXPECT_TRUE(test::same_bits(out, grouped_sum(0, rank + 1, n, collectives::scan_split)));
      comm.exclusive_scan(in, out);
      if (rank == 0) continue;
      EXPECT_TRUE(test::same_bits(out, grouped_sum(0, rank, n, collectives::scan_split)));
    }
  }));
}

/// Element i of ranks [first, last): lifted, and combined as `split` says.
template <class Op, class E, class Split, class T = detail::partial_t<Op, E>>
T over_ranks(const std::vector<std::vector<E>>& all, std::size_t i, int first, int last,
             const Split& split) {
  if (last - first == 1) return detail::lift<T, Op>(all[first][i], first);
  const int middle = split(first, last);
  return canonical<T>(Op{})(over_ranks<Op>(all, i, first, middle, split),
                            over_ranks<Op>(all, i, middle, last, split));
}

template <class Op, class E>
void compare_with_the_definition(communicator& comm) {
  using T = detail::partial_t<Op, E>;
  using Out = detail::output_t<Op, E>;
  const int rank = comm.rank(), size = comm.size();
  const std::size_t block = 23, n = block * size;
  std::vector<std::vector<E>> all(size);
  for (int r = 0; r < size; ++r) all[r] = test::sample_values<E>(n + r, r);  // NaN in other places
  const auto in = std::span<const E>(all[rank]).first(n);
  const T init = detail::lift<T, Op>(all[0][1], 77);
  std::vector<Out> total(n), inclusive(n), exclusive(n), from_init(n), out(n);
  const auto tree = [&](int a, int b) { return collectives::reduction_split(size, a, b); };
  for (std::size_t i = 0; i < n; ++i) {
    const auto prefix = [&](int ranks) {
      return over_ranks<Op>(all, i, 0, ranks, collectives::scan_split);
    };
    total[i] = detail::lower<Out, Op>(over_ranks<Op>(all, i, 0, size, tree));
    inclusive[i] = detail::lower<Out, Op>(prefix(rank + 1));
    exclusive[i] = rank == 0 ? inclusive[i] : detail::lower<Out, Op>(prefix(rank));
    from_init[i] =
        detail::lower<Out, Op>(rank == 0 ? init : canonical<T>(Op{})(init, prefix(rank)));
  }

  const std::span<Out> to = out;
  comm.scan(in, to, Op{});
  EXPECT_TRUE(test::same_bits(out, inclusive));
  comm.exclusive_scan(in, to, Op{});
  EXPECT_TRUE(test::same_bits(out, exclusive));
  comm.exclusive_scan(in, to, init, Op{});
  EXPECT_TRUE(test::same_bits(out, from_init));
  comm.reduce(in, to, Op{}, size - 1);
  EXPECT_TRUE(test::same_bits(out, rank == size - 1 ? total : from_init));
  const auto own = to.first(block);
  comm.reduce_scatter(in, own, Op{});
  EXPECT_TRUE(test::same_bits(own, std::span(total).subspan(rank * block, block)));
  const std::size_t warm = test::allocations();
  comm.reduce_scatter(in, own, Op{});
  EXPECT_EQ(test::allocations(), warm);
  comm.allreduce(in, to, Op{});
  EXPECT_TRUE(test::same_bits(out, total));
}

TEST(Communicator, TakesEveryEntryOfTheCatalogues) {
  test::for_each_group({5, 2, 1}, test::both_ways([](communicator& comm) {
                         test::for_each_entry([&]<class Op, class E>(Op, E) {
                           compare_with_the_definition<Op, E>(comm);
                         });
                       }));
}

/// The mean, with each value weighted by its index plus one. It refuses negative values.
struct weighted_mean {
  struct sums {
    double values, weights;
  };
  static sums lift(float x, std::uint64_t index) {
    const auto weight = static_cast<double>(index + 1);
    return x < 0 ? throw std::range_error("negative") : sums{weight * x, weight};
  }
  sums operator()(sums a, sums b) const { return {a.values + b.values, a.weights + b.weights}; }
  static double lower(sums all) { return all.values / all.weights; }
};

TEST(Communicator, AUsersLiftIsGivenTheRankAndMayFail) {
  test::for_each_group(
      {2}, test::both_ways([](communicator& comm) {
        const bool second = comm.rank() == 1;
        std::array mean{0.0};
        EXPECT_CONTAINS(test::message_of<std::runtime_error>([&] {
                          comm.allreduce(std::array{second ? -1.0F : 1.0F}, mean, weighted_mean{});
                        }),
                        second ? "negative" : "failed on rank 1");
        const std::array in{second ? 6.0F : 3.0F};
        std::array<double, 2> too_long{};
        EXPECT_THROW(comm.allreduce(in, too_long, weighted_mean{}), std::invalid_argument);
        comm.allreduce(in, mean, weighted_mean{});
        EXPECT_EQ(mean[0], 5);
        std::array<weighted_mean::sums, 1> partial{};
        comm.allreduce(in, partial, weighted_mean{});
        EXPECT_EQ(partial[0].weights, 3);
      }));
}

TEST(Communicator, ScansWithAndWithoutAnInitialValue) {
  test::for_each_group({2}, [](communicator& comm) {
    std::array value{comm.rank() == 0 ? 5 : 3}, out{0};
    comm.scan(value, out, minimum{});
    EXPECT_EQ(out, value);
    comm.exclusive_scan(value, out, 100);
    EXPECT_EQ(out[0], comm.rank() == 0 ? 100 : 105);
  });
}

TEST(Communicator, TakesAnyTriviallyCopyableTypeAndACapturingLambda) {
  struct alignas(256) digits {
    explicit digits(long v) : value(v) {}
    const long value;
  };
  test::for_each_group({5, 2}, test::both_ways([](communicator& comm) {
                         std::array data{digits(comm.rank() + 1), digits(1)};
                         const long base = 10;
                         comm.allreduce(data, data, [&](const digits& a, const digits& b) {
                           EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&b) % 256, 0U);
                           long shifted = a.value;
                           for (long rest = b.value; rest != 0; rest /= base) shifted *= base;
                           return digits(shifted + b.value);
                         });
                         EXPECT_EQ(data[0].value, comm.size() == 5 ? 12345 : 12);
                       }));
}

TEST(Communicator, RanksMayDescribeMovedDataWithDifferentTypes) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    comm.use(collective::broadcast, "scatter-allgather");
    std::array<std::array<int, 4>, 1> whole{{{1, 2, 3, 4}}};
    std::array<int, 4> parts{};
    comm.rank() == 0 ? comm.broadcast(whole) : comm.broadcast(parts);
    EXPECT_EQ(comm.rank() == 0 ? whole[0] : parts, whole[0]);
  });
}

TEST(Communicator, EmptyCallsSendNothing) {
  test::for_each_group({3, 2}, [](communicator& comm) {
    if (comm.rank() != 1) return;  // it would hang if it waited for anyone
    const std::size_t sent = comm.executor().bytes_sent();
    for (const collective kind : collectives::all_collectives) {
      if (kind != collective::barrier) comm.run({kind});
    }
    EXPECT_EQ(comm.executor().bytes_sent(), sent);
  });
}

TEST(Communicator, BarriersHoldEveryRankUntilTheLastArrives) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    for (const auto& method : algorithms(collective::barrier)) {
      comm.use(collective::barrier, method.name);
      std::array<double, 1> entered{};
      if (comm.rank() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(10));
      const auto now = [] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
            .count();
      };
      entered[0] = now();
      comm.barrier();
      const double left = now();
      comm.allreduce(entered, entered, maximum{});
      EXPECT_GE(left, entered[0]);
    }
  });
}

TEST(Communicator, RepeatedCallsAllocateNothing) {
  test::for_each_group(
      {5, 2}, test::both_ways([](communicator& comm) {
        floats in(comm.size() * 3000), out(in.size());
        const auto time_step = [&] {
          for (const collective kind : collectives::all_collectives) {
            const int root = has_root(kind) ? 1 : 0;
            const auto blocks = blocks_of(kind, comm.rank(), comm.size(), root);
            for (const std::size_t n : {1, 3000}) {
              comm.run({kind, std::as_bytes(std::span(in).first(blocks.in * n)),
                        std::as_writable_bytes(std::span(out).first(blocks.out * n)), root,
                        collectives::make_combiner<float>(plus{})});
            }
          }
        };
        const std::size_t at_first = test::allocations();
        time_step();
        const std::size_t warm = test::allocations();
        time_step();
        EXPECT_EQ(test::allocations(), warm);
        // The count does see the library: its plans, or else, since shared memory needs none, the
        // plan of a call that is sent by messages.
        EXPECT_TRUE(warm > at_first || comm.uses_shared_memory());
        comm.use(collective::barrier, "tournament");
        const std::size_t without_plans = test::allocations();
        comm.barrier();
        EXPECT_GT(test::allocations(), without_plans);
      }));
}

TEST(Communicator, StaysRightWithMoreShapesThanItKeepsPlansFor) {
  test::for_each_group({2}, test::both_ways([](communicator& comm) {
                         for (int call = 0; call < 60; ++call) {
                           std::vector<int> data(call * 7 % 23, call);
                           comm.allreduce(data, data);
                           EXPECT_EQ(data, std::vector<int>(data.size(), 2 * call));
                         }
                       }));
}

TEST(Communicator, LeavesTheProgramsMessagesAlone) {
  communicator world(MPI_COMM_WORLD);
  test::both_ways([](communicator& comm) {
    const int rank = comm.rank();
    // Rank 1 gets to the collective only once rank 0, already in it, has pushed its send along.
    floats large = floats_of(rank, 1 << 18);
    const int length = static_cast<int>(large.size());
    MPI_Request pending = MPI_REQUEST_NULL, wildcard = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Isend(large.data(), length, MPI_FLOAT, 1, 0, MPI_COMM_WORLD, &pending);
    if (rank == 1)
      MPI_Recv(large.data(), length, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int stolen = -1;
    MPI_Irecv(&stolen, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
    std::array count{1};
    comm.allreduce(count, count);
    EXPECT_EQ(count[0], comm.size());
    MPI_Send(&rank, 1, MPI_INT, rank, 7, MPI_COMM_WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    EXPECT_EQ(stolen, rank);
  })(world);
}

TEST(Executor, DescribesMessagesPastTheLimitOfAnInt) {
  test::for_each_group({2}, [](communicator& comm) {
    executor small_limit(comm.native(), /*longest_plain=*/64);
    for (const std::size_t n : {16, 17, 32, 5000}) {
      collectives::schedule swap;
      swap.send(1 - comm.rank(), collectives::input, n);
      swap.receive(1 - comm.rank(), collectives::output, n);
      swap.wait();
      floats out(n);
      small_limit.run(swap, {floats_of(comm.rank(), n).data(), out.data(), {.element_bytes = 4}});
      EXPECT_EQ(out, floats_of(1 - comm.rank(), n));
    }
  });
}

/// Each place is a string, of any length up to 32.
struct strings final : payload {
  using step = collectives::step;
  std::array<std::array<std::string, 4>, 3> slots;

  std::string& at(collectives::place p) { return slots[static_cast<int>(p.in)][p.offset]; }
  std::span<const std::byte> outgoing(const step& s) override {
    return std::as_bytes(std::span(at(s.from)));
  }
  std::span<std::byte> incoming(const step& s) override {
    return std::as_writable_bytes(std::span(at(s.to).assign(32, '?')));
  }
  void arrived(const step& s, std::size_t bytes) override { at(s.to).resize(bytes); }
  void copy(const step& s) override { at(s.to) = at(s.from); }
  void combine(const step& s) override { at(s.to) = at(s.from) + at(s.right); }
};

TEST(Executor, RunsAPayloadOfVaryingSizeOnPermutedRanks) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    std::vector<int> ranks(comm.size());
    std::iota(ranks.rbegin(), ranks.rend(), 0);
    collectives::schedule steps;
    find_algorithm(collective::allreduce, "recursive-doubling")
        .build({.rank = ranks[comm.rank()], .size = comm.size(), .count = 1}, steps);
    strings data;
    data.at(collectives::input).assign(comm.rank(), static_cast<char>('0' + comm.rank()));
    comm.executor().run(steps, data, ranks);
    EXPECT_EQ(data.at(collectives::output), comm.size() == 5 ? "4444333221" : "1");
  });
}

TEST(SlowCommunicator, CountsPastTwoToThe31) {
  communicator world(MPI_COMM_WORLD);
  test::both_ways([](communicator& comm) {
    const std::size_t n = (std::size_t{1} << 31) + 5;
    std::vector<std::uint8_t> data(n * (comm.rank() == 0 ? comm.size() : 1), comm.rank() + 1);
    const auto own = std::span(data).first(n);
    const auto all_are = [](std::span<std::uint8_t> part, int value) {
      return part[0] == value && std::memcmp(part.data(), part.data() + 1, part.size() - 1) == 0;
    };
    comm.gather(own, data);
    EXPECT_TRUE(all_are(std::span(data).last(n), comm.rank() == 0 ? comm.size() : comm.rank() + 1));
    comm.broadcast(own, 1);
    EXPECT_TRUE(all_are(own, 2));
    comm.allreduce(own, own);
    EXPECT_TRUE(all_are(own, 2 * comm.size()));
  })(world);
}

}  // namespace
}  // namespace upsweep::mpi
