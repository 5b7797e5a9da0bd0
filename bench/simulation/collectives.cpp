// One call of a collective on floats, by upsweep or by a model.
#include <simgrid/actor.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "cli/mpi/host.hpp"
#include "experiments.hpp"

namespace upsweep::simulation {
namespace {

using collectives::collective;

// Of the order of one core adding two arrays that are not in its cache.
constexpr double summed_bytes_per_second = 10e9;

// Calls on blocks up to this size carry real values, and their results are checked.
constexpr std::size_t longest_checked = 8;

// Whether the current trial does so.
bool carries_values = false;

/// Every entrant's sums go through this, and so cost the same.
void charged_sum(const void* /*context*/, void* to, const void* left, const void* right,
                 std::size_t count) {
  if (carries_values) {
    const auto* first = static_cast<const float*>(left);
    std::transform(first, first + count, static_cast<const float*>(right), static_cast<float*>(to),
                   std::plus<>());
  }
  sg_actor_sleep_for(static_cast<double>(count * sizeof(float)) / summed_bytes_per_second);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void charged_mpi_sum(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
  charged_sum(nullptr, in_out, in, in_out, *count);
}

/// Small enough that every sum is exact.
float input_value(std::size_t rank, std::size_t i) {
  return static_cast<float>((rank * 31 + i * 7 + 1) % 1021);
}

float expected_value(collective kind, std::size_t rank, std::size_t ranks, std::size_t n,
                     std::size_t i) {
  const auto sum = [](std::size_t first_ranks, std::size_t at) {
    float total = 0;
    for (std::size_t r = 0; r < first_ranks; ++r) total += input_value(r, at);
    return total;
  };
  using enum collective;
  switch (kind) {
    case broadcast:
      return input_value(0, i);
    case allgather:
    case gather:
      return input_value(i / n, i % n);
    case alltoall:
      return input_value(i / n, rank * n + i % n);
    case scatter:
      return input_value(0, rank * n + i);
    case reduce_scatter:
      return sum(ranks, rank * n + i);
    case scan:
      return sum(rank + 1, i);
    case exclusive_scan:
      return sum(rank, i);
    default:
      return sum(ranks, i);
  }
}

double time_model(const trial& wanted, collective kind, const float* in, float* out, int n) {
  MPI_Op sum = MPI_OP_NULL;
  MPI_Op_create(charged_mpi_sum, /*commute=*/1, &sum);
  const bool has_levels = wanted.entrant.starts_with("two-level");
  const auto call = [&](int count) {
    if (has_levels) {
      call_in_two_levels(kind, in, out, count, sum, carries_values);
    } else if (kind == collective::scan || kind == collective::exclusive_scan) {
      const auto model = wanted.entrant == "ompi" ? scan_as_open_mpi : scan_as_mpich;
      model({in, out, count, kind == collective::exclusive_scan, sum});
    } else {
      cli::host_collective(kind, in, out, count, MPI_FLOAT, sum, 0, MPI_COMM_WORLD);
    }
  };
  // The first call of these may find out which ranks share a node.
  if (has_levels) {
    std::array<float, 2> values{};
    call_in_two_levels(collective::allreduce, &values[0], &values[1], 1, sum, true);
    call_in_two_levels(collective::reduce, &values[0], &values[1], 1, sum, true);
    call_in_two_levels(collective::broadcast, &values[0], &values[1], 1, sum, true);
  } else if (kind == collective::broadcast || kind == collective::reduce ||
             kind == collective::allreduce) {
    call(1);
  }
  const double seconds = simulated_seconds([&] { call(n); });
  MPI_Op_free(&sum);
  return seconds;
}

/// `entrant` is "auto", a name, or a name and a segment size, as in "chain/32768".
outcome time_upsweep(mpi::communicator& world, const trial& wanted, const mpi::call& request) {
  collectives::selection table = world.selection();
  table.use_rules(request.kind);
  if (wanted.entrant != "auto" && wanted.entrant != "exact") {
    const std::size_t slash = wanted.entrant.find('/');
    table.use(request.kind, wanted.entrant.substr(0, slash),
              slash == std::string::npos ? 0 : std::stoull(wanted.entrant.substr(slash + 1)));
  }
  world.set_selection(table);
  const auto chosen = table.choose(request.kind, world.size(), wanted.bytes, request.op.kind,
                                   world.nodes().nodes());
  const double seconds = simulated_seconds([&] { world.run(request); });
  table.use_rules(request.kind);
  world.set_selection(table);
  return {seconds, std::string(chosen.method->name)};
}

}  // namespace

outcome try_collective(mpi::communicator& world, const trial& wanted) {
  const collective kind = collectives::find_collective(wanted.work);
  const auto blocks = blocks_of(kind, world.rank(), world.size(), 0);
  const std::size_t n = wanted.bytes / sizeof(float);
  if (std::max(blocks.in, blocks.out) * wanted.bytes > folded_bytes) {
    throw std::invalid_argument("the arrays of " + wanted.work + " are too long to simulate");
  }
  const bool checked = wanted.bytes <= longest_checked;
  simulated_seconds([&] { carries_values = checked; });

  // Never empty, since SimGrid refuses a null array even where MPI ignores it.
  std::vector<float> own_in(checked ? (blocks.in + 1) * n : 0);
  std::vector<float> own_out(checked ? (blocks.out + 1) * n : 0);
  for (std::vector<float>* values : {&own_in, &own_out}) {
    for (std::size_t i = 0; i < values->size(); ++i) (*values)[i] = input_value(world.rank(), i);
  }
  const std::span in(checked ? own_in.data() : folded_array(0), blocks.in * n);
  const std::span out(checked ? own_out.data() : folded_array(1), blocks.out * n);

  outcome found;
  if (wanted.entrant.ends_with("mpich") || wanted.entrant.ends_with("ompi")) {
    found.seconds = time_model(wanted, kind, in.data(), out.data(), static_cast<int>(n));
  } else {
    // A sum that rounds leaves upsweep only the algorithms that keep its bits.
    const collectives::combiner sum{
        charged_sum, nullptr, sizeof(float), {.exact = wanted.entrant == "exact"}};
    found =
        time_upsweep(world, wanted, {kind, std::as_bytes(in), std::as_writable_bytes(out), 0, sum});
  }

  if (!checked || (kind == collective::exclusive_scan && world.rank() == 0)) return found;
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (out[i] != expected_value(kind, world.rank(), world.size(), n, i)) {
      throw std::runtime_error(wanted.work + " by " + wanted.entrant + " is wrong on rank " +
                               std::to_string(world.rank()));
    }
  }
  return found;
}

}  // namespace upsweep::simulation
