// A state for each group, and the loops that take rows to their groups' states.
//
// One thread should keep a table. Passing it between cores with each batch of rows moves a cache
// line for each row, and was slower than one thread doing all the work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/memory/page_allocator.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {

using group_id = std::uint32_t;

/// Whether rows come in long runs of one group, as when they are sorted, judged by a sample.
inline bool has_long_runs(const group_id* ids, std::size_t n) {
  // The end of a run is a mispredicted branch, which some 16 rows repay.
  constexpr std::size_t sample = 32, most_ends = 2;
  if (n <= sample) return false;
  std::size_t ends = 0;
  for (std::size_t i = (n - sample - 1) / 2, last = i + sample; i < last; ++i) {
    if (ids[i] != ids[i + 1] && ++ends > most_ends) return false;
  }
  return true;
}

template <class State>
class group_table {
 public:
  /// Each group begins in the state `fresh`.
  explicit group_table(State fresh) : fresh_(std::move(fresh)) {}

  /// Makes room for the ids below `count`.
  void grow(std::size_t count) {
    if (count > size()) states_.resize(count, fresh_);
  }

  [[nodiscard]] std::size_t size() const { return states_.size(); }
  State& operator[](std::size_t id) { return states_[id]; }
  const State& operator[](std::size_t id) const { return states_[id]; }
  void swap_states(group_table& other) { states_.swap(other.states_); }

  /// Calls `step(state of ids[i], i)` for each i in [0, n), or with `reverse` from the last.
  template <class Step>
  void visit(const group_id* ids, std::size_t n, bool reverse, Step step) {
    const std::size_t first = reverse ? n - 1 : 0, stride = reverse ? -1 : 1;  // these wrap
    if constexpr (std::is_trivially_copy_constructible_v<State>) {
      if (has_long_runs(ids, n)) return by_runs(ids, first, first + n * stride, stride, step);
    }
    by_rows(ids, first, n, stride, step);
  }

 private:
  // Out-of-order execution hides a level 2 cache. Beyond that, states are asked for this many rows
  // ahead, which is memory's latency over the time of a row.
  static constexpr std::size_t near_bytes = std::size_t{128} << 10;
  static constexpr std::size_t lookahead = 32;

  template <class Step>
  [[gnu::noinline, gnu::flatten]] void by_rows(const group_id* ids, std::size_t i, std::size_t n,
                                               std::size_t stride, Step given) {
    Step step = std::move(given);  // a local, which no output can alias
    State* const states = states_.data();
    const auto fetch = [&](std::size_t ahead) __attribute__((always_inline)) {
      const State* const coming = states + ids[i + ahead * stride];
      simd::prefetch_ahead(coming, 0);
      if constexpr (simd::cache_line % sizeof(State) != 0) simd::prefetch_ahead(coming + 1, -1);
    };
    if (size() * sizeof(State) > near_bytes && n > lookahead) {
      for (std::size_t ahead = 0; ahead < lookahead; ++ahead) fetch(ahead);
      for (; n > lookahead; --n, i += stride) {
        fetch(lookahead);
        step(states[ids[i]], i);
      }
    }
    for (; n > 0; --n, i += stride) step(states[ids[i]], i);
  }

  /// A run's state stays in registers. In memory, each row would wait for the store before it.
  template <class Step>
  [[gnu::noinline, gnu::flatten]] void by_runs(const group_id* ids, std::size_t i, std::size_t end,
                                               std::size_t stride, Step given) {
    Step step = std::move(given);
    while (i != end) {
      const group_id id = ids[i];
      State state = states_[id];
      do {
        step(state, i);
        i += stride;
      } while (i != end && ids[i] == id);
      states_[id] = state;
    }
  }

  State fresh_;
  std::vector<State, page_allocator<State>> states_;
};

}  // namespace upsweep::detail
