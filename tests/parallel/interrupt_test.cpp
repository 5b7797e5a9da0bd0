#include <upsweep/detail/parallel/interrupt.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>

#include <upsweep/detail/parallel/blocked_scan.hpp>
#include <upsweep/detail/parallel/team.hpp>

namespace upsweep {
namespace {

constexpr std::size_t steps_of_a_minute = 60'000;

void one_step() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

/// Stops `work` at the first look, which must come on this thread.
bool finishes(detail::function_ref<void()> work) {
  const auto caller = std::this_thread::get_id();
  return parallel::run_watched(
      [&] {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        return true;
      },
      work);
}

TEST(Interrupt, StopsRangesAndRelays) {
  for (const int count : {1, 4}) {
    std::atomic<std::size_t> steps = 0;
    EXPECT_FALSE(finishes([&] {
      parallel::for_ranges(threads(count), steps_of_a_minute, 1, [&](std::size_t, std::size_t) {
        one_step();
        ++steps;
      });
    }));
    EXPECT_FALSE(finishes([&] {
      detail::blocked_scan(
          threads(count), {0, steps_of_a_minute}, 1, [&](detail::scan_thread& thread) {
            thread.run([](auto) { one_step(); }, [&](auto) { ++steps; }, [](auto) {});
          });
    }));
    EXPECT_LT(steps, steps_of_a_minute / 2);
  }
}

TEST(Interrupt, ReachesAWorkerAfterTheCallerHasRunOutOfWork) {
  std::atomic<std::size_t> steps = 0;
  EXPECT_FALSE(finishes([&] {
    parallel::run_team(2, [&](int member) {
      for (int wait = 0; member == 0 && steps == 0 && wait < 5000; ++wait) one_step();
      for (; member == 1 && steps < steps_of_a_minute; ++steps) {
        one_step();
        parallel::interruption_point();
      }
    });
  }));
  EXPECT_LT(steps, steps_of_a_minute / 2);
}

TEST(Interrupt, AnEmptyWatchShieldsWorkAndTheWatcherMayUseTheLibrary) {
  int shielded = 0;
  std::atomic<int> nested = 0;
  const auto count_and_stop = [&] {
    parallel::for_ranges(threads(4), 100, 1, [&](std::size_t, std::size_t) { ++nested; });
    return true;
  };
  EXPECT_FALSE(parallel::run_watched(count_and_stop, [&] {
    parallel::interruption_point();
    EXPECT_TRUE(parallel::run_watched({}, [&] {
      for (; shielded < 120; ++shielded) {
        one_step();
        parallel::interruption_point();
      }
    }));
    parallel::interruption_point();
  }));
  EXPECT_EQ(shielded, 120);
  EXPECT_EQ(nested, 100);
  EXPECT_NO_THROW(parallel::interruption_point());
}

TEST(Interrupt, TheWorksOwnExceptionPasses) {
  EXPECT_THROW(finishes([] { throw std::domain_error("own"); }), std::domain_error);
}

}  // namespace
}  // namespace upsweep
