#include <cstdio>
#include <exception>
#include <stdexcept>
#include <vector>

#include <upsweep/compositing.h>
#include <upsweep/compositing/compositor.hpp>

#include "compositing/arguments.hpp"

struct upsweep_compositor : upsweep::compositor {
  using compositor::compositor;

  std::vector<upsweep::display_tile> tiles;  // of the frame
};

namespace upsweep::compositing {
namespace {

static_assert(operation{UPSWEEP_BLEND} == operation::over &&
              operation{UPSWEEP_NEAREST} == operation::nearest &&
              operation{UPSWEEP_MAXIMUM} == operation::maximum &&
              pixel_format{UPSWEEP_RGBA8} == pixel_format::rgba8 &&
              pixel_format{UPSWEEP_RGBA32F} == pixel_format::rgba32f &&
              pixel_format{UPSWEEP_RGB32F} == pixel_format::rgb32f &&
              pixel_format{UPSWEEP_NO_COLOR} == pixel_format::no_color &&
              UPSWEEP_NO_ROOT == no_root);

thread_local char last_c_error[512];

template <class Body>
int status_of(Body body) noexcept {
  try {
    body();
    return UPSWEEP_OK;
  } catch (const std::exception& error) {
    std::snprintf(last_c_error, sizeof last_c_error, "%s", error.what());
    const bool is_argument = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    return is_argument ? UPSWEEP_INVALID_ARGUMENT : UPSWEEP_FAILED;
  }
}

template <class T>
std::span<T> span_or_empty(T* data, std::size_t size) {
  return {data, data == nullptr ? 0 : size};
}

rectangle from_c(const upsweep_rectangle& r) { return {r.x, r.y, r.width, r.height}; }

frame from_c(const upsweep_frame& given, std::vector<display_tile>& tiles) {
  tiles.clear();
  for (const upsweep_display_tile& tile : span_or_empty(given.tiles, given.tile_count)) {
    tiles.push_back({from_c(tile.area), tile.rank});
  }
  frame request{.what = operation{given.operation},
                .format = pixel_format{given.format},
                .position = given.position,
                .root = given.root,
                .background = given.background,
                .row_stride = given.row_stride,
                .tiles = tiles,
                .drops_clear = given.drops_clear != 0};
  const std::size_t bytes = color_bytes_of(request.format);
  request.pixels =
      span_or_empty(static_cast<const std::byte*>(given.pixels), given.pixel_count * bytes);
  if (given.pixels != nullptr || bytes == 0) {
    request.depths = span_or_empty(given.depths, given.pixel_count);
  }
  request.image = span_or_empty(static_cast<std::byte*>(given.image), given.image_count * bytes);
  request.depth_image = span_or_empty(given.depth_image, given.image_count);
  if (given.drawn != nullptr) request.drawn = from_c(*given.drawn);
  if (given.tie_position != nullptr) request.tie_position = *given.tie_position;
  if (given.far_depth != nullptr) request.far_depth = *given.far_depth;
  return request;
}

}  // namespace
}  // namespace upsweep::compositing

int upsweep_compositor_create(MPI_Comm comm, size_t width, size_t height, const char* schedule,
                              upsweep_compositor** made) {
  *made = nullptr;
  return upsweep::compositing::status_of([&] {
    upsweep::compositor_options options;
    if (schedule != nullptr) options.schedule = schedule;
    *made = new upsweep_compositor(comm, width, height, options);
  });
}

int upsweep_composite(upsweep_compositor* compositor, const upsweep_frame* frame) {
  using namespace upsweep::compositing;
  return status_of([&] {
    if (compositor == nullptr) refuse_argument("the compositor is NULL");
    if (frame != nullptr) return compositor->run(from_c(*frame, compositor->tiles));
    // The other ranks are waiting for this one's arguments, so it gives them some that they refuse.
    status_of([&] { compositor->run({.what = operation{-1}}); });
    refuse_argument("the frame is NULL");
  });
}

int upsweep_compositor_image_memory(upsweep_compositor* compositor, size_t bytes, void** memory) {
  using namespace upsweep::compositing;
  *memory = nullptr;
  return status_of([&] {
    if (compositor == nullptr) refuse_argument("the compositor is NULL");
    *memory = compositor->image_memory(bytes).data();
  });
}

void upsweep_compositor_destroy(upsweep_compositor* compositor) { delete compositor; }

const char* upsweep_compositor_error() { return upsweep::compositing::last_c_error; }

upsweep_frame_statistics upsweep_compositor_statistics(const upsweep_compositor* compositor) {
  const upsweep::frame_statistics& s = compositor->statistics();
  return {s.total_seconds,    s.setup_seconds, s.pixel_seconds, s.output_seconds,
          s.transfer_seconds, s.bytes_sent,    s.pixels_blended};
}

size_t upsweep_compositor_share_capacity(const upsweep_compositor* compositor) {
  return compositor->share_capacity();
}

size_t upsweep_compositor_strip_count(const upsweep_compositor* compositor) {
  return compositor->share().size();
}

upsweep_rectangle upsweep_compositor_strip(const upsweep_compositor* compositor, size_t index) {
  if (index >= compositor->share().size()) return {};
  const upsweep::strip s = compositor->share()[index];
  return {s.x, s.y, s.width, 1};
}
