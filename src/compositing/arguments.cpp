#include "compositing/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <upsweep/detail/memory/overlap.hpp>

namespace upsweep::compositing {
namespace {

using std::to_string;

void check_input(const frame& request, const partition& cells) {
  const std::size_t whole = cells.width() * cells.height();
  const rectangle drawn = request.drawn.value_or(rectangle{0, 0, cells.width(), cells.height()});
  const bool is_empty = drawn.width == 0 || drawn.height == 0;
  if (!is_empty && (drawn.x > cells.width() || drawn.width > cells.width() - drawn.x ||
                    drawn.y > cells.height() || drawn.height > cells.height() - drawn.y)) {
    refuse_argument("the drawn rectangle, " + to_string(drawn.width) + " x " +
                    to_string(drawn.height) + " at (" + to_string(drawn.x) + ", " +
                    to_string(drawn.y) + "), leaves the picture");
  }
  const std::size_t given = request.pixels.size() / color_bytes_of(request.format);
  const std::size_t area = drawn.width * drawn.height;
  if (given != 0 && given != whole && given != area) {
    refuse_argument(to_string(given) + " pixels were passed, but the picture has " +
                    to_string(whole) +
                    (request.drawn ? " and the drawn rectangle " + to_string(area) : ""));
  }
  if (request.what != operation::nearest) return;
  if (request.depths.size() != given) {
    refuse_argument(to_string(given) + " pixels were passed with " +
                    to_string(request.depths.size()) + " depths");
  }
  if (std::isnan(request.far_depth)) refuse_argument("the far depth is NaN");
}

void check_output(const frame& request, const partition& cells) {
  const bool is_share = request.root == no_root;
  const std::size_t needed = is_share ? cells.pixels_in_piece() : cells.width() * cells.height();
  const auto check_size = [&](const char* name, std::size_t size) {
    if (is_share ? size >= needed : size == needed) return;
    refuse_argument(std::string(name) + " has " + to_string(size) + " pixels, but " +
                    (is_share ? "a share may have " : "the picture has ") + to_string(needed));
  };
  check_size("the image", request.image.size() / color_bytes_of(request.format));
  if (!request.depth_image.empty()) {
    if (request.what != operation::nearest) refuse_argument("only a z-buffer has a depth image");
    check_size("the depth image", request.depth_image.size());
  }

  // A cell is read before it is written, so the whole picture may be replaced where it lies.
  const auto allowed = is_share ? upsweep::detail::apart : upsweep::detail::same_or_apart;
  const auto pixels = upsweep::detail::byte_range_of(request.pixels);
  const auto depths = upsweep::detail::byte_range_of(request.depths);
  const auto image = upsweep::detail::byte_range_of(request.image);
  const auto depth_image = upsweep::detail::byte_range_of(request.depth_image);
  if (!allowed(image, pixels) || !allowed(depth_image, depths) || !apart(image, depths) ||
      !apart(depth_image, pixels) || !apart(image, depth_image)) {
    refuse_argument(
        "an output overlaps another array; it may only be its own whole input, on a root");
  }
}

}  // namespace

void check_locally(const frame& request, const partition& cells, int rank, int ranks) {
  if (request.what < operation::over || request.what > operation::maximum ||
      request.format < pixel_format::rgba8 || request.format > pixel_format::rgba32f) {
    refuse_argument("the operation or the pixel format is unknown");
  }
  if (request.root < no_root || request.root >= ranks) {
    refuse_argument("the root is " + to_string(request.root) + ", but the ranks are 0 to " +
                    to_string(ranks - 1));
  }
  if (request.what == operation::over && (request.position < 0 || request.position >= ranks)) {
    refuse_argument("the position is " + to_string(request.position) +
                    ", but positions must be a permutation of 0 to " + to_string(ranks - 1));
  }
  check_input(request, cells);
  if (request.root == rank || request.root == no_root) check_output(request, cells);
}

declaration declare(const frame& request, int rank) {
  const bool gets_result = request.root == rank || request.root == no_root;
  return {.position = request.what == operation::over ? request.position : rank,
          .root = request.root,
          .far_depth = request.what == operation::nearest ? request.far_depth : 0,
          .what = static_cast<std::uint8_t>(request.what),
          .format = static_cast<std::uint8_t>(request.format),
          .wants_depths = gets_result && !request.depth_image.empty()};
}

void order_by_position(std::span<const declaration> all, std::span<int> rank_at) {
  std::ranges::fill(rank_at, -1);
  for (int rank = 0; rank < static_cast<int>(all.size()); ++rank) {
    const declaration &first = all[0], &other = all[rank];
    const char* subject = other.what != first.what             ? "the operation"
                          : other.format != first.format       ? "the pixel format"
                          : other.root != first.root           ? "the root"
                          : other.far_depth != first.far_depth ? "the far depth"
                                                               : nullptr;
    if (subject != nullptr) refuse_disagreement(rank, subject);
    int& holder = rank_at[other.position];
    if (holder >= 0) {
      refuse_argument("ranks " + to_string(holder) + " and " + to_string(rank) +
                      " both have position " + to_string(other.position) +
                      ", but positions must be a permutation");
    }
    holder = rank;
  }
}

}  // namespace upsweep::compositing
