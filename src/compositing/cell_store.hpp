// Gives a schedule's places their pixels: the input and the output are the caller's pictures, and
// scratch holds packed cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <upsweep/compositing/compositor.hpp>
#include <upsweep/detail/simd/memory.hpp>
#include <upsweep/mpi/executor.hpp>

#include "compositing/canvas.hpp"
#include "compositing/packed.hpp"
#include "compositing/partition.hpp"

namespace upsweep::compositing {

/// What a rank drew of one tile.
struct layer {
  const_planes pixels;  // the first of `drawn`
  rectangle drawn;      // from the tile's corner
  std::size_t row_stride = 0;
};

/// Of a request that has been checked.
layer layer_of(const frame& request, const partition& whole, rectangle tile);

class cell_store final : public mpi::payload {
 public:
  /// Makes room for `scratch` cells of `cells`. It allocates only to grow.
  void reserve(const partition& cells, std::size_t pixel_bytes, std::size_t scratch);

  /// Begins a tile of a frame that has been checked, and that reserve() was called for. Its work is
  /// added to `account`.
  void start(const frame& request, const layer& input, const partition& cells,
             const pixel_rules& rules, bool gathers, frame_statistics& account);

  std::span<const std::byte> outgoing(const collectives::step& send) override;
  std::span<std::byte> incoming(const collectives::step& receive) override;
  void arrived(const collectives::step& receive, std::size_t bytes) override;
  void copy(const collectives::step& step) override { produce(step); }
  void combine(const collectives::step& step) override { produce(step); }

 private:
  [[nodiscard]] std::byte* home_of(collectives::place block) const {
    return memory_->data() + block.offset * cell_bytes_;
  }
  void view(collectives::place at, sparse_cell& cell);
  void view_input(std::size_t index, sparse_cell& cell);
  void produce(const collectives::step& step);

  // A block's cells lie end to end from the home of its first, so any run of them is one message.
  std::unique_ptr<simd::scratch_buffer> memory_;
  std::size_t pixel_bytes_ = 0, cell_bytes_ = 0;
  std::vector<const std::byte*> starts_;  // by cell of scratch

  const partition* cells_ = nullptr;
  pixel_rules rules_;
  frame_statistics* account_ = nullptr;

  layer input_;
  float far_depth_ = 0;

  sparse_cell front_, back_, nothing_;
  scatterer scattered_;
  canvas result_{scattered_};
};

}  // namespace upsweep::compositing
