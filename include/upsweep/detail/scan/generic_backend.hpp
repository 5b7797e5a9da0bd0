// Scans with any operator on any type, compiled with the caller's code.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/trial.hpp>
#include <upsweep/detail/scan/exact_scan.hpp>
#include <upsweep/detail/scan/rounding_scan.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// The total of no elements.
template <class T, class Op>
T empty_total() {
  if constexpr (has_identity<Op, T>) {
    return traits_of<Op, T>::identity();
  } else {
    refuse("no elements have no total, unless there is an init or an identity");
  }
}

/// Scans with partials of T. Each element is lifted by Op, at the state's position.
template <class T, class Op>
struct generic_backend {
  using order_type = order::order_of<T, Op>;
  using state_type = order::accumulator<order_type>;
  using value_type = typename order_type::value_type;
  using partial_type = typename order_type::partial_type;

  // A type that owns memory is costly to combine, so a single tile is worth a thread.
  static constexpr std::size_t chunk_size =
      order::tile_size *
      (std::is_trivially_copyable_v<partial_type> ? tiles_per_chunk(sizeof(partial_type)) : 1);

  /// The longest array that is better off in slice_loops, with no state. A scope must not end
  /// before its arithmetic does, which only a store to the state ensures.
  static constexpr std::size_t short_size =
      std::same_as<scope_for<Op, T>, no_scope>
          ? std::min(2 * chunk_size - 1, slice_loops<T, Op>::most_length)
          : 0;

  /// `op` is Op, or its combine.
  static state_type start(auto op, const T* init) {
    order_type order = order::choose<T>(canonical<T>(std::move(op)));
    if (init == nullptr) return state_type(std::move(order));
    const value_type first(*init);
    return state_type(std::move(order), std::addressof(first));
  }

  static T total(const state_type& state) { return static_cast<T>(*state.last); }

  /// An exclusive scan with no `init` starts with the identity, which joins no later output.
  /// `whole` is the size of the array, if this is one slice of many.
  template <class In, class Out>
  static void scan(threads limit, state_type& state, In in, Out out, std::size_t n, bool exclusive,
                   std::size_t /*whole*/ = 0) {
    if (n == 0) return;
    [[maybe_unused]] const scope_for<Op, T> scope;
    if (exclusive && !state.last) state.last.emplace(empty_total<T, Op>());
    const auto [rest, team] = begin(writers_of<Out>(limit), state, n, [&](index_range part) {
      method::scan_alone(state, advanced(in, part.first), advanced(out, part.first), part.count,
                         exclusive);
    });
    if (rest.count == 0) return;
    method::scan_together(team, chunk_size, state, advanced(in, rest.first),
                          advanced(out, rest.first), rest.count, exclusive);
  }

  /// Unless the order is exact, each whole tile's total is appended to any `totals`.
  template <class In>
  static void fold(threads limit, state_type& state, In in, std::size_t n,
                   std::vector<partial_type>* totals = nullptr) {
    if (n == 0) return;
    [[maybe_unused]] const scope_for<Op, T> scope;
    const auto [rest, team] = begin(limit, state, n, [&](index_range part) {
      method::fold_alone(state, advanced(in, part.first), part.count, totals);
    });
    if (rest.count == 0) return;
    method::fold_together(team, chunk_size, state, advanced(in, rest.first), rest.count, totals);
  }

 private:
  using method = std::conditional_t<order_type::exact, exact_scan<T, Op>, rounding_scan<T, Op>>;

  /// The operator's cost is unknown, so a long call times its first whole tile.
  template <class Alone>
  static team_work begin(threads limit, const state_type& state, std::size_t n,
                         const Alone& alone) {
    if (n >= 2 * chunk_size) {
      return begin_alone(limit, n, sizeof(T),
                         whole_tiles(state.position, n).first + order::tile_size, alone);
    }
    alone({0, n});
    return {};
  }
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
