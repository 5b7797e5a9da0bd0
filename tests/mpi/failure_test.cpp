// Wrong calls and failures give a message that names the cause, and leave no rank waiting.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

#include "mpi/support.hpp"

namespace upsweep::mpi {
namespace {

using test::message_of;

void expect_usable(communicator& comm) {
  std::array count{1};
  comm.allreduce(count, count);
  EXPECT_EQ(count[0], comm.size());
}

TEST(Failure, BadArgumentsAreRefusedBeforeAnythingIsWritten) {
  test::for_each_group({2}, [](communicator& comm) {
    std::vector<int> data(8, 7);
    const auto part = [&](int first, int n) { return std::span(data).subspan(first, n); };
    const auto refusal = message_of<std::invalid_argument>;
    EXPECT_EQ(refusal([&] { comm.allreduce(part(0, 3), part(4, 4)); }),
              "upsweep: allreduce: the output has 4 elements, but an input of 3 needs 3");
    EXPECT_CONTAINS(refusal([&] { comm.alltoall(part(0, 3), part(4, 3)); }),
                    "3 elements do not divide among 2 ranks");
    EXPECT_CONTAINS(refusal([&] { comm.broadcast(data, 2); }), "the root is 2");
    EXPECT_CONTAINS(refusal([&] { comm.reduce(data, data, plus{}, -1); }), "the root is -1");
    EXPECT_CONTAINS(refusal([&] { comm.scan(part(0, 4), part(1, 4)); }), "overlap");
    EXPECT_CONTAINS(refusal([&] { comm.allgather(part(1, 4), data); }), "not this rank's block");
    EXPECT_CONTAINS(refusal([&] { comm.use(collective::scan, "fast"); }), "choose from");
    comm.use(collective::allreduce, "ring");
    EXPECT_CONTAINS(refusal([&] { comm.allreduce(data, data, [](int a, int) { return a; }); }),
                    "commutative");
    EXPECT_CONTAINS(refusal([] { communicator none(MPI_COMM_NULL); }), "MPI_COMM_NULL");
    EXPECT_EQ(data, std::vector<int>(8, 7));
    expect_usable(comm);
  });
}

/// Every element of rank r is `mark + r`, and the operator is a sum. The result is right, or else,
/// if it `may_fail`, there is an error.
void try_call(communicator& comm, collective kind, std::size_t n, int root, int mark,
              bool may_fail) {
  using enum collective;
  const int rank = comm.rank(), size = comm.size();
  const auto blocks = blocks_of(kind, rank, size, root);
  const std::vector<int> in(blocks.in * n, mark + rank);
  std::vector<int> out(blocks.out * n, mark + rank), expected = out;
  const int covered = kind == scan ? rank + 1 : kind == exclusive_scan ? rank : size;
  for (std::size_t i = 0; i < out.size() && covered != 0; ++i) {
    const int owner = kind == broadcast || kind == scatter ? root : static_cast<int>(i / n);
    expected[i] = has_operator(kind) ? covered * mark + covered * (covered - 1) / 2 : mark + owner;
  }
  const std::string failure = message_of([&] {
    comm.run({kind, std::as_bytes(std::span(in)), std::as_writable_bytes(std::span(out)), root,
              collectives::make_combiner<int>(plus{})});
  });
  EXPECT_TRUE(failure.empty() ? out == expected : may_fail)
      << name_of(kind) << " of " << n << ", call " << mark << ": " << failure;
}

/// Calls `fault(kind, n, root, is_culprit)` and then a good call, many times.
template <class Fault>
void expect_good_calls_between(communicator& comm, int rounds, Fault fault) {
  std::mt19937 common(comm.size());
  const auto any_rank = [&] { return static_cast<int>(common() % comm.size()); };
  const auto any_kind = [&] { return collectives::all_collectives[1 + common() % 10]; };
  const auto any_length = [&] { return std::array{1, 300, 1500, 3000, 90000}[common() % 5]; };
  for (int round = 0; round < rounds; ++round) {
    const collective kind = any_kind();
    const int n = any_length(), root = any_rank();
    fault(kind, n, root, any_rank() == comm.rank());
    // Often of the same shape, which is most easily confused with it.
    const bool repeats = common() % 2 == 0;
    const collective next = repeats ? kind : any_kind();
    try_call(comm, next, repeats ? n : any_length(), root, 100 * round, false);
  }
}

TEST(Failure, ARefusalOnOneRankSpoilsNoOtherResult) {
  const auto body = [](communicator& comm) {
    expect_good_calls_between(
        comm, 40, [&](collective kind, std::size_t n, int root, bool refuses) {
          if (!refuses) return try_call(comm, kind, n, root, -7000, true);
          const auto blocks = blocks_of(kind, comm.rank(), comm.size(), root);
          if (blocks.in == 0 || blocks.out == 0) {
            return comm.withdraw(kind, n * sizeof(int), root,
                                 collectives::make_combiner<int>(plus{}));
          }
          const bool is_dealt = kind == collective::scatter || kind == collective::reduce_scatter;
          std::vector<int> in(blocks.in * n + is_dealt), out(blocks.out * n + !is_dealt);
          EXPECT_THROW(
              comm.run({kind, std::as_bytes(std::span(in)), std::as_writable_bytes(std::span(out)),
                        root, collectives::make_combiner<int>(plus{})}),
              std::invalid_argument);
        });
  };
  test::for_each_group({5, 2}, test::both_ways(body));
  test::for_each_group({7, 5}, test::on_several_nodes(body));
}

TEST(Failure, InSharedMemoryNorDoesAnotherLength) {
  test::for_each_group({3, 2}, [](communicator& comm) {
    int round = 0;
    expect_good_calls_between(
        comm, 60, [&](collective kind, std::size_t n, int root, bool differs) {
          const std::size_t other = std::array{std::size_t{0}, n / 7, 2 * n}[round++ % 3];
          try_call(comm, kind, differs ? other : n, root, -7000, true);
        });
  });
}

TEST(Failure, AMessageOfAnEarlierCallIsNeverTakenForAResult) {
  test::for_each_group({2}, [](communicator& group) {
    communicator comm(group.native(), {.shared_memory = false});
    try_call(comm, collective::gather, comm.rank(), 0, 7000, false);
    for (const int mark : {1, 2, 3})
      try_call(comm, collective::reduce, 1, 0, mark, comm.rank() == 0);
  });
}

TEST(Failure, AnInitIsTakenExactlyOrRefused) {
  test::for_each_group({2}, test::both_ways([](communicator& comm) {
                         const std::vector<int> in(700, 3);
                         std::vector<int> out(700, -1);
                         const auto refusal = message_of<std::invalid_argument>;
                         EXPECT_CONTAINS(refusal([&] { comm.exclusive_scan(in, out, 0.5); }),
                                         "init does not fit int32");
                         EXPECT_CONTAINS(
                             refusal([&] { comm.exclusive_scan(in, out, INT64_MAX, minimum{}); }),
                             "init");
                         EXPECT_EQ(out, std::vector<int>(700, -1));
                         comm.exclusive_scan(in, out, 2.0);
                         EXPECT_EQ(out, std::vector<int>(700, 2 + 3 * comm.rank()));
                       }));
}

TEST(Failure, MpiErrorsBecomeExceptions) {
  communicator comm(MPI_COMM_SELF);
  collectives::schedule steps;
  steps.wait(steps.signal(5));
  EXPECT_CONTAINS(message_of([&] { comm.executor().run(steps, arrays{}); }), "MPI_Send failed: ");
}

TEST(Failure, AMessageOfTheWrongLengthIsNeverTakenForAResult) {
  test::for_each_group(
      {2}, test::both_ways([](communicator& comm) {
        std::vector<int> data(2 + comm.rank());
        const char* too_long =
            comm.uses_shared_memory() ? "12 bytes arrived in place of 8" : "runcate";
        EXPECT_CONTAINS(message_of([&] { comm.allreduce(data, data); }),
                        comm.rank() == 0 ? too_long : "8 bytes arrived in place of 12");
        expect_usable(comm);
      }));
}

TEST(Failure, AnOperatorsExceptionReachesEveryRankThatDependsOnIt) {
  test::for_each_group({7, 2}, [](communicator& comm) {
    const auto picky = [&](int a, int b) {
      return comm.rank() == 0 ? throw std::range_error("no") : a + b;
    };
    comm.use(collective::allreduce, "rabenseifner", /*segment_bytes=*/20000);
    std::vector<int> data(12000);
    EXPECT_CONTAINS(message_of<std::runtime_error>([&] { comm.allreduce(data, data, picky); }),
                    comm.rank() == 0 ? "no" : "the call failed on rank");
    expect_usable(comm);
  });
}

TEST(Failure, TheCheckNamesRanksThatDisagree) {
  test::for_each_group({5, 2}, [](communicator& group) {
    const bool odd_one = group.rank() == 1;
    if (odd_one) setenv("UPSWEEP_CHECK", "1", 1);
    communicator comm(group.native());
    unsetenv("UPSWEEP_CHECK");

    std::vector<int> data(4);
    const auto fewer = std::span(data).first(odd_one ? 3 : 4);
    comm.use(collective::barrier, "dissemination");
    EXPECT_CONTAINS(message_of([&] { odd_one ? comm.barrier() : comm.scan(data, data); }),
                    "the ranks disagree: rank 1 calls barrier (dissemination), but rank");
    EXPECT_CONTAINS(message_of([&] { comm.allreduce(fewer, fewer); }),
                    "rank 1 calls allreduce on blocks of 3 elements of 4 bytes");
    EXPECT_CONTAINS(message_of([&] { comm.broadcast(data, odd_one ? 1 : 0); }),
                    "rank 1 calls broadcast on blocks of 16 bytes with root 1");
    EXPECT_CONTAINS(
        message_of<std::exception>([&] { comm.scan(data, fewer); }),
        odd_one ? "the output has 3" : "rank 1 calls scan with arguments that it refuses");
    if (odd_one) comm.use(collective::barrier, "tournament");
    EXPECT_CONTAINS(message_of([&] { comm.barrier(); }), "rank 1 calls barrier (tournament)");
    expect_usable(comm);
  });
}

}  // namespace
}  // namespace upsweep::mpi
