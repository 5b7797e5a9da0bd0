// The kernels along an axis that are compiled with the caller's code.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>

#include <upsweep/detail/scan/axis_planner.hpp>
#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/detail/scan/generic_backend.hpp>
#include <upsweep/detail/scan/side_by_side.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// What the back ends need of an iterator, along one slice. It keeps an offset, since a pointer
/// that stepped past the end could leave its array.
template <class T>
struct slice_iterator {
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;

  T* data;
  std::ptrdiff_t offset;
  std::ptrdiff_t step;

  [[nodiscard]] any_array array() const requires catalogued<value_type> {
    return {data + offset, step};
  }
  T& operator*() const { return data[offset]; }
  slice_iterator& operator++() { return *this = *this + 1; }
  slice_iterator operator+(std::ptrdiff_t n) const { return {data, offset + n * step, step}; }
};

/// Op has no compiled kernel on T, and no order of its own.
template <class Op, class T>
concept has_plain_order =
    !compiled_on<Op, T> && (slice_loops<T, Op>::exact || slice_loops<T, Op>::tiled);

template <class T, class Op, class In, class Out>
class generic_axis {
 public:
  /// An exclusive scan with no `init` starts with the identity, which joins no later output.
  generic_axis(const In* x, Out* y, bool in_place, const slice_set& slices, const Op& op,
               const T* init, bool exclusive)
      : x_(x),
        y_(y),
        in_place_(in_place),
        slices_(slices),
        order_(order::choose<T>(canonical<T>(op))),
        init_(init),
        opening_(exclusive ? init : nullptr) {
    if (exclusive && init == nullptr) {
      static const T identity = empty_total<T, Op>();
      opening_ = std::addressof(identity);
    }
  }

  /// Adds these kernels to those for long slices, and runs the best.
  [[gnu::always_inline]] void run(threads limit, axis_kernels& kernels) const {
    const auto by_slice = [this](const panel& part) { scan_short_slices(part); };
    const auto by_row = [this](const panel& part) { scan_rows(part); };
    const std::size_t share = kernels.by_slice.share;
    if constexpr (generic_backend<T, Op>::short_size > 0) {
      if (slices_.length <= generic_backend<T, Op>::short_size) {
        kernels.by_slice = {.run = by_slice, .share = share, .takes_sheets = true};
      }
    }
    if (slices_.across.in[0] != 0) {
      kernels.adjacent = {.run = by_row,
                          .share = row_share,
                          .least_width = 2,
                          .unit = unit,
                          .most_width = most_width,
                          .takes_sheets = true};
    }
    run_along_axis(limit, slices_, kernels);
  }

 private:
  using loops = slice_loops<T, Op>;

  const In* x_;
  Out* y_;
  bool in_place_;
  const slice_set& slices_;
  typename loops::order_type order_;
  const T* init_;
  const T* opening_;  // of an exclusive scan

  /// Slices of at most generic_backend's short_size, one by one.
  void scan_short_slices(const panel& part) const {
    const std::size_t length = slices_.length;
    distances step = slices_.step;
    const auto for_each_slice = [&](const auto& scan) __attribute__((always_inline)) {
      distances across = slices_.across;
      const std::size_t width = part.width;
      for (std::size_t s = 0; s < part.sheets; ++s) {
        distances at = part.start.after(s, slices_.between);
        for (std::size_t j = 0; j < width; ++j, at = at.after(1, across)) scan(at.in[0], at.out);
      }
    };
    if (step.in[0] == 1 && step.out == 1 && init_ == nullptr && opening_ == nullptr) {
      for_each_slice([&, from = x_, to = y_ ](auto in, auto out) __attribute__((always_inline)) {
        loops::scan(order_, from + in, to + out, length, nullptr, nullptr);
      });
    } else {
      for_each_slice([&](auto in, auto out) __attribute__((always_inline)) {
        loops::scan(order_, slice_iterator<const In>{x_, in, step.in[0]},
                    slice_iterator<Out>{y_, out, step.out}, length, init_, opening_);
      });
    }
  }

  /// Adjacent slices, side by side.
  void scan_rows(const panel& part) const {
    [[maybe_unused]] const scope_for<Op, T> scope;
    const auto rows = [&] {
      return side_by_side<T, Op, In, Out>{
          order_,           part.width, slices_.length, slices_.step.in[0],
          slices_.step.out, init_,      opening_};
    };
    auto plain = rows();  // its address stays here, so it can live in registers
    for (std::size_t s = 0; s < part.sheets; ++s) {
      const distances at = part.start.after(s, slices_.between);
      if (plain.needs_no_state(in_place_)) {
        plain.scan_without_state(x_ + at.in[0], y_ + at.out);
      } else {
        rows().scan_with_state(x_ + at.in[0], y_ + at.out);
      }
    }
  }

  // The elements that repay a thread: 2 MiB are some 100 us, unless they own more memory.
  static constexpr std::size_t row_share =
      std::is_trivially_copyable_v<T> ? (std::size_t{2} << 20) / sizeof(T) : order::tile_size;

  /// The slices in about `bytes` of a row. A cut at a multiple of 32 leaves each slice in the same
  /// part of a vectorised loop, which may round in its own way.
  static constexpr std::size_t slices_in(std::size_t bytes) {
    return std::max<std::size_t>(bytes / sizeof(T) / 32, 1) * 32;
  }

  // The state stays in the level 2 cache. Rows cut to fit level 1 streamed up to twice as slowly.
  static constexpr std::size_t most_width = slices_in(std::size_t{64} << 10);

  // The plain loop runs at the speed of memory, so two threads on narrower rows were slower than
  // one.
  static constexpr std::size_t unit =
      slices_in(loops::exact && std::is_trivially_copyable_v<T> ? 8192 : 0);
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
