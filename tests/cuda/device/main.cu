// Runs the cases on a GPU: `device_tests [--small] SUITE[.CASE]...`. Exits with 77, for "skipped",
// where they cannot run. --small shortens the arrays, for compute-sanitizer.
#include <cstdio>
#include <string>
#include <vector>

namespace upsweep::test {

struct test_case {
  std::string suite;
  const char* name;
  void (*run)();
};
std::vector<test_case> all_cases;

struct skipped {
  const char* reason;
};

}  // namespace upsweep::test

#define CUDA_CASE(Suite, Name)                                                                \
  void Suite##Name();                                                                         \
  const bool Suite##Name##Listed = (all_cases.push_back({#Suite, #Name, Suite##Name}), true); \
  void Suite##Name()

#include "../cases/catalogue.cuh"
#include "../cases/in_kernel.cuh"
#include "../cases/recurrence.cuh"
#include "../cases/scan.cuh"
#include "../cases/segmented.cuh"
#include "runtime_cases.cuh"

namespace upsweep::test {

void require_gpu() {
  int count = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  if (cuda::means_no_gpu(code)) throw skipped{"no GPU"};
  cuda::check(code);
}

int run_suites(const std::vector<std::string>& arguments) {
  const auto given = [&](const std::string& word) {
    return std::find(arguments.begin(), arguments.end(), word) != arguments.end();
  };
  // Long enough that look-back cannot see the first group from the last.
  longest = (given("--small") ? 1 : 40) * group + tile + 37;
  int ran = 0;
  int skips = 0;
  int failures = 0;
  for (const test_case& test : all_cases) {
    if (!given(test.suite) && !given(test.suite + "." + test.name)) continue;
    std::printf("%s.%s: ", test.suite.c_str(), test.name);
    std::fflush(stdout);
    ++ran;
    try {
      if (test.suite != "MissingGpu") require_gpu();
      test.run();
      std::puts("passed");
    } catch (const skipped& skip) {
      std::printf("SKIPPED, %s\n", skip.reason);
      ++skips;
    } catch (const std::exception& error) {
      std::printf("FAILED, %s\n", error.what());
      ++failures;
    }
  }
  if (ran == 0) std::puts("usage: device_tests [--small] SUITE[.CASE]...");
  return failures != 0 || ran == 0 ? 1 : skips != 0 ? 77 : 0;
}

}  // namespace upsweep::test

int main(int argc, char** argv) { return upsweep::test::run_suites({argv + 1, argv + argc}); }
