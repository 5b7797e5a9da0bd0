// An answer depends on the arguments alone: not on earlier calls, handles, or the way a call goes.
#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <limits>
#include <vector>

#include "mpi/pmpi/program.hpp"
#include "support/caller.hpp"

namespace upsweep::test {
namespace {

void expect_scan_in_rank_order(MPI_Comm comm) {
  const int one = 1;
  int ranks = 0;
  MPI_Scan(&one, &ranks, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(ranks, rank_in(comm) + 1);
}

int scan_twice(MPI_Comm comm, int, void*, void*) {
  expect_scan_in_rank_order(comm);
  expect_scan_in_rank_order(comm);
  return MPI_SUCCESS;
}

TEST(History, ACallInADeleteCallbackLeavesNothingToTheNextOwnerOfTheHandle) {
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, scan_twice, &key, nullptr);
  // Fortran's bindings call the PMPI name.
  for (const auto free : {MPI_Comm_free, PMPI_Comm_free, MPI_Comm_disconnect}) {
    for (int round = 0; round < 6; ++round) {
      MPI_Comm comm = MPI_COMM_NULL;
      MPI_Comm_split(MPI_COMM_WORLD, 0, round % 2 == 0 ? rank_in() : -rank_in(), &comm);
      if (round % 3 == 0) expect_scan_in_rank_order(comm);
      MPI_Comm_set_attr(comm, key, nullptr);
      if (round % 3 == 1) expect_scan_in_rank_order(comm);
      free(&comm);
    }
  }
  MPI_Comm_free_keyval(&key);
}

// MPICH 5 runs the callbacks only when the request ends.
TEST(History, NorDoesOneOnACommunicatorThatIsFreedWithARequestOpen) {
  std::array<int, 2> keys{};
  for (int& key : keys) MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, scan_twice, &key, nullptr);
  for (int round = 0; round < 12; ++round) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, round % 2 == 0 ? rank_in() : -rank_in(), &comm);
    if (round % 3 == 0) expect_scan_in_rank_order(comm);
    for (const int key : keys) MPI_Comm_set_attr(comm, key, nullptr);
    if (round % 3 == 1) expect_scan_in_rank_order(comm);
    MPI_Request open = MPI_REQUEST_NULL;
    if (round < 6 || rank_in() == 0) {
      MPI_Irecv(nullptr, 0, MPI_INT, rank_in(comm), 0, comm, &open);
      MPI_Send(nullptr, 0, MPI_INT, rank_in(comm), 0, comm);
    }
    MPI_Comm_free(&comm);
    MPI_Wait(&open, MPI_STATUS_IGNORE);
  }
  for (int& key : keys) MPI_Comm_free_keyval(&key);
}

/// Ranks from 2 on have the last of `values`. The arrays are long enough for the host's vector
/// code.
template <class T>
void expect_reduced(MPI_Comm comm, MPI_Datatype type, MPI_Op op, std::array<T, 3> values,
                    T expected) {
  const int n = 64, rank = rank_in(comm), size = size_of(comm);
  const std::vector<T> in(n * size, values[std::min(rank, 2)]);
  std::vector<T> all(n), own(n), scanned(n);
  MPI_Allreduce(in.data(), all.data(), n, type, op, comm);
  MPI_Reduce_scatter_block(in.data(), own.data(), n, type, op, comm);
  MPI_Scan(in.data(), scanned.data(), n, type, op, comm);
  EXPECT_EQ(all, std::vector<T>(n, expected));
  EXPECT_EQ(own, std::vector<T>(n, expected));
  EXPECT_EQ(scanned, std::vector<T>(n, rank == 0 ? values[0] : expected));
}

TEST(History, IntegersAreRightOnEveryCallOfEveryCommunicator) {
  on_every_route([](MPI_Comm comm) {
    expect_reduced<unsigned long>(comm, MPI_UNSIGNED_LONG, MPI_MIN, {4, ULONG_MAX, 9}, 4);
    expect_reduced<unsigned>(comm, MPI_UNSIGNED, MPI_MAX, {1, 1U << 31, 0}, 1U << 31);
    expect_reduced<unsigned char>(comm, MPI_UNSIGNED_CHAR, MPI_SUM, {200, 200, 0}, 144);
    expect_reduced<short>(comm, MPI_SHORT, MPI_SUM, {30000, 30000, 0}, -5536);
  });
}

