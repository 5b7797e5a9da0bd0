// libpng's simplified calls take 16-bit files to be linear, so this uses the full ones. Its errors
// leave as exceptions, which it allows in place of longjmp.
#include "cli/mpi/png.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <string_view>

#include "cli/io/input_file.hpp"
#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

constexpr double srgb_gamma = 1 / 2.2;

// Writers round 1 / 2.2 to anything from 0.45 up.
constexpr double gamma_tolerance = 0.02;

[[noreturn]] void png_failed(png_structp png, const char* cause) {
  fail(*static_cast<const std::string*>(png_get_error_ptr(png)), cause);
}

void png_warned(png_structp, const char*) {}

void png_wants_bytes(png_structp png, png_bytep data, std::size_t size) {
  if (static_cast<input_file*>(png_get_io_ptr(png))->read(data, size) != size) {
    png_error(png, "the PNG file is cut short");
  }
}

void png_has_bytes(png_structp png, png_bytep data, std::size_t size) {
  static_cast<output_file*>(png_get_io_ptr(png))->write(data, size);
}

/// libpng's two structures, for reading or for writing.
template <bool reads>
struct png_handles {
  explicit png_handles(const std::string& name) {
    auto* subject = const_cast<std::string*>(&name);  // only read
    png = (reads ? png_create_read_struct : png_create_write_struct)(PNG_LIBPNG_VER_STRING, subject,
                                                                     png_failed, png_warned);
    info = png_create_info_struct(png);
    if (info == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
  }
  ~png_handles() { destroy(); }
  png_handles(const png_handles&) = delete;
  png_handles& operator=(const png_handles&) = delete;

  void destroy() {
    reads ? png_destroy_read_struct(&png, &info, nullptr) : png_destroy_write_struct(&png, &info);
  }

  png_structp png;
  png_infop info;
};

// Versions of libpng differ in which of these they know, and in what they do when two disagree. So
// it is told to pass them on unread. The PNG specification ranks them in this order.
constexpr char color_chunks[] = "cICP\0iCCP\0sRGB\0gAMA\0cHRM";

void keep_color_chunks(png_structp png) {
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                              reinterpret_cast<png_const_bytep>(color_chunks),
                              sizeof color_chunks / sizeof "cICP");
}

/// The first chunk of that name, or null. It must have `size` bytes, unless that is 0.
const png_unknown_chunk* find_chunk(const png_handles<true>& file, std::string_view name,
                                    std::size_t size = 0) {
  png_unknown_chunkp chunks = nullptr;
  const std::size_t count = png_get_unknown_chunks(file.png, file.info, &chunks);
  for (const png_unknown_chunk& chunk : std::span(chunks, count)) {
    if (name != reinterpret_cast<const char*>(chunk.name)) continue;
    if (size != 0 && chunk.size != size) {
      png_error(file.png, (std::string(name) + ": the chunk has the wrong length").c_str());
    }
    return &chunk;
  }
  return nullptr;
}

void read_color_space(const png_handles<true>& file, png_format& format) {
  const png_unknown_chunk* gamma = find_chunk(file, "gAMA", 4);
  if (const png_unknown_chunk* points = find_chunk(file, "cICP", 4)) {
    std::copy_n(points->data, 4, format.code_points.begin());
  } else if (find_chunk(file, "sRGB", 1) == nullptr && gamma != nullptr) {
    const png_uint_32 scaled = png_get_uint_32(gamma->data);
    if (scaled != 0) format.gamma = static_cast<double>(scaled) / PNG_FP_1;
  }
}

void copy_color_space(const png_handles<true>& from, bool is_grey, const png_handles<false>& to) {
  const auto copy = [&](std::string_view name) {
    const png_unknown_chunk* chunk = find_chunk(from, name);
    if (chunk == nullptr) return false;
    png_unknown_chunk early = *chunk;
    early.location = PNG_HAVE_IHDR;
    png_set_unknown_chunks(to.png, to.info, &early, 1);
    return true;
  };
  keep_color_chunks(to.png);
  copy("cICP");
  const bool has_profile = !is_grey && copy("iCCP");  // a grey one would not fit RGBA
  if (const png_unknown_chunk* srgb = find_chunk(from, "sRGB", 1)) {
    if (!has_profile) png_set_sRGB_gAMA_and_cHRM(to.png, to.info, srgb->data[0]);
    return;
  }
  copy("gAMA");
  if (!is_grey) copy("cHRM");
}

}  // namespace

