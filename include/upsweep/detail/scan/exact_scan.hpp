// Scans with an exact operator, compiled with the caller's code. One thread runs the plain loop.
//
// Several reduce, then scan, a chunk at a time. That takes two calls for an element, where the
// spine, which knows its carry, takes one. With p threads the spine has time for 1/p of the work,
// so it scans that much of each chunk itself. Two threads then gain a third even if reducing costs
// as much as scanning, and nearly double the speed if it vectorises.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/trial.hpp>
#include <upsweep/detail/scan/slice_loops.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// The halves of generic_backend's calls. Each advances `state` over n > 0 elements.
template <class T, class Op>
class exact_scan {
  using loops = slice_loops<T, Op>;
  using state_type = order::accumulator<typename loops::order_type>;

 public:
  template <class In, class Out>
  [[gnu::noinline]] static void scan_alone(state_type& state, In in, Out out, std::size_t n,
                                           bool exclusive) {
    const T* last = state.last ? std::addressof(*state.last) : nullptr;
    state.jump(
        loops::scan(state.order, in, out, n, last, exclusive ? last : nullptr, state.position), n);
  }

  template <class In, class Out>
  static void scan_together(threads team, std::size_t chunk_size, state_type& state, In in, Out out,
                            std::size_t n, bool exclusive) {
    const std::uint64_t origin = state.position;
    const std::size_t members = team.count();
    const auto scan = [&](state_type& from, std::size_t first, std::size_t count) {
      if (count > 0) scan_alone(from, advanced(in, first), advanced(out, first), count, exclusive);
    };
    blocked_scan(team, {0, n}, chunk_size, [&](scan_thread& thread) {
      [[maybe_unused]] const scope_for<Op, T> scope;
      std::size_t head = 0;  // the elements before the spine's
      std::size_t latest_end = 0;
      std::optional<T> total;
      std::optional<state_type> carry;
      const auto up_sweep = [&](index_range chunk) {
        // A thread that claims two chunks in a row is alone for now, and needs no total.
        const bool alone = std::exchange(latest_end, chunk.end()) == chunk.first;
        head = alone ? 0 : chunk.count - chunk.count / members;
        if (!alone)
          total = total_of(state.order, advanced(in, chunk.first), head, origin + chunk.first);
      };
      const auto spine = [&](index_range chunk) {
        carry.emplace(state);
        if (head > 0) state.jump(order::join(state.order, state.last, *total), head);
        scan(state, chunk.first + head, chunk.count - head);
      };
      const auto down_sweep = [&](index_range chunk) { scan(*carry, chunk.first, head); };
      thread.run(up_sweep, spine, down_sweep);
    });
  }

  template <class In>
  static void fold_alone(state_type& state, In in, std::size_t n, std::vector<T>* /*totals*/) {
    state.jump(order::join(state.order, state.last, total_of(state.order, in, n, state.position)),
               n);
  }

  template <class In>
  static void fold_together(threads team, std::size_t chunk_size, state_type& state, In in,
                            std::size_t n, std::vector<T>* /*totals*/) {
    std::vector<std::optional<T>> chunks((n - 1) / chunk_size + 1);
    parallel::for_ranges(team, n, chunk_size, [&](std::size_t first, std::size_t last) {
      [[maybe_unused]] const scope_for<Op, T> scope;
      chunks[first / chunk_size] =
          total_of(state.order, advanced(in, first), last - first, state.position + first);
    });
    for (const auto& total : chunks) state.last = order::join(state.order, state.last, *total);
    state.jump(*state.last, n);
  }

 private:
  /// Three parts side by side, so that no call waits for the one before.
  template <class In>
  [[gnu::noinline]] static T total_of(const typename loops::order_type& order, In in, std::size_t n,
                                      std::uint64_t origin) {
    const std::size_t part = has_runs<In> || n < order::tile_size ? 0 : (n - 1) / 3;
    if (part == 0) return loops::fold(order, in, n, nullptr, origin);
    In second = advanced(in, part), third = advanced(second, part);
    T a = loops::read(in, origin);
    T b = loops::read(second, origin + part);
    T c = loops::read(third, origin + 2 * part);
    for (std::size_t i = 1; i < part; ++i) {
      a = order.combine(a, loops::read(++in, origin + i));
      b = order.combine(b, loops::read(++second, origin + part + i));
      c = order.combine(c, loops::read(++third, origin + 2 * part + i));
    }
    for (std::size_t i = 3 * part; i < n; ++i)
      c = order.combine(c, loops::read(++third, origin + i));
    return order.combine(order.combine(a, b), c);
  }
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
