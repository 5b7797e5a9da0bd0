// PNG files as premultiplied float pixels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <upsweep/compositing/pixels.hpp>

#include "cli/io/output_file.hpp"

namespace upsweep::cli {

/// 4 GiB of floats. A file of a few bytes can claim a million times as much.
inline constexpr std::size_t most_png_pixels = std::size_t{1} << 28;

/// What a cICP chunk holds: the primaries, transfer function, matrix and range, by their numbers.
using png_code_points = std::array<std::uint8_t, 4>;
inline constexpr png_code_points srgb_code_points{1, 13, 0, 1};

struct png_format {
  std::size_t width = 0, height = 0;
  /// Samples are light to this power. It is that of sRGB unless the file says otherwise.
  double gamma = 0;
  bool is_16_bit = false;
  png_code_points code_points = srgb_code_points;

  [[nodiscard]] std::string dimensions() const {
    return std::to_string(width) + " x " + std::to_string(height);
  }
};

/// Reads a PNG file of any colour type and depth. Throws std::runtime_error with the file's name.
class png_reader {
 public:
  /// Reads only the header.
  explicit png_reader(const std::string& path);
  ~png_reader();

  [[nodiscard]] const png_format& format() const;

  /// Reads the pixels, once. Their samples stay as stored, unless the file's gamma is not `gamma`.
  void read(double gamma, std::vector<rgba32f>& pixels);

 private:
  friend void write_png(output_file&, std::span<const rgba32f>, const png_reader&, bool);

  struct state;
  std::unique_ptr<state> state_;
};

/// Writes RGBA with straight alpha, and with the size and the colour space of `model`.
void write_png(output_file& file, std::span<const rgba32f> pixels, const png_reader& model,
               bool is_16_bit);

}  // namespace upsweep::cli
