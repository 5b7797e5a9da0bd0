// Writes a row of an image from pieces of any length. A cache line that is written in parts has to
// be read from memory first, so short pieces are collected until they can be streamed as whole
// lines.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <upsweep/detail/simd/copy.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::compositing {

class line_writer {
 public:
  /// Byte i of `ahead` is prefetched as byte i of `image` is streamed.
  void start(void* image, bool streams, std::span<const std::byte> ahead = {}) {
    image_ = static_cast<std::byte*>(image);
    streams_ = streams;
    ahead_ = ahead;
  }

  /// After a finish().
  void seek(std::size_t offset) { at_ = offset; }

  void write(const void* piece, std::size_t bytes) {
    const auto* from = static_cast<const std::byte*>(piece);
    if (!streams_ || from == image_ + at_ + held_) {  // the image may be the input
      finish();
      if (from != image_ + at_) std::memcpy(image_ + at_, from, bytes);
      at_ += bytes;
      return;
    }
    if (bytes < shortest_streamed && held_ < shortest_streamed) return hold(from, bytes);
    const std::size_t head =
        -reinterpret_cast<std::uintptr_t>(image_ + at_ + held_) % simd::cache_line;
    if (bytes <= head) return hold(from, bytes);
    hold(from, head);
    finish();
    const std::size_t lines =
        bytes < shortest_streamed ? 0 : (bytes - head) / simd::cache_line * simd::cache_line;
    stream(from + head, lines);
    hold(from + head + lines, bytes - head - lines);
  }

  void finish() {
    stream(waiting_.data(), held_);
    held_ = 0;
  }

 private:
  // Enough lines to repay a call of the kernel.
  static constexpr std::size_t shortest_streamed = 1024;

  void hold(const std::byte* from, std::size_t bytes) {
    std::memcpy(&waiting_[held_], from, bytes);
    held_ += bytes;
  }

  void stream(const std::byte* from, std::size_t bytes) {
    if (bytes == 0) return;
    simd::copy_lines(image_ + at_, from, bytes, true,
                     at_ + bytes <= ahead_.size() ? &ahead_[at_] : nullptr);
    at_ += bytes;
  }

  std::byte* image_ = nullptr;
  std::span<const std::byte> ahead_;
  bool streams_ = false;
  std::size_t at_ = 0, held_ = 0;  // `held_` bytes wait to be written at `at_`
  alignas(
      simd::cache_line) std::array<std::byte, 2 * shortest_streamed + simd::cache_line> waiting_;
};

}  // namespace upsweep::compositing
