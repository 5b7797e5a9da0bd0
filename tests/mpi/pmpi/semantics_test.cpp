// What the standard asks beyond results, and what upsweep adds.
#include <malloc.h>

#include <array>
#include <chrono>
#include <cmath>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "mpi/pmpi/program.hpp"

namespace upsweep::test {
namespace {

void expect_usable(MPI_Comm comm, double value = 1) {
  double sum = 0;
  EXPECT_EQ(MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, comm), MPI_SUCCESS);
  EXPECT_EQ(sum, value * size_of(comm));
}

void expect_upsweeps_bits(MPI_Comm comm, int n) {
  const int rank = rank_in(), size = size_of();
  std::vector<float> in = terms(n), sums(n), prefixes(n), block(n / size);
  MPI_Allreduce(in.data(), sums.data(), n, MPI_FLOAT, MPI_SUM, comm);
  MPI_Scan(in.data(), prefixes.data(), n, MPI_FLOAT, MPI_SUM, comm);
  MPI_Reduce_scatter_block(in.data(), block.data(), n / size, MPI_FLOAT, MPI_SUM, comm);
  int wrong = 0;
  for (int i = 0; i < n; ++i) {
    wrong += sums[i] != grouped_sum(0, size, i, false);
    wrong += prefixes[i] != grouped_sum(0, rank + 1, i, true);
    wrong += i < n / size && block[i] != sums[rank * (n / size) + i];
  }
  EXPECT_EQ(wrong, 0) << n << " floats";
}

TEST(Semantics, FloatsKeepTheirBitsWhenResourcesRunOut) {
  // More than can have shared memory or a duplicate.
  std::vector<MPI_Comm> held(100);
  for (std::size_t i = 0; i < held.size(); ++i) {
    held[i] = copy_of();
    if (i % 33 == 0) expect_upsweeps_bits(held[i], 100);
    std::vector<double> costly(5000);
    MPI_Reduce(rank_in() == 0 ? MPI_IN_PLACE : costly.data(), costly.data(), 5000, MPI_DOUBLE,
               MPI_SUM, 0, held[i]);
    if (i % 33 == 0) expect_upsweeps_bits(held[i], 20011);
  }
  for (MPI_Comm& comm : held) MPI_Comm_free(&comm);
}

// Not in the random sequence, since MPICH 4.0 compares them as signed.
TEST(Semantics, UnsignedValuesCompareAsUnsigned) {
  unsigned most = rank_in() == 0 ? 1U << 31 : 1;
  unsigned long least = rank_in() == 0 ? 1 : ~0UL;
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UNSIGNED, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_UNSIGNED_LONG, MPI_MIN, MPI_COMM_WORLD);
  EXPECT_EQ(most, 1U << 31);
  EXPECT_EQ(least, 1U);
}

TEST(Semantics, RanksMayLayOutOneMessageDifferently) {
  const int rank = rank_in(), size = size_of();
  MPI_Datatype four = type_from(MPI_Type_contiguous, 4, MPI_INT);
  MPI_Datatype spaced = type_from(MPI_Type_create_resized, MPI_INT, 0, 8);
  for (const int n : {4, 4000, 40000}) {
    std::vector<int> data(2 * n, -1), expected = data;
    const int stride = rank == size - 1 ? 2 : 1;
    for (int i = 0; i < n; ++i) expected[i * stride] = i;
    if (rank == 0) data = expected;
    MPI_Bcast(data.data(), rank == 0 ? n / 4 : n,
              rank == 0     ? four
              : stride == 2 ? spaced
                            : MPI_INT,
              0, MPI_COMM_WORLD);
    EXPECT_EQ(data, expected);
  }
  MPI_Type_free(&four);
  MPI_Type_free(&spaced);
}

TEST(Semantics, ATypeWithoutGapsMayStillReorder) {
  // These halves differ only in the high byte of their positions.
  for (const std::array<int, 2> starts : {std::array{0, 64}, std::array{64, 0}}) {
    MPI_Datatype halves = type_from(MPI_Type_create_indexed_block, 2, 64, starts.data(), MPI_INT);
    std::vector<int> data(128);
    std::iota(data.begin(), data.end(), 1000 * rank_in());
    const bool is_root = rank_in() == 0;
    MPI_Bcast(data.data(), is_root ? 128 : 1, is_root ? MPI_INT : halves, 0, MPI_COMM_WORLD);
    EXPECT_EQ(data[0], is_root ? 0 : starts[0]);
    MPI_Type_free(&halves);
  }
}

