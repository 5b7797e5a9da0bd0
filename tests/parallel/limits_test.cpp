// Processes with little CPU time, few threads or little memory. The cgroups are mock files.
#include <dirent.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <upsweep/detail/parallel/team.hpp>

#include "parallel/quota.hpp"

namespace upsweep {
namespace {

namespace fs = std::filesystem;

const std::string unified_mount =
    "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

class Limits : public testing::Test {
 protected:
  // A death test starts the program afresh, and so with no worker yet.
  Limits() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
  ~Limits() override { fs::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  void describe(const std::string& cgroups, const std::string& mounts) const {
    write("proc/self/cgroup", cgroups);
    write("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  }

  [[nodiscard]] int quota() const { return parallel::read_cpu_quota(root); }

  // A death test's child shares it with the parent, which removes it.
  const fs::path root =
      fs::temp_directory_path() / ("upsweep-cgroups-" + std::to_string(getpgrp()) + "-" +
                                   testing::UnitTest::GetInstance()->current_test_info()->name());
};

TEST_F(Limits, TheQuotaIsTheLeastOfTheAncestorsRoundedUp) {
  EXPECT_EQ(quota(), INT_MAX);
  describe("0::/pods/a:b/job\n", unified_mount);
  write("sys/fs/cgroup/pods/a:b/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(quota(), INT_MAX);
  write("sys/fs/cgroup/pods/a:b/job/cpu.max", "600000 100000\n");
  EXPECT_EQ(quota(), 6);
  write("sys/fs/cgroup/pods/cpu.max", "125000 50000\n");
  EXPECT_EQ(quota(), 3);
  write("sys/fs/cgroup/pods/a:b/cpu.max", "1000 100000\n");
  EXPECT_EQ(quota(), 1);
}

TEST_F(Limits, AContainerSeesItsQuotaAtTheTopOfTheMount) {
  describe("0::/\n", unified_mount);
  write("sys/fs/cgroup/cpu.max", "200000 100000\n");
  EXPECT_EQ(quota(), 2);
  describe("0::/../elsewhere\n", unified_mount);
  EXPECT_EQ(quota(), INT_MAX);
}

TEST_F(Limits, VersionOneIsFoundAmongOtherControllersAndBelowTheMountsRoot) {
  describe("5:cpuset:/x\n4:cpu,cpuacct:/docker/a b/job\n0::/docker\n",
           unified_mount +
               "31 23 0:27 / /sets rw - cgroup cgroup rw,cpuset\n"
               "32 23 0:28 /docker/a\\040b /my\\040cpus rw - cgroup cgroup rw,cpu,cpuacct\n");
  const auto limit = [&](const std::string& folder, const std::string& time) {
    write(folder + "/cpu.cfs_quota_us", time);
    write(folder + "/cpu.cfs_period_us", "100000\n");
  };
  limit("sets", "100000\n");
  limit("my cpus/job", "-1\n");
  EXPECT_EQ(quota(), INT_MAX);
  limit("my cpus", "400000\n");
  EXPECT_EQ(quota(), 4);
  limit("my cpus/job", "250000\n");
  EXPECT_EQ(quota(), 3);
}

TEST_F(Limits, FilesThatMakeNoSenseSetNoQuota) {
  describe("0::/\n", unified_mount + "cut short\n\n7 7 0:1 \\ \\0 - cgroup2\n");
  for (const char* text : {"", "\n", "5", "5 0", "0 5", "x y", "99999999999999999999999 1"}) {
    write("sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(quota(), INT_MAX) << text;
  }
}

/// Runs work long enough for every worker to join. Ends the process unless each part ran once, in
/// the caller's rounding mode.
void work_or_fail(threads limit) {
  for (const int mode : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD}) {
    std::fesetround(mode);
    std::atomic<std::size_t> sum = 0;
    parallel::for_ranges(limit, 64, 1, [&](std::size_t first, std::size_t) {
      std::this_thread::sleep_for(std::chrono::microseconds(300));
      if (std::fegetround() == mode) sum += first;
    });
    if (sum != 63 * 64 / 2 || std::fegetround() != mode) _exit(100);
  }
}

/// Counts the process's threads, also once /proc is out of reach.
class census {
 public:
  int operator()() const {
    rewinddir(tasks_);
    int count = 0;
    while (const dirent* entry = readdir(tasks_)) count += entry->d_name[0] != '.' ? 1 : 0;
    return count;
  }

 private:
  DIR* tasks_ = opendir("/proc/self/task");
};

TEST_F(Limits, TheDefaultStartsNoMoreThreadsThanTheQuota) {
  describe("0::/\n", unified_mount);
  write("sys/fs/cgroup/cpu.max", "300000 100000\n");
  const auto inside = [&] {
    const census alive;
    unsetenv("UPSWEEP_NUM_THREADS");
    if (chroot(root.c_str()) != 0) _exit(101);
    if (threads().count() != 3 || threads(5).count() != 5) _exit(102);
    for (int round = 0; round < 10; ++round) work_or_fail(threads());
    _exit(alive());
  };
  const auto may_change_root = [] { return chroot("/") == 0; };
  if (!may_change_root()) GTEST_SKIP() << "showing a process mock files needs chroot";
  EXPECT_EXIT(inside(), testing::ExitedWithCode(3), "");
}

TEST_F(Limits, FindingThemRaisesNoFloatingPointException) {
  const auto first_call = [] {
    std::feclearexcept(FE_ALL_EXCEPT);
    parallel::run_team(threads().count(), [](int) {});
    _exit(std::fetestexcept(FE_ALL_EXCEPT));
  };
  EXPECT_EXIT(first_call(), testing::ExitedWithCode(0), "");
}

/// Lets this process have `count` threads in all, as a user who has no other process.
bool limit_threads(rlim_t count) {
  const rlimit limit{count, 64};
  return (geteuid() != 0 || setuid(2'000'000 + getpid()) == 0 || setuid(64'999) == 0) &&
         setrlimit(RLIMIT_NPROC, &limit) == 0;
}

TEST_F(Limits, WorkRunsOnTheThreadsThatThereIsRoomFor) {
  const auto with_room_for = [](rlim_t count) {
    const census alive;
    if (!limit_threads(count)) _exit(101);
    for (int round = 0; round < 3; ++round) work_or_fail(threads(8));
    _exit(alive());
  };
  EXPECT_EXIT(with_room_for(1), testing::ExitedWithCode(1), "");
  if (geteuid() != 0) GTEST_SKIP() << "the user's other processes count against a higher limit";
  EXPECT_EXIT(with_room_for(2), testing::ExitedWithCode(1), "");
  EXPECT_EXIT(with_room_for(5), testing::ExitedWithCode(3), "");
  EXPECT_EXIT(with_room_for(9), testing::ExitedWithCode(8), "");
}

TEST_F(Limits, RoomMayComeOrGoAfterTheFirstCall) {
  if (geteuid() != 0) GTEST_SKIP() << "the user's other processes count against the limit";
  const auto in_turn = [](rlim_t first, rlim_t then) {
    const census alive;
    if (!limit_threads(first)) _exit(101);
    parallel::run_team(2, [](int) {});
    if (!limit_threads(then)) _exit(101);
    work_or_fail(threads(8));
    _exit(alive());
  };
  EXPECT_EXIT(in_turn(1, 64), testing::ExitedWithCode(8), "");
  EXPECT_EXIT(in_turn(64, 1), testing::ExitedWithCode(8), "");
}

TEST_F(Limits, WorkRunsInTheAddressSpaceThatIsLeft) {
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
  GTEST_SKIP() << "the sanitizer ends a process in which it cannot map memory";
#endif
#endif
  const auto with_spare = [](rlim_t mebibytes) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (mebibytes << 20);
    const rlimit limit{bytes, bytes};
    if (setrlimit(RLIMIT_AS, &limit) != 0) _exit(101);
    work_or_fail(threads(8));
    _exit(0);
  };
  for (const rlim_t mebibytes : {1, 6, 20, 80, 160, 400, 700}) {
    EXPECT_EXIT(with_spare(mebibytes), testing::ExitedWithCode(0), "") << mebibytes;
  }
}

}  // namespace
}  // namespace upsweep
