#include "compositing/canvas.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include <upsweep/detail/simd/copy.hpp>

namespace upsweep::compositing {
namespace {

// A larger result would not stay in cache, so reading its lines before writing them is waste.
constexpr std::size_t largest_cached_result = std::size_t{4} << 20;

// A shorter write is mostly parts of cache lines, which cannot be streamed.
constexpr std::size_t shortest_streamed = 256;

// On two ranks the root writes a band while the third after it is the next to be searched.
constexpr std::size_t bands_read_ahead = 3;

}  // namespace

void canvas::start(const frame& request, const partition& cells, const pixel_rules& rules) {
  const bool z_buffer = request.what == operation::nearest;
  cells_ = &cells;
  rules_ = rules;
  image_ = {request.image.data(),
            z_buffer && !request.depth_image.empty() ? request.depth_image.data() : nullptr};
  is_share_ = request.root == no_root;
  written_ = 0;
  const std::size_t pixels = is_share_ ? cells.pixels_in_piece() : cells.width() * cells.height();
  streams_ = pixels * rules.color_bytes > largest_cached_result;

  const auto searched = z_buffer ? std::as_bytes(request.depths) : request.pixels;
  const bool lines_up = !is_share_ && !request.drawn && searched.size() == request.image.size();
  const std::size_t lead = bands_read_ahead * cells.pixels_in_band() * rules.color_bytes;
  input_ahead_ = searched.subspan(lines_up ? std::min(lead, searched.size()) : searched.size());

  const std::array<std::byte, sizeof(rgba32f)> clear{};
  const void* color = request.background != nullptr ? request.background : clear.data();
  for (std::size_t i = 0; i < batch; ++i) {
    std::memcpy(&background_.color[i * rules.color_bytes], color, rules.color_bytes);
  }
  background_.depth.fill(request.far_depth);
  const bool shows = !z_buffer && std::memcmp(color, clear.data(), rules.color_bytes) != 0;
  over_background_ = shows ? rules_for(operation::over, request.format).combine : nullptr;
}

std::size_t canvas::write(std::size_t cell, const sparse_cell& front, const sparse_cell& back) {
  std::size_t blended = 0;
  overlay walk(front, back, rules_.color_bytes);
  cells_->for_each_strip(cell, [&](strip s) {
    std::size_t at = is_share_ ? written_ : s.y * cells_->width() + s.x;
    for (const std::size_t end = walk.position() + s.width; walk.position() < end;) {
      const interval part = walk.next(end);
      write_interval(advanced(image_, at, rules_.color_bytes), part);
      at += part.count;
      if (part.back.color != nullptr) blended += part.count;
    }
    written_ += s.width;
  });
  if (streams_) simd::finish_streaming();
  return blended;
}

void canvas::write_interval(planes to, interval part) {
  const bool drawn = part.front.color != nullptr, twice = part.back.color != nullptr;
  if (drawn && !twice && over_background_ == nullptr) return put(to, part.front, part.count);

  const const_planes background{background_.color.data(), background_.depth.data()};
  const planes work{finished_.color.data(), to.depth != nullptr ? finished_.depth.data() : nullptr};
  for (std::size_t done = 0; done < part.count;) {
    const planes next = advanced(to, done, rules_.color_bytes);
    // Batches end where cache lines do, so that each line is streamed whole.
    const std::size_t into_line = reinterpret_cast<std::uintptr_t>(next.color) % 64;
    const std::size_t n = std::min(part.count - done, batch - into_line / rules_.color_bytes);
    const_planes from = drawn ? advanced(part.front, done, rules_.color_bytes) : background;
    if (twice) {
      rules_.combine(work, from, advanced(part.back, done, rules_.color_bytes), n);
      from = {work.color, work.depth};
    }
    if (drawn && over_background_ != nullptr) {
      over_background_(work, from, background, n);
      from.color = work.color;
    }
    put(next, from, n);
    done += n;
  }
}

void canvas::put(planes to, const_planes from, std::size_t n) const {
  const auto copy = [this](void* out, const void* in, std::size_t bytes, const void* wanted_soon) {
    if (out == in) return;  // the image may be the input
    if (streams_ && bytes >= shortest_streamed) {
      simd::copy_lines(out, in, bytes, true, wanted_soon);
    } else {
      std::memcpy(out, in, bytes);
    }
  };
  const std::size_t bytes = n * rules_.color_bytes, offset = to.color - image_.color;
  copy(to.color, from.color, bytes,
       offset + bytes <= input_ahead_.size() ? &input_ahead_[offset] : nullptr);
  if (to.depth != nullptr) copy(to.depth, from.depth, n * sizeof(float), nullptr);
}

}  // namespace upsweep::compositing