TEST(Semantics, TakesAbsoluteAddressesAndNegativeExtents) {
  std::array<int, 3> data{rank_in(), rank_in() + 10, rank_in() + 20};
  std::array<MPI_Aint, 2> places{};
  MPI_Get_address(&data[2], &places[0]);
  MPI_Get_address(&data[0], &places[1]);
  MPI_Datatype ends = type_from(MPI_Type_create_hindexed_block, 2, 1, places.data(), MPI_INT);
  MPI_Bcast(MPI_BOTTOM, 1, ends, 1, MPI_COMM_WORLD);
  EXPECT_EQ(data, (std::array{1, rank_in() + 10, 21}));

  MPI_Datatype backwards = type_from(MPI_Type_create_resized, MPI_INT, 0, -4);
  std::vector<int> ranks(size_of()), expected(ranks.size());
  std::iota(expected.rbegin(), expected.rend(), 10);
  MPI_Allgather(&data[1], 1, MPI_INT, &ranks.back(), 1, backwards, MPI_COMM_WORLD);
  EXPECT_EQ(ranks, expected);
  MPI_Type_free(&ends);
  MPI_Type_free(&backwards);
}

TEST(Semantics, IgnoresWhatIsNotSignificant) {
  const int rank = rank_in(), one = 1;
  MPI_Datatype empty = type_from(MPI_Type_contiguous, 0, MPI_INT);
  EXPECT_EQ(MPI_Allreduce(nullptr, nullptr, 0, MPI_INT, MPI_SUM, MPI_COMM_WORLD), MPI_SUCCESS);
  EXPECT_EQ(MPI_Bcast(nullptr, rank == 0 ? 5 : 0, rank == 0 ? empty : MPI_INT, 0, MPI_COMM_WORLD),
            MPI_SUCCESS);
  MPI_Type_free(&empty);

  int before = -1;
  MPI_Exscan(&one, rank == 0 ? nullptr : &before, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(before, rank == 0 ? -1 : rank);
  std::vector<int> all(size_of(), 1);
  if (rank == 0) {
    MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, all.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
    EXPECT_EQ(all.back(), size_of() - 1);
  } else {
    MPI_Gather(&rank, 1, MPI_INT, nullptr, -1, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  }
}

TEST(Semantics, ARankThatNeverWaitsStillMovesItsMessages) {
  // Spaced out, so that the receiver cannot fetch it without the sender's help. MPICH 5 sends 8 KiB
  // for each probe, and so needs 130 rounds.
  const int rank = rank_in(), n = 1 << 14;
  MPI_Datatype spaced = type_from(MPI_Type_vector, n, 1, 2, MPI_DOUBLE);
  std::vector<double> data(2 * n);
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Isend(data.data(), 1, spaced, 1, 0, MPI_COMM_WORLD, &pending);
  if (rank == 1) MPI_Irecv(data.data(), 1, spaced, 0, 0, MPI_COMM_WORLD, &pending);
  int arrived = 0;
  for (int round = 0; round < 300 && arrived == 0; ++round) {
    if (rank == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (rank == 1) MPI_Test(&pending, &arrived, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &arrived, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  EXPECT_NE(arrived, 0);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  MPI_Type_free(&spaced);
}

TEST(Semantics, NanAndZerosCompareAlikeFromACommunicatorsFirstCall) {
  MPI_Comm comm = copy_of();
  const bool first = rank_in() == 0;
  std::array<double, 4> most{first ? NAN : 1, first ? 1 : NAN, first ? -0.0 : 0.0,
                             first ? 0.0 : -0.0};
  MPI_Allreduce(MPI_IN_PLACE, most.data(), 4, MPI_DOUBLE, MPI_MAX, comm);
  EXPECT_TRUE(std::isnan(most[0]) && std::isnan(most[1]));
  EXPECT_FALSE(std::signbit(most[2]) || std::signbit(most[3]));
  MPI_Comm_free(&comm);
}

int handler_calls = 0, handled_code = MPI_SUCCESS;
void count_error(MPI_Comm*, int* code, ...) {
  ++handler_calls;
  handled_code = *code;
}

TEST(Semantics, ErrorsReachTheHandlerOnceAndAreReturned) {
  MPI_Comm comm = copy_of();
  MPI_Errhandler counting = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(count_error, &counting);
  MPI_Comm_set_errhandler(comm, counting);
  const auto expect_error = [](int code, int expected_class) {
    int found = MPI_SUCCESS;
    MPI_Error_class(handled_code, &found);
    EXPECT_EQ(found, expected_class);
    // Of its own errors, MPICH 5 returns none that a user's handler has had.
    const bool is_upsweeps = found == MPI_ERR_BUFFER || found == MPI_ERR_TRUNCATE;
    EXPECT_TRUE(code == handled_code || (code == MPI_SUCCESS && !is_upsweeps));
    EXPECT_EQ(std::exchange(handler_calls, 0), 1);
  };
  std::array<double, 64> in{}, out{};
  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &uncommitted);
  expect_error(MPI_Bcast(&in, 1, MPI_INT, size_of(), comm), MPI_ERR_ROOT);
  expect_error(MPI_Bcast(&in, -1, MPI_INT, 0, comm), MPI_ERR_COUNT);
  expect_error(MPI_Bcast(&in, 1, MPI_DATATYPE_NULL, 0, comm), MPI_ERR_TYPE);
  expect_error(MPI_Bcast(&in, 1, uncommitted, 0, comm), MPI_ERR_TYPE);
  expect_error(MPI_Bcast(nullptr, 1, MPI_INT, 0, comm), MPI_ERR_BUFFER);
  expect_error(MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_BXOR, comm), MPI_ERR_OP);
  expect_error(MPI_Scan(&in, &out, 1, MPI_DOUBLE, MPI_OP_NULL, comm), MPI_ERR_OP);
  expect_error(MPI_Allgather(&in, 2, MPI_INT, &out, 1, MPI_INT, comm), MPI_ERR_TRUNCATE);
  expect_usable(comm);
  MPI_Type_free(&uncommitted);
  MPI_Errhandler_free(&counting);
  MPI_Comm_free(&comm);
}

TEST(Semantics, InterCommunicatorsWork) {
  const int side = rank_in() % 2, one = 1;
  MPI_Comm half = MPI_COMM_NULL, both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &both);
  int others = 0;
  MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, both);
  EXPECT_EQ(others, size_of() - size_of(half));
  MPI_Comm_free(&both);
  MPI_Comm_free(&half);
}

TEST(Semantics, ThreadsCallAtOnceOnTheirOwnCommunicators) {
  std::vector<MPI_Comm> comms{copy_of(), copy_of(), copy_of()};
  std::vector<std::jthread> threads;
  threads.reserve(comms.size());
  for (std::size_t t = 0; t < comms.size(); ++t) {
    threads.emplace_back([&comms, t] {
      for (int i = 0; i < 20; ++i) expect_usable(comms[t], 100.0 * static_cast<double>(t) + i);
      MPI_Comm_free(&comms[t]);
    });
  }
}

int copies = 0;

TEST(Semantics, TheProgramsAttributesAreNotCopied) {
  int key = 0;
  const auto count_copy = [](MPI_Comm, int, void*, void*, void*, int* keep) {
    ++copies;
    return *keep = 0;
  };
  MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
  MPI_Comm comm = copy_of();
  MPI_Comm_set_attr(comm, key, nullptr);
  expect_upsweeps_bits(comm, 20000);
  EXPECT_EQ(copies, 0);
  MPI_Comm_free(&comm);
}

// More than MPICH could hold, were any of them kept.
TEST(Churn, ThousandsOfCommunicatorsLeakNothing) {
  const auto churn = [](int count) {
    for (int i = 0; i < count; ++i) {
      MPI_Comm comm = copy_of();
      for (int call = 0; call < (i % 10 == 0 ? 20 : 1); ++call) expect_usable(comm, i);
      MPI_Comm_free(&comm);
    }
    return mallinfo2().uordblks;
  };
  const std::size_t warm = churn(100);
  EXPECT_LT(churn(2500), warm + 2500 * 32);
}

}  // namespace
}  // namespace upsweep::test
