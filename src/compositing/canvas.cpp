#include "compositing/canvas.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include <upsweep/detail/simd/copy.hpp>

namespace upsweep::compositing {
namespace {

// A larger result would not stay in cache, so reading its lines before writing them is waste.
constexpr std::size_t largest_cached_result = std::size_t{4} << 20;

}  // namespace

void canvas::start(const frame& request, const partition& cells, const pixel_rules& rules,
                   std::span<const std::byte> ahead) {
  const bool z_buffer = request.what == operation::nearest;
  cells_ = &cells;
  rules_ = rules;
  has_depths_ = z_buffer && !request.depth_image.empty();
  is_share_ = request.root == no_root && request.tiles.empty();
  written_ = 0;
  const std::size_t pixels = is_share_ ? cells.pixels_in_piece() : cells.width() * cells.height();
  streams_ = pixels * std::max(rules.color_bytes, sizeof(float)) > largest_cached_result;

  colors_.start(request.image.data(), streams_, is_share_ ? std::span<const std::byte>() : ahead);
  depths_.start(request.depth_image.data(), streams_);

  const std::array<std::byte, sizeof(rgba32f)> clear{};
  const void* color = request.background != nullptr ? request.background : clear.data();
  const std::size_t filled = std::min(scattered_.batch(), cells.width());
  std::memcpy(background_.color.data(), color, rules.color_bytes);
  for (std::size_t done = 1; done < filled; done *= 2) {
    std::memcpy(&background_.color[done * rules.color_bytes], background_.color.data(),
                std::min(done, filled - done) * rules.color_bytes);
  }
  if (z_buffer) std::fill_n(background_.depth.data(), filled, request.far_depth);
  const bool shows = !z_buffer && std::memcmp(color, clear.data(), rules.color_bytes) != 0;
  over_background_ = shows ? rules_for(operation::over, request.format).combine : nullptr;
}

std::size_t canvas::write(std::size_t cell, const sparse_cell& front, const sparse_cell& back) {
  std::size_t blended = 0, k = 0;
  cells_->for_each_strip(cell, [&](strip s) {
    const std::size_t at = is_share_ ? written_ : s.y * cells_->width() + s.x;
    colors_.seek(at * rules_.color_bytes);
    depths_.seek(at * sizeof(float));
    const sparse_strip &a = front.strips[k], &b = back.strips[k];
    blended += scattered_.suits(a, b) ? write_scattered(a, b, s.width) : write_runs(a, b, s.width);
    colors_.finish();
    depths_.finish();
    written_ += s.width;
    ++k;
  });
  if (streams_) simd::finish_streaming();
  return blended;
}

std::size_t canvas::write_runs(const sparse_strip& front, const sparse_strip& back,
                               std::size_t width) {
  std::size_t blended = 0;
  for (overlay walk(front, back, width, rules_.color_bytes); !walk.done();) {
    const interval part = walk.next();
    write_interval(part);
    if (part.layers == 2) blended += part.count;
  }
  return blended;
}

std::size_t canvas::write_scattered(sparse_strip front, sparse_strip back, std::size_t width) {
  const const_planes background{background_.color.data(), background_.depth.data()};
  const planes work{finished_.color.data(), finished_.depth.data()};
  std::size_t blended = 0;
  for (std::size_t first = 0; first < width; first += scattered_.batch()) {
    const std::size_t n = std::min(scattered_.batch(), width - first);
    simd::copy_lines(work.color, background.color, n * rules_.color_bytes, false);
    if (has_depths_) simd::copy_lines(work.depth, background.depth, n * sizeof(float), false);
    blended += scattered_.scatter(work, front, back, first, n);
    if (over_background_ != nullptr) {
      scattered_.combine_drawn(work.color, front, back, first, n, over_background_, background);
    }
    put({work.color, work.depth}, n);
  }
  return blended;
}

void canvas::write_interval(const interval& part) {
  if (part.layers == 1 && over_background_ == nullptr) return put(part.front, part.count);

  const const_planes background{background_.color.data(), background_.depth.data()};
  const planes work{finished_.color.data(), has_depths_ ? finished_.depth.data() : nullptr};
  for (std::size_t done = 0; done < part.count; done += scattered_.batch()) {
    const std::size_t n = std::min(part.count - done, scattered_.batch());
    const_planes from =
        part.layers != 0 ? advanced(part.front, done, rules_.color_bytes) : background;
    if (part.layers == 2) {
      rules_.combine(work, from, advanced(part.back, done, rules_.color_bytes), n);
      from = {work.color, work.depth};
    }
    if (part.layers != 0 && over_background_ != nullptr) {
      over_background_(work, from, background, n);
      from.color = work.color;
    }
    put(from, n);
  }
}

void canvas::put(const_planes from, std::size_t n) {
  if (rules_.color_bytes != 0) colors_.write(from.color, n * rules_.color_bytes);
  if (has_depths_) depths_.write(from.depth, n * sizeof(float));
}

}  // namespace upsweep::compositing
