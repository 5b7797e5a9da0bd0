// Usage: bench_NAME [REGEX] [Google Benchmark options]
#include <algorithm>
#include <cstdio>
#include <map>
#include <regex>

#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

auto& stages() {
  static std::vector<std::pair<std::string, std::function<void(contest&)>>> all;
  return all;
}

class median_reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) {
        nanoseconds_[run.run_name.function_name].push_back(run.GetAdjustedRealTime());
      }
    }
  }
  [[nodiscard]] bool ran(const std::string& name) const { return nanoseconds_.contains(name); }
  double median(const std::string& name) {
    std::vector<double>& times = nanoseconds_.at(name);
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

 private:
  std::map<std::string, std::vector<double>> nanoseconds_;
};

}  // namespace

void contest::enter(const std::string& name, const std::function<void(benchmark::State&)>& loop) {
  names_.push_back(name);
  benchmark::RegisterBenchmark(name.c_str(), loop)->UseRealTime()->Unit(benchmark::kNanosecond);
}

void contest::run() {
  median_reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  std::erase_if(names_, [&](const std::string& name) { return !reporter.ran(name); });
  if (names_.empty()) return;
  const double ours = reporter.median(names_.front());
  for (const std::string& name : names_) {
    const double time = reporter.median(name);
    const auto [scale, unit] = time >= 1e6   ? std::pair(1e6, "ms")
                               : time >= 1e3 ? std::pair(1e3, "us")
                                             : std::pair(1.0, "ns");
    std::printf("| %-44s | %-30s | %7.2f %s | %6.2fx |\n", work_.c_str(), name.c_str(),
                time / scale, unit, time / ours);
  }
  std::fflush(stdout);
  names_.clear();
}

bool add_contest(std::string work, std::function<void(contest&)> stage) {
  stages().emplace_back(std::move(work), std::move(stage));
  return true;
}

}  // namespace upsweep::bench

int main(int argc, char** argv) {
  std::string defaults[] = {"--benchmark_repetitions=7", "--benchmark_min_time=0.04",
                            "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> args(argv, argv + argc);
  for (std::string& option : defaults) args.insert(args.begin() + 1, option.data());
  int count = static_cast<int>(args.size());
  benchmark::Initialize(&count, args.data());
  const std::regex wanted(count > 1 ? args[1] : "");

  std::puts(
      "| Work | Entrant | Median time | upsweep's speed over it |\n| --- | --- | --- | --- |");
  for (const auto& [work, stage] : upsweep::bench::stages()) {
    if (!std::regex_search(work, wanted)) continue;
    upsweep::bench::contest contest(work);
    stage(contest);
  }
}
