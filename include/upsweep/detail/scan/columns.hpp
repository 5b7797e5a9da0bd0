// The compiled scans of neighbouring slices, which go down the columns of a panel side by side.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/scan/axis_planner.hpp>
#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/simd/isa.hpp>

namespace upsweep::detail {

/// Whether scan_columns() has Op on T. It reads across slices, so cannot give a lift its index.
template <class Op, class T, class In>
concept scans_columns = compiled_on<Op, T> && !lifts_by_index<Op, In>;

template <class Op, class T>
concept multiplies_complex = complex_number<T> && std::same_as<canonical_t<Op, T>, multiplies>;

/// Whether it takes these slices. Longer complex products are better off with the kernel for one
/// slice, which stays fast when they leave the range of a double.
template <class Op, class T>
bool takes_columns(const slice_set& slices, const T* init) {
  constexpr std::size_t longest = 256;
  return !multiplies_complex<Op, T> ||
         (slices.length <= longest && init == nullptr && active_isa() != isa::scalar);
}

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

// Up to this many elements, planning would show in a call's time.
inline constexpr std::size_t small_columns = 16384;

/// The whole of a small call, if both arrays are row-major and nothing is wrong. Returns whether it
/// was. E is a compute type, or `float`.
template <class Op, class E>
bool scan_small_columns(const layout& in, const E* x, const layout& out, E* y, std::size_t scanned,
                        const E* init, bool exclusive);

// Rows that are not contiguous are copied one at a time, which this many columns repay.
inline constexpr std::size_t least_spaced_columns = 32;

/// What the planner needs to know of `run`, which calls scan_columns().
template <class Op, class T>
[[gnu::always_inline]] inline axis_kernel column_offer(function_ref<void(const panel&)> run,
                                                       const slice_set& slices) {
  constexpr std::size_t bytes = std::max<std::size_t>(sizeof(T), 4);
  // A thread is repaid by 50 us of arithmetic. Wide rows go at the speed of the caches, where lines
  // that move between cores cost more than a second thread gains, until they are 12 MiB.
  const bool wide = slices.width * bytes >= 256;
  const std::size_t share = costly<Op, T> && !complex_number<T> ? 8192
                            : wide ? (std::size_t{6} << 20) / sizeof(compute_t<Op, T>)
                                   : std::size_t{1} << 17;
  // A panel's rows are long enough to stream, and its state stays in the level 2 cache: half the
  // greatest width was 15% slower, and twice no faster.
  return {.run = run,
          .share = share,
          .least_width = 2,
          .unit = 256 / bytes,
          .most_width = 8192 / bytes,
          .takes_sheets = true};
}

}  // namespace upsweep::detail
