// Timing a sort, which needs its input back before each call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "support/contest.hpp"

namespace upsweep::bench {

// Short arrays are sorted in batches of this many keys, so that no branch predictor learns them.
inline constexpr std::size_t batch_keys = std::size_t{1} << 16;

/// Times `sort(first)` on each array of `n` keys in a batch, after `reset`.
inline void enter_sort(contest& race, const char* name, std::size_t n,
                       const std::function<void()>& reset,
                       const std::function<void(std::size_t)>& sort) {
  race.enter(name, [=](benchmark::State& state) {
    const std::size_t arrays = std::max<std::size_t>(batch_keys / n, 1);
    while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(arrays))) {
      state.PauseTiming();
      reset();
      state.ResumeTiming();
      for (std::size_t i = 0; i < arrays; ++i) sort(i * n);
    }
  });
}

}  // namespace upsweep::bench
