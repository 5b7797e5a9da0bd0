// MPI_Iallreduce and MPI_Reduce_scatter: their bits, and the life of a request.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "mpi/pmpi/program.hpp"

namespace upsweep::test {
namespace {

/// Few enough for the host to carry, and enough for each of the schedules.
constexpr std::array lengths{3, 1001, 30011};

/// A sum of floats that round, which is started at once.
struct started_sum {
  started_sum(int n, MPI_Comm comm, bool in_place = false) : in(terms(n)), out(n, -1) {
    if (in_place) out = in;
    EXPECT_EQ(MPI_Iallreduce(in_place ? MPI_IN_PLACE : in.data(), out.data(), n, MPI_FLOAT, MPI_SUM,
                             comm, &request),
              MPI_SUCCESS);
  }

  void expect_done() const {
    int wrong = 0;
    for (int i = 0; i < std::ssize(out); ++i)
      wrong += out[i] != grouped_sum(0, size_of(), i, false);
    EXPECT_EQ(wrong, 0) << "of " << out.size();
  }

  void wait() {
    EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    expect_done();
  }

  std::vector<float> in, out;
  MPI_Request request = MPI_REQUEST_NULL;
};

/// A new communicator's short calls go another way than its later ones.
void for_each_length(const std::function<void(int, MPI_Comm)>& body) {
  for (const int n : lengths) {
    MPI_Comm comm = copy_of();
    body(n, comm);
    MPI_Comm_free(&comm);
  }
}

TEST(Iallreduce, HasTheFixedGroupingOnEveryCall) {
  for_each_length([](int n, MPI_Comm comm) {
    for (int call = 0; call < (n < 10 ? 20 : 2); ++call) started_sum(n, comm, call % 2 == 1).wait();
    started_sum(0, comm).wait();
  });
}

TEST(Iallreduce, CompletesInEveryWaitAndTestBesideOtherRequests) {
  // Each is repeated until the second of three requests is null.
  int flag = 0, index = 0, indices[3] = {};
  MPI_Status statuses[3];
  const std::map<std::string, std::function<void(MPI_Request*)>> ways{
      {"Wait", [&](MPI_Request* r) { MPI_Wait(r + 1, statuses); }},
      {"PMPI_Wait", [&](MPI_Request* r) { PMPI_Wait(r + 1, statuses); }},
      {"Waitall", [&](MPI_Request* r) { MPI_Waitall(3, r, statuses); }},
      {"Waitany", [&](MPI_Request* r) { MPI_Waitany(3, r, &index, statuses); }},
      {"Waitsome", [&](MPI_Request* r) { MPI_Waitsome(3, r, &index, indices, statuses); }},
      {"Test", [&](MPI_Request* r) { MPI_Test(r + 1, &flag, statuses); }},
      {"Testall", [&](MPI_Request* r) { MPI_Testall(3, r, &flag, statuses); }},
      {"Testany", [&](MPI_Request* r) { MPI_Testany(3, r, &index, &flag, statuses); }},
      {"Testsome", [&](MPI_Request* r) { MPI_Testsome(3, r, &index, indices, statuses); }}};
  for_each_length([&](int n, MPI_Comm comm) {
    for (const auto& [name, way] : ways) {
      SCOPED_TRACE(name);
      started_sum sum(n, comm);
      MPI_Request requests[3] = {MPI_REQUEST_NULL, sum.request};
      MPI_Ibarrier(comm, &requests[2]);
      while (requests[1] != MPI_REQUEST_NULL) way(requests);
      sum.expect_done();
      MPI_Waitall(3, requests, statuses);
    }
    started_sum sum(n, comm);
    for (flag = 0; flag == 0;) MPI_Request_get_status(sum.request, &flag, statuses);
    sum.expect_done();
    sum.out[0] = 0;  // which is the program's again
    MPI_Wait(&sum.request, statuses);
    EXPECT_EQ(sum.out[0], 0);
#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
    started_sum other(n, comm);
    for (flag = 0; flag == 0;) MPI_Request_get_status_all(1, &other.request, &flag, statuses);
    other.expect_done();
    other.wait();
#endif
  });
}

TEST(Iallreduce, GoesOnWhileARankIsInAnotherCall) {
  MPI_Comm other = copy_of();
  MPI_Barrier(other);
  int word = 0;
  const std::function<void(int)> calls[] = {
      [&](int stuck) {
        if (rank_in() == (stuck + 1) % size_of()) MPI_Send(&word, 1, MPI_INT, stuck, 0, other);
        if (rank_in() != stuck) return;
        MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE);
      },
      [&](int) { MPI_Barrier(other); },
      [&](int) { MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_MAX, other); },
      [&](int) { PMPI_Barrier(other); },
      [&](int) {
        MPI_Comm made = copy_of(other);
        MPI_Comm_free(&made);
      }};
  for_each_length([&](int n, MPI_Comm comm) {
    for (const int stuck : {0, size_of() - 1}) {
      for (const auto& call : calls) {
        // The others start only once this rank has, and so a start that waited would hang.
        if (rank_in() != stuck) PMPI_Barrier(other);
        started_sum sum(n, comm);
        if (rank_in() == stuck) PMPI_Barrier(other);
        if (rank_in() != stuck) sum.wait();
        call(stuck);
        sum.wait();
      }
    }
  });
  MPI_Comm_free(&other);
}

