#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#include <upsweep/mpi/communicator.hpp>

#include "mpi/agreement.hpp"
#include "mpi/environment.hpp"
#include "mpi/route.hpp"

namespace upsweep::mpi {
namespace {

/// The length of a block. Where the arrays do not fit each other, it is the one that the other
/// ranks most likely have.
std::size_t block_bytes_of(const call& request, std::size_t ranks) {
  using enum collective;
  const std::size_t in = request.in.size(), out = request.out.size();
  if (request.kind == barrier) return 0;
  if (request.kind == alltoall) {
    const std::size_t row = ranks * std::max<std::size_t>(1, request.op.element_bytes);
    return (in == out || in % row == 0 ? in : out) / ranks;
  }
  const bool gets_one = request.kind == broadcast || request.kind == scatter;
  return gets_one || request.kind == reduce_scatter ? out : in;
}

/// Takes the lengths, in bytes, of arrays that do not fit each other.
[[noreturn, gnu::noinline]] void refuse_lengths(const call& request, int ranks, std::size_t in,
                                                std::size_t out, collectives::block_counts blocks) {
  using std::to_string;
  const std::size_t unit = request.op.element_bytes;
  for (const std::size_t bytes : {in, out}) {
    require_root_and_elements(request.kind, request.root, ranks, unit, bytes);
  }
  in /= unit;
  if (in % blocks.in != 0) {
    refuse_call(request.kind, "the input's " + to_string(in) + " elements do not divide among " +
                                  to_string(ranks) + " ranks");
  }
  refuse_call(request.kind, "the output has " + to_string(out / unit) +
                                " elements, but an input of " + to_string(in) + " needs " +
                                to_string(in / blocks.in * blocks.out));
}

/// Throws std::invalid_argument if the sizes, the root or the overlap are wrong.
void check_arguments(const call& request, const job& work, int rank, int ranks) {
  const auto blocks = blocks_of(work.kind, rank, ranks, work.root);
  const std::size_t in = blocks.in == 0 ? 0 : request.in.size();
  const std::size_t out = blocks.out == 0 ? 0 : request.out.size();
  const std::size_t unit = request.op.element_bytes;
  if (in != blocks.in * work.bytes || out != blocks.out * work.bytes ||
      (blocks.in > 1 && unit != 0 && work.bytes % unit != 0)) {
    refuse_lengths(request, ranks, in, out, blocks);
  }
  require_root_and_elements(work.kind, work.root, ranks, unit, work.bytes);
  is_in_place(work, blocks, rank);
}

route_settings settings_for(MPI_Comm comm, const communicator_options& options) {
  if (!mpi_is_running()) {
    throw error("upsweep: a communicator must be made between MPI_Init and MPI_Finalize");
  }
  if (comm == MPI_COMM_NULL) {
    throw std::invalid_argument("upsweep: the communicator is MPI_COMM_NULL");
  }
  int inter = 0;
  throw_on_error(MPI_Comm_test_inter(comm, &inter), "MPI_Comm_test_inter");
  if (inter != 0) {
    throw std::invalid_argument(
        "upsweep: an inter-communicator has no one rank order; use MPI_Intercomm_merge");
  }
  return {options.table != nullptr ? *options.table : tuned_table(comm),
          options.shared_memory && shared::allowed(), on_any_rank(comm, is_set("UPSWEEP_CHECK")),
          false, options.node};
}

}  // namespace

struct communicator::state {
  state(MPI_Comm comm, const communicator_options& options)
      : settings(settings_for(comm, options)), path(comm, settings) {}

  route_settings settings;
  route path;
};

communicator::communicator(MPI_Comm comm, const communicator_options& options)
    : state_(std::make_unique<state>(comm, options)) {}
communicator::communicator(communicator&&) noexcept = default;
communicator& communicator::operator=(communicator&&) noexcept = default;
communicator::~communicator() = default;

int communicator::rank() const { return state_->path.rank(); }
int communicator::size() const { return state_->path.size(); }
const collectives::placement& communicator::nodes() const {
  return state_->path.messages().nodes();
}
bool communicator::uses_shared_memory() const { return state_->path.shares_memory(); }
MPI_Comm communicator::native() const { return state_->path.messages().native(); }
executor& communicator::executor() { return state_->path.messages().runner(); }

void communicator::run(const call& request) {
  route& path = state_->path;
  const auto scope = path.begin();
  const std::size_t bytes = block_bytes_of(request, path.size());
  const job work{request.kind, request.in.data(), request.out.data(),
                 bytes,        request.root,      &request.op};
  try {
    check_arguments(request, work, path.rank(), path.size());
  } catch (...) {
    path.withdraw(work);
    throw;
  }
  path.run(work);
}

void communicator::withdraw(collective kind, std::size_t block_bytes, int root,
                            const collectives::combiner& op) {
  const auto scope = state_->path.begin();
  state_->path.withdraw({kind, nullptr, nullptr, block_bytes, root, &op});
}

void communicator::put_in_front(const void* init, std::size_t alignment,
                                const call& scanned) const {
  // Copies of `init` make an array, so that the operator's own kernel and mode apply.
  constexpr std::size_t batch_bytes = 1024;
  alignas(64) std::byte copies[batch_bytes];
  const std::size_t unit = scanned.op.element_bytes, total = scanned.out.size();
  const bool repeats = unit <= batch_bytes && alignment <= 64;
  const std::size_t batch = repeats ? std::min(batch_bytes / unit * unit, total) : unit;
  for (std::size_t at = 0; repeats && at < batch; at += unit) std::memcpy(copies + at, init, unit);
  const void* left = repeats ? copies : init;
  for (std::size_t at = 0; at < total; at += batch) {
    std::byte* to = &scanned.out[at];
    const std::size_t bytes = std::min(batch, total - at);
    if (rank() == 0) {
      std::memcpy(to, left, bytes);
    } else {
      scanned.op.apply(scanned.op.context, to, left, to, bytes / unit);
    }
  }
}

const collectives::selection& communicator::selection() const { return state_->settings.table; }

void communicator::set_selection(collectives::selection table) {
  state_->settings.table = std::move(table);
  state_->path.messages().forget_plans();
}

void communicator::use(collective kind, std::string_view algorithm, std::size_t segment_bytes,
                       std::size_t message_bytes) {
  collectives::selection table = selection();
  table.use(kind, algorithm, segment_bytes, message_bytes);
  set_selection(std::move(table));
}

}  // namespace upsweep::mpi
