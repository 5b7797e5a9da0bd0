#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <upsweep/compositing/compositor.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

#include "compositing/arguments.hpp"
#include "compositing/cell_store.hpp"
#include "compositing/shared_image.hpp"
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

struct image_offer {
  shared_image::address address{};
  bool failed = false;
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
        whole(width, height, how.pieces()) {}

  /// The cells of `area`, sized for the frame's pixels.
  [[nodiscard]] compositing::partition cells_of(rectangle area) const {
    using namespace compositing;
    const std::size_t cells_in_subimage =
        how.factors().empty() ? 1 : how.pieces() / how.factors()[0];
    const std::size_t cell_bytes =
        chunk_bytes != 0 ? chunk_bytes / cells_in_subimage
                         : std::max(default_chunk_bytes / cells_in_subimage, shortest_default_cell);
    return {area.width, area.height, static_cast<std::size_t>(how.pieces()),
            cell_bytes / pixel_bytes};
  }

  /// Makes room for any position and root.
  void prepare(const compositing::frame& request, std::span<const display_tile> tiles) {
    using namespace compositing;
    rules = rules_for(request.what, request.format, request.drops_clear);
    pixel_bytes = rules.color_bytes + (request.what == operation::nearest ? sizeof(float) : 0);
    for (const display_tile& tile : tiles) {
      const partition cut = cells_of(tile.area);
      plans.reserve(cut.bands());
      comm.executor().reserve(plans.most_steps(cut.bands()));
      store.reserve(cut, pixel_bytes, plans.most_scratch(cut.bands()));
    }
    if (request.tiles.empty()) share.reserve(whole.strips_in_piece());
  }

  void agree(const compositing::frame& request, std::span<const display_tile> tiles) {
    using namespace compositing;
    exchange_records(comm, declared, [&] {
      check_locally(request, whole, comm.rank(), comm.size());
      prepare(request, tiles);
      declaration mine = declare(request, comm.rank());
      mine.image_is_shared = !images.empty() && images[comm.rank()].post(request);
      return mine;
    });
    order_by_position(declared, rank_at);
  }

  void composite(const compositing::frame& request, const display_tile& tile) {
    const double began = MPI_Wtime();
    const bool is_shared = tile.rank != no_root && declared[tile.rank].image_is_shared;
    const int root = is_shared ? no_root : tile.rank, position = declared[comm.rank()].position;
    cells = cells_of(tile.area);
    if (request.what == compositing::operation::nearest) {
      // A finished cell travels without its depths unless the root wants them.
      const bool keeps_depths = root != no_root && declared[root].wants_depths;
      rules.depth_layers = static_cast<std::uint32_t>(comm.size()) + (keeps_depths ? 1 : 0);
    }
    const collectives::schedule& steps =
        plans.plan({.position = position,
                    .root = root == no_root ? no_root : declared[root].position,
                    .bands = cells.bands(),
                    .commutes = request.what == compositing::operation::maximum});
    if (tile.rank == no_root) list_share(position);
    store.start(is_shared ? images[tile.rank].as_posted(request) : request,
                layer_of(request, whole, tile.area), cells, rules, root != no_root, account);
    account.setup_seconds += MPI_Wtime() - began;
    comm.executor().run(steps, store, rank_at);
    if (is_shared) comm.barrier();
  }

  /// Whether every rank has mapped every rank's image.
  bool share_images(std::size_t bytes) {
    using namespace compositing;
    std::vector<image_offer> offers(comm.size());
    exchange_records(comm, offers, [&] {
      images = std::vector<shared_image>(comm.size());
      return image_offer{bytes == 0 ? shared_image::address{} : images[comm.rank()].create(bytes)};
    });
    std::array all_mapped{1};
    for (int rank = 0; rank < comm.size(); ++rank) {
      const shared_image::address& address = offers[rank].address;
      if (address.bytes != 0 && rank != comm.rank()) images[rank].open(address);
      if (images[rank].bytes().size() != address.bytes) all_mapped[0] = 0;
    }
    comm.allreduce(all_mapped, all_mapped, minimum{});
    return all_mapped[0] != 0;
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
  std::size_t chunk_bytes, pixel_bytes = 0;
  compositing::partition whole, cells = whole;  // of the picture, and of the tile in hand
  compositing::planner plans{how};
  compositing::cell_store store;
  compositing::pixel_rules rules;
  std::vector<compositing::declaration> declared =
      std::vector<compositing::declaration>(comm.size());
  std::vector<int> rank_at = std::vector<int>(comm.size());
  std::vector<strip> share;
  std::vector<compositing::shared_image> images;  // by rank, or none
  std::optional<simd::scratch_buffer> private_image;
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
  const display_tile everything{{0, 0, width(), height()}, request.root};
  const auto tiles = request.tiles.empty() ? std::span(&everything, 1) : request.tiles;
  s.agree(request, tiles);

  s.share.clear();
  frame_statistics& account = s.account = {.setup_seconds = MPI_Wtime() - began};
  const std::size_t sent_before = s.comm.executor().bytes_sent();
  for (const display_tile& tile : tiles) s.composite(request, tile);
  account.bytes_sent = s.comm.executor().bytes_sent() - sent_before;
  account.total_seconds = MPI_Wtime() - began;
  account.transfer_seconds = account.total_seconds - account.setup_seconds - account.pixel_seconds -
                             account.output_seconds;
}

std::span<std::byte> compositor::image_memory(std::size_t bytes) {
  state& s = *state_;
  s.private_image.reset();
  s.images.clear();
  // First privately, as a shared file of any length can be made, and fails only when it is used.
  std::vector<compositing::image_offer> unused(s.comm.size());
  compositing::exchange_records(s.comm, unused, [&] {
    if (bytes != 0) s.private_image.emplace(bytes);
    return compositing::image_offer{};
  });
  // On several nodes the ranks may differ in whether they use shared memory.
  if (s.comm.nodes().nodes() == 1 && s.comm.uses_shared_memory() && s.share_images(bytes)) {
    s.private_image.reset();
    return s.images[s.comm.rank()].bytes();
  }
  s.images.clear();
  return {bytes == 0 ? nullptr : s.private_image->data(), bytes};
}

std::span<const strip> compositor::share() const { return state_->share; }
std::size_t compositor::share_capacity() const { return state_->whole.pixels_in_piece(); }
const frame_statistics& compositor::statistics() const { return state_->account; }
std::size_t compositor::width() const { return state_->whole.width(); }
std::size_t compositor::height() const { return state_->whole.height(); }
const std::string& compositor::schedule() const { return state_->how.name(); }

}  // namespace upsweep