TEST(Iallreduce, ManyAreOpenAtOnceAndEndInAnyOrder) {
  MPI_Comm comms[] = {copy_of(), copy_of()};
  std::vector<started_sum> sums;
  sums.reserve(80);
  for (int turn = 0; turn < 2; ++turn) {
    MPI_Comm comm = comms[(turn + rank_in()) % 2];
    for (int call = 0; call < 40; ++call)
      sums.emplace_back(1 + call * call * (comm == comms[0]), comm);
  }
  std::shuffle(sums.begin(), sums.end(), std::mt19937(rank_in()));
  for (started_sum& sum : sums) sum.wait();
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

TEST(Iallreduce, ThreadsCallAtOnceOnTheirOwnCommunicators) {
  std::vector<MPI_Comm> comms{copy_of(), copy_of(), copy_of()};
  std::vector<std::jthread> threads;
  threads.reserve(comms.size());
  for (MPI_Comm& comm : comms) {
    threads.emplace_back([&comm] {
      for (int call = 0; call < 8; ++call) started_sum(1 + 100 * call, comm).wait();
      MPI_Comm_free(&comm);
    });
  }
}

MPI_Datatype spaced_floats;
bool operator_throws = false;

void add_spaced(void* left, void* right, int* count, MPI_Datatype* type) {
  EXPECT_EQ(*type, spaced_floats);
  if (operator_throws) throw std::runtime_error("no sum");
  for (int i = 0; i < *count; ++i)
    static_cast<float*>(right)[2 * i] += static_cast<float*>(left)[2 * i];
}

TEST(Iallreduce, OutlivesItsDatatypeAndOperator) {
  for_each_length([](int n, MPI_Comm comm) {
    MPI_Datatype type = spaced_floats = type_from(MPI_Type_create_resized, MPI_FLOAT, 0, 8);
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create(add_spaced, /*commute=*/1, &op);
    std::vector<float> data(2 * n, -1), expected = data;
    for (int i = 0; i < n; ++i) {
      data[2 * i] = term(rank_in(), i);
      expected[2 * i] = grouped_sum(0, size_of(), i, false);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, data.data(), n, type, op, comm, &request);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    EXPECT_TRUE(type == MPI_DATATYPE_NULL && op == MPI_OP_NULL);
    // These would take the place of any that were gone.
    type = type_from(MPI_Type_contiguous, 3, MPI_CHAR);
    MPI_Op_create([](void*, void*, int*, MPI_Datatype*) { ADD_FAILURE(); }, 1, &op);
    EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    EXPECT_TRUE(data == expected);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
  });
}

// Open MPI by itself crashes on this.
TEST(Iallreduce, OutlivesItsCommunicator) {
  for (const int n : lengths) {
    MPI_Comm comm = copy_of();
    started_sum sum(n, comm);
    MPI_Comm_free(&comm);
    sum.wait();
  }
}

// MPICH does not get its lock back from a function that throws.
#ifdef OPEN_MPI
TEST(Iallreduce, AnOperatorThatThrowsFailsEveryRank) {
  spaced_floats = type_from(MPI_Type_create_resized, MPI_FLOAT, 0, 8);
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add_spaced, /*commute=*/1, &op);
  operator_throws = true;
  for_each_length([&](int n, MPI_Comm comm) {
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    std::vector<float> data(2 * n);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, data.data(), n, spaced_floats, op, comm, &request);
    EXPECT_NE(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    started_sum(n, comm).wait();
  });
  operator_throws = false;
  MPI_Op_free(&op);
  MPI_Type_free(&spaced_floats);
}
#endif

