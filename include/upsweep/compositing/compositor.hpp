// Combines one picture from each rank into one.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include <upsweep/compositing/pixels.hpp>
#include <upsweep/compositing/planner.hpp>
#include <upsweep/mpi/communicator.hpp>

namespace upsweep {

/// The same on every rank.
struct compositor_options {
  /// "auto", "gmpl", "improved-ds", "binary-swap", "direct-send" or "radix-k". The factors of
  /// "gmpl" and "radix-k" may be chosen, as in "radix-k:4,3".
  std::string schedule = "auto";
  /// About how much of a subimage travels in one message. 0 chooses.
  std::size_t chunk_bytes = 0;
};

template <class Pixel>
struct frame_options {
  /// All else is empty, and is not read. The inputs may hold just this rectangle, row by row, or
  /// the whole picture.
  std::optional<rectangle> drawn{};
  /// Lies behind the result, on the ranks that get one. In a z-buffer it fills the empty pixels.
  Pixel background{};
  /// In a z-buffer, a pixel is empty unless its depth is less than this. The same on every rank.
  float far_depth = std::numeric_limits<float>::infinity();
  /// Gets a z-buffer's depths, unless it is empty. It has the size and the order of `image`.
  std::span<float> depth_image{};
  /// If not 0, the inputs start at the first pixel of `drawn`, and their rows are this many pixels
  /// apart.
  std::size_t row_stride = 0;
  /// Take the place of the root: each tile's rank gets that tile as its `image`. A rank may have
  /// one. The same on every rank.
  std::span<const display_tile> tiles{};
  /// Whether a pixel of alpha 0 is empty whatever its colour. It has no effect on a z-buffer.
  bool drops_clear = false;
  /// In a z-buffer, ties go to the lower of these. They are a permutation; by default, the ranks.
  std::optional<int> tie_position{};
};

/// One rank's account of a frame. The four parts of the time add up to the total.
struct frame_statistics {
  double total_seconds = 0;
  double setup_seconds = 0;     ///< comparing arguments, which waits for the last rank; planning
  double pixel_seconds = 0;     ///< finding empty pixels, packing and blending
  double output_seconds = 0;    ///< writing the result, and the last blend of this rank's share
  double transfer_seconds = 0;  ///< inside MPI
  std::size_t bytes_sent = 0;   ///< of subimages and results
  std::size_t pixels_blended = 0;
};

namespace compositing {

enum class operation : int { over, nearest, maximum };
enum class pixel_format : int { rgba8, rgba32f, rgb32f, no_color };

template <class Pixel>
inline constexpr auto format_of = std::is_same_v<Pixel, rgba8>     ? pixel_format::rgba8
                                  : std::is_same_v<Pixel, rgba32f> ? pixel_format::rgba32f
                                  : std::is_same_v<Pixel, rgb32f>  ? pixel_format::rgb32f
                                                                   : pixel_format::no_color;

/// A frame with its pixel type erased. `background` is one pixel, or null for none.
struct frame {
  operation what = operation::over;
  pixel_format format = pixel_format::rgba32f;
  std::span<const std::byte> pixels{};
  std::span<const float> depths{};
  std::optional<rectangle> drawn{};
  int position = 0, root = 0;
  std::span<std::byte> image{};
  std::span<float> depth_image{};
  const void* background = nullptr;
  float far_depth = std::numeric_limits<float>::infinity();
  std::size_t row_stride = 0;
  std::span<const display_tile> tiles{};
  bool drops_clear = false;
  std::optional<int> tie_position{};
};

}  // namespace compositing

/// Every rank makes the same calls in the same order, the constructor too.
///
/// `pixels` is this rank's picture, or the rectangle that it drew, or empty. It is not changed.
/// `image` is written on `root` alone, and may be `pixels` if that is the whole picture. With
/// `no_root`, each rank's `image` needs share_capacity() pixels, and gets the strips of share().
///
/// A wrong argument on any rank, or ranks that disagree, throw std::invalid_argument on every rank
/// before anything is written, and the compositor can go on. Each rank sends less than two
/// pictures a frame. Only the first frame of each operation and pixel type allocates.
class compositor {
 public:
  /// Works on a duplicate of `comm`. A side may have 2^24 pixels, and the picture 2^36.
  compositor(MPI_Comm comm, std::size_t width, std::size_t height,
             const compositor_options& options = {});
  compositor(const mpi::communicator& comm, std::size_t width, std::size_t height,
             const compositor_options& options = {})
      : compositor(comm.native(), width, height, options) {}
  compositor(compositor&&) noexcept;
  compositor& operator=(compositor&&) noexcept;
  ~compositor();

