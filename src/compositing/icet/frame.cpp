// icetDrawFrame and icetCompositeImage: a frame of the compositor for each tile.
#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "compositing/arguments.hpp"
#include "compositing/icet/context.hpp"
#include "compositing/icet/errors.hpp"
#include "compositing/icet/report.hpp"

namespace upsweep::icet {
namespace {

/// Pixels that cover `area` of the display.
struct sheet {
  viewport area;
  const std::byte* colors = nullptr;
  const float* depths = nullptr;
};

struct fault {
  IceTEnum code = ICET_NO_ERROR;
  const char* why = nullptr;
};

/// One call's frame. It has `given` pixels, or else calls the callback for them.
class frame_run {
 public:
  frame_run(const char* call, context& c, std::optional<sheet> given)
      : call_(call),
        c_(c),
        s_(c.state),
        record_(s_.latest),
        given_(given.has_value()),
        sheet_(given.value_or(sheet{})) {
    c_.is_drawing = true;
  }
  frame_run(const frame_run&) = delete;
  frame_run& operator=(const frame_run&) = delete;
  ~frame_run() { c_.is_drawing = false; }

  IceTImage run(const double* projection, const double* modelview, const float* background,
                viewport valid) {
    const double began = MPI_Wtime();
    ++s_.frames;
    record_ = {};
    if (projection != nullptr) std::copy_n(projection, 16, record_.projection.begin());
    if (modelview != nullptr) std::copy_n(modelview, 16, record_.modelview.begin());
    if (background != nullptr) std::copy_n(background, 4, record_.background.begin());
    if (!blends_) record_.drawn_background = record_.background;
    if (!all_are_ready()) return icetImageNull();

    if ((projection == nullptr || modelview == nullptr) && !s_.bounds.empty()) {
      raise(call_, ICET_INVALID_VALUE, "bounds need both matrices, and have been cleared",
            ICET_DIAG_WARNINGS);
      s_.bounds.clear();
    }
    find_parts(valid);
    if (!given_) draw_ahead(0);  // while the callback can still read the last result
    if (!place_result()) return icetImageNull();
    for (std::size_t t = 0; t < s_.tiles.size(); ++t) {
      if (!given_) draw_ahead(t);
      if (!composite(t)) return icetImageNull();
    }
    record_.total_seconds = MPI_Wtime() - began;
    if (reports_) report();
    if (shown_ < 0) return icetImageNull();
    record_.valid_tile = shown_;
    record_.valid_pixels = c_.result.width * c_.result.height;
    return c_.result.handle();
  }

 private:
  [[nodiscard]] fault find_fault() const {
    const bool has_colors = s_.color_format != ICET_IMAGE_COLOR_NONE;
    const viewport size = render_size_, largest = s_.largest_tile;
    if (s_.strategy == no_strategy) return {ICET_INVALID_ENUM, "icetStrategy has not been called"};
    if (blends_ && (!has_colors || s_.color_format == ICET_IMAGE_COLOR_RGB_FLOAT)) {
      return {has_colors ? ICET_INVALID_VALUE : ICET_INVALID_OPERATION,
              "blending needs colours with alpha"};
    }
    if (!blends_ && !has_depths_) return {ICET_INVALID_OPERATION, "a z-buffer needs depths"};
    if (given_) {
      if (has_colors && sheet_.colors == nullptr)
        return {ICET_INVALID_VALUE, "the colours are NULL"};
      if (!blends_ && sheet_.depths == nullptr) return {ICET_INVALID_VALUE, "the depths are NULL"};
      return {};
    }
    if (draw_ == nullptr) return {ICET_INVALID_OPERATION, "icetDrawCallback has not been called"};
    if (size.width < largest.width || size.height < largest.height ||
        size.width * size.height > INT_MAX) {
      return {ICET_INVALID_VALUE, "the render size is less than a tile's, or past 2^31 - 1 pixels"};
    }
    return {};
  }

  [[nodiscard]] bool lies_in_result(const void* input) const {
    const auto offset = reinterpret_cast<std::uintptr_t>(input) -
                        reinterpret_cast<std::uintptr_t>(c_.result_memory.data());
    return offset < c_.result_memory.size();
  }

