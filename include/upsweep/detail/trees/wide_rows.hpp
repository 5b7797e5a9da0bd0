// The rows of a wide tree, and the compiled kernels that work on it.
#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/trees/node_vector.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail {

/// In a long run of integer adds to a large tree, each waits here while its nodes are fetched, so
/// that their cache misses overlap. The next read makes those that are still waiting.
template <class T>
struct add_queue {
  // Adds since the last such read that are made at once, so that mixed work seldom pays for it.
  static constexpr std::size_t patience = 256;
  // Enough to cover a trip to memory, at about 15 ns an add.
  static constexpr std::size_t length = 8;

  struct entry {
    std::size_t index = 0;
    T delta = 0;
  };
  std::array<entry, length> waiting{};
  std::size_t adds = 0;
  bool draining = false;  // a lock, since any number of threads may read at once
};

/// Row r has one entry for each run of width^r values, and a node is `width` entries. Row 0 holds
/// the inclusive scan of each node, and the rows above it exclusive scans, so a prefix is one
/// entry from every row. Rows are padded to whole nodes, as if with values of zero.
template <class T>
struct wide_rows {
  static constexpr bool rounds = std::floating_point<T>;

  // For integers, 16 gave faster prefixes than 8 and adds nearly as fast. A float node is summed
  // afresh, one addition after another, so it is narrower.
  static constexpr std::size_t bits = rounds ? 3 : 4;
  static constexpr std::size_t width = std::size_t{1} << bits;
  static constexpr std::size_t most_rows = 60 / bits;

  node_vector<T> sums[most_rows];
  /// Floats only: the total of each entry's run, from which `sums` is recomputed.
  std::array<node_vector<T>, rounds ? most_rows : 0> totals;
  std::size_t size = 0;
  std::size_t height = 0;
  /// `size`, or zero while adds are waiting, so that one comparison checks both.
  alignas(std::atomic_ref<std::size_t>::required_alignment) std::size_t current = 0;
  add_queue<T> queue;

  std::size_t readable() { return std::atomic_ref(current).load(std::memory_order_acquire); }

  /// Values 0 to i, summed from the bottom up. An entry plus the total of its run is exactly the
  /// next entry, which is why float sums never decrease.
  T sum_through(std::size_t i) const {
    using sum_type =
        typename std::conditional_t<rounds, std::type_identity<T>, std::make_unsigned<T>>::type;
    const auto entry = [&](std::size_t row) { return sum_type(sums[row][i >> (bits * row)]); };
    // Integers add the entries that miss the cache last, so that less work queues behind them.
    sum_type sum = rounds ? entry(2) + (entry(1) + entry(0)) : entry(2);
    // Unrolled in pairs, to spare the loop. Rows above the root hold one zero.
    if (height > 3) {
      sum = entry(4) + (entry(3) + sum);
      if (height > 5) {
        sum = entry(6) + (entry(5) + sum);
        for (std::size_t row = unrolled_rows; row < height; ++row) sum = entry(row) + sum;
      }
    }
    return static_cast<T>(rounds ? sum : sum + entry(1) + entry(0));
  }
  static constexpr std::size_t unrolled_rows = 7;
};

/// Compiled for 32- and 64-bit integers, float and double. Indices must be in range, and all
/// but add() and drain() need an empty queue.
template <class T>
struct wide_kernels {
  /// `load(first, last, out)` writes values [first, last) to `out`.
  using loader = function_ref<void(std::size_t, std::size_t, T*)>;

  static void build(threads limit, wide_rows<T>& rows, std::size_t n, loader load);
  static void add(wide_rows<T>& rows, std::size_t i, T delta);
  static void drain(wide_rows<T>& rows);
  static void set(wide_rows<T>& rows, std::size_t i, T value);
  static T get(const wide_rows<T>& rows, std::size_t i);
  static T sum_through(const wide_rows<T>& rows, std::size_t i);
  static T range(const wide_rows<T>& rows, std::size_t first, std::size_t last);
  static std::size_t search(const wide_rows<T>& rows, T mass);
  static void prefixes(const wide_rows<T>& rows, const std::size_t* counts, std::size_t n, T* out);
  static void searches(const wide_rows<T>& rows, const T* masses, std::size_t n, std::size_t* out);
};

}  // namespace upsweep::detail
