// Each rank reads a run of the layers and blends them, so its rank is its depth position.
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <upsweep/compositing.hpp>

#include "cli/io/format.hpp"
#include "cli/io/message.hpp"
#include "cli/mpi/command.hpp"
#include "cli/mpi/png.hpp"
#include "cli/mpi/subcommands.hpp"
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

void check_layer(const png_format& layer, const png_format& first, const std::string& name) {
  if (layer.width != first.width || layer.height != first.height) {
    fail(name, "it is " + layer.dimensions() + ", but the first layer is " + first.dimensions());
  }
  if (layer.code_points != first.code_points) {
    fail(name,
         "its colour space is not the first layer's, by the cICP chunk of one of them; convert "
         "them to one");
  }
}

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
  std::vector<rgba32f> pixels;  // none if this rank has no layer
  std::array is_16_bit{0};
  on_all_ranks(world, [&] {
    std::vector<rgba32f> behind;
    for (std::size_t i = first_of(world.rank()); i < first_of(world.rank() + 1); ++i) {
      std::optional<png_reader> other;
      png_reader& layer = i == 0 ? *nearest : other.emplace(options.layers[i]);
      check_layer(layer.format(), format[0], options.layers[i]);
      is_16_bit[0] |= layer.format().is_16_bit ? 1 : 0;
      layer.read(format[0].gamma, pixels.empty() ? pixels : behind);
      if (!behind.empty()) blend_over(pixels, behind, pixels);
    }
  });
  world.allreduce(is_16_bit, is_16_bit, maximum{});

  compositor(world, format[0].width, format[0].height, {.schedule = options.schedule})
      .blend(pixels, world.rank(), pixels, 0, {.background = background});
  on_all_ranks(world, [&] {
    if (!is_root) return;
    write_png(*output, pixels, *nearest, is_16_bit[0] != 0);
    output->commit();
  });
}

}  // namespace upsweep::cli
