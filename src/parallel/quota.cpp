#include "parallel/quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>

#include <upsweep/detail/simd/ieee_scope.hpp>

namespace upsweep::parallel {
namespace {

namespace fs = std::filesystem;

constexpr int no_quota = std::numeric_limits<int>::max();

bool lists_cpu(const std::string& names) {
  return ("," + names + ",").find(",cpu,") != std::string::npos;
}

/// mountinfo writes a space, a tab, a newline or a backslash as \ and three octal digits.
std::string without_escapes(std::string text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) < text.size() && at + 3 < text.size(); ++at) {
    const auto digit = [&](std::size_t k) { return text[at + k] - '0'; };
    text.replace(at, 4, 1, static_cast<char>(digit(1) * 64 + digit(2) * 8 + digit(3)));
  }
  return text;
}

/// The process's cgroup in the unified hierarchy, or else in the one that has the cpu controller.
fs::path own_cgroup(const fs::path& root, bool unified) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    if (unified ? id == "0" : lists_cpu(controllers)) return path;
  }
  return {};
}

int quota_of(const fs::path& cgroup, bool unified) {
  std::int64_t time = 0;  // no limit is written as "max", or in version 1 as -1
  std::int64_t period = 0;
  if (unified) {
    std::ifstream(cgroup / "cpu.max") >> time >> period;
  } else {
    std::ifstream(cgroup / "cpu.cfs_quota_us") >> time;
    std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return no_quota;
  return static_cast<int>(std::min<std::int64_t>((time - 1) / period + 1, no_quota));
}

/// The least quota that one line of mountinfo leads to. A mount shows the cgroups from `top` down.
int quota_through(const fs::path& root, const std::string& mount) {
  std::istringstream fields(mount);
  std::string skipped, top, place, type, options;
  fields >> skipped >> skipped >> skipped >> top >> place;
  while (fields >> skipped && skipped != "-") {
  }
  fields >> type >> skipped >> options;
  const bool unified = type == "cgroup2";
  if (!unified && !(type == "cgroup" && lists_cpu(options))) return no_quota;
  const fs::path below = own_cgroup(root, unified).lexically_relative(without_escapes(top));
  if (below.empty() || *below.begin() == "..") return no_quota;
  fs::path cgroup = root / fs::path(without_escapes(place)).relative_path();
  int least = quota_of(cgroup, unified);
  for (const fs::path& name : below) least = std::min(least, quota_of(cgroup /= name, unified));
  return least;
}

}  // namespace

int read_cpu_quota(const fs::path& root) {
  int least = no_quota;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string mount; std::getline(mounts, mount);) {
    least = std::min(least, quota_through(root, mount));
  }
  return least;
}

int cpu_quota() {
  static const int quota = [] {
    // libstdc++ grows a path by a floating-point factor, which must not reach the caller's flags.
    [[maybe_unused]] const simd::ieee_scope scope;
    return read_cpu_quota("/");
  }();
  return quota;
}

}  // namespace upsweep::parallel
