// Where windows are cut into blocks, and how threads share the blocks.
//
// A block starts at element 0, and again at each element whose window starts after the start of the
// block before. So a window is a suffix of one block and a prefix of the next, or a prefix alone.
// Windows of one width give blocks of that width: van Herk's, and Gil and Werman's, method. In
// general this is a queue made of two stacks, which is turned over at the start of each block.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail {

// At three cheap operations an element, this is the 100 us of work that repay waking a thread.
inline constexpr std::size_t least_window_run = std::size_t{1} << 15;

// Two threads seldom meet in one huge page of a new output, and Ctrl-C does not wait long.
inline constexpr std::size_t most_window_run = std::size_t{1} << 20;

/// How many blocks of `width` a thread takes at once, of `n` elements. It changes no result.
inline std::size_t blocks_in_run(threads limit, std::size_t n, std::size_t width) {
  const std::size_t runs =
      n < 2 * least_window_run ? 1 : 4 * static_cast<std::size_t>(limit.count());
  return (std::clamp(n / runs, least_window_run, most_window_run) + width - 1) / width;
}

/// Whole blocks [first, last). None of them needs more than `suffixes` of the block before.
struct window_run {
  std::size_t first, last, suffixes;
};

struct fixed_windows {
  std::size_t width;  // at least 1

  [[nodiscard]] std::size_t start(std::size_t i) const { return i - std::min(i, width - 1); }

  /// The end of the block that starts at `first`, or `last` if that is less.
  [[nodiscard]] std::size_t block_end(std::size_t first, std::size_t last) const {
    return first + std::min(width, last - first);
  }

  [[nodiscard]] std::vector<window_run> plan(threads limit, std::size_t n) const {
    if (width >= n) return {{0, n, 0}};
    const std::size_t step = blocks_in_run(limit, n, width) * width;
    std::vector<window_run> runs;
    for (std::size_t at = 0; at < n; at += step)
      runs.push_back({at, std::min(n, at + step), width - 1});
    return runs;
  }
};

template <class It>
struct listed_windows {
  It starts;

  /// A negative start becomes too large.
  [[nodiscard]] std::size_t start(std::size_t i) const {
    return static_cast<std::size_t>(*advanced(starts, i));
  }

  [[nodiscard]] std::size_t block_end(std::size_t first, std::size_t last) const {
    std::size_t end = first + 1;
    while (end < last && start(end) <= first) ++end;
    return end;
  }

  /// Also checks the starts. Each block depends on the one before, so this runs on one thread.
  [[nodiscard]] std::vector<window_run> plan(threads limit, std::size_t n) const {
    const std::size_t step = blocks_in_run(limit, n, 1);
    std::vector<window_run> runs;
    std::size_t block = 0, before = 0;
    for (std::size_t i = 0; i < n;) {
      window_run run{i, n, 0};
      for (; i < n; ++i) {
        const std::size_t from = start(i);
        if (from > i) refuse("a window's start is negative, or after its own element");
        if (from < before) refuse("a window starts before the one that precedes it");
        if (i - run.first >= step && from > block) break;
        block = from > block ? i : block;
        run.suffixes = std::max(run.suffixes, block - from);
        before = from;
      }
      run.last = i;
      runs.push_back(run);
    }
    return runs;
  }
};

}  // namespace upsweep::detail
