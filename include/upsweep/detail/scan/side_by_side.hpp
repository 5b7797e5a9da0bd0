// Scans adjacent slices with any operator, a row at a time, in loops that the compiler can
// vectorise. Each variable of the order's state becomes a row, with an entry for each slice.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>

#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/scan/slice_loops.hpp>

namespace upsweep::detail {

/// `width` slices of `length` elements, in rows that are `in_step` and `out_step` apart. `init` and
/// `opening` are those of slice_loops, whose order is exact or tiled.
template <class T, class Op, class In, class Out>
struct side_by_side {
  using loops = slice_loops<T, Op>;

  typename loops::order_type order;
  std::size_t width;
  std::size_t length;
  std::ptrdiff_t in_step;
  std::ptrdiff_t out_step;
  const T* init;
  const T* opening;

  /// Whether each row of outputs can be made from the one before, as in the plain loop.
  [[nodiscard]] bool needs_no_state(bool in_place) const {
    if constexpr (!std::same_as<Out, T> || lowers<Op, T>) return false;
    if constexpr (loops::exact) return opening == nullptr || !in_place;
    return init == nullptr && opening == nullptr && length <= order::block_size;
  }

  [[gnu::always_inline]] void scan_without_state([[maybe_unused]] const In* x,
                                                 [[maybe_unused]] Out* y) const {
    if constexpr (std::same_as<Out, T>) {
      const std::size_t lag = loops::exact && opening != nullptr ? 1 : 0;
      if (lag != 0) {
        std::fill_n(y, width, *opening);
      } else if (loops::exact && init != nullptr) {
        across([&, first = *init](std::size_t j) { y[j] = order.combine(first, read(x, j, 0)); });
      } else {
        across([&](std::size_t j) { y[j] = read(x, j, 0); });
      }
      std::size_t i = 1;
      // Narrow rows would wait for the stores of the row before. Wide ones stream best one by one.
      const bool narrow = rows_at_once > 1 && width * sizeof(T) <= 8 * simd::cache_line;
      for (; narrow && i + rows_at_once <= length; i += rows_at_once)
        plain_step<rows_at_once>(x, y, i, lag);
      for (; i < length; ++i) plain_step<1>(x, y, i, lag);
    }
  }

  /// Each row of outputs waits until the next row is read, which it may then overwrite.
  [[gnu::noinline]] void scan_with_state(const In* x, Out* y) const {
    room<T, stack_room> rows(width * state_rows(), [&] { return read(x, 0, 0); });
    T* const prefix = rows.data();  // of the block, or if the order is exact, of the slice
    T* const before = prefix + width;
    const std::size_t lag = opening != nullptr ? 0 : 1;
    const std::size_t unit = loops::exact ? length : order::block_size;
    if (init != nullptr || opening != nullptr) {
      std::fill_n(before, width, init != nullptr ? *init : *opening);
    }
    carries above{before + width, width};
    if (!loops::exact && init != nullptr && length >= unit) above.start(before);

    for (std::size_t first = 0; first < length; first += unit) {
      const std::size_t last = std::min(first + unit, length);
      const bool carried = first > 0 || init != nullptr;
      const In* from = row(x, first, in_step);
      across([&](std::size_t j) { prefix[j] = read(from, j, first); });
      if (first >= lag) write_row(row(y, first - lag, out_step), before);
      if (loops::exact && carried) join(prefix, before, prefix);

      std::size_t i = first + 1;
      if constexpr (!loops::exact) {
        for (; carried && i + rows_at_once <= last; i += rows_at_once)
          step<rows_at_once, true>(x, y, i, lag, prefix, before);
        for (; rows_at_once > 1 && carried && i < last; ++i)
          step<1, true>(x, y, i, lag, prefix, before);
      }
      for (; i < last; ++i) {
        pause_at(i);
        step<1, false>(x, y, i, lag, prefix, before);
      }

      if (loops::exact || last - first < unit) {
        join(before, !loops::exact && carried ? before : nullptr, prefix);
      } else {
        above.end_block(*this, prefix, last - 1, before);
        pause_at(last);
      }
    }
    if (lag != 0) write_row(row(y, length - 1, out_step), before);
  }

  /// The rest of order::tiled's state, which changes only at the end of a block.
  struct carries {
    T* tile_run;
    std::size_t width;
    const T* before_tile = nullptr;
    const T* before_group = nullptr;

    void start(const T* inits) {
      before_tile = before_group = tile_run + width;
      std::copy_n(inits, width, tile_run + width);
    }

    void end_block(const side_by_side& rows, const T* total, std::size_t index, T* output) {
      const bool opens_tile = index % order::tile_size < order::block_size;
      rows.join(tile_run, opens_tile ? nullptr : tile_run, total);
      if (!order::ends(order::tile_size, index)) return rows.join(output, before_tile, tile_run);
      T* const group_run = tile_run + 2 * width;
      const bool opens_group = index % order::group_size < order::tile_size;
      rows.join(group_run, opens_group ? nullptr : group_run, tile_run);
      rows.join(output, before_group, group_run);
      if (order::ends(order::group_size, index)) return start(output);
      before_tile = group_run + width;
      std::copy_n(output, width, group_run + width);
    }
  };

