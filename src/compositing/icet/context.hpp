// What an IceTContext points to, and the current one.
#pragma once

#include <IceTMPI.h>

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <upsweep/compositing/compositor.hpp>
#include <upsweep/detail/simd/memory.hpp>

#include "compositing/icet/geometry.hpp"
#include "compositing/icet/image.hpp"

namespace upsweep::icet {

/// Every tile is composited in the corner of one square picture, the largest that a compositor
/// takes. So a window that changes its size needs no new compositor.
inline constexpr std::int64_t longest_tile_side = 1 << 18;

inline constexpr IceTEnum no_strategy = ~IceTEnum{0};

using color = std::array<float, 4>;

/// The switches of icetEnable.
class features {
 public:
  static bool exists(IceTEnum feature) { return feature - first < count; }

  features();
  bool operator[](IceTEnum feature) const { return on_[feature - first]; }
  void set(IceTEnum feature, bool on) { on_[feature - first] = on; }

 private:
  static constexpr IceTEnum first = 0x140, count = 64;
  std::bitset<count> on_;
};

/// What queries tell of the latest frame.
struct frame_record {
  matrix projection = identity_matrix, modelview = identity_matrix;
  color background{}, drawn_background{};
  std::vector<viewport> parts;  // that this rank draws, by tile
  viewport contained;           // holds them all
  int valid_tile = -1, valid_pixels = 0;
  double render_seconds = 0, total_seconds = 0;
  frame_statistics cost;
};

/// What icetCopyState copies.
struct settings {
  IceTBitField diagnostics = ICET_DIAG_WARNINGS | ICET_DIAG_ALL_NODES;
  IceTEnum color_format = ICET_IMAGE_COLOR_RGBA_UBYTE, depth_format = ICET_IMAGE_DEPTH_FLOAT;
  IceTEnum mode = ICET_COMPOSITE_MODE_Z_BUFFER;
  IceTEnum strategy = no_strategy, single_image_strategy = ICET_SINGLE_IMAGE_STRATEGY_AUTOMATIC;
  features enabled;
  std::vector<tile> tiles;
  viewport display, largest_tile, render_size;
  std::vector<double> bounds;
  IceTDrawCallbackType draw = nullptr;
  bool has_gl = false;
  std::int64_t frames = 0;
  frame_record latest;
};

}  // namespace upsweep::icet

struct IceTContextStruct {
  explicit IceTContextStruct(MPI_Comm original);
  ~IceTContextStruct();
  IceTContextStruct(const IceTContextStruct&) = delete;
  IceTContextStruct& operator=(const IceTContextStruct&) = delete;

  /// The index of the tile that this rank shows, or -1.
  [[nodiscard]] int tile_shown() const;

  MPI_Comm comm = MPI_COMM_NULL;
  int rank, size;
  upsweep::icet::settings state;
  std::vector<int> order, places, replicas;  // `places` is the inverse of `order`
  bool is_drawing = false;
  std::optional<upsweep::compositor> compositor;  // from the first frame on
  upsweep::icet::image drawn, result;
  std::optional<upsweep::simd::scratch_buffer> drawn_memory;
  std::span<std::byte> result_memory;  // the compositor's
};

namespace upsweep::icet {

using context = IceTContextStruct;

context* current_or_null();

/// Stops the program if there is none.
context& current(const char* call);

}  // namespace upsweep::icet
