// A contest times upsweep and its peers on one piece of work, interleaved, and prints ratios.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace upsweep::bench {

class contest {
 public:
  explicit contest(std::string work) : work_(std::move(work)) {}

  /// Enters `body`, one call of which does the work once. The first entrant is upsweep's.
  template <class Body>
  void add(const std::string& name, Body body) {
    enter(name, [body](benchmark::State& state) mutable {
      for ([[maybe_unused]] auto _ : state) {
        body();
        benchmark::ClobberMemory();
      }
    });
  }

  /// Enters a Google Benchmark loop, for work that has to pause the clock.
  void enter(const std::string& name, const std::function<void(benchmark::State&)>& loop);

  /// Enters the copies of `bytes` on `threads` threads: by memcpy and by non-temporal stores.
  void add_copies(const void* from, void* to, std::size_t bytes, int threads);

  /// Times the entrants, and prints a table row for each with its median over the first's.
  void run();

 private:
  std::string work_;
  std::vector<std::string> names_;
};

/// Registers `stage`, which makes the data, adds the entrants and calls run(). It is called only
/// if `work` matches the regular expression on the command line, when there is one.
bool add_contest(std::string work, std::function<void(contest&)> stage);

}  // namespace upsweep::bench
