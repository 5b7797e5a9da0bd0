// Every algorithm gives what the host MPI gives.
#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cli/mpi/host.hpp"
#include "mpi/support.hpp"
#include "support/support.hpp"

namespace upsweep::mpi {
namespace {

using word = std::uint64_t;

/// Composes maps x -> a x + b mod 2^32, packed as (a, b): associative, and not commutative.
word compose(word first, word second) {
  const word a = second >> 32;
  return ((a * (first >> 32)) | 1) << 32 | static_cast<std::uint32_t>(a * first + second);
}

void host_compose(void* left, void* right, int* count, MPI_Datatype*) {
  auto* results = static_cast<word*>(right);
  for (int i = 0; i < *count; ++i) results[i] = compose(static_cast<word*>(left)[i], results[i]);
}

std::vector<word> contribution_of(int rank, std::size_t n) {
  auto maps = test::random_values<word>(n, rank);
  for (word& map : maps) map |= word{1} << 32;
  return maps;
}

template <class Op>
void typed_call(communicator& comm, collective kind, std::span<const word> in, std::span<word> out,
                Op op, int root) {
  using enum collectives::collective;
  if (kind == barrier) comm.barrier();
  if (kind == broadcast) comm.broadcast(out, root);
  if (kind == reduce) comm.reduce(in, out, op, root);
  if (kind == allreduce) comm.allreduce(in, out, op);
  if (kind == allgather) comm.allgather(in, out);
  if (kind == alltoall) comm.alltoall(in, out);
  if (kind == scatter) comm.scatter(in, out, root);
  if (kind == gather) comm.gather(in, out, root);
  if (kind == reduce_scatter) comm.reduce_scatter(in, out, op);
  if (kind == scan) comm.scan(in, out, op);
  if (kind == exclusive_scan) comm.exclusive_scan(in, out, op);
}

/// Out of place, and then with two ranks in three, the root among them, in place.
template <class Op>
void compare_with_host(communicator& comm, collective kind, std::size_t n, int root, Op op,
                       MPI_Op host_op) {
  using enum collectives::collective;
  SCOPED_TRACE("count " + std::to_string(n) + ", root " + std::to_string(root));
  const auto blocks = blocks_of(kind, comm.rank(), comm.size(), root);
  const auto in = contribution_of(comm.rank(), blocks.in * n);
  const auto before = contribution_of(100 + comm.rank(), blocks.out * n);
  auto expected = before, out = before;
  EXPECT_EQ(cli::host_collective(kind, in.data(), expected.data(), static_cast<int>(n),
                                 MPI_UINT64_T, host_op, root, comm.native()),
            MPI_SUCCESS);
  const bool untouched = kind == exclusive_scan && comm.rank() == 0;
  typed_call(comm, kind, in, out, op, root);
  EXPECT_TRUE(test::same_bits(out, untouched ? before : expected));
  if (blocks.in == 0 && kind != scatter) return;

  const bool in_place = (comm.rank() + comm.size() - root) % comm.size() % 3 != 2;
  const std::size_t own = comm.rank() * n;
  std::vector<word> both(2 * (comm.size() + 1) * n);
  const auto from =
      std::span(both).subspan(kind == gather || kind == allgather ? own : 0, in.size());
  const auto to = std::span(both).subspan(!in_place         ? both.size() / 2
                                          : kind == scatter ? own
                                                            : 0,
                                          out.size());
  std::ranges::copy(in, from.begin());
  typed_call(comm, kind, from, to, op, root);
  if (!untouched) {
    EXPECT_TRUE(test::same_bits(to, expected)) << "in place";
  }
}

class HostMpi : public testing::TestWithParam<collective> {};

TEST_P(HostMpi, AgreesWithEveryAlgorithm) {
  const collective kind = GetParam();
  MPI_Op host_op = MPI_OP_NULL;
  MPI_Op_create(host_compose, /*commute=*/0, &host_op);
  test::for_each_group([&](communicator& comm) {
    const int last = has_root(kind) ? comm.size() - 1 : 0;
    // Through shared memory: in a cell, in one slot, and in several.
    compare_with_host(comm, kind, 1, last, compose, host_op);
    compare_with_host(comm, kind, 37, 0, compose, host_op);
    compare_with_host(comm, kind, 9001, last / 3, plus{}, MPI_SUM);
    for (const collectives::algorithm& method : algorithms(kind)) {
      SCOPED_TRACE(method.name);
      comm.use(kind, method.name, /*segment_bytes=*/8000);
      for (const std::size_t n : {1, 2203}) {
        const int root = n == 1 ? last : last / 2;
        if (method.order == collectives::ordering::any) {
          compare_with_host(comm, kind, n, root, plus{}, MPI_SUM);
        } else {
          compare_with_host(comm, kind, n, root, compose, host_op);
        }
      }
    }
  });
  MPI_Op_free(&host_op);
}

TEST_P(HostMpi, AgreesOnSeveralNodes) {
  const collective kind = GetParam();
  MPI_Op host_op = MPI_OP_NULL;
  MPI_Op_create(host_compose, /*commute=*/0, &host_op);
  test::for_each_group({7, 5}, test::on_several_nodes([&](communicator& comm) {
                         for (const collectives::algorithm& method : node_algorithms(kind)) {
                           SCOPED_TRACE(method.name);
                           comm.use(kind, method.name, /*segment_bytes=*/12000);
                           for (const std::size_t n : {1, 2203}) {
                             const int root = !has_root(kind) ? 0 : n == 1 ? comm.size() - 1 : 2;
                             if (method.order == collectives::ordering::any) {
                               compare_with_host(comm, kind, n, root, plus{}, MPI_SUM);
                             } else {
                               compare_with_host(comm, kind, n, root, compose, host_op);
                             }
                           }
                         }
                       }));
  MPI_Op_free(&host_op);
}

INSTANTIATE_TEST_SUITE_P(, HostMpi, testing::ValuesIn(collectives::all_collectives),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace upsweep::mpi
