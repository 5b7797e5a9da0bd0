// Proofs about the schedules. They need no MPI, so the job's ranks share out the rank counts.
#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include <upsweep/compositing/planner.hpp>

#include "mpi/support.hpp"

namespace upsweep::compositing {
namespace {

using collectives::action;
using collectives::ordering;

constexpr int most_ranks = 128;

std::vector<int> my_counts(int last = most_ranks) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<int> counts;
  for (int n = rank + 1; n <= last; n += ranks) counts.push_back(n);
  return counts;
}

bool is_prime(int n) {
  for (int p = 2; p * p <= n; ++p) {
    if (n % p == 0) return false;
  }
  return n > 1;
}

std::vector<collectives::schedule> schedules_of(const method& how, role all = {}) {
  planner plans(how);
  std::vector<collectives::schedule> schedules;
  for (all.position = 0; all.position < how.ranks(); ++all.position) {
    schedules.push_back(plans.plan(all));
  }
  return schedules;
}

collectives::findings prove(const method& how, role all = {}) {
  SCOPED_TRACE(how.name() + " on " + std::to_string(how.ranks()));
  const planner plans(how);
  const auto schedules = schedules_of(how, all);
  std::vector<collectives::contract> contracts;
  for (all.position = 0; all.position < how.ranks(); ++all.position) {
    contracts.push_back(plans.contract_of(all));
    EXPECT_LE(schedules[all.position].steps().size(), plans.most_steps(all.bands));
    EXPECT_LE(schedules[all.position].scratch_size(), plans.most_scratch(all.bands));
  }
  const collectives::findings found = check(schedules, contracts);
  EXPECT_TRUE(all.commutes || found.order >= ordering::rank_order);
  return found;
}

std::vector<int> peers_of(const collectives::schedule& steps, action what) {
  std::vector<int> peers;
  for (const auto& s : steps.steps()) {
    if (s.what == what) peers.push_back(s.peer);
  }
  return peers;
}

bool same_steps(const method& a, const method& b) {
  const auto fields = [](const collectives::step& s) {
    return std::tie(s.what, s.peer, s.id, s.count, s.to, s.from, s.right);
  };
  const role all{.root = 0, .bands = 3};
  return std::ranges::equal(schedules_of(a, all), schedules_of(b, all), [&](auto& x, auto& y) {
    return std::ranges::equal(x.steps(), y.steps(), {}, fields, fields);
  });
}

TEST(Schedules, KeepDepthOrderAndCountEachLayerOnceOnEveryCountTo128) {
  for (const int n : my_counts()) {
    for (const auto name : method::names()) prove(method(name, n), {.root = n / 2});
  }
}

TEST(Schedules, StayRightWhenBandsOverlapForAnyRoot) {
  for (const int n : my_counts(12)) {
    for (const auto name : method::names()) {
      for (int root = no_root; root < n; ++root) {
        prove(method(name, n), {.root = root, .bands = 16, .commutes = root == 0});
      }
      prove(method(name, n), {.root = 0, .bands = 0});
    }
  }
}

TEST(Schedules, TakeFactorsInAnyOrder) {
  for (const int n : my_counts()) {
    const method primes("gmpl", n);
    std::vector<int> factors(primes.factors().rbegin(), primes.factors().rend());
    for (bool more = n > 1; more; more = std::ranges::next_permutation(factors).found) {
      std::string list;
      for (const int factor : factors) list += "," + std::to_string(factor);
      prove(method("gmpl:" + list.substr(1), n));
      if (n <= 36) prove(method("radix-k:" + list.substr(1), n), {.bands = 2});
    }
  }
}

TEST(Schedules, SendLessThanOnePictureInTheStatedNumberOfMessages) {
  for (const int n : my_counts(48)) {
    const method how("gmpl", n);
    std::size_t messages = 0;
    for (const int factor : how.factors()) messages += factor - 1;
    for (const auto& steps : schedules_of(how)) {
      std::size_t cells = 0;
      for (const auto& s : steps.steps()) cells += s.what == action::send ? s.count : 0;
      EXPECT_EQ(cells, n - 1);
      EXPECT_EQ(peers_of(steps, action::send).size(), messages);
    }
  }
}

TEST(Schedules, HaveTheNextChunkInTransitWhileTheyBlend) {
  constexpr std::size_t bands = 8;
  for (const auto name : method::names()) {
    for (const auto& steps : schedules_of(method(name, 2), {.bands = bands})) {
      std::size_t open_receives = 0, overlapped = 0;
      for (const auto& s : steps.steps()) {
        if (s.what == action::receive) ++open_receives;
        if (s.what == action::wait && steps.steps()[s.id].what == action::receive) --open_receives;
        if (s.what == action::combine && open_receives != 0) ++overlapped;
      }
      EXPECT_EQ(overlapped, bands - 1) << name;
    }
  }
}

TEST(ImprovedDS, PlainRingHasThePublishedProperties) {
  for (const int h : my_counts()) {
    if (!is_prime(h)) continue;
    SCOPED_TRACE(h);
    const method how("improved-ds", h);
    const role ring{.commutes = true};
    const auto schedules = schedules_of(how, ring);
    const auto result_subimage = [h](int n) { return ((n + 1) * (h / 2) + 1) % h; };

    // 4. The checker finds subimage r(n) on member n, blended from all h.
    std::vector<collectives::contract> contracts;
    for (int n = 0; n < h; ++n) {
      const std::size_t subimages = h, mine = result_subimage(n);
      contracts.push_back({subimages,
                           subimages,
                           {{collectives::input, subimages, 0, n, n + 1}},
                           {{collectives::output + mine, 1, mine, 0, h}}});
    }
    const collectives::findings found = check(schedules, contracts);
    EXPECT_EQ(found.order == ordering::any, h > 2) << "which is why the ring has to be cut";

    // 1. There are h - 1 steps, of one subimage out and one in, with no destination shared.
    EXPECT_EQ(found.measured.rounds, h - 1);
    EXPECT_EQ(found.measured.elements, h - 1);
    std::vector<std::set<int>> destinations(h - 1);
    for (int n = 0; n < h; ++n) {
      const auto to = peers_of(schedules[n], action::send);
      const auto from = peers_of(schedules[n], action::receive);
      ASSERT_EQ(to.size(), h - 1);
      ASSERT_EQ(from.size(), h - 1);
      int step = 0;
      std::size_t packed = 0;  // the subimage of the input that was packed last
      for (const auto& s : schedules[n].steps()) {
        if (s.what == action::copy) packed = s.from.offset;
        if (s.what != action::send) continue;
        destinations[step].insert(s.peer);
        if (step <= h / 2) {  // 2. The partners stay the same for the first half.
          EXPECT_EQ(to[step], to[0]);
          EXPECT_EQ(from[step], from[0]);
        } else {  // 3. Then subimages go straight to their owners.
          EXPECT_EQ(packed, result_subimage(s.peer));
        }
        ++step;
      }
      EXPECT_LE(std::set(to.begin(), to.end()).size(), h / 2);
    }
    for (const auto& at_step : destinations) EXPECT_EQ(at_step.size(), h);
  }
}

TEST(Gmpl, IsBinarySwapOnAPowerOfTwoAndImprovedDSOnAPrime) {
  for (const int n : my_counts()) {
    const method gmpl("gmpl", n);
    if ((n & (n - 1)) == 0) {
      EXPECT_TRUE(same_steps(gmpl, method("binary-swap", n))) << n;
      int position = 0;
      for (const auto& steps : schedules_of(gmpl)) {
        std::vector<int> partners;
        for (int bit = 1; bit < n; bit *= 2) partners.push_back(position ^ bit);
        EXPECT_EQ(peers_of(steps, action::send), partners);
        ++position;
      }
    } else if (is_prime(n)) {
      EXPECT_EQ(gmpl.factors().size(), 1);
      EXPECT_TRUE(same_steps(gmpl, method("improved-ds", n))) << n;
    } else if (n < 16) {
      EXPECT_FALSE(same_steps(gmpl, method("improved-ds", n))) << n;
    }
  }
}

TEST(Methods, AreChosenByName) {
  EXPECT_EQ(method("auto", 10).name(), "gmpl:5,2");
  EXPECT_EQ(method("auto", 1).name(), "gmpl");
  EXPECT_EQ(method("radix-k", 96).name(), "radix-k:6,8,2");
  EXPECT_EQ(method("radix-k:4,1,3", 12).name(), "radix-k:4,3");
  EXPECT_EQ(method("binary-swap", 12).pieces(), 8);
  const auto refusal = [](const char* name) {
    return test::message_of<std::invalid_argument>([name] { method(name, 12); });
  };
  EXPECT_CONTAINS(refusal("swap"), "is none of auto, gmpl");
  EXPECT_CONTAINS(refusal("direct-send:12"), "takes no factors");
  for (const char* name : {"radix-k:4,4", "radix-k:4", "gmpl:12,2147483647"}) {
    EXPECT_CONTAINS(refusal(name), "product is the rank count, 12");
  }
  for (const char* name : {"radix-k:", "radix-k:4x3", "radix-k:-4,-3", "radix-k:12,", "gmpl:0"}) {
    EXPECT_CONTAINS(refusal(name), "positive factors");
  }
}

}  // namespace
}  // namespace upsweep::compositing
