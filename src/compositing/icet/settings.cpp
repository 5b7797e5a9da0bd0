// The calls that change a context's state.
#include <IceTGL.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <iterator>
#include <span>

#include "compositing/icet/context.hpp"
#include "compositing/icet/errors.hpp"

namespace upsweep::icet {
namespace {

constexpr const char* strategy_names[] = {"Direct", "Sequential", "Split", "Reduce",
                                          "Virtual Tree"};
constexpr const char* single_image_names[] = {"Automatic", "Binary Swap", "Binary Tree",
                                              "Radix-k",   "Radix-kr",    "Folded Binary Swap"};

/// The current context, unless it is in a frame, which relies on what `call` would change.
context* between_frames(const char* call) {
  context& c = current(call);
  if (c.is_drawing) raise(call, ICET_INVALID_OPERATION, "it was called from the draw callback");
  return c.is_drawing ? nullptr : &c;
}

void choose(const char* call, IceTEnum settings::*setting, IceTEnum value, IceTEnum first,
            IceTEnum last) {
  context* c = between_frames(call);
  if (c == nullptr) return;
  if (value < first || value > last) return raise(call, ICET_INVALID_ENUM, "the value is unknown");
  c->state.*setting = value;
}

bool check_feature(const char* call, IceTEnum feature) {
  if (!features::exists(feature)) raise(call, ICET_INVALID_VALUE, "the feature is unknown");
  return features::exists(feature);
}

/// The index in `ranks` of each rank of the context, or -1. It is empty unless `ranks` holds only
/// those, each at most once.
std::vector<int> places_in(std::span<const int> ranks, const context& c) {
  std::vector<int> places(c.size, -1);
  int next = 0;
  for (const int rank : ranks) {
    if (rank < 0 || rank >= c.size || places[rank] >= 0) return {};
    places[rank] = next++;
  }
  return places;
}

template <class T>
std::vector<double> read_vertices(int size, std::size_t stride, int count, const void* vertices) {
  if (stride == 0) stride = size * sizeof(T);
  std::vector<double> points;
  for (int i = 0; i < count; ++i) {
    T v[4] = {0, 0, 0, 1};
    std::memcpy(v, static_cast<const std::byte*>(vertices) + i * stride, size * sizeof(T));
    for (int axis = 0; axis < 3; ++axis) points.push_back(static_cast<double>(v[axis]) / v[3]);
  }
  return points;
}

const char* fault_of(const tile& added, const context& c) {
  const viewport& area = added.area;
  if (area.empty()) return "the tile has no pixels";
  if (std::max(area.width, area.height) > longest_tile_side || area.width * area.height > INT_MAX) {
    return "the tile is past the limit of 2^18 pixels a side and 2^31 - 1 in all";
  }
  const viewport display = hull(c.state.display, area);
  if (std::max(display.width, display.height) > INT_MAX)
    return "the tile is too far from the others";
  if (added.rank < 0 || added.rank >= c.size) return "the context has no such rank";
  const bool is_taken = std::ranges::count(c.state.tiles, added.rank, &tile::rank) != 0;
  return is_taken ? "that rank already shows a tile" : nullptr;
}

}  // namespace

extern "C" {

void icetResetTiles() {
  context* c = between_frames(__func__);
  if (c == nullptr) return;
  c->state.tiles.clear();
  c->state.display = c->state.largest_tile = c->state.render_size = {};
}

int icetAddTile(IceTInt x, IceTInt y, IceTSizeType width, IceTSizeType height, int display_rank) {
  context* c = between_frames(__func__);
  if (c == nullptr) return -1;
  const tile added{{x, y, width, height}, display_rank};
  if (const char* fault = fault_of(added, *c)) {
    raise(__func__, ICET_INVALID_VALUE, fault);
    return -1;
  }
  settings& s = c->state;
  s.tiles.push_back(added);
  s.display = hull(s.display, added.area);
  s.render_size = s.largest_tile = hull(s.largest_tile, {0, 0, width, height});
  return static_cast<int>(s.tiles.size()) - 1;
}

void icetPhysicalRenderSize(IceTInt width, IceTInt height) {
  settings& s = current(__func__).state;
  if (width < s.largest_tile.width || height < s.largest_tile.height) {
    raise(__func__, ICET_INVALID_VALUE, "a tile is larger than that", ICET_DIAG_WARNINGS);
  }
  s.render_size = {0, 0, width, height};
}

void icetBoundingVertices(IceTInt size, IceTEnum type, IceTSizeType stride, IceTSizeType count,
                          const IceTVoid* vertices) {
  settings& s = current(__func__).state;
  const auto read = type == ICET_SHORT    ? read_vertices<IceTShort>
                    : type == ICET_INT    ? read_vertices<IceTInt>
                    : type == ICET_FLOAT  ? read_vertices<IceTFloat>
                    : type == ICET_DOUBLE ? read_vertices<IceTDouble>
                                          : nullptr;
  if (count == 0) return s.bounds.clear();
  if (read == nullptr) return raise(__func__, ICET_INVALID_ENUM, "vertices cannot have that type");
  if (size < 1 || size > 4 || count < 0 || vertices == nullptr) {
    return raise(__func__, ICET_INVALID_VALUE,
                 "it needs an array of vertices with 1 to 4 coordinates");
  }
  s.bounds = read(size, std::max(stride, 0), count, vertices);
}

void icetBoundingBoxd(IceTDouble x_min, IceTDouble x_max, IceTDouble y_min, IceTDouble y_max,
                      IceTDouble z_min, IceTDouble z_max) {
  std::vector<double>& bounds = current(__func__).state.bounds;
  bounds.clear();
  for (int corner = 0; corner < 8; ++corner) {
    bounds.push_back((corner & 4) != 0 ? x_max : x_min);
    bounds.push_back((corner & 2) != 0 ? y_max : y_min);
    bounds.push_back((corner & 1) != 0 ? z_max : z_min);
  }
}

void icetBoundingBoxf(IceTFloat x_min, IceTFloat x_max, IceTFloat y_min, IceTFloat y_max,
                      IceTFloat z_min, IceTFloat z_max) {
  icetBoundingBoxd(x_min, x_max, y_min, y_max, z_min, z_max);
}

void icetDataReplicationGroup(IceTInt size, const IceTInt* ranks) {
  context& c = current(__func__);
  const std::span group(ranks, ranks == nullptr ? 0 : std::max(size, 0));
  const std::vector<int> places = places_in(group, c);
  if (places.empty() || places[c.rank] < 0) {
    return raise(__func__, ICET_INVALID_VALUE,
                 "the group must be distinct ranks, with this one among them");
  }
  c.replicas.assign(group.begin(), group.end());
}

void icetDataReplicationGroupColor(IceTInt own) {
  context& c = current(__func__);
  std::vector<int> colors(c.size);
  MPI_Allgather(&own, 1, MPI_INT, colors.data(), 1, MPI_INT, c.comm);
  c.replicas.clear();
  for (int rank = 0; rank < c.size; ++rank) {
    if (colors[rank] == own) c.replicas.push_back(rank);
  }
}

void icetCompositeOrder(const IceTInt* ranks) {
  context& c = current(__func__);
  std::vector<int> places;
  if (ranks != nullptr) places = places_in({ranks, c.order.size()}, c);
  if (places.empty())
    return raise(__func__, ICET_INVALID_VALUE, "the order must have each rank once");
  std::copy_n(ranks, c.size, c.order.begin());
  c.places = std::move(places);
}

void icetSetColorFormat(IceTEnum format) {
  choose(__func__, &settings::color_format, format, ICET_IMAGE_COLOR_NONE,
         ICET_IMAGE_COLOR_RGB_FLOAT);
}

void icetSetDepthFormat(IceTEnum format) {
  choose(__func__, &settings::depth_format, format, ICET_IMAGE_DEPTH_NONE, ICET_IMAGE_DEPTH_FLOAT);
}

void icetCompositeMode(IceTEnum mode) {
  choose(__func__, &settings::mode, mode, ICET_COMPOSITE_MODE_Z_BUFFER, ICET_COMPOSITE_MODE_BLEND);
}

void icetStrategy(IceTEnum strategy) {
  choose(__func__, &settings::strategy, strategy, ICET_STRATEGY_DIRECT, ICET_STRATEGY_VTREE);
}

void icetSingleImageStrategy(IceTEnum strategy) {
  choose(__func__, &settings::single_image_strategy, strategy, ICET_SINGLE_IMAGE_STRATEGY_AUTOMATIC,
         ICET_SINGLE_IMAGE_STRATEGY_BSWAP_FOLDING);
}

const char* icetGetStrategyName() {
  const IceTEnum strategy = current(__func__).state.strategy;
  if (strategy != no_strategy) return strategy_names[strategy - ICET_STRATEGY_DIRECT];
  raise(__func__, ICET_INVALID_ENUM, "icetStrategy has not been called");
  return nullptr;
}

const char* icetGetSingleImageStrategyName() {
  const IceTEnum strategy = current(__func__).state.single_image_strategy;
  return single_image_names[strategy - ICET_SINGLE_IMAGE_STRATEGY_AUTOMATIC];
}

void icetEnable(IceTEnum feature) {
  if (check_feature(__func__, feature)) current(__func__).state.enabled.set(feature, true);
}

void icetDisable(IceTEnum feature) {
  if (check_feature(__func__, feature)) current(__func__).state.enabled.set(feature, false);
}

IceTBoolean icetIsEnabled(IceTEnum feature) {
  return check_feature(__func__, feature) && current(__func__).state.enabled[feature];
}

void icetDrawCallback(IceTDrawCallbackType callback) { current(__func__).state.draw = callback; }

void icetDiagnostics(IceTBitField mask) { current(__func__).state.diagnostics = mask; }

void icetGLInitialize() {
  settings& s = current(__func__).state;
  s.has_gl = true;
  s.enabled.set(ICET_GL_DISPLAY, true);
  s.enabled.set(ICET_GL_DISPLAY_INFLATE_WITH_HARDWARE, true);
}

IceTBoolean icetGLIsInitialized() { return current(__func__).state.has_gl; }

}  // extern "C"
}  // namespace upsweep::icet
