// The contiguous runs of a std::deque, in which loops need not test for the end of each node.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>

#include <upsweep/scan/views.hpp>

namespace upsweep::detail {

/// No standard call tells where a node ends, but the iterators of libstdc++ show it. Those of any
/// other library are walked like any range's.
template <class It>
concept deque_iterator = requires(It it) {
  it._M_node;
  it._M_last - it._M_cur;
  it._M_cur - it._M_first;
};

/// Up to `n` > 0 elements from `it`, by the fastest iterator that reaches them: by default, all.
template <class It>
auto run_at(It it, std::size_t n) {
  struct run {
    It first;
    std::size_t count;
  };
  return run{it, n};
}

template <deque_iterator It>
auto run_at(It it, std::size_t n) {
  return iterator_span<decltype(std::addressof(*it))>{
      std::addressof(*it), std::min<std::size_t>(n, it._M_last - it._M_cur)};
}

template <deque_iterator It>
auto run_at(std::reverse_iterator<It> it, std::size_t n) {
  const It last = std::prev(it.base());
  return iterator_span<std::reverse_iterator<decltype(std::addressof(*last))>>{
      std::make_reverse_iterator(std::addressof(*last) + 1),
      std::min<std::size_t>(n, last._M_cur - last._M_first + 1)};
}

template <class It>
concept has_runs = !std::same_as<decltype(detail::run_at(std::declval<It>(), 1).first), It>;

/// Calls `f(first, done, count)` on each run of the `n` elements from `it`, after `done` of them.
template <class It, class F>
[[gnu::always_inline]] inline void for_each_run(It it, std::size_t n, const F& f) {
  for (std::size_t done = 0; done < n;) {
    const auto [first, count] = detail::run_at(it, n - done);
    f(first, done, count);
    done += count;
    if (done < n) it = it + static_cast<std::iter_difference_t<It>>(count);
  }
}

}  // namespace upsweep::detail
