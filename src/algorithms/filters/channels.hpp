// A call's arrays as channels, and how they get into bundles and out again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/detail/scan/axis_planner.hpp>

#include "algorithms/filters/kernels.hpp"

namespace upsweep::detail::filters {

/// `rows` elements from number `first`, in each of `lanes` neighbouring channels or, `along` one
/// channel, in as many consecutive runs.
struct piece {
  distances start;  // of the first channel
  std::size_t first;
  std::size_t rows;
  std::size_t lanes;
  bool along = false;
};

/// The sources and the sink are those of the first channel. Only arrays have more than one.
template <class T>
struct channels {
  using R = part_t<T>;

  source<T> in[distances::most_inputs];
  sink<T> out;
  const slice_set& slices;

  /// Whether the samples of a channel's neighbour are nearer than its own next ones.
  [[nodiscard]] bool interleaved() const {
    return slices.width > 1 && (std::abs(slices.across.out) < std::abs(slices.step.out) ||
                                std::abs(slices.across.in[0]) < std::abs(slices.step.in[0]));
  }

  /// The source or sink of the channel that starts `offset` elements further on.
  template <class Line>
  static Line moved(Line line, std::ptrdiff_t offset) {
    any_array& array = line.array;
    if (offset != 0) array.data = static_cast<char*>(array.data) + offset * array.type.size;
    return line;
  }

  void gather(const kernels<T>& kernel, std::size_t input, const piece& part, R* bundle) const {
    const source<T> from = moved(in[input], part.start.in[input]);
    const std::ptrdiff_t across = slices.across.in[input];
    if (const T* data = from.array.template as<T>()) {
      return kernel.gather(data + offset_of(from.array, part), shape_of(from.array, part, across),
                           bundle);
    }
    by_strips(part, across, [&](const rectangle& shape, T* room, auto for_lines, auto at) {
      for_lines([&](std::ptrdiff_t offset, std::size_t first, T* line) {
        moved(from, offset).copy(first, shape.rows, line);
      });
      kernel.gather(room, shape, bundle + at(kernel));
    });
  }

  void scatter(const kernels<T>& kernel, const R* bundle, const piece& part) const {
    const sink<T> to = moved(out, part.start.out);
    if (T* data = to.array.template as<T>()) {
      return kernel.scatter(bundle, shape_of(to.array, part, slices.across.out),
                            data + offset_of(to.array, part));
    }
    by_strips(part, slices.across.out,
              [&](const rectangle& shape, T* room, auto for_lines, auto at) {
                kernel.scatter(bundle + at(kernel), shape, room);
                for_lines([&](std::ptrdiff_t offset, std::size_t first, const T* line) {
                  moved(to, offset).write(first, shape.rows, line);
                });
              });
  }

  /// Whether the arrays are too large for the caches, so that the two calls below repay.
  [[nodiscard]] bool far() const { return slices.count * slices.length * sizeof(T) > 4 << 20; }

  // The arithmetic on a strip takes as long as moving it, and hides that only if it comes between.

  void prefetch_inputs(const piece& part) const {
    for (std::size_t k = 0; k < distances::most_inputs; ++k) {
      prefetch(in[k].array, part.start.in[k], slices.across.in[k], part);
    }
  }
  void prefetch_output(const piece& part) const {
    prefetch(out.array, part.start.out, slices.across.out, part);
  }

 private:
  /// Only lines that are contiguous, down the rows or across them.
  static void prefetch(const any_array& array, std::ptrdiff_t start, std::ptrdiff_t across,
                       const piece& part) {
    if (array.data == nullptr || array.step == 0) return;
    rectangle shape = shape_of(array, part, across);
    if (std::abs(shape.step) != 1) shape = {shape.gap, shape.step, shape.lanes, shape.rows};
    if (std::abs(shape.step) != 1) return;
    const std::ptrdiff_t size = array.type.size;
    auto bytes = static_cast<std::ptrdiff_t>(shape.rows) * size;
    if (shape.gap * shape.step * size == bytes)
      bytes *= std::ptrdiff_t(std::exchange(shape.lanes, 1));
    std::ptrdiff_t first =
        (start + offset_of(array, part)) * size + (shape.step < 0 ? size - bytes : 0);
    for (; shape.lanes > 0; --shape.lanes, first += shape.gap * size) {
      for (std::ptrdiff_t at = 0; at < bytes; at += simd::cache_line) {
        simd::prefetch_ahead(array.data, first + at);
        asm volatile("");  // or the loop is dropped, as having no effect
      }
    }
  }

  static std::ptrdiff_t offset_of(const any_array& array, const piece& part) {
    return static_cast<std::ptrdiff_t>(part.first) * array.step;
  }

  static rectangle shape_of(const any_array& array, const piece& part, std::ptrdiff_t across) {
    return {array.step, part.along ? array.step * std::ptrdiff_t{run_size} : across, part.rows,
            part.lanes};
  }

  /// Other types and ranges pass through a small rectangle of T.
  template <class Visit>
  [[gnu::noinline]] static void by_strips(const piece& part, std::ptrdiff_t across,
                                          const Visit& visit) {
    constexpr std::size_t width = 32 / sizeof(R), height = 4096 / sizeof(T) / width;
    scratch<T, width * height> room;
    for (std::size_t lane = 0; lane < part.lanes; lane += width) {
      for (std::size_t row = 0; row < part.rows; row += height) {
        const rectangle shape{1, height, std::min(height, part.rows - row),
                              std::min(width, part.lanes - lane)};
        const auto for_lines = [&](const auto& move) {
          for (std::size_t j = lane; j < lane + shape.lanes; ++j) {
            move(part.along ? 0 : static_cast<std::ptrdiff_t>(j) * across,
                 part.first + row + (part.along ? j * run_size : 0),
                 room.values + (j - lane) * height);
          }
        };
        visit(shape, room.values, for_lines,
              [&](const kernels<T>& kernel) { return row * kernel.pitch() + lane; });
      }
    }
  }
};

/// Where the states of a panel's channels are. Without `data` they start at zero, and are dropped.
template <class T>
struct state_view {
  T* data;
  std::ptrdiff_t across;
  std::size_t order = 1;  // the states of a stage
  std::ptrdiff_t step = 0;
  std::ptrdiff_t between_stages = 0;

  /// Calls visit(k, state) for each of a channel's `count`.
  template <class Visit>
  void for_each(std::size_t channel, std::size_t count, const Visit& visit) const {
    if (data == nullptr) return;
    std::ptrdiff_t stage = static_cast<std::ptrdiff_t>(channel) * across;
    for (std::size_t k = 0; k < count; stage += between_stages) {
      for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(order); ++i) {
        visit(k++, data[stage + i * step]);
      }
    }
  }
};

}  // namespace upsweep::detail::filters
