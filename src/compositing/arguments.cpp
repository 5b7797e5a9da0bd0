#include "compositing/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include <upsweep/detail/memory/overlap.hpp>

namespace upsweep::compositing {
namespace {

using std::to_string;

void check_inside(const char* name, rectangle r, const partition& whole) {
  if (r.x > whole.width() || r.width > whole.width() - r.x || r.y > whole.height() ||
      r.height > whole.height() - r.y) {
    refuse_argument(name + (", " + to_string(r.width)) + " x " + to_string(r.height) + " at (" +
                    to_string(r.x) + ", " + to_string(r.y) + "), leaves the picture");
  }
}

void check_rank(const char* name, int given, int least, int ranks) {
  if (given >= least && given < ranks) return;
  refuse_argument(name + (" is " + to_string(given)) + ", but the ranks are 0 to " +
                  to_string(ranks - 1));
}

int position_of(const frame& request, int rank) {
  return request.what == operation::over      ? request.position
         : request.what == operation::nearest ? request.tie_position.value_or(rank)
                                              : rank;
}

bool gets_result(const frame& request, int rank) {
  if (request.tiles.empty()) return request.root == rank || request.root == no_root;
  return std::ranges::count(request.tiles, rank, &display_tile::rank) != 0;
}

void check_input(const frame& request, const partition& whole) {
  const rectangle drawn = request.drawn.value_or(rectangle{0, 0, whole.width(), whole.height()});
  const bool is_empty = drawn.width == 0 || drawn.height == 0;
  if (!is_empty) check_inside("the drawn rectangle", drawn, whole);
  const std::size_t given = input_size(request), stride = request.row_stride;
  const std::size_t all = whole.width() * whole.height(), area = drawn.width * drawn.height;
  if (stride == 0 && given != 0 && given != all && given != area) {
    refuse_argument(to_string(given) + " pixels were passed, but the picture has " +
                    to_string(all) +
                    (request.drawn ? " and the drawn rectangle " + to_string(area) : ""));
  }
  if (stride != 0 && given != 0 && !is_empty &&
      (std::min(stride, given) < drawn.width ||
       (given - drawn.width) / stride < drawn.height - 1)) {
    refuse_argument(to_string(given) + " pixels with a row stride of " + to_string(stride) +
                    " cannot hold " + to_string(drawn.width) + " x " + to_string(drawn.height));
  }
  if (request.what != operation::nearest) return;
  if (request.depths.size() != given) {
    refuse_argument(to_string(given) + " pixels were passed with " +
                    to_string(request.depths.size()) + " depths");
  }
  if (std::isnan(request.far_depth)) refuse_argument("the far depth is NaN");
}

void check_output(const frame& request, const partition& whole, int rank) {
  const bool is_tile = !request.tiles.empty(), is_share = !is_tile && request.root == no_root;
  std::size_t needed = is_share ? whole.pixels_in_piece() : whole.width() * whole.height();
  int shown = 0;
  for (const display_tile& tile : request.tiles) {
    if (tile.rank != rank) continue;
    if (++shown > 1) refuse_argument("rank " + to_string(rank) + " has more than one tile");
    needed = tile.area.width * tile.area.height;
  }
  const auto check_size = [&](const char* name, std::size_t size) {
    if (is_share ? size >= needed : size == needed) return;
    const char* bound = is_share ? "a share may" : is_tile ? "the tile" : "the picture";
    refuse_argument(std::string(name) + " has " + to_string(size) + " pixels, but " + bound +
                    (is_share ? " have " : " has ") + to_string(needed));
  };
  const std::size_t color_bytes = color_bytes_of(request.format);
  if (color_bytes != 0) check_size("the image", request.image.size() / color_bytes);
  if (color_bytes == 0 || !request.depth_image.empty()) {
    if (request.what != operation::nearest) refuse_argument("only a z-buffer has a depth image");
    check_size("the depth image", request.depth_image.size());
  }

  // A cell is read before it is written, so the whole picture may be replaced where it lies.
  const bool lines_up = !is_share && !is_tile && request.row_stride == 0;
  const auto allowed = lines_up ? upsweep::detail::same_or_apart : upsweep::detail::apart;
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

std::uint64_t hash_of(std::span<const display_tile> tiles) {
  std::size_t hash = 0;
  for (const auto& [area, rank] : tiles) {
    const std::size_t fields[]{hash,       area.x,      area.y,
                               area.width, area.height, static_cast<std::size_t>(rank)};
    hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(fields), sizeof fields});
  }
  return hash;
}

}  // namespace

void check_locally(const frame& request, const partition& whole, int rank, int ranks) {
  if (request.what < operation::over || request.what > operation::maximum ||
      request.format < pixel_format::rgba8 || request.format > pixel_format::no_color) {
    refuse_argument("the operation or the pixel format is unknown");
  }
  if (request.what != operation::nearest && request.format > pixel_format::rgba32f) {
    refuse_argument("only a z-buffer can composite pixels that have no alpha");
  }
  if (request.tiles.empty()) check_rank("the root", request.root, no_root, ranks);
  for (const display_tile& tile : request.tiles) {
    check_rank("a tile's rank", tile.rank, 0, ranks);
    check_inside("a tile", tile.area, whole);
  }
  if (const int position = position_of(request, rank); position < 0 || position >= ranks) {
    refuse_argument("the position is " + to_string(position) +
                    ", but positions must be a permutation of 0 to " + to_string(ranks - 1));
  }
  check_input(request, whole);
  if (gets_result(request, rank)) check_output(request, whole, rank);
}

declaration declare(const frame& request, int rank) {
  return {.tiles_hash = hash_of(request.tiles),
          .position = position_of(request, rank),
          .root = request.tiles.empty() ? request.root : 0,
          .far_depth = request.what == operation::nearest ? request.far_depth : 0,
          .what = static_cast<std::uint8_t>(request.what),
          .format = static_cast<std::uint8_t>(request.format),
          .wants_depths = gets_result(request, rank) && !request.depth_image.empty()};
}

void order_by_position(std::span<const declaration> all, std::span<int> rank_at) {
  std::ranges::fill(rank_at, -1);
  for (int rank = 0; rank < static_cast<int>(all.size()); ++rank) {
    const declaration &first = all[0], &other = all[rank];
    const char* subject = other.what != first.what               ? "the operation"
                          : other.format != first.format         ? "the pixel format"
                          : other.tiles_hash != first.tiles_hash ? "the tiles"
                          : other.root != first.root             ? "the root"
                          : other.far_depth != first.far_depth   ? "the far depth"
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
