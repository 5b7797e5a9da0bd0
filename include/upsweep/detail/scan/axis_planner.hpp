// The planner of every call along an axis. A slice is one line of an array along that axis.
//
// The planner orders and merges the other dimensions, chooses one kernel for the whole call, cuts
// the slices into panels and shares those among threads. A call supplies only the kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/scan/layout.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail {

/// A number of elements in each array of a call.
struct distances {
  static constexpr std::size_t most_inputs = 2;

  std::ptrdiff_t out = 0;
  std::array<std::ptrdiff_t, most_inputs> in{};

  friend bool operator==(const distances&, const distances&) = default;

  /// These distances, and `count` of `step` more.
  [[nodiscard]] distances after(std::size_t count, const distances& step) const {
    const auto n = static_cast<std::ptrdiff_t>(count);
    distances sum{out + n * step.out};
    for (std::size_t k = 0; k < most_inputs; ++k) sum.in[k] = in[k] + n * step.in[k];
    return sum;
  }
};

/// The slices of a call's arrays. They are numbered in the order in which the output has them in
/// memory, whatever the inputs.
class slice_set {
 public:
  /// Each input has the output's size in every other dimension, or is null for a constant. Throws
  /// std::invalid_argument if the axis does not exist, or the output may overlap itself.
  [[gnu::always_inline]] slice_set(int axis, const layout& out,
                                   std::initializer_list<const layout*> inputs) {
    const std::size_t scanned = out.dimension(axis);
    std::array<const layout*, distances::most_inputs> in{};
    distances unit{1};
    bool alike = out.row_major && out.count > 0;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if ((in[k] = inputs.begin()[k]) == nullptr) continue;
      alike = alike && in[k]->row_major && in[k]->count == out.count;
      unit.in[k] = 1;
    }
    alike ? cut_row_major(scanned, out, unit) : sort_and_merge(scanned, out, in);
  }
  slice_set(const slice_set&) = delete;

  /// Where a slice starts.
  [[nodiscard]] distances start(std::size_t slice) const;

  /// Whether a row, which has one element of each slice of a sheet, is contiguous. In an input it
  /// may be one value.
  [[nodiscard]] bool adjacent() const {
    bool found = across.out == 1;
    for (const std::ptrdiff_t gap : across.in) found = found && (gap == 0 || gap == 1);
    return found;
  }

  /// Whether some array has a slice's neighbour nearer than its own next element.
  [[nodiscard]] bool interleaved() const {
    const auto nearer = [](auto gap, auto own) {
      return gap != 0 && std::abs(gap) < std::abs(own);
    };
    bool found = nearer(across.out, step.out);
    for (std::size_t k = 0; k < across.in.size(); ++k) found |= nearer(across.in[k], step.in[k]);
    return found;
  }

  std::size_t count;   // of slices; 0 if they are empty
  std::size_t length;  // of each
  distances step;      // along a slice
  std::size_t width;   // slices come in sheets of this many, each `across` from the one before
  distances across;
  std::size_t depth;  // and sheets in stacks of this many, each `between` from the one before
  distances between;

 private:
  struct dimension {
    std::size_t size;
    distances stride;
  };

  /// The usual case, in which the dimensions on each side of the axis merge into one.
  [[gnu::always_inline]] void cut_row_major(std::size_t scanned, const layout& out,
                                            const distances& unit) {
    std::size_t outer = 1;
    std::size_t inner = 1;
    for (std::size_t k = 0; k < out.shape.size(); ++k) {
      if (k < scanned) outer *= out.shape[k];
      if (k > scanned) inner *= out.shape[k];
      asm("" : "+r"(outer));  // or the caller's compiler may vectorise these few trips
    }
    count = outer * inner;
    length = out.shape[scanned];
    step = distances{}.after(inner, unit);
    between = distances{}.after(length * inner, unit);
    width = inner > 1 ? inner : outer;
    across = distances{}.after(inner > 1 ? 1 : outer > 1 ? length : 0, unit);
    depth = inner > 1 ? outer : 1;
  }

  void sort_and_merge(std::size_t scanned, const layout& out,
                      std::array<const layout*, distances::most_inputs> inputs);

  // The dimensions but the scanned one, innermost first. Each has two elements or more, and the
  // count of elements has 63 bits. They are set only if there is more than one stack.
  union {
    dimension others_[62];
  };
};

/// A call with one input that needs no plan, and one thread. It is a single slice with any steps,
/// or `count` elements of row-major arrays whose shapes merge into (any, `length`, `width`). A
/// matrix may also have each of its rows reversed.
struct small_call {
  std::size_t count = 0;   // or 0, if the call is not of this kind
  std::size_t length = 0;  // at least 2
  std::size_t width = 0;
  std::ptrdiff_t in_step = 0;  // along a slice
  std::ptrdiff_t out_step = 0;

