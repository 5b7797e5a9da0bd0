// A host whose collectives have two levels, as Open MPI's han, MVAPICH and MPICH's SMP paths do:
// one within each node, and one among the nodes' first ranks. Each level is a call of SimGrid's
// model. The nodes are equal, and the ranks are placed by slot.
#include <algorithm>
#include <map>
#include <vector>

#include "cli/mpi/host.hpp"
#include "experiments.hpp"

namespace upsweep::simulation {
namespace {

struct levels {
  MPI_Comm node = MPI_COMM_NULL, leaders = MPI_COMM_NULL;
  int rank = 0, on_node = 0, per_node = 0, nodes = 0;
};

const levels& own_levels() {
  static std::map<int, levels> all;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  levels& own = all[rank];
  if (own.nodes != 0) return own;
  own.rank = rank;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &own.node);
  MPI_Comm_rank(own.node, &own.on_node);
  MPI_Comm_size(own.node, &own.per_node);
  MPI_Comm_split(MPI_COMM_WORLD, own.on_node == 0 ? 0 : MPI_UNDEFINED, 0, &own.leaders);
  MPI_Comm_size(MPI_COMM_WORLD, &own.nodes);
  own.nodes /= own.per_node;
  return own;
}

/// Swaps the two indices of an array of rows x columns blocks.
void transpose(const float* from, float* to, int rows, int columns, int block) {
  for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{rows} * columns; ++i) {
    std::copy_n(from + i * block, block, to + (i % columns * rows + i / columns) * block);
  }
}

/// The last rank of each node gives its total to the first, for the leaders' exclusive scan.
void scan_in_two_levels(const levels& at, const scan_arguments& call, float* total, float* carry) {
  const int n = call.count, last = at.per_node - 1;
  scan_as_mpich({call.in, call.out, n, call.exclusive, call.op, at.node});
  if (at.on_node == last) {
    std::copy_n(call.out, n, total);
    if (call.exclusive) MPI_Reduce_local(call.in, total, n, MPI_FLOAT, call.op);
    MPI_Send(total, n, MPI_FLOAT, 0, 0, at.node);
  } else if (at.on_node == 0) {
    MPI_Recv(total, n, MPI_FLOAT, last, 0, at.node, MPI_STATUS_IGNORE);
    scan_as_mpich({total, carry, n, true, call.op, at.leaders});
  }
  if (at.rank <= last) return;
  MPI_Bcast(carry, n, MPI_FLOAT, 0, at.node);
  if (call.exclusive && at.on_node == 0) return void(std::copy_n(carry, n, call.out));
  MPI_Reduce_local(carry, call.out, n, MPI_FLOAT, call.op);
}

}  // namespace

void call_in_two_levels(collectives::collective kind, const float* in, float* out, int n, MPI_Op op,
                        bool carries_values) {
  using enum collectives::collective;
  const levels& at = own_levels();
  const int k = at.per_node, p = k * at.nodes;
  const bool leads = at.on_node == 0;
  // SimGrid's reductions may write to the output on any rank.
  const std::size_t room = std::size_t{1} * n * (leads && kind == alltoall ? p * k : p);
  std::vector<float> own(carries_values ? 2 * room + 2 : 0);
  float* a = carries_values ? own.data() : folded_array(4);
  float* b = carries_values ? own.data() + room + 1 : folded_array(5);
  const auto within = [&](auto stage, const float* from, float* to, int count) {
    cli::host_collective(stage, from, to, count, MPI_FLOAT, op, 0, at.node);
  };
  const auto between = [&](const float* from, float* to, int count) {
    if (leads) cli::host_collective(kind, from, to, count, MPI_FLOAT, op, 0, at.leaders);
  };
  switch (kind) {
    case barrier:
      within(barrier, a, b, 0);
      between(a, b, 0);
      return within(broadcast, a, b, 1);
    case broadcast:
      between(in, out, n);
      return within(broadcast, in, out, n);
    case reduce:
    case allreduce:
      within(reduce, in, a, n);
      between(a, out, n);
      return kind == allreduce ? within(broadcast, in, out, n) : void();
    case gather:
    case allgather:
      within(gather, in, a, n);
      between(a, out, k * n);
      return kind == allgather ? within(broadcast, in, out, p * n) : void();
    case scatter:
      between(in, a, k * n);
      return within(scatter, a, out, n);
    case reduce_scatter:
      within(reduce, in, a, p * n);
      between(a, b, k * n);
      return within(scatter, b, out, n);
    case alltoall:
      within(gather, in, a, p * n);
      if (leads && carries_values) transpose(a, b, k, at.nodes, k * n);
      between(b, a, k * k * n);
      if (leads && carries_values) transpose(a, b, p, k, n);
      return within(scatter, b, out, p * n);
    case scan:
    case exclusive_scan:
      return scan_in_two_levels(at, {in, out, n, kind == exclusive_scan, op}, a, b);
  }
}

}  // namespace upsweep::simulation
