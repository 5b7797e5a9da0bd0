// What the ranks exchange to scan one array that is split among them.
//
// A rounding order reaches any position from three things: the totals of the groups before it,
// the totals of the earlier tiles in its group, and the earlier elements of its tile. So each tile
// belongs to the rank that has its last element, and that rank sums it up for the later ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/mpi/communicator.hpp>

namespace upsweep::detail {

inline constexpr std::size_t tiles_per_group = order::group_size / order::tile_size;

/// The summaries of one rank's tiles: some single tiles, whole groups, and single tiles again.
struct tile_run {
  std::size_t head = 0, groups = 0, tail = 0;

  [[nodiscard]] std::size_t size() const { return head + groups + tail; }
  [[nodiscard]] bool is_group(std::size_t i) const { return head <= i && i < head + groups; }
};

class split_array {
 public:
  /// Collective. This rank has `n` elements.
  split_array(mpi::communicator& comm, std::size_t n);

  /// The elements of all earlier ranks.
  std::uint64_t start = 0;
  /// Those of them in the tile where this rank starts.
  std::size_t borrowed = 0;
  /// This rank's elements: those that complete that tile, whole tiles, and the rest.
  std::size_t head = 0, body = 0, tail = 0;

  /// Of this rank and each before it.
  std::vector<tile_run> runs;
  [[nodiscard]] std::size_t summaries_before() const { return summary_starts_[comm_.rank()]; }

  /// Collective. `elements` has room for the borrowed ones, followed by this rank's tail.
  void share_elements(void* elements, std::size_t element_bytes) const;

  /// Collective. `summaries` has room for the earlier ranks', followed by this rank's.
  void share_summaries(void* summaries, std::size_t summary_bytes) const;

 private:
  mpi::communicator& comm_;
  std::vector<std::uint64_t> starts_, summary_starts_;  // by rank, and one more
};

template <class Order>
struct generic_summaries {
  using partial_type = typename Order::partial_type;

  /// Turns the totals of a run's tiles into its summaries.
  static void make(const Order& order, tile_run run, const partial_type* totals, partial_type* to) {
    for (std::size_t i = 0; i < run.size(); ++i) {
      partial_type total = *totals++;
      for (std::size_t k = 1; run.is_group(i) && k < tiles_per_group; ++k) {
        total = order.combine(total, *totals++);
      }
      std::construct_at(to + i, total);
    }
  }

  /// Advances `state` from the start of the array over `runs`.
  static void replay(order::accumulator<Order>& state, std::span<const tile_run> runs,
                     const partial_type* summaries) {
    for (const tile_run run : runs) {
      for (std::size_t i = 0; i < run.size(); ++i) {
        state.skip(*summaries++, run.is_group(i) ? order::group_size : order::tile_size);
      }
    }
  }
};

/// The same for the built-in operators, out of reach of the caller's compiler flags.
template <class Op, class C, bool = has_kernel<Op, C> && !exact_on<Op, C>>
struct compiled_summaries {};

template <class Op, class C>
struct compiled_summaries<Op, C, true> {
  using Order = order::order_of<C, Op>;
  using partial_type = typename Order::partial_type;

  static void make(const Order& order, tile_run run, const partial_type* totals, partial_type* to);
  static void replay(order::accumulator<Order>& state, std::span<const tile_run> runs,
                     const partial_type* summaries);
};

}  // namespace upsweep::detail
