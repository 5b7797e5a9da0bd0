// What UPSWEEP_REPORT prints: the calls and the time of every collective, and who ran them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace upsweep::pmpi {

/// That the drop-in took a call, or why it did not.
enum class outcome : std::uint8_t {
  taken,
  stood_aside,
  not_replaced,
  one_rank,
  inter_communicator,
  beyond_world,
  no_operator,
  invalid,
  packed_move,
  hosts_move,
  unshared_move,
};
inline constexpr std::size_t outcome_count = static_cast<std::size_t>(outcome::unshared_move) + 1;

/// Those of collectives::collective come first, in its order.
inline constexpr std::array taken_collectives{"Barrier",   "Bcast",     "Reduce",
                                              "Allreduce", "Allgather", "Alltoall",
                                              "Scatter",   "Gather",    "Reduce_scatter_block",
                                              "Scan",      "Exscan",    "Reduce_scatter",
                                              "Iallreduce"};

/// The blocking collectives that are never taken.
inline constexpr std::array other_collectives{"Allgatherv",
                                              "Alltoallv",
                                              "Alltoallw",
                                              "Scatterv",
                                              "Gatherv",
                                              "Neighbor_allgather",
                                              "Neighbor_allgatherv",
                                              "Neighbor_alltoall",
                                              "Neighbor_alltoallv",
                                              "Neighbor_alltoallw"};

enum class call_form : std::uint8_t { blocking, non_blocking, persistent };

/// The report has a row for each form of each blocking collective.
inline constexpr std::size_t blocking_taken = taken_collectives.size() - 1,
                             rows_per_form = blocking_taken + other_collectives.size();

constexpr std::string_view blocking_name(std::size_t row) {
  row %= rows_per_form;
  return row < blocking_taken ? taken_collectives[row] : other_collectives[row - blocking_taken];
}

consteval std::size_t row_of(std::string_view blocking, call_form form = call_form::blocking) {
  for (std::size_t row = 0; row < rows_per_form; ++row) {
    if (blocking_name(row) == blocking) return static_cast<std::size_t>(form) * rows_per_form + row;
  }
  throw "no such collective";
}

/// The same on all ranks.
inline bool reporting = false;

class tally {
 public:
  using clock = std::chrono::steady_clock;

  static tally& of(std::size_t row, outcome how);

  /// The clock is read only for a report.
  static clock::time_point now() { return reporting ? clock::now() : clock::time_point(); }

  void add(std::uint64_t count, clock::duration time) {
    calls.fetch_add(count, std::memory_order_relaxed);
    ticks.fetch_add(time.count(), std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> calls = 0, ticks = 0;
};

/// Counts a call that ends now.
inline void count_call(std::size_t row, outcome how, tally::clock::time_point start) {
  if (reporting) tally::of(row, how).add(1, tally::clock::now() - start);
}

/// Collective over MPI_COMM_WORLD. Rank 0 prints, with `summary` in the heading.
void print_report(const std::string& summary);

}  // namespace upsweep::pmpi
