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
#include <upsweep/detail/scan/slice_iterator.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// Op has no compiled kernel on T, and slice_loops knows its order.
template <class Op, class T>
concept has_slice_loops =
    !compiled_on<Op, T> &&
    (slice_loops<T, Op>::exact || slice_loops<T, Op>::tiled || slice_loops<T, Op>::sums);

template <class T, class Op, class In, class Out>
class generic_axis {
 public:
  /// An exclusive scan with no `init` starts with the identity, which joins no later output.
  generic_axis(const In* x, Out* y, bool in_place, const Op& op, const T* init, bool exclusive)
      : x_(x),
        y_(y),
        in_place_(in_place),
        order_(order::choose<T>(canonical<T>(op))),
        init_(init),
        opening_(exclusive ? init : nullptr) {
    if (exclusive && init == nullptr) {
      static const T identity = empty_total<T, Op>();
      opening_ = std::addressof(identity);
    }
  }

  /// Adds these kernels to those for long slices, and runs the best.
  [[gnu::always_inline]] void run(threads limit, const slice_set& slices,
                                  axis_kernels& kernels) const {
    const auto by_slice = [&](const panel& part) {
      for (std::size_t s = 0; s < part.sheets; ++s) {
        const distances at = part.start.after(s, slices.between);
        scan_slices(x_ + at.in[0], y_ + at.out, slices.length, part.width * slices.length,
                    gaps_of(slices.step), gaps_of(slices.across));
      }
    };
    const auto by_row = [&](const panel& part) {
      scan_sheets(x_ + part.start.in[0], y_ + part.start.out, slices.length, part.width,
                  part.sheets * part.width * slices.length, gaps_of(slices.step),
                  gaps_of(slices.between));
    };
    if (slices.length <= short_size) {
      kernels.by_slice = {.run = by_slice, .share = kernels.by_slice.share, .takes_sheets = true};
    }
    if (by_rows && slices.across.in[0] != 0) {
      kernels.adjacent = {.run = by_row,
                          .share = row_share,
                          .least_width = 2,
                          .unit = unit,
                          .most_width = most_width,
                          .takes_sheets = true};
    }
    run_along_axis(limit, slices, kernels);
  }

  /// Returns false, having done nothing, if these loops do not take the call.
  [[gnu::always_inline]] bool run(const small_call& call) const {
    const gaps step{call.in_step, call.out_step};
    const auto sheet = static_cast<std::ptrdiff_t>(call.length * call.width);
    if (call.width > 1) {
      if (!by_rows) return false;
      scan_sheets(x_, y_, call.length, call.width, call.count, step, {sheet, sheet});
    } else if (call.length <= short_size) {
      scan_slices(x_, y_, call.length, call.count, step, {sheet, sheet});
    } else {
      return false;
    }
    return true;
  }

 private:
  using loops = slice_loops<T, Op>;

  struct gaps {
    std::ptrdiff_t in, out;
  };

  static gaps gaps_of(const distances& all) { return {all.in[0], all.out}; }

  /// Slices of at most `short_size`, one by one, with `count` > 0 elements in all.
  [[gnu::noinline]] void scan_slices(const In* x, Out* y, std::size_t length, std::size_t count,
                                     gaps step, gaps across) const {
    if constexpr (short_size > 0) {
      [[maybe_unused]] const scope_for<Op, T> scope;
      const auto each = [&](const auto& along, const T* init, const T* opening)
          __attribute__((always_inline)) {
        for (;; x += across.in, y += across.out) {
          loops::template scan<false>(order_, along(x, step.in), along(y, step.out), length, init,
                                      opening);
          if ((count -= length) == 0) return;
        }
      };
      const auto forwards = [](auto* first, std::ptrdiff_t) { return first; };
      const bool dense = step.in == 1 && step.out == 1;
      const bool plain = init_ == nullptr && opening_ == nullptr;
      // Where a step is a few instructions, strides and the start of an unrolled loop show. The
      // compiler makes a loop for what it knows in each branch.
      if constexpr (std::is_trivially_copyable_v<T> && sizeof(T) <= 16 && !loops::sums) {
        if (dense && length <= 4) {
          return plain ? each(forwards, nullptr, nullptr) : each(forwards, init_, opening_);
        }
        const auto backwards = [](auto* first, std::ptrdiff_t) { return slice_of(first, 0, -1); };
        if (plain && step.in == -1 && step.out == -1) return each(backwards, nullptr, nullptr);
      }
      if (dense && plain) return each(forwards, nullptr, nullptr);
      each([](auto* first, std::ptrdiff_t by) { return slice_of(first, 0, by); }, init_, opening_);
    }
  }

  /// Sheets of `width` adjacent slices, side by side, with `count` > 0 elements in all.
  [[gnu::noinline]] void scan_sheets(const In* x, Out* y, std::size_t length, std::size_t width,
                                     std::size_t count, gaps step, gaps between) const {
    if constexpr (by_rows) {
      [[maybe_unused]] const scope_for<Op, T> scope;
      const auto rows = [&] {
        return side_by_side<T, Op, In, Out>{order_,   width, length,  step.in,
                                            step.out, init_, opening_};
      };
      auto plain = rows();  // its address stays here, so it can live in registers
      for (;; x += between.in, y += between.out) {
        plain.needs_no_state(in_place_) ? plain.scan_without_state(x, y)
                                        : rows().scan_with_state(x, y);
        if ((count -= width * length) == 0) return;
      }
    }
  }

  // Sums come here only for `long double`, which has no vectors, and whose state would take longer
  // to store than a short slice to sum.
  static constexpr bool by_rows = !loops::sums;
  static constexpr std::size_t short_size =
      loops::sums ? loops::most_length : generic_backend<T, Op>::short_size;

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

  const In* x_;
  Out* y_;
  bool in_place_;
  typename loops::order_type order_;
  const T* init_;
  const T* opening_;  // of an exclusive scan
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
