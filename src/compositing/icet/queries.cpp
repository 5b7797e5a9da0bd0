// icetGetIntegerv and its relatives.
#include <algorithm>
#include <bit>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <type_traits>

#include "compositing/icet/context.hpp"
#include "compositing/icet/errors.hpp"

namespace upsweep::icet {
namespace {

/// A double holds any of IceT's numbers exactly.
struct answer {
  std::vector<double> values;
  bool is_real = false;

  template <class T>
  requires std::is_arithmetic_v<T> answer(T one) : answer(std::array{one}) {}

  template <std::ranges::range Many>
  answer(const Many& many)
      : values(many.begin(), many.end()),
        is_real(std::is_floating_point_v<typename Many::value_type>) {}

  answer(viewport v) : answer(std::array{v.x, v.y, v.width, v.height}) {}
};

std::int32_t word_of(color c) {
  return std::bit_cast<std::int32_t>(
      std::array{to_byte(c[0]), to_byte(c[1]), to_byte(c[2]), to_byte(c[3])});
}

/// IceT's tuning, which has no effect here.
int from_environment(const char* variable, int least, int otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr && std::atoi(text) >= least ? std::atoi(text) : otherwise;
}

std::optional<answer> of_the_display(const context& c, IceTEnum name) {
  const settings& s = c.state;
  std::vector<std::int64_t> list;
  switch (name) {
    case ICET_PHYSICAL_RENDER_WIDTH:
      return s.render_size.width;
    case ICET_PHYSICAL_RENDER_HEIGHT:
      return s.render_size.height;
    case ICET_NUM_TILES:
      return s.tiles.size();
    case ICET_GLOBAL_VIEWPORT:
      return s.display;
    case ICET_TILE_MAX_WIDTH:
      return s.largest_tile.width;
    case ICET_TILE_MAX_HEIGHT:
      return s.largest_tile.height;
    case ICET_TILE_DISPLAYED:
      return c.tile_shown();
    case ICET_TILE_VIEWPORTS:
      for (const auto& [area, rank] : s.tiles) {
        for (const std::int64_t value : {area.x, area.y, area.width, area.height})
          list.push_back(value);
      }
      return list;
    case ICET_DISPLAY_NODES:
      for (const tile& t : s.tiles) list.push_back(t.rank);
      return list;
    default:
      return std::nullopt;
  }
}

std::optional<answer> of_the_frame(const frame_record& f, IceTEnum name) {
  std::vector<std::int64_t> tiles;
  for (std::size_t t = 0; t < f.parts.size(); ++t) {
    if (!f.parts[t].empty()) tiles.push_back(static_cast<std::int64_t>(t));
  }
  switch (name) {
    case ICET_BACKGROUND_COLOR:
      return f.drawn_background;
    case ICET_BACKGROUND_COLOR_WORD:
      return word_of(f.drawn_background);
    case ICET_TRUE_BACKGROUND_COLOR:
      return f.background;
    case ICET_TRUE_BACKGROUND_COLOR_WORD:
      return word_of(f.background);
    case ICET_PROJECTION_MATRIX:
      return f.projection;
    case ICET_MODELVIEW_MATRIX:
      return f.modelview;
    case ICET_CONTAINED_VIEWPORT:
      return f.contained;
    case ICET_NUM_CONTAINED_TILES:
      return tiles.size();
    case ICET_CONTAINED_TILES_LIST:
      return tiles;
    case ICET_VALID_PIXELS_TILE:
      return f.valid_tile;
    case ICET_VALID_PIXELS_OFFSET:
      return 0;
    case ICET_VALID_PIXELS_NUM:
      return f.valid_pixels;
    case ICET_TOTAL_DRAW_TIME:
      return f.total_seconds;
    case ICET_RENDER_TIME:
      return f.render_seconds;
    case ICET_COMPOSITE_TIME:
      return f.total_seconds - f.render_seconds;
    case ICET_BLEND_TIME:
      return f.cost.pixel_seconds;
    case ICET_COLLECT_TIME:
      return f.cost.output_seconds;
    case ICET_BUFFER_READ_TIME:
    case ICET_BUFFER_WRITE_TIME:
    case ICET_COMPRESS_TIME:
    case ICET_INTERLACE_TIME:
      return 0.0;
    case ICET_BYTES_SENT:
      return std::min<std::size_t>(f.cost.bytes_sent, INT_MAX);
    default:
      return std::nullopt;
  }
}

std::optional<answer> look_up(const context& c, IceTEnum name) {
  const settings& s = c.state;
  if (features::exists(name)) return s.enabled[name];
  switch (name) {
    case ICET_DIAGNOSTIC_LEVEL:
      return s.diagnostics;
    case ICET_RANK:
      return c.rank;
    case ICET_NUM_PROCESSES:
      return c.size;
    case ICET_COLOR_FORMAT:
      return s.color_format;
    case ICET_DEPTH_FORMAT:
      return s.depth_format;
    case ICET_STRATEGY:
      return static_cast<IceTInt>(s.strategy);
    case ICET_SINGLE_IMAGE_STRATEGY:
      return s.single_image_strategy;
    case ICET_STRATEGY_SUPPORTS_ORDERING:
      if (s.strategy == no_strategy) return std::nullopt;
      return s.strategy != ICET_STRATEGY_SPLIT && s.strategy != ICET_STRATEGY_VTREE;
    case ICET_COMPOSITE_MODE:
      return s.mode;
    case ICET_COMPOSITE_ORDER:
      return c.order;
    case ICET_PROCESS_ORDERS:
      return c.places;
    case ICET_GEOMETRY_BOUNDS:
      return s.bounds;
    case ICET_NUM_BOUNDING_VERTS:
      return s.bounds.size() / 3;
    case ICET_DATA_REPLICATION_GROUP:
      return c.replicas;
    case ICET_DATA_REPLICATION_GROUP_SIZE:
      return c.replicas.size();
    case ICET_FRAME_COUNT:
      return s.frames;
    case ICET_IS_DRAWING_FRAME:
      return c.is_drawing;
    case ICET_MAGIC_K:
      return from_environment("ICET_MAGIC_K", 2, 8);
    case ICET_MAX_IMAGE_SPLIT:
      return from_environment("ICET_MAX_IMAGE_SPLIT", 1, 500000);
    default:
      if (auto found = of_the_display(c, name)) return found;
      return of_the_frame(s.latest, name);
  }
}

/// Raises an error if there is no such number.
std::optional<answer> query(const char* call, IceTEnum name) {
  const context& c = current(call);
  std::optional<answer> found = look_up(c, name);
  if (found) return found;
  // IceT has answers in these ranges, about its own workings and its OpenGL layers.
  const bool is_internal = (name > ICET_DRAW_FUNCTION && name <= 0x64) ||
                           (name > ICET_IS_DRAWING_FRAME && name <= 0xA4) ||
                           (name >= 0x100 && name < 0x140 && c.state.has_gl);
  if (is_internal) {
    char why[80];
    std::snprintf(why, sizeof why, "asked for IceT's internal state 0x%X, which is not supported",
                  name);
    stop(call, why);
  }
  if (name == ICET_DRAW_FUNCTION) {
    raise(call, ICET_BAD_CAST, "that state is a pointer");
  } else {
    raise(call, ICET_INVALID_ENUM, "there is no such state");
  }
  return found;
}

template <class T>
void get(const char* call, IceTEnum name, T* values) {
  const std::optional<answer> found = query(call, name);
  if (!found) return;
  if (std::is_same_v<T, IceTEnum> && found->is_real) {
    return raise(call, ICET_BAD_CAST, "that state is a floating-point number");
  }
  for (const double value : found->values) {
    if constexpr (std::is_floating_point_v<T>) {
      *values++ = static_cast<T>(value);
    } else {
      *values++ =
          static_cast<T>(value > -0x1p63 && value < 0x1p63 ? static_cast<std::int64_t>(value) : 0);
    }
  }
}

}  // namespace

extern "C" {

void icetGetDoublev(IceTEnum name, IceTDouble* values) { get(__func__, name, values); }
void icetGetFloatv(IceTEnum name, IceTFloat* values) { get(__func__, name, values); }
void icetGetIntegerv(IceTEnum name, IceTInt* values) { get(__func__, name, values); }
void icetGetBooleanv(IceTEnum name, IceTBoolean* values) { get(__func__, name, values); }
void icetGetEnumv(IceTEnum name, IceTEnum* values) { get(__func__, name, values); }
void icetGetBitFieldv(IceTEnum name, IceTBitField* values) { get(__func__, name, values); }

void icetGetPointerv(IceTEnum name, IceTVoid** values) {
  if (name == ICET_DRAW_FUNCTION) {
    *values = reinterpret_cast<void*>(current(__func__).state.draw);
  } else if (query(__func__, name)) {
    raise(__func__, ICET_BAD_CAST, "that state is no pointer");
  }
}

IceTDouble icetWallTime() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // extern "C"
}  // namespace upsweep::icet