void expect_reduces_of_three_six_nine(MPI_Comm comm, bool may_fail) {
  for (const int share : {1, 2, 3}) {
    const int own = rank_in(comm) < 2 ? share * (rank_in(comm) + 1) : 0;
    int sum = 0;
    const int code = MPI_Reduce(&own, &sum, 1, MPI_INT, MPI_SUM, 0, comm);
    EXPECT_TRUE(code == MPI_SUCCESS || may_fail);
    EXPECT_TRUE(rank_in(comm) != 0 || code != MPI_SUCCESS || sum == 3 * share) << sum;
  }
}

TEST(History, ACountErrorOnTheRootLeavesNoMessageToLaterCalls) {
  on_every_route([](MPI_Comm comm) {
    const bool is_root = rank_in(comm) == 0;
    const std::array stale{7000, 7000};
    std::vector<int> all(2 * size_of(comm));
    for (const int received : {1, -1}) {
      const int code = MPI_Gather(&stale, 2, MPI_INT, all.data(), received, MPI_INT, 0, comm);
      EXPECT_TRUE(code != MPI_SUCCESS || !is_root);
      expect_reduces_of_three_six_nine(comm, false);
    }
    // Over messages, this leaves the root no way to know what the others have sent.
    MPI_Gather(&stale, is_root ? 0 : 2, MPI_INT, all.data(), 0, MPI_INT, 0, comm);
    expect_reduces_of_three_six_nine(comm, true);
  });
}

TEST(History, ArraysThatOverlapAreRefusedWhicheverWayACallGoes) {
  on_every_route([](MPI_Comm comm) {
    std::array data{1, 2, 3, 4, 5};
    int kind = MPI_SUCCESS;
    MPI_Error_class(MPI_Allreduce(&data[0], &data[1], 4, MPI_INT, MPI_SUM, comm), &kind);
    EXPECT_EQ(kind, MPI_ERR_BUFFER);
    EXPECT_EQ(data, (std::array{1, 2, 3, 4, 5}));
    expect_scan_in_rank_order(comm);
  });
}

void add_where_the_type_says(void* left, void* right, int* count, MPI_Datatype* type) {
  MPI_Aint start = 0, length = 0, lower = 0, extent = 0;
  MPI_Type_get_true_extent(*type, &start, &length);
  MPI_Type_get_extent(*type, &lower, &extent);
  const auto at = [&](void* base, int i) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the base may be MPI_BOTTOM
    return reinterpret_cast<int*>(reinterpret_cast<MPI_Aint>(base) + start + i * extent);
  };
  for (int i = 0; i < *count; ++i) *at(right, i) += *at(left, i);
}

TEST(History, AUsersOperatorTakesResizedAbsoluteAddresses) {
  MPI_Op add = MPI_OP_NULL;
  MPI_Op_create(add_where_the_type_says, 1, &add);
  std::array<int, 4> data{};
  MPI_Aint place = 0;
  MPI_Get_address(&data, &place);
  MPI_Datatype absolute = type_from(MPI_Type_create_hindexed_block, 1, 1, &place, MPI_INT);
  const int n = size_of();
  for (const MPI_Aint extent : {MPI_Aint{8}, MPI_Aint{1} << 50}) {
    MPI_Datatype resized = type_from(MPI_Type_create_resized, absolute, 0, extent);
    const int count = extent == 8 ? 2 : 1;
    data = {1, 2, 3, 4};
    MPI_Allreduce(MPI_IN_PLACE, MPI_BOTTOM, count, resized, add, MPI_COMM_WORLD);
    EXPECT_EQ(data, (std::array{n, 2, count == 2 ? 3 * n : 3, 4}));
#ifdef OPEN_MPI  // MPICH's own MPI_Pack needs more, and the standard ABI does not name it
    on_a_small_stack([&] { MPI_Scan(MPI_IN_PLACE, MPI_BOTTOM, 1, resized, add, MPI_COMM_WORLD); });
    EXPECT_EQ(data[0], n * (rank_in() + 1));
#endif
    MPI_Type_free(&resized);
  }
  MPI_Type_free(&absolute);
  MPI_Op_free(&add);
}

