// Each rank reads a run of the layers and blends them, so its rank is its depth position.
#include "cli/mpi/composite.hpp"

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <upsweep/compositing.hpp>

#include "cli/io/format.hpp"
#include "cli/io/message.hpp"
#include "cli/mpi/command.hpp"
#include "cli/mpi/png.hpp"
#include "cli/text/number.hpp"

namespace upsweep::cli {
namespace {

rgba32f parse_background(const std::string& text) {
  if (text.empty()) return {};
  const std::string_view digits = std::string_view(text).substr(text.starts_with('#') ? 1 : 0);
  std::uint32_t bytes = 0;
  if ((digits.size() != 6 && digits.size() != 8) || parse_whole(digits, bytes, 16) != std::errc()) {
    fail("--background", excerpt(text) + " is not a colour of the form RRGGBB or RRGGBBAA");
  }
  if (digits.size() == 6) bytes = bytes << 8 | 255;
  const auto part = [bytes](int shift) { return static_cast<float>(bytes >> shift & 255) / 255; };
  return {part(24) * part(0), part(16) * part(0), part(8) * part(0), part(0)};
}

/// A run of layers, blended. It has no pixels until the first is added.
class layer_stack {
 public:
  explicit layer_stack(const png_format& nearest) : format_(nearest) {}

  void add_behind(png_reader& layer, const std::string& name) {
    if (layer.format().width != format_.width || layer.format().height != format_.height) {
      fail(name, "it is " + layer.format().dimensions() + ", but the first layer is " +
                     format_.dimensions());
    }
    if (layer.format().code_points != format_.code_points) {
      fail(name,
           "its colour space is not the first layer's, by the cICP chunk of one of them; convert "
           "them to one");
    }
    format_.is_16_bit |= layer.format().is_16_bit;
    if (pixels.empty()) return layer.read(format_.gamma, pixels);
    layer.read(format_.gamma, next_);
    blend_over(pixels, next_, pixels);
  }

  [[nodiscard]] bool is_16_bit() const { return format_.is_16_bit; }

  std::vector<rgba32f> pixels;

 private:
  png_format format_;
  std::vector<rgba32f> next_;
};

}  // namespace

void run_composite(mpi::communicator& world, const composite_options& options) {
  const bool is_root = world.rank() == 0;
  rgba32f background{};
  std::optional<png_reader> nearest;
  std::optional<output_file> output;
  std::array<png_format, 1> format;
  on_all_ranks(world, [&] {
    if (!is_root) return;
    refuse_foreign_name(options.output, "png", "name it .png");
    background = parse_background(options.background);
    const compositing::method known(options.schedule, world.size());
    format[0] = nearest.emplace(options.layers[0]).format();
    output.emplace(options.output);
  });
  world.broadcast(format);

  // Rounding up gives rank 0 the first layer, even when there are more ranks than layers.
  const auto first_of = [&](std::size_t rank) {
    return (rank * options.layers.size() + world.size() - 1) / world.size();
  };
  layer_stack mine(format[0]);
  on_all_ranks(world, [&] {
    if (is_root) mine.add_behind(*nearest, options.layers[0]);
    for (std::size_t i = is_root ? 1 : first_of(world.rank()); i < first_of(world.rank() + 1);
         ++i) {
      png_reader layer(options.layers[i]);
      mine.add_behind(layer, options.layers[i]);
    }
  });
  std::array is_16_bit{mine.is_16_bit() ? 1 : 0};
  world.allreduce(is_16_bit, is_16_bit, maximum{});

  compositor(world, format[0].width, format[0].height, {.schedule = options.schedule})
      .blend(mine.pixels, world.rank(), mine.pixels, 0, {.background = background});
  on_all_ranks(world, [&] {
    if (!is_root) return;
    write_png(*output, mine.pixels, *nearest, is_16_bit[0] != 0);
    output->commit();
  });
}

}  // namespace upsweep::cli