 private:
  // The state is read and written once for this many rows, which divide the 15 after a block's
  // first. That made sums of three floats 1.5 times as fast, and products of 32-byte matrices,
  // which then overflow the registers, 1.6 times as slow.
  static constexpr std::size_t rows_at_once = sizeof(T) <= 16 ? 3 : 1;

  /// Makes `Rows` rows of outputs from row `i` on, with the inputs that are `lag` rows higher.
  template <std::size_t Rows>
  [[gnu::always_inline]] void plain_step(const In* x, T* y, std::size_t i, std::size_t lag) const {
    pause_at(i, Rows);  // which also keeps GCC from jamming two steps into one slower loop
    const In* const from = row(x, i - lag, in_step);
    if constexpr (Rows > 1) prefetch<Rows>(from, row(y, i, out_step), i);
    T* const above = row(y, i - 1, out_step);
    across([&](std::size_t j) __attribute__((always_inline)) {
      T so_far = above[j];
#pragma GCC unroll 8
      for (std::size_t k = 0; k < Rows; ++k) {
        so_far = order.combine(so_far, read(row(from, k, in_step), j, i + k - lag));
        row(above, k + 1, out_step)[j] = so_far;
      }
    });
  }

  /// Takes `prefix` over `Rows` rows from row `i`, and writes the output before each of them `lag`
  /// rows higher. Only if `Carried` is there a row `before` the block.
  template <std::size_t Rows, bool Carried>
  [[gnu::always_inline]] void step(const In* x, Out* y, std::size_t i, std::size_t lag, T* prefix,
                                   const T* before) const {
    const In* const from = row(x, i, in_step);
    Out* const to = row(y, i - lag, out_step);
    if constexpr (Rows > 1) prefetch<Rows>(from, to, i);
    across([&](std::size_t j) __attribute__((always_inline)) {
      T so_far = prefix[j];  // not const, or GCC keeps a struct in memory
      T carry = Carried ? before[j] : so_far;
#pragma GCC unroll 8
      for (std::size_t k = 0; k < Rows; ++k) {
        T next = read(row(from, k, in_step), j, i + k);
        loops::write(row(to, k, out_step) + j, Carried ? order.combine(carry, so_far) : so_far);
        so_far = order.combine(so_far, next);
      }
      prefix[j] = std::move(so_far);
    });
  }

  /// Far into a sheet of narrow rows that lie end to end, asks for what follows `Rows` rows from
  /// row `i`. The processor's own prefetching cannot follow several through one page.
  template <std::size_t Rows, class To>
  [[gnu::always_inline]] void prefetch(const In* from, const To* to, std::size_t i) const {
    const std::size_t bytes = width * sizeof(T);
    if (i * width < prefetched_from || bytes < 2 * simd::cache_line || bytes > simd::wide_row_bytes)
      return;
    if (std::cmp_equal(in_step, width)) detail::prefetch_beyond(from, Rows * width);
    if (std::cmp_equal(out_step, width)) detail::prefetch_beyond(to, Rows * width);
  }

  [[nodiscard]] std::size_t state_rows() const {
    return loops::exact || length < order::block_size ? 2 : length < order::tile_size ? 4 : 6;
  }

  /// Calls `f(j)` for each slice. No call depends on another, even in place.
  template <class F>
  [[gnu::always_inline]] void across(const F& f) const {
    const std::size_t n = width;
#if defined(__GNUC__) && !defined(__clang__)  // clang's pragma warns of a loop that stays scalar
#pragma GCC ivdep
#endif
    for (std::size_t j = 0; j < n; ++j) f(j);
  }

  /// order::join() of two rows.
  [[gnu::noinline]] void join(T* to, const T* left, const T* right) const {
    if (left == nullptr) {
      std::copy_n(right, width, to);
    } else {
      across([&](std::size_t j) { to[j] = order.combine(left[j], right[j]); });
    }
  }

  [[gnu::noinline]] void write_row(Out* to, const T* outputs) const {
    across([&](std::size_t j) { loops::write(to + j, outputs[j]); });
  }

  static T read(const In* from, std::size_t j, std::size_t index) {
    return loops::read(from + j, index);
  }

  template <class E>
  static E* row(E* first, std::size_t index, std::ptrdiff_t step) {
    return first + static_cast<std::ptrdiff_t>(index) * step;
  }

  /// An interruption point once in a tile, for an index that advances by `stride`.
  static void pause_at(std::size_t index, std::size_t stride = 1) {
    if ((index + stride - 1) % order::tile_size < stride) [[unlikely]]
      parallel::interruption_point();
  }
};

}  // namespace upsweep::detail
