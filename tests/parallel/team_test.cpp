#include <upsweep/detail/parallel/team.hpp>

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

namespace upsweep {
namespace {

TEST(Threads, RefusesACountBelowOne) {
  EXPECT_THROW(threads(0), std::invalid_argument);
  EXPECT_THROW(threads(-3), std::invalid_argument);
}

TEST(Threads, StaysWithinTheCallersArena) {
  EXPECT_EQ(threads(5).count(), 5);
  EXPECT_EQ(tbb::task_arena(3).execute([] { return threads(5).count(); }), 3);
}

TEST(Team, RangesCoverEachIndexOnce) {
  for (const std::size_t n : {0, 1, 7, 8, 9, 1000}) {
    std::vector<int> visits(n);
    parallel::for_ranges(threads(4), n, 8, [&](std::size_t first, std::size_t last) {
      EXPECT_EQ(first % 8, 0U);
      for (std::size_t i = first; i < last; ++i) ++visits[i];
    });
    EXPECT_EQ(visits, std::vector<int>(n, 1));
  }
}

TEST(Team, OneRunStaysOnTheCallingThread) {
  std::thread::id ran_on;
  parallel::for_ranges(threads(4), 8, 8,
                       [&](std::size_t, std::size_t) { ran_on = std::this_thread::get_id(); });
  EXPECT_EQ(ran_on, std::this_thread::get_id());
}

TEST(Team, FinishesInsideACancelledTaskGroup) {
  std::atomic<int> members = 0;
  tbb::task_group outer;
  outer.run_and_wait([&] {
    outer.cancel();
    parallel::run_team(4, [&](int) { ++members; });
  });
  EXPECT_EQ(members, 4);
}

TEST(Team, AForkedChildRunsInline) {
  parallel::run_team(4, [](int) {});
  const pid_t child = fork();
  if (child == 0) {
    int members = 0;
    parallel::run_team(4, [&](int) { ++members; });
    _exit(members == 4 && threads(4).count() == 1 ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace upsweep