  /// A renderer of several passes may give the last result as its picture. This frame overwrites or
  /// frees that, so it is drawn from a copy.
  void copy_from_result() {
    const auto keep = [this]<class T>(const T*& input, std::span<T> copy) {
      if (!lies_in_result(input) || copy.empty()) return;
      // The caller need not have more than its valid viewport.
      const auto left = static_cast<std::size_t>(std::to_address(c_.result_memory.end()) -
                                                 reinterpret_cast<const std::byte*>(input));
      std::memcpy(copy.data(), input, std::min(copy.size_bytes(), left));
      input = copy.data();
    };
    keep(sheet_.colors, c_.drawn.colors);
    keep(sheet_.depths, c_.drawn.depths);
  }

  fault make_room_to_draw() try {
    const bool reuses_result = lies_in_result(sheet_.colors) || lies_in_result(sheet_.depths);
    if ((given_ && !reuses_result) || s_.tiles.empty()) return {};
    const std::size_t bytes =
        c_.drawn.reshape(given_ ? sheet_.area : render_size_, s_.color_format, has_depths_);
    if (!c_.drawn_memory || c_.drawn_memory->size() < bytes) c_.drawn_memory.emplace(bytes);
    c_.drawn.place(c_.drawn_memory->data());
    if (reuses_result) copy_from_result();
    return {};
  } catch (const std::bad_alloc&) {
    return {ICET_OUT_OF_MEMORY, "there is no memory for the image to draw on"};
  }

  std::size_t shape_result() {
    if (shown_ < 0) return 0;
    const bool drops_depths =
        s_.enabled[ICET_COMPOSITE_ONE_BUFFER] && s_.color_format != ICET_IMAGE_COLOR_NONE;
    return result_.reshape(s_.tiles[shown_].area, s_.color_format, has_depths_ && !drops_depths);
  }

  /// Collective if any rank's memory grows.
  bool place_result() {
    c_.result = result_;
    if (grows_) {
      try {
        if (!c_.compositor) c_.compositor.emplace(c_.comm, longest_tile_side, longest_tile_side);
        const std::size_t before = std::exchange(c_.result_memory, {}).size();
        // With room to spare, since a window that is being dragged grows in every frame.
        c_.result_memory = c_.compositor->image_memory(
            result_bytes_ <= before ? before : std::max(result_bytes_, before + before / 2));
      } catch (const std::exception& failure) {
        if (!c_.compositor) stop_for(failure);
        raise(call_, ICET_OUT_OF_MEMORY, "there is no memory for a result");
        return false;
      }
    }
    if (shown_ >= 0) c_.result.place(c_.result_memory.data());
    if (shown_ >= 0 && blends_) std::ranges::fill(c_.result.depths, 1.0F);
    return true;
  }

  [[noreturn]] void stop_for(const std::exception& failure) const {
    stop(call_, (std::string("failed: ") + failure.what()).c_str());
  }

  [[nodiscard]] std::size_t hash_of_tiles_and_order() const {
    std::size_t hash = 0;
    const auto add = [&hash](std::int64_t value) {
      const std::int64_t fields[]{static_cast<std::int64_t>(hash), value};
      hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(fields), sizeof fields});
    };
    for (const auto& [area, rank] : s_.tiles) {
      for (const std::int64_t value : {area.x, area.y, area.width, area.height}) add(value);
      add(rank);
    }
    for (int rank = 0; rank < c_.size; ++rank) add(place_of(rank));
    return hash;
  }

  [[nodiscard]] int place_of(int rank) const {
    return s_.enabled[ICET_ORDERED_COMPOSITE] ? c_.places[rank] : rank;
  }

