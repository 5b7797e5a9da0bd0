// The planner of every call along an axis. A slice is one line of an array along that axis.
//
// The planner orders and merges the other dimensions, chooses one kernel for the whole call, cuts
// the slices into panels and shares those among threads. A call supplies only the kernels.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <vector>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/scan/layout.hpp>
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
  slice_set(int axis, const layout& out, std::initializer_list<const layout*> inputs);

  /// Where a slice starts.
  [[nodiscard]] distances start(std::size_t slice) const;

  std::size_t count = 1;   // of slices; 0 if they are empty
  std::size_t length = 0;  // of each
  distances step;          // along a slice
  std::size_t width = 1;   // slices come in sheets of this many, each `across` from the one before
  distances across;

 private:
  struct dimension {
    std::size_t size;
    distances stride;
  };
  std::vector<dimension> others_;  // innermost first
};

/// A kernel's piece of work: `width` neighbours of one sheet, from number `slice`, over their whole
/// length. A row of it has one element of each.
struct panel {
  std::size_t slice;
  std::size_t width;
  distances start;
  threads team;  // for each slice: one, unless the slices are few and long
};

/// One way to do a panel, and the panels that suit it. Without `run` it is not on offer.
struct axis_kernel {
  function_ref<void(const panel&)> run = {};
  std::size_t share = 0;        // the elements that repay waking a thread
  bool in_ieee_mode = false;    // whether to run it in a simd::ieee_scope
  std::size_t least_width = 1;  // of a sheet
  std::size_t unit = 1;         // sheets are cut at multiples of this
  std::size_t most_width = 0;   // of a panel; 0 for any
};

struct axis_kernels {
  /// Takes slices one by one. Every call has this one.
  axis_kernel by_slice;
  /// It uses the panel's team if there are fewer slices than this for each thread; 0 for never.
  std::size_t few_per_thread = 0;

  /// Takes slices side by side, where a row is contiguous; in an input it may be one value.
  axis_kernel adjacent = {};
  /// The same at any spacing, where some array has a slice's neighbour nearer than its own next
  /// element. Each cache line is then fetched once, and not once for each slice in it.
  axis_kernel interleaved = {};
};

/// Runs one of the kernels on panels that hold each slice once. There is an interruption point
/// between panels, but a kernel needs its own for long slices.
void run_along_axis(threads limit, const slice_set& slices, const axis_kernels& kernels);

}  // namespace upsweep::detail