  /// The arrays have one shape. No kernel may give a second thread to `most` elements.
  [[gnu::always_inline]] static small_call of(const layout& in, const layout& out, int axis,
                                              std::size_t most) {
    const std::size_t k = out.position_of(axis);
    if (k >= out.shape.size() || out.shape[k] < 2 || out.count > most) return {};
    const std::ptrdiff_t step = out.strides[k];
    if (in.row_major && out.row_major) {
      return {out.count, out.shape[k], static_cast<std::size_t>(step), step, step};
    }
    const bool single = out.count == out.shape[k] && step != 0;
    const auto whole_rows = [](const layout& of) {
      return of.strides[0] == static_cast<std::ptrdiff_t>(of.shape[1]) &&
             std::abs(of.strides[1]) == 1;
    };
    if (!single && !(k == 1 && out.shape.size() == 2 && whole_rows(in) && whole_rows(out)))
      return {};
    return {out.count, out.shape[k], 1, in.strides[k], step};
  }

  explicit operator bool() const { return count > 0; }

  /// A division of 64 bits would take as long as the call on some processors.
  [[nodiscard]] std::size_t sheets() const {
    const auto each = static_cast<std::uint32_t>(length * width);
    return count == each ? 1 : static_cast<std::uint32_t>(count) / each;
  }
};

/// A kernel's piece of work: `width` neighbours of a sheet, from number `slice`, over their whole
/// length. A row of it has one element of each.
struct panel {
  std::size_t slice;
  std::size_t width;
  distances start;
  threads team;            // for each slice: one, unless the slices are few and long
  std::size_t sheets = 1;  // more are whole, and neighbours in one stack
};

/// One way to do a panel, and the panels that suit it. Without `run` it is not on offer.
struct axis_kernel {
  function_ref<void(const panel&)> run = {};
  std::size_t share = 0;        // the elements that repay waking a thread
  bool in_ieee_mode = false;    // whether to run it in a simd::ieee_scope
  std::size_t least_width = 1;  // of a sheet
  std::size_t unit = 1;         // sheets are cut at multiples of this
  std::size_t most_width = 0;   // of a panel; 0 for any
  std::size_t kept_whole = 0;   // a narrower sheet is not cut for fewer than four threads
  bool takes_sheets = false;    // whether a panel may have more than one
};

struct axis_kernels {
  /// Takes slices one by one. Every call has this one.
  axis_kernel by_slice;
  /// It uses the panel's team if there are fewer slices than this for each thread; 0 for never.
  std::size_t few_per_thread = 0;

  /// Takes adjacent slices side by side.
  axis_kernel adjacent = {};
  /// The same for interleaved ones, at any spacing. Each cache line is then fetched once, and not
  /// once for each slice in it.
  axis_kernel interleaved = {};
};

/// run_along_axis(), for a call of any size.
void share_panels(threads limit, const slice_set& slices, const axis_kernels& kernels);

/// Runs `kernel`, if the call is small enough to be one panel. Returns whether it did.
[[gnu::always_inline]] inline bool run_as_one_panel(const slice_set& slices,
                                                    const axis_kernel& kernel) {
  const std::size_t sheets = kernel.takes_sheets ? slices.depth : 1;
  if (slices.count != sheets * slices.width || slices.count * slices.length > kernel.share ||
      (kernel.most_width > 0 && slices.width > kernel.most_width)) {
    return false;
  }
  const panel whole{0, slices.width, {}, threads(1), sheets};
  if (kernel.in_ieee_mode) {
    const simd::ieee_scope scope;
    kernel.run(whole);
  } else {
    kernel.run(whole);
  }
  return true;
}

/// Returns `f` of the first kernel that suits, from the fastest.
template <class F>
[[gnu::always_inline]] inline auto with_best_kernel(const slice_set& slices,
                                                    const axis_kernels& kernels, const F& f) {
  const axis_kernel& adjacent = kernels.adjacent;
  const axis_kernel& interleaved = kernels.interleaved;
  if (adjacent.run && slices.width >= adjacent.least_width && slices.adjacent()) return f(adjacent);
  if (interleaved.run && slices.width >= interleaved.least_width && slices.interleaved()) {
    return f(interleaved);
  }
  return f(kernels.by_slice);
}

/// Runs one of the kernels on panels that hold each slice once. There is an interruption point
/// between panels, but a kernel needs its own for long slices.
///
/// A small call costs a few nanoseconds: once this is inlined, the table of kernels is only code.
[[gnu::always_inline]] inline void run_along_axis(threads limit, const slice_set& slices,
                                                  const axis_kernels& kernels) {
  const auto run = [&](const axis_kernel& kernel) __attribute__((always_inline)) {
    return run_as_one_panel(slices, kernel);
  };
  if (with_best_kernel(slices, kernels, run)) return;
  // A copy, member by member, so that the table need not be in memory until here.
  share_panels(limit, slices,
               {kernels.by_slice, kernels.few_per_thread, kernels.adjacent, kernels.interleaved});
}

}  // namespace upsweep::detail