TEST(Iallreduce, RefusesBadArguments) {
  MPI_Comm comm = copy_of();
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  std::array<double, 4> data{};
  MPI_Request request = MPI_REQUEST_NULL;
  const auto class_of = [&](const void* in, void* out, int n, MPI_Op op) {
    int found = MPI_SUCCESS;
    MPI_Error_class(MPI_Iallreduce(in, out, n, MPI_DOUBLE, op, comm, &request), &found);
    return found;
  };
  EXPECT_NE(class_of(&data[0], &data[2], -1, MPI_SUM), MPI_SUCCESS);
  EXPECT_EQ(class_of(&data[0], &data[2], 1, MPI_BXOR), MPI_ERR_OP);
  EXPECT_EQ(class_of(&data[0], nullptr, 1, MPI_SUM), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(&data[0], &data[1], 2, MPI_SUM), MPI_ERR_BUFFER);
  started_sum(3, comm).wait();
  MPI_Comm_free(&comm);
}

TEST(Iallreduce, NeedsLittleMemoryAndGivesItBack) {
  const auto in_use = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const int n = 1 << 18;
  std::vector<int> data(n, 1);
  const auto once = [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, data.data(), n, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    const double during = in_use();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return during;
  };
  once();
  const double before = in_use(), array = n * sizeof(int);
  EXPECT_LT(once(), before + 2.5 * array);
  EXPECT_LT(in_use(), before + 0.5 * array);
}

TEST(ReduceScatter, HasTheFixedGroupingForAnyCounts) {
  const int rank = rank_in(), size = size_of();
  const std::function<int(int)> shapes[] = {
      [](int) { return 7; },
      [](int) { return 0; },
      [](int r) { return 5 * r; },
      [](int r) { return r == 1 ? 50 : 2; },
      [&](int r) { return r == size - 1 ? 9 : 0; },
      [&](int r) { return r == 2 ? 0 : 600 * size + r * 500; }};
  on_every_route([&](MPI_Comm comm) {
    for (const auto& shape : shapes) {
      std::vector<int> counts(size);
      for (int r = 0; r < size; ++r) counts[r] = shape(r);
      const int before = std::reduce(counts.begin(), counts.begin() + rank);
      const std::vector<float> in = terms(std::reduce(counts.begin(), counts.end()));
      std::vector<float> expected(counts[rank]), out = expected, given = in;
      for (int i = 0; i < counts[rank]; ++i) expected[i] = grouped_sum(0, size, before + i, false);
      MPI_Reduce_scatter(given.data(), out.data(), counts.data(), MPI_FLOAT, MPI_SUM, comm);
      EXPECT_TRUE(out == expected && given == in);
      MPI_Reduce_scatter(MPI_IN_PLACE, given.data(), counts.data(), MPI_FLOAT, MPI_SUM, comm);
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), given.begin()));
    }
  });
}

TEST(ReduceScatter, ARankWithoutInputFailsTheOthers) {
  on_every_route([](MPI_Comm comm) {
    for (const int least : {1, 1000 * size_of()}) {
      std::vector<int> counts(size_of());
      std::iota(counts.begin(), counts.end(), least);
      std::vector<int> in(std::reduce(counts.begin(), counts.end()), 1), out(counts[rank_in()]);
      const auto call = [&](const int* input) {
        return MPI_Reduce_scatter(input, out.data(), counts.data(), MPI_INT, MPI_SUM, comm);
      };
      EXPECT_NE(call(rank_in() == 1 ? nullptr : in.data()), MPI_SUCCESS);
      EXPECT_EQ(call(in.data()), MPI_SUCCESS);
      EXPECT_EQ(out, std::vector(out.size(), size_of()));
    }
  });
}

}  // namespace
}  // namespace upsweep::test