struct png_reader::state {
  explicit state(const std::string& path) : file(path) {}

  input_file file;
  png_handles<true> handles{file.name()};
  png_format format;
  bool is_grey = false;
};

png_reader::png_reader(const std::string& path) : state_(std::make_unique<state>(path)) {
  input_file& file = state_->file;
  if (file.peek(4) != "\x89PNG") fail(file.name(), "this is not a PNG file");
  png_structp png = state_->handles.png;
  png_infop info = state_->handles.info;
  png_set_read_fn(png, &file, png_wants_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // the limit below says more
  // By default a damaged tRNS or gAMA chunk is dropped, which changes the picture.
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  keep_color_chunks(png);
  png_read_info(png, info);

  png_format& format = state_->format;
  format = {png_get_image_width(png, info), png_get_image_height(png, info), srgb_gamma,
            png_get_bit_depth(png, info) == 16};
  read_color_space(state_->handles, format);
  state_->is_grey = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) == 0;
  if (format.width * format.height > most_png_pixels ||
      std::max(format.width, format.height) > PNG_USER_WIDTH_MAX) {
    fail(file.name(),
         format.dimensions() + " is past the limit of a million pixels a side and 2^28 in all");
  }
}

png_reader::~png_reader() = default;

const png_format& png_reader::format() const { return state_->format; }

void png_reader::read(double gamma, std::vector<rgba32f>& pixels) {
  png_structp png = state_->handles.png;
  const png_format& format = state_->format;
  png_set_expand_16(png);  // which expands palettes, short samples and tRNS too
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, state_->handles.info);

  // Left untouched until rows arrive, so a file that is cut short costs little.
  const std::size_t count = format.width * format.height, row_bytes = 8 * format.width;
  const auto samples = std::make_unique_for_overwrite<png_byte[]>(8 * count);
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t y = 0; y < format.height; ++y) png_read_row(png, &samples[y * row_bytes], {});
  }
  png_read_end(png, nullptr);

  const auto power = static_cast<float>(gamma / format.gamma);
  const bool converts = std::abs(power - 1) > gamma_tolerance;
  pixels.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto sample = [at = &samples[8 * i]](int channel) {
      return static_cast<float>(at[2 * channel] << 8 | at[2 * channel + 1]) / 65535;
    };
    const float alpha = sample(3);
    const auto color = [&](int channel) {
      return alpha * (converts ? std::pow(sample(channel), power) : sample(channel));
    };
    pixels[i] = {color(0), color(1), color(2), alpha};
  }
}

void write_png(output_file& file, std::span<const rgba32f> pixels, const png_reader& model,
               bool is_16_bit) {
  const std::string subject = "the output";
  const png_handles<false> out(subject);
  const png_format& format = model.format();
  png_set_write_fn(out.png, &file, png_has_bytes, [](png_structp) {});
  png_set_IHDR(out.png, out.info, static_cast<png_uint_32>(format.width),
               static_cast<png_uint_32>(format.height), is_16_bit ? 16 : 8, PNG_COLOR_TYPE_RGBA,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  copy_color_space(model.state_->handles, model.state_->is_grey, out);
  png_write_info(out.png, out.info);

  const float top = is_16_bit ? 65535 : 255;
  std::vector<png_byte> row;
  for (std::size_t y = 0; y < format.height; ++y) {
    row.clear();
    for (const rgba32f& p : pixels.subspan(y * format.width, format.width)) {
      const float scale = p.a > 0 ? top / p.a : 0;
      for (const float value : {p.r * scale, p.g * scale, p.b * scale, p.a * top}) {
        const long level = std::lround(std::min(value, top));
        if (is_16_bit) row.push_back(static_cast<png_byte>(level >> 8));
        row.push_back(static_cast<png_byte>(level));
      }
    }
    png_write_row(out.png, row.data());
  }
  png_write_end(out.png, nullptr);
}

}  // namespace upsweep::cli