struct double_int {
  double value;
  int index;
};

TEST(History, ExtremesWithALocationIgnoreTheOrderAndOneRanksMode) {
  const double tiny = std::numeric_limits<double>::denorm_min(), nan = std::nan("");
  for (const int odd_rank : {0, size_of() - 1}) {
    const bool is_odd = rank_in() == odd_rank;
    const int index = is_odd ? 5 : 3;
    const std::array<double_int, 3> in{
        {{is_odd ? nan : 1, index}, {is_odd ? 0.0 : -0.0, index}, {is_odd ? tiny : 0, index}}};
    for (const float_mode mode : unusual_modes) {
      std::array<double_int, 3> most{}, least{};
      in_mode(rank_in() == 1 ? mode : float_mode::standard, [&] {
        MPI_Allreduce(&in, &most, 3, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
        MPI_Allreduce(&in, &least, 3, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
      });
      EXPECT_TRUE(std::isnan(most[0].value) && std::isnan(least[0].value));
      EXPECT_TRUE(!std::signbit(most[1].value) && std::signbit(least[1].value));
      EXPECT_TRUE(most[2].value == tiny && least[2].value == 0);
      EXPECT_EQ((std::array{most[0].index, most[1].index, most[2].index}), (std::array{5, 3, 5}));
      EXPECT_EQ((std::array{least[0].index, least[1].index, least[2].index}),
                (std::array{5, 3, 3}));
    }
  }
}

TEST(History, AComplexProductIgnoresFlushToZeroOnOneRank) {
  using number = std::complex<float>;
  const float tiny = std::numeric_limits<float>::min();
  const number own = rank_in() == 0 ? number(tiny, -tiny) : rank_in() == 1 ? 0.25F : 1;
  number product;
  in_mode(rank_in() == 1 ? float_mode::flushing : float_mode::standard,
          [&] { MPI_Allreduce(&own, &product, 1, MPI_C_FLOAT_COMPLEX, MPI_PROD, MPI_COMM_WORLD); });
  EXPECT_EQ(product, number(tiny / 4, -tiny / 4));
}

TEST(Checked, TwoRootsFailOnEveryRank) {
  if (std::getenv("UPSWEEP_CHECK") == nullptr) GTEST_SKIP() << "it needs UPSWEEP_CHECK=1";
  on_every_route([](MPI_Comm comm) {
    int value = 0;
    EXPECT_EQ(MPI_Bcast(&value, 1, MPI_INT, /*root=*/rank_in(comm), comm), MPI_ERR_ARG);
    expect_scan_in_rank_order(comm);
  });
}

TEST(Checked, SoDoesACountOfZeroOnOne) {
  if (std::getenv("UPSWEEP_CHECK") == nullptr) GTEST_SKIP() << "it needs UPSWEEP_CHECK=1";
  on_every_route([](MPI_Comm comm) {
    int value = 0;
    EXPECT_EQ(MPI_Allreduce(MPI_IN_PLACE, &value, 0, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    const int count = rank_in(comm) == 0 ? 0 : 1;
    EXPECT_EQ(MPI_Allreduce(MPI_IN_PLACE, &value, count, MPI_INT, MPI_SUM, comm), MPI_ERR_ARG);
    expect_scan_in_rank_order(comm);
  });
}

// Last, since it leaves the drop-in no duplicates.
TEST(LastChurn, FailedCallsDoNotUseUpTheHostsCommunicators) {
  constexpr int more_than_mpich_has = 2100;
  for (int round = 0; round < more_than_mpich_has; ++round) {
    MPI_Comm comm = copy_of();
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int call = 0; call < 17; ++call) EXPECT_EQ(MPI_Barrier(comm), MPI_SUCCESS);
    EXPECT_NE(MPI_Bcast(&round, 1, MPI_INT, /*root=*/size_of(), comm), MPI_SUCCESS);
    MPI_Comm_free(&comm);
  }
}

}  // namespace
}  // namespace upsweep::test
