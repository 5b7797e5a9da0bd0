// The compiled scans of neighbouring slices, which go down the columns of a panel side by side.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/axis_planner.hpp>
#include <upsweep/detail/scan/compiled.hpp>

namespace upsweep::detail {

/// Whether scan_columns() has Op on T. It reads across slices, so cannot give a lift its index.
template <class Op, class T, class In>
concept scans_columns = compiled_on<Op, T> && !lifts_by_index<Op, In>;

/// Its kernel has only an order's first tile, with no `init`.
template <class Op, class T>
concept multiplies_complex = complex_number<T> && std::same_as<canonical_t<Op, T>, multiplies>;

/// The arguments of a call. `in` and `out` are indexed by distance.
template <class C>
struct column_call {
  source<C> in;
  sink<C> out;
  const C* init;   // or null
  const C* first;  // each slice's first output, if the scan is exclusive; otherwise null
};

/// Scans a panel, in the standard floating-point mode.
template <class Op, class C>
void scan_columns(const slice_set& slices, const panel& part, const column_call<C>& call);

/// A column kernel computes Op on T, and can read In and write Out where they lie.
template <class Op, class T, class In, class Out>
concept scans_in_situ =
    scans_columns<Op, T, In> && std::same_as<In, T> && std::same_as<Out, T> && !lifts<Op, T> &&
    !lowers<Op, T> && !multiplies_complex<Op, T> &&
    (sizeof(T) == sizeof(compute_t<Op, T>) ||
     (std::same_as<T, float> && std::same_as<canonical_t<Op, T>, multiplies>));

/// The whole of a call whose `width` is above 1. An exclusive scan has an `init`, and is not in
/// place. E is a compute type, or `float`.
template <class Op, class E>
void scan_small_columns(const small_call& call, const E* x, E* y, const E* init, bool exclusive);

// A row that has to be copied by itself needs this many columns to beat scanning them one by one.
inline constexpr std::size_t least_copied_columns = 16;

/// Offers the planner `run`, which calls scan_columns(), for the slices that it is good at.
template <class Op, class T, class In, class Out>
[[gnu::always_inline]] inline void offer_columns(axis_kernels& kernels,
                                                 function_ref<void(const panel&)> run,
                                                 const slice_set& slices, bool has_init) {
  if (multiplies_complex<Op, T> && (has_init || slices.length > order::tile_size)) return;
  // The kernel for one slice overlaps the costly steps of several blocks, which a stripe cannot.
  constexpr bool slow_steps = costly<Op, T> && !complex_number<T>;
  if (slow_steps && slices.width < 8 && slices.length >= 8 * order::block_size) return;
  constexpr std::size_t bytes = std::max<std::size_t>(sizeof(T), 4);
  // A thread is repaid by 50 us of arithmetic. Wide rows go at the speed of the caches, where lines
  // that move between cores cost more than a second thread gains, until they are 12 MiB.
  const std::size_t share = slow_steps ? 8192
                            : slices.width * bytes >= 256
                                ? (std::size_t{6} << 20) / sizeof(compute_t<Op, T>)
                                : std::size_t{1} << 17;
  const auto width = static_cast<std::ptrdiff_t>(slices.width);
  const bool rows_join = std::abs(slices.step.in[0]) == width && std::abs(slices.step.out) == width;
  const bool copies_each_row = slices.across.in[0] != 1 || slices.across.out != 1 ||
                               !(scans_in_situ<Op, T, In, Out> || rows_join);
  // A panel's rows are long enough to stream, and its state stays in the level 2 cache: half the
  // greatest width was 15% slower, and twice no faster. An exact operator in the caches has no
  // state, and is fastest on unbroken rows.
  const bool in_turn = exact_on<Op, T> && slices.count * slices.length * bytes < cached_bytes;
  kernels.adjacent = {.run = run,
                      .share = share,
                      .least_width = copies_each_row ? least_copied_columns : 2,
                      .unit = 256 / bytes,
                      .most_width = (in_turn ? 65536 : 8192) / bytes,
                      // Two threads that share the pages of a row were slower than one.
                      .kept_whole = slow_steps ? 0 : 4096 / bytes,
                      .takes_sheets = true};
  if (slices.width >= least_copied_columns &&
      std::abs(slices.across.in[0]) < std::abs(slices.step.in[0])) {
    kernels.interleaved = kernels.adjacent;
  }
}

}  // namespace upsweep::detail