  /// Collective. A rank that cannot go on, or has other tiles, would leave the rest waiting.
  bool all_are_ready() {
    fault own = find_fault();
    if (own.why == nullptr) own = make_room_to_draw();
    result_bytes_ = shape_result();
    const std::size_t hash = hash_of_tiles_and_order();
    // A bit that differs between ranks ends up set in both the hash and its complement.
    std::array<std::uint64_t, 5> any{own.why != nullptr, wants_report(), hash, ~hash,
                                     !c_.compositor || result_bytes_ > c_.result_memory.size()};
    MPI_Allreduce(MPI_IN_PLACE, any.data(), any.size(), MPI_UINT64_T, MPI_BOR, c_.comm);
    reports_ = any[1] != 0;
    grows_ = any[4] != 0;
    if (own.why == nullptr && any[0] != 0)
      own = {ICET_INVALID_OPERATION, "another rank cannot draw this frame"};
    if (own.why == nullptr && (any[2] & any[3]) != 0)
      own = {ICET_INVALID_VALUE, "the ranks disagree on the tiles or the order"};
    if (own.why != nullptr) {
      raise(call_, own.code, own.why);
    } else if (blends_ && has_depths_) {
      raise(call_, ICET_INVALID_VALUE, "blending ignores the depths", ICET_DIAG_WARNINGS);
    }
    return own.why == nullptr;
  }

  void find_parts(viewport valid) {
    const viewport covered =
        s_.bounds.empty()
            ? s_.display
            : project_bounds(s_.bounds, product(record_.projection, record_.modelview), s_.display);
    record_.parts = parts_to_draw(s_.tiles, covered, c_.replicas, c_.rank);
    if (c_.replicas.size() == 1) record_.contained = intersection(covered, valid);
    for (viewport& part : record_.parts) {
      part = intersection(part, valid);
      record_.contained = hull(record_.contained, part);
    }
  }

  /// Draws the first tile from `t` on that this rank has a part in, unless it has done so. Ranks
  /// whose geometry is on different tiles then draw at the same time.
  void draw_ahead(std::size_t t) {
    if (t < drawn_until_) return;
    while (t < s_.tiles.size() && record_.parts[t].empty() && !draws_empty_) ++t;
    drawn_until_ = t + 1;
    if (t == s_.tiles.size()) return;

    const viewport contained = record_.contained;
    viewport corner = s_.tiles[t].area, wanted = record_.parts[t];
    const bool straddles = wanted.width != contained.width || wanted.height != contained.height;
    if (straddles && s_.enabled[ICET_FLOATING_VIEWPORT] && !draws_empty_ &&
        contained.width <= render_size_.width && contained.height <= render_size_.height) {
      corner = wanted = contained;
      drawn_until_ = s_.tiles.size();
    }
    sheet_ = {{corner.x, corner.y, render_size_.width, render_size_.height},
              c_.drawn.colors.data(),
              c_.drawn.depths.data()};
    if (wanted.empty()) wanted = {corner.x, corner.y};
    const IceTInt to_read[]{
        static_cast<IceTInt>(wanted.x - corner.x), static_cast<IceTInt>(wanted.y - corner.y),
        static_cast<IceTInt>(wanted.width), static_cast<IceTInt>(wanted.height)};
    const matrix projection = projection_onto(sheet_.area, s_.display, record_.projection);
    const double began = MPI_Wtime();
    draw_(projection.data(), record_.modelview.data(), record_.drawn_background.data(), to_read,
          c_.drawn.handle());
    record_.render_seconds += MPI_Wtime() - began;
  }

  void set_inputs(compositing::frame& request, viewport tile_area, viewport part) const {
    const auto size = [](std::int64_t n) { return static_cast<std::size_t>(n); };
    const viewport held = sheet_.area;
    const std::size_t first = size((part.y - held.y) * held.width + part.x - held.x);
    const std::size_t count = size((part.height - 1) * held.width + part.width);
    const std::size_t bytes = compositing::color_bytes_of(request.format);
    request.pixels = {sheet_.colors + first * bytes, count * bytes};
    if (!blends_) request.depths = {sheet_.depths + first, count};
    request.row_stride = size(held.width);
    request.drawn = {size(part.x - tile_area.x), size(part.y - tile_area.y), size(part.width),
                     size(part.height)};
  }