  /// Lays the pictures over each other. The ranks' positions are a permutation; 0 is nearest.
  void blend(std::span<const rgba32f> pixels, int position, std::span<rgba32f> image, int root = 0,
             const frame_options<rgba32f>& options = {}) {
    typed(compositing::operation::over, pixels, {}, position, image, root, options);
  }
  void blend(std::span<const rgba8> pixels, int position, std::span<rgba8> image, int root = 0,
             const frame_options<rgba8>& options = {}) {
    typed(compositing::operation::over, pixels, {}, position, image, root, options);
  }

  /// A z-buffer: keeps the pixel of least depth. Ties go to the lower rank.
  void nearest(std::span<const rgba32f> pixels, std::span<const float> depths,
               std::span<rgba32f> image, int root = 0, const frame_options<rgba32f>& options = {}) {
    typed(compositing::operation::nearest, pixels, depths, 0, image, root, options);
  }
  void nearest(std::span<const rgba8> pixels, std::span<const float> depths, std::span<rgba8> image,
               int root = 0, const frame_options<rgba8>& options = {}) {
    typed(compositing::operation::nearest, pixels, depths, 0, image, root, options);
  }
  void nearest(std::span<const rgb32f> pixels, std::span<const float> depths,
               std::span<rgb32f> image, int root = 0, const frame_options<rgb32f>& options = {}) {
    typed(compositing::operation::nearest, pixels, depths, 0, image, root, options);
  }

  /// A z-buffer with no colour, as for a shadow map.
  void nearest_depths(std::span<const float> depths, std::span<float> depth_image, int root = 0,
                      frame_options<no_color> options = {}) {
    options.depth_image = depth_image;
    typed<no_color>(compositing::operation::nearest, {}, depths, 0, {}, root, options);
  }

  /// Maximum intensity: keeps the greatest value of each channel. NaN spreads.
  void maximum(std::span<const rgba32f> pixels, std::span<rgba32f> image, int root = 0,
               const frame_options<rgba32f>& options = {}) {
    typed(compositing::operation::maximum, pixels, {}, 0, image, root, options);
  }
  void maximum(std::span<const rgba8> pixels, std::span<rgba8> image, int root = 0,
               const frame_options<rgba8>& options = {}) {
    typed(compositing::operation::maximum, pixels, {}, 0, image, root, options);
  }

  /// What all of the above call.
  void run(const compositing::frame& request);

  /// Memory for this rank's `image` and `depth_image`, aligned to 64 bytes. Every rank calls this,
  /// with 0 if it is no root. It replaces what the last call gave, and ends with the compositor.
  /// If the ranks are on one node they all write a result there, so it needs no gather.
  std::span<std::byte> image_memory(std::size_t bytes);

  /// The strips that the last frame left in this rank's `image`, one after another, if it had no
  /// root. They change with the rank's position.
  [[nodiscard]] std::span<const strip> share() const;
  /// The most pixels that a share can have.
  [[nodiscard]] std::size_t share_capacity() const;

  /// Of the last frame.
  [[nodiscard]] const frame_statistics& statistics() const;

  [[nodiscard]] std::size_t width() const;
  [[nodiscard]] std::size_t height() const;
  /// The schedule in use, such as "gmpl:5,2".
  [[nodiscard]] const std::string& schedule() const;

 private:
  template <class Pixel>
  void typed(compositing::operation what, std::span<const Pixel> pixels,
             std::span<const float> depths, int position, std::span<Pixel> image, int root,
             const frame_options<Pixel>& options) {
    run({what, compositing::format_of<Pixel>, std::as_bytes(pixels), depths, options.drawn,
         position, root, std::as_writable_bytes(image), options.depth_image, &options.background,
         options.far_depth, options.row_stride, options.tiles, options.drops_clear,
         options.tie_position});
  }

  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace upsweep
