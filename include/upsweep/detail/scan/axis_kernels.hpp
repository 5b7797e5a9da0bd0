// The kernels that a scan offers the axis planner.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/scan/axis_planner.hpp>
#include <upsweep/detail/scan/columns.hpp>
#include <upsweep/detail/scan/generic_axis.hpp>
#include <upsweep/detail/scan/segments/compiled.hpp>
#include <upsweep/detail/scan/slice_iterator.hpp>
#include <upsweep/scan/scanner.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep::detail {

// The elements that repay waking a thread.
inline constexpr std::size_t slice_share = std::size_t{1} << 16;

// Up to this length, a state for each slice costs more than moving slices through buffers.
inline constexpr std::size_t short_slice = 1024;

// Interleaved slices take turns in bands of this many.
inline constexpr std::size_t band_size = 32;

/// From and To are pointers. For a compiled operator they may be any array_iterator that has a
/// slice_of(), so that one instantiation serves arrays of several types.
template <class T, class Op, class From, class To>
struct axis_scan {
  using In = std::iter_value_t<From>;
  using Out = std::iter_value_t<To>;
  using backend = backend_for<T, Op>;
  using state_type = typename backend::state_type;

  From x;
  To y;
  bool in_place;
  const slice_set& slices;
  const Op& op;
  const T* init;
  bool exclusive;

  [[nodiscard]] state_type start() const { return backend::start(op, init); }

  [[gnu::always_inline]] void run(threads limit) const {
    const auto by_slice = [this](const panel& part) { scan_slices(part); };
    const auto by_band = [this](const panel& part) { scan_band(part); };
    const auto by_row = [this](const panel& part) { scan_rows(part); };
    axis_kernels kernels{.by_slice = {by_slice, slice_share}, .few_per_thread = 2};
    if (slices.length > strip_size) {
      kernels.interleaved = {
          .run = by_band, .share = slice_share, .unit = band_size, .most_width = band_size};
    }
    if constexpr (scans_columns<Op, T, In>) {
      offer_columns<Op, T, In, Out>(kernels, by_row, slices, init != nullptr);
    }
    if constexpr (has_slice_loops<Op, T>) {
      generic_axis<T, Op, In, Out>(x, y, in_place, op, init, exclusive).run(limit, slices, kernels);
    } else {
      run_along_axis(limit, slices, kernels);
    }
  }

  /// Takes `state` over the next `n` elements of the slice that starts `at`.
  void advance(threads team, state_type& state, distances at, std::size_t n,
               std::size_t whole) const {
    const distances& step = slices.step;
    at = at.after(state.position, step);
    backend::scan(team, state, slice_of(x, at.in[0], step.in[0]), slice_of(y, at.out, step.out), n,
                  exclusive, whole);
  }

  void scan_slices(const panel& part) const {
    if constexpr (has_slice_kernel<Op, T, In>) {
      if (slices.length <= short_slice && part.width > 1) {
        return run_compiled_slices<T, Op>(
            exclusive ? segment_output::exclusive : segment_output::inclusive, x, y, init,
            row_set{part.width,
                    slices.length,
                    {part.start.in[0], slices.step.in[0], slices.across.in[0]},
                    {part.start.out, slices.step.out, slices.across.out},
                    slices.count * slices.length});
      }
    }
    const state_type first = start();
    for (std::size_t j = 0; j < part.width; ++j) {
      state_type state = first;
      advance(part.team, state, part.start.after(j, slices.across), slices.length,
              slices.count * slices.length);
    }
  }

  /// The slices take turns, a strip at a time.
  void scan_band(const panel& part) const {
    std::vector states(part.width, start());
    for (std::size_t done = 0; done < slices.length; done += strip_size) {
      if (order::ends(order::tile_size, done + strip_size - 1)) parallel::interruption_point();
      const std::size_t n = std::min(strip_size, slices.length - done);
      for (std::size_t j = 0; j < part.width; ++j) {
        advance(threads(1), states[j], part.start.after(j, slices.across), n, n);
      }
    }
  }

  void scan_rows([[maybe_unused]] const panel& part) const {
    if constexpr (scans_columns<Op, T, In>) {
      using C = compute_t<Op, T>;
      const C initial = init != nullptr ? backend::template converted<C>(*init)
                                        : static_cast<C>(traits_of<Op, T>::identity());
      scan_columns<canonical_t<Op, T>, C>(
          slices, part,
          {reader<T, C, From, Op>{x}, writer<T, C, To, Op>{y, in_place},
           init != nullptr ? &initial : nullptr, exclusive ? &initial : nullptr});
    }
  }
};

template <class In, class Out, class Op, class T>
[[gnu::noinline]] void plan_and_scan(threads limit, const strided<In>& x, const strided<Out>& y,
                                     axis along, bool in_place, const Op& op, const T* init,
                                     bool exclusive) {
  const slice_set slices(along.index, y.layout(), {&x.layout()});
  using scan = axis_scan<T, Op, const In*, Out*>;
  scan{x.data(), y.data(), in_place, slices, op, init, exclusive}.run(limit);
}

/// Returns false, having done nothing, if no kernel takes the call as it is.
template <class In, class Out, class Op, class T>
[[gnu::always_inline]] inline bool scan_small(const small_call& call, const In* x, Out* y,
                                              bool in_place, const Op& op, const T* init,
                                              bool exclusive) {
  if constexpr (has_slice_loops<Op, T>) {
    return generic_axis<T, Op, In, Out>(x, y, in_place, op, init, exclusive).run(call);
  } else if (call.width > 1) {
    if constexpr (scans_in_situ<Op, T, In, Out>) {
      using E = std::conditional_t<std::same_as<T, float>, float, compute_t<Op, T>>;
      if (exclusive && (in_place || init == nullptr)) return false;
      scan_small_columns<canonical_t<Op, T>>(call, reinterpret_cast<const E*>(x),
                                             reinterpret_cast<E*>(y),
                                             reinterpret_cast<const E*>(init), exclusive);
      return true;
    }
  } else if (call.count == call.length) {
    using backend = backend_for<T, Op>;
    auto state = backend::start(op, init);
    backend::scan(threads(1), state, slice_of(x, 0, call.in_step), slice_of(y, 0, call.out_step),
                  call.count, exclusive);
    return true;
  } else if constexpr (has_slice_kernel<Op, T, In>) {
    return scan_few_slices<T, Op>({nullptr, call.length, call.sheets()}, call.count, x, y, init,
                                  exclusive, {call.in_step < 0, call.out_step < 0});
  }
  return false;
}

template <class In, class Out, class Op, class T>
void scan_axis(threads limit, const strided<In>& x, const strided<Out>& y, axis along, Op op,
               const T* init, bool exclusive) {
  static_assert(!std::is_const_v<Out>, "upsweep: the output of a scan cannot be const");
  // Planning would show in the time of this many elements. A user's operator may cost anything.
  constexpr std::size_t small = (compiled_on<Op, T> ? 4 : 1) * order::tile_size;
  const bool in_place =
      check_same_view_or_apart(x.layout().over(x.data()), y.layout().over(y.data()));
  const small_call call = small_call::of(x.layout(), y.layout(), along.index, small);
  if (call && detail::scan_small(call, x.data(), y.data(), in_place, op, init, exclusive)) return;
  detail::plan_and_scan(limit, x, y, along, in_place, op, init, exclusive);
}

}  // namespace upsweep::detail
