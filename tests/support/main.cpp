// Runs the tests in an arena of eight threads, so that threads(8) means eight on any machine.
#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cstdlib>

int main(int argc, char** argv) {
  constexpr int most_threads = 8;
  setenv("UPSWEEP_NUM_THREADS", "2", /*overwrite=*/0);
  testing::InitGoogleTest(&argc, argv);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, most_threads);
  return tbb::task_arena(most_threads).execute([] { return RUN_ALL_TESTS(); });
}
