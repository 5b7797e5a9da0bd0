#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include <upsweep/compositing/compositor.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

#include "compositing/arguments.hpp"
#include "compositing/cell_store.hpp"
#include "mpi/failures.hpp"

namespace upsweep {
namespace compositing {
namespace {

// Half of a level 2 cache. On two ranks, nothing from 64 KiB to 512 KiB was faster.
constexpr std::size_t default_chunk_bytes = std::size_t{256} << 10;

// Subimages shrink with each round. Cutting the last below this would add only latency.
constexpr std::size_t shortest_default_cell = std::size_t{32} << 10;

constexpr std::size_t longest_side = std::size_t{1} << 24, most_pixels = std::size_t{1} << 36;

/// What a rank tells the others when the compositor is made.
struct settings {
  std::size_t width = 0, height = 0, chunk_bytes = 0, schedule_hash = 0;
  bool failed = false;

  [[nodiscard]] std::string size() const {
    return std::to_string(width) + " x " + std::to_string(height);
  }
};

/// Gathers what `make()` gives on every rank. If it throws on any, all throw the first one's error.
template <class Record, class Make>
void exchange_records(mpi::communicator& comm, std::vector<Record>& all, Make make) {
  mpi::held_failure failure;
  Record mine = failure.guard(make);
  mine.failed = static_cast<bool>(failure);
  comm.allgather(std::span(&mine, 1), all);
  const auto first = static_cast<int>(std::ranges::find_if(all, &Record::failed) - all.begin());
  if (first == comm.size()) return;
  const mpi::failure_report report = failure.report_of(first, comm.native());
  const std::string text = report.text + " (on rank " + std::to_string(first) + ")";
  if (report.is_invalid_argument) throw std::invalid_argument(text);
  throw mpi::error("upsweep: compositing failed: " + text);
}

method agree_on_method(mpi::communicator& comm, std::size_t width, std::size_t height,
                       const compositor_options& options) {
  std::vector<settings> all(comm.size());
  exchange_records(comm, all, [&] {
    settings mine{width, height, options.chunk_bytes};
    if (std::max(width, height) > longest_side || width * height > most_pixels) {
      refuse_argument("a picture of " + mine.size() +
                      " is past the limit of 2^24 pixels a side and 2^36 in all");
    }
    mine.schedule_hash = std::hash<std::string>()(method(options.schedule, comm.size()).name());
    return mine;
  });
  for (int rank = 1; rank < comm.size(); ++rank) {
    const settings &first = all[0], &other = all[rank];
    if (other.width != first.width || other.height != first.height) {
      refuse_disagreement(rank, "the image size: " + first.size() + " and " + other.size());
    }
    if (other.schedule_hash != first.schedule_hash || other.chunk_bytes != first.chunk_bytes) {
      refuse_disagreement(rank, "the schedule or the chunk size");
    }
  }
  return {options.schedule, comm.size()};
}

}  // namespace
}  // namespace compositing

struct compositor::state {
  state(MPI_Comm original, std::size_t width, std::size_t height, const compositor_options& options)
      : comm(original),
        how(compositing::agree_on_method(comm, width, height, options)),
        chunk_bytes(options.chunk_bytes),
        cells(width, height, how.pieces()) {}

  /// Sizes the cells for the frame's pixels, and makes room for any position and root.
  void prepare(const compositing::frame& request) {
    using namespace compositing;
    const std::size_t pixel_bytes =
        color_bytes_of(request.format) + (request.what == operation::nearest ? sizeof(float) : 0);
    const std::size_t cells_in_subimage =
        how.factors().empty() ? 1 : how.pieces() / how.factors()[0];
    const std::size_t cell_bytes =
        chunk_bytes != 0 ? chunk_bytes / cells_in_subimage
                         : std::max(default_chunk_bytes / cells_in_subimage, shortest_default_cell);
    cells = partition(cells.width(), cells.height(), how.pieces(), cell_bytes / pixel_bytes);
    plans.reserve(cells.bands());
    comm.executor().reserve(plans.most_steps(cells.bands()));
    store.reserve(cells, pixel_bytes, plans.most_scratch(cells.bands()));
    share.reserve(cells.strips_in_piece());
    rules = rules_for(request.what, request.format);
  }

  void agree(const compositing::frame& request) {
    compositing::exchange_records(comm, declared, [&] {
      check_locally(request, cells, comm.rank(), comm.size());
      prepare(request);
      return declare(request, comm.rank());
    });
    order_by_position(declared, rank_at);
    if (request.what != compositing::operation::nearest) return;
    // A finished cell travels without its depths unless the root wants them.
    const bool keeps_depths = request.root != no_root && declared[request.root].wants_depths;
    rules.depth_layers = static_cast<std::uint32_t>(comm.size()) + (keeps_depths ? 1 : 0);
  }

  void list_share(int position) {
    const std::optional<int> survivor = how.survivor_at(position);
    for (std::size_t band = 0; survivor && band < cells.bands(); ++band) {
      cells.for_each_strip(band * how.pieces() + how.piece_of(*survivor),
                           [this](strip s) { share.push_back(s); });
    }
  }

  mpi::communicator comm;
  compositing::method how;
  std::size_t chunk_bytes;
  compositing::partition cells;
  compositing::planner plans{how};
  compositing::cell_store store;
  compositing::pixel_rules rules;
  std::vector<compositing::declaration> declared =
      std::vector<compositing::declaration>(comm.size());
  std::vector<int> rank_at = std::vector<int>(comm.size());
  std::vector<strip> share;
  frame_statistics account;
};

compositor::compositor(MPI_Comm comm, std::size_t width, std::size_t height,
                       const compositor_options& options)
    : state_(std::make_unique<state>(comm, width, height, options)) {}
compositor::compositor(compositor&&) noexcept = default;
compositor& compositor::operator=(compositor&&) noexcept = default;
compositor::~compositor() = default;

void compositor::run(const compositing::frame& request) {
  state& s = *state_;
  const double began = MPI_Wtime();
  const simd::ieee_scope exact_mode;
  s.agree(request);

  const int position = s.declared[s.comm.rank()].position;
  const collectives::schedule& steps =
      s.plans.plan({.position = position,
                    .root = request.root == no_root ? no_root : s.declared[request.root].position,
                    .bands = s.cells.bands(),
                    .commutes = request.what == compositing::operation::maximum});
  s.share.clear();
  if (request.root == no_root) s.list_share(position);
  s.store.start(request, s.cells, s.rules, s.account);

  frame_statistics& account = s.account = {.setup_seconds = MPI_Wtime() - began};
  mpi::executor& runner = s.comm.executor();
  const std::size_t sent_before = runner.bytes_sent();
  runner.run(steps, s.store, s.rank_at);
  account.bytes_sent = runner.bytes_sent() - sent_before;
  account.total_seconds = MPI_Wtime() - began;
  account.transfer_seconds = account.total_seconds - account.setup_seconds - account.pixel_seconds -
                             account.output_seconds;
}

std::span<const strip> compositor::share() const { return state_->share; }
std::size_t compositor::share_capacity() const { return state_->cells.pixels_in_piece(); }
const frame_statistics& compositor::statistics() const { return state_->account; }
std::size_t compositor::width() const { return state_->cells.width(); }
std::size_t compositor::height() const { return state_->cells.height(); }
const std::string& compositor::schedule() const { return state_->how.name(); }

}  // namespace upsweep
