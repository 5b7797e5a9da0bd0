// What the scan tests compare with.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/operators/catalogue.hpp>
#include <upsweep/order/accumulator.hpp>

namespace upsweep::test {

template <class T, class In, class Op>
std::vector<T> plain_loop(const std::vector<In>& x, Op op, std::optional<T> total = {}) {
  std::vector<T> y;
  y.reserve(x.size());
  for (const auto& value : x) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
    const T next = static_cast<T>(value);
    total = total ? op(*total, next) : next;
    y.push_back(*total);
  }
  return y;
}

/// The scalar order, one element at a time.
template <class T, class Op>
std::vector<T> in_order(const std::vector<T>& x, Op op, std::optional<T> init = {}) {
  using state = order::accumulator<order::order_of<T, Op>>;
  const typename state::value_type first = init.value_or(T());
  state running(order::choose<T>(op), init ? &first : nullptr);
  std::vector<T> y;
  y.reserve(x.size());
  for (const T& value : x) y.push_back(static_cast<T>(running.push(value)));
  return y;
}

/// An inclusive scan as the exclusive one from `init`.
template <class T>
std::vector<T> shifted(std::vector<T> y, const T& init) {
  y.insert(y.begin(), init);
  y.pop_back();
  return y;
}

/// 0, 1, and either side of each block, strip, tile, chunk and group size.
inline std::vector<std::size_t> edge_lengths() {
  std::vector<std::size_t> lengths;
  for (const std::size_t size : {1, 16, 256, 4096, 16384, 32768, 262144}) {
    lengths.insert(lengths.end(), {size - 1, size, size + 1});
  }
  return lengths;
}

/// Long enough for a group boundary, and for most operators several threads, with a ragged end.
inline constexpr std::size_t long_enough = 2 * order::group_size + order::tile_size + 37;

/// The same for sums and exact operators, which run on one thread for longer.
template <class T>
inline constexpr std::size_t enough_for_a_team = detail::cached_bytes / sizeof(T) + order::tile_size
                                                 + 37;

}  // namespace upsweep::test
