// Scans along one axis of an N-dimensional array. Each lane gets the bits it would get alone.
//
// The output may be the same view as the input. Shapes that differ, an axis that does not exist
// or an overlap throw std::invalid_argument before anything is written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/scan/scan.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep {
namespace detail {

// A thread takes at least this many elements at a time, which repays waking it.
inline constexpr std::size_t axis_grain = std::size_t{1} << 17;

// Strided lanes advance together in bands of this many, so that each cache line is fetched once.
inline constexpr std::size_t band_size = 32;

/// Scans each lane from `start`. `iterators(offsets)` gives a lane's input and output, and `band`
/// lanes take turns, a strip at a time.
template <class Backend, class Iterators>
void scan_lanes(threads limit, const lane_set& lanes, const typename Backend::state_type& start,
                std::size_t band, bool exclusive, const Iterators& iterators) {
  const std::size_t n = lanes.length;
  const auto scan_part = [&](threads team, auto& state, std::size_t lane, std::size_t count) {
    const auto [in, out] = iterators(lanes.start(lane));
    Backend::scan(team, state, advanced(in, state.position), advanced(out, state.position), count,
                  exclusive, band == 1 ? lanes.count * n : count);
  };
  // A few long lanes use the threads one after another.
  const bool few =
      n >= 2 * axis_grain && lanes.count < std::max<std::size_t>(band, 2 * limit.count());
  const auto scan_range = [&](std::size_t first, std::size_t last) {
    if (few || band == 1 || n <= strip_size) {
      for (std::size_t lane = first; lane < last; ++lane) {
        auto state = start;
        scan_part(few ? limit : threads(1), state, lane, n);
      }
      return;
    }
    for (; first < last; first += band) {
      std::vector states(std::min(band, last - first), start);
      for (std::size_t at = 0; at < n; at += strip_size) {
        if (order::ends(order::tile_size, at + strip_size - 1)) parallel::interruption_point();
        for (std::size_t k = 0; k < states.size(); ++k) {
          scan_part(threads(1), states[k], first + k, std::min(strip_size, n - at));
        }
      }
    }
  };
  const std::size_t grain = few ? lanes.count : (axis_grain / (n * band) + 1) * band;
  parallel::for_ranges(limit, lanes.count, grain, scan_range);
}

/// Scans lanes that lie side by side in both arrays, with an exact operator or a real sum. An
/// exclusive scan with no `init` is as in compiled::scan().
template <class Op, class T>
void scan_columns(threads limit, const lane_set& lanes, const std::optional<T>& init,
                  const source<T>& in, const sink<T>& out, bool exclusive);

template <class In, class Out, class Op>
using strided_scan_t = calculation_t<std::remove_const_t<In>, Out, Op>;

template <class In, class Out, class Op, class T>
void scan_axis(threads limit, const strided<In>& x, const strided<Out>& y, axis along, Op op,
               const T* init, bool exclusive) {
  static_assert(!std::is_const_v<Out>, "upsweep: the output of a scan cannot be const");
  using backend = backend_for<T, Op>;
  const lane_set lanes(x, y, along);
  if (lanes.count == 0) return;
  const In* in = x.data();
  Out* out = y.data();
  const auto start = backend::start(canonical<T>(std::move(op)), init);
  if constexpr (compiled_on<canonical_t<Op, T>, T>) {
    using C = typename backend::lane;
    using known = canonical_t<Op, T>;
    if constexpr (exact_on<known, T> || (std::floating_point<T> && std::same_as<known, plus>)) {
      if (lanes.across == offset_pair{1, 1} && lanes.width * sizeof(C) >= simd::cache_line) {
        const auto read = backend::reader(in);
        const auto write = backend::writer(out);
        return scan_columns<known, C>(limit, lanes, start.last,
                                      {backend::template memory_of<const C>(in), read},
                                      {backend::template memory_of<C>(out), write}, exclusive);
      }
    }
    if (lanes.step == offset_pair{1, 1}) {
      return scan_lanes<backend>(limit, lanes, start, 1, exclusive, [&](offset_pair at) {
        return std::pair(in + at.in, out + at.out);
      });
    }
    if (lanes.step == offset_pair{-1, -1}) {
      return scan_lanes<backend>(limit, lanes, start, 1, exclusive, [&](offset_pair at) {
        return std::pair(std::reverse_iterator(in + at.in + 1),
                         std::reverse_iterator(out + at.out + 1));
      });
    }
  }
  const bool packed = std::abs(lanes.step.in) <= 1 && std::abs(lanes.step.out) <= 1;
  scan_lanes<backend>(limit, lanes, start, packed ? 1 : band_size, exclusive, [&](offset_pair at) {
    return std::pair(lane_iterator<const In>{in, at.in, lanes.step.in},
                     lane_iterator<Out>{out, at.out, lanes.step.out});
  });
}

}  // namespace detail

/// The inclusive scan of each lane along an axis.
template <class In, class Out, class Op = plus>
requires detail::calculates<Op, std::remove_const_t<In>, Out>
void inclusive_scan(threads limit, const strided<In>& x, const strided<Out>& y, axis along,
                    Op op = {}) {
  detail::scan_axis(limit, x, y, along, std::move(op),
                    detail::no_init<detail::strided_scan_t<In, Out, Op>>, false);
}

/// The same, with `init` before each lane.
template <class In, class Out, class Op, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void inclusive_scan(threads limit, const strided<In>& x, const strided<Out>& y, axis along, Op op,
                    const Init& init) {
  detail::with_init<std::remove_const_t<In>, Out, Op>(init, false, [&](const auto& start) {
    detail::scan_axis(limit, x, y, along, std::move(op), std::addressof(start), false);
  });
}

/// The exclusive scan of each lane along an axis, from `init`.
template <class In, class Out, class Op = plus, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void exclusive_scan(threads limit, const strided<In>& x, const strided<Out>& y, axis along,
                    const Init& init, Op op = {}) {
  detail::with_init<std::remove_const_t<In>, Out, Op>(init, true, [&](const auto& start) {
    detail::scan_axis(limit, x, y, along, std::move(op), std::addressof(start), true);
  });
}

// The same calls, on the default number of threads.

template <class In, class Out, class Op = plus>
requires detail::calculates<Op, std::remove_const_t<In>, Out>
void inclusive_scan(const strided<In>& x, const strided<Out>& y, axis along, Op op = {}) {
  upsweep::inclusive_scan(threads(), x, y, along, std::move(op));
}

template <class In, class Out, class Op, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void inclusive_scan(const strided<In>& x, const strided<Out>& y, axis along, Op op,
                    const Init& init) {
  upsweep::inclusive_scan(threads(), x, y, along, std::move(op), init);
}

template <class In, class Out, class Op = plus, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void exclusive_scan(const strided<In>& x, const strided<Out>& y, axis along, const Init& init,
                    Op op = {}) {
  upsweep::exclusive_scan(threads(), x, y, along, init, std::move(op));
}

}  // namespace upsweep