  bool composite(std::size_t t) {
    const auto& [area, root] = s_.tiles[t];
    const display_tile target{
        {0, 0, static_cast<std::size_t>(area.width), static_cast<std::size_t>(area.height)}, root};
    const color& real = record_.background;
    const rgba8 bytes{to_byte(real[0]), to_byte(real[1]), to_byte(real[2]), to_byte(real[3])};
    const int place = place_of(c_.rank);
    compositing::frame request{
        .what = blends_ ? compositing::operation::over : compositing::operation::nearest,
        .format = format_for(s_.color_format),
        .position = place,
        .far_depth = 1,
        .tiles = {&target, 1},
        .drops_clear = true,
        .tie_position = c_.size - 1 - place};  // in IceT the later of two equal depths wins
    if (!record_.parts[t].empty()) set_inputs(request, area, record_.parts[t]);
    if (root == c_.rank) {
      request.image = c_.result.colors;
      if (!blends_) request.depth_image = c_.result.depths;
    }
    // Under these two strategies IceT lays a blend over the background whether asked to or not.
    if (!blends_ || s_.enabled[ICET_CORRECT_COLORED_BACKGROUND] ||
        s_.strategy == ICET_STRATEGY_SEQUENTIAL || s_.strategy == ICET_STRATEGY_REDUCE) {
      request.background = &bytes;
      if (s_.color_format != ICET_IMAGE_COLOR_RGBA_UBYTE) request.background = real.data();
    }

    try {
      c_.compositor->run(request);
    } catch (const std::invalid_argument& refusal) {  // on every rank
      raise(call_, ICET_INVALID_VALUE, refusal.what() + std::string_view("upsweep: ").size());
      return false;
    } catch (const std::exception& failure) {
      stop_for(failure);
    }
    const frame_statistics& cost = c_.compositor->statistics();
    record_.cost.pixel_seconds += cost.pixel_seconds;
    record_.cost.output_seconds += cost.output_seconds;
    record_.cost.transfer_seconds += cost.transfer_seconds;
    record_.cost.bytes_sent += cost.bytes_sent;
    return true;
  }

  void report() const {
    const frame_statistics& cost = record_.cost;
    const auto own = static_cast<double>(cost.bytes_sent);
    double all = 0;
    MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, c_.comm);
    if (c_.rank != 0) return;
    add_to_report({c_.size, 1, cost.pixel_seconds + cost.output_seconds + cost.transfer_seconds,
                   record_.total_seconds, all});
  }

  const char* call_;
  context& c_;
  settings& s_;
  frame_record& record_;
  const bool given_;
  sheet sheet_;

  // As they were at the start, whatever the callback sets.
  const IceTDrawCallbackType draw_ = s_.draw;
  const viewport render_size_ = s_.render_size;
  const bool draws_empty_ = s_.enabled[ICET_RENDER_EMPTY_IMAGES];

  const bool blends_ = s_.mode == ICET_COMPOSITE_MODE_BLEND;
  const bool has_depths_ = s_.depth_format != ICET_IMAGE_DEPTH_NONE;
  const int shown_ = c_.tile_shown();
  bool reports_ = false, grows_ = false;
  image result_;  // its shape, until it takes the place of the last
  std::size_t result_bytes_ = 0;
  std::size_t drawn_until_ = 0;  // the tiles before this need no further callback
};

bool is_recursive(const char* call, const context& c) {
  if (c.is_drawing) raise(call, ICET_INVALID_OPERATION, "it was called from the draw callback");
  return c.is_drawing;
}

}  // namespace

extern "C" {

IceTImage icetDrawFrame(const IceTDouble* projection, const IceTDouble* modelview,
                        const IceTFloat* background) {
  context& c = current(__func__);
  if (is_recursive(__func__, c)) return icetImageNull();
  return frame_run(__func__, c, std::nullopt)
      .run(projection, modelview, background, c.state.display);
}

IceTImage icetCompositeImage(const IceTVoid* colors, const IceTVoid* depths,
                             const IceTInt* valid_viewport, const IceTDouble* projection,
                             const IceTDouble* modelview, const IceTFloat* background) {
  context& c = current(__func__);
  if (is_recursive(__func__, c)) return icetImageNull();
  const viewport all = c.state.display;
  const IceTInt* v = valid_viewport;
  const sheet given{all, static_cast<const std::byte*>(colors), static_cast<const float*>(depths)};
  return frame_run(__func__, c, given)
      .run(projection, modelview, background,
           v == nullptr ? all : viewport{all.x + v[0], all.y + v[1], v[2], v[3]});
}

}  // extern "C"
}  // namespace upsweep::icet
