// Wrong calls and failures give a message that names the cause, and leave no rank waiting.
#include <array>
#include <cstdlib>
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
