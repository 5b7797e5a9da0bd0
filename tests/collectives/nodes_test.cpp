// The node-aware algorithms go through the checker on many placements, and send little between
// nodes.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <upsweep/collectives/checker.hpp>
#include <upsweep/collectives/grouping.hpp>
#include <upsweep/collectives/selection.hpp>

namespace upsweep::collectives {
namespace {

using labels = std::vector<int>;

labels by_slot(const std::vector<int>& sizes) {
  labels all;
  for (std::size_t node = 0; node < sizes.size(); ++node) {
    all.insert(all.end(), sizes[node], static_cast<int>(node));
  }
  return all;
}

labels by_node(int nodes, int ranks) {
  labels all(ranks);
  for (int r = 0; r < ranks; ++r) all[r] = r % nodes;
  return all;
}

/// Every way to divide `ranks` ranks among nodes.
std::vector<labels> all_placements(int ranks) {
  std::vector<labels> all{{0}};
  for (int r = 1; r < ranks; ++r) {
    std::vector<labels> longer;
    for (const labels& start : all) {
      for (int node = 0; node <= std::ranges::max(start) + 1; ++node) {
        longer.emplace_back(start).push_back(node);
      }
    }
    all = longer;
  }
  return all;
}

/// Uneven nodes by slot, or else in any order.
labels random_placement(std::mt19937& random, unsigned most_nodes, unsigned most_on_node) {
  std::vector<int> sizes(1 + random() % most_nodes);
  const bool are_equal = random() % 3 == 0;
  for (int& size : sizes) size = static_cast<int>(1 + random() % most_on_node);
  if (are_equal) sizes.assign(sizes.size(), int{sizes[0]});
  labels all = by_slot(sizes);
  if (random() % 3 == 0) std::shuffle(all.begin(), all.end(), random);
  return all;
}

findings prove_on(const labels& where, const algorithm& method, problem p,
                  std::size_t longest_message = 0) {
  const placement nodes(where);
  p.size = nodes.ranks();
  p.nodes = &nodes;
  p.root = has_root(method.kind) ? p.root % p.size : 0;
  p.in_place = p.in_place && method.kind != collective::broadcast;
  try {
    return check(method, p, longest_message);
  } catch (const schedule_error& fault) {
    throw schedule_error(std::string(name_of(method.kind)) + " " + std::string(method.name) +
                         " on " + testing::PrintToString(where) + ", root " +
                         std::to_string(p.root) + ", count " + std::to_string(p.count) +
                         (p.in_place ? ", in place: " : ": ") + fault.what());
  }
}

void prove_random(collective kind, int rounds, unsigned most_nodes, unsigned most_on_node) {
  std::mt19937 random(most_nodes);
  for (int round = 0; round < rounds; ++round) {
    const labels where = random_placement(random, most_nodes, most_on_node);
    const problem p{.root = static_cast<int>(random() % where.size()),
                    .count = random() % (is_elementwise(kind) ? 2 * where.size() : 3),
                    .in_place = random() % 2 == 0,
                    .element_bytes = std::size_t{1} << random() % 18};  // which picks the stages
    for (const algorithm& method : node_algorithms(kind)) prove_on(where, method, p, round % 4);
  }
}

class NodeAlgorithms : public testing::TestWithParam<collective> {};

TEST_P(NodeAlgorithms, AreRightOnEveryPlacementOfUpToSixRanks) {
  const collective kind = GetParam();
  ASSERT_FALSE(node_algorithms(kind).empty());
  for (const algorithm& method : node_algorithms(kind)) {
    EXPECT_EQ(method.kind, kind);
    check(method, {.size = 5, .count = 7});  // with no placement
    for (int ranks = 1; ranks <= 6; ++ranks) {
      for (const labels& where : all_placements(ranks)) {
        for (int root = 0; root < (has_root(kind) ? ranks : 1); ++root) {
          for (const bool in_place : {false, true}) {
            prove_on(where, method, {.root = root, .count = 7, .in_place = in_place});
          }
        }
      }
    }
  }
}

TEST_P(NodeAlgorithms, AreRightOnRandomPlacements) {
  prove_random(GetParam(), 60, 5, 9);
  prove_random(GetParam(), 20, 20, 6);
}

INSTANTIATE_TEST_SUITE_P(, NodeAlgorithms, testing::ValuesIn(all_collectives),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST(SlowNodeAlgorithms, AreRightOnLargePlacements) {
  for (const collective kind : all_collectives) {
    prove_random(kind, 1000, 9, 12);
    prove_random(kind, 10, 40, 40);
  }
}

/// What the default table sends between nodes for blocks of 240 elements of 4 KiB.
findings long_call(collective kind, const labels& where, operator_class op = {}) {
  const placement nodes(where);
  const choice chosen = selection().choose(kind, nodes.ranks(), 240 << 12, op, nodes.nodes());
  return prove_on(where, *chosen.method, {.root = 1, .count = 240, .element_bytes = 1 << 12});
}

TEST(Crossings, LongMovesAndExactSumsReachTheLowerBound) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    const labels where = random_placement(random, 9, 5);
    SCOPED_TRACE(testing::PrintToString(where));
    const std::size_t others = std::ranges::max(where), n = 240;
    EXPECT_EQ(long_call(collective::broadcast, where).elements_between_nodes, others * n);
    EXPECT_EQ(long_call(collective::allreduce, where).elements_between_nodes, 2 * others * n);
    EXPECT_EQ(long_call(collective::allgather, where).elements_between_nodes,
              others * where.size() * n);
  }
}

/// By dynamic programming: for each node, the fewest edges of the fixed grouping below [first,
/// last) that join different nodes, if that vertex is combined there.
std::vector<std::size_t> fewest_crossings(const labels& where, int first, int last) {
  std::vector<std::size_t> cost(std::ranges::max(where) + 1, last - first == 1 ? where.size() : 0);
  if (last - first == 1) {
    cost[where[first]] = 0;
    return cost;
  }
  const int split = reduction_split(static_cast<int>(where.size()), first, last);
  for (const auto& child :
       {fewest_crossings(where, first, split), fewest_crossings(where, split, last)}) {
    for (std::size_t i = 0; i < cost.size(); ++i)
      cost[i] += std::min(child[i], std::ranges::min(child) + 1);
  }
  return cost;
}

TEST(Crossings, ARoundedSumOnFewNodesSendsTheLeastThatItsGroupingAllows) {
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    const labels where = random_placement(random, 4, 12);
    const std::size_t up =
        std::ranges::min(fewest_crossings(where, 0, static_cast<int>(where.size())));
    EXPECT_EQ(long_call(collective::allreduce, where, {.exact = false}).elements_between_nodes,
              (up + std::ranges::max(where)) * 240)
        << testing::PrintToString(where);
  }
}

TEST(Crossings, ShortCallsSendNoMoreMessagesThanWithOneRankOnEachNode) {
  for (const collective kind : all_collectives) {
    if (kind == collective::alltoall || kind == collective::reduce_scatter) continue;
    for (const labels& where : {by_slot({8, 8, 8, 8}), by_slot({3, 7, 1, 5}), by_node(4, 32)}) {
      if (is_scan(kind) && !placement(where).is_by_slot()) continue;
      const auto& method =
          *selection().choose(kind, static_cast<int>(where.size()), 8, {}, 4).method;
      EXPECT_LE(prove_on(where, method, {.count = 1}).messages_between_nodes, 4U * 3)
          << name_of(kind);
    }
  }
}

TEST(Selection, KeepsTheGroupingOnSeveralNodes) {
  const labels where = by_node(3, 11);
  for (const collective kind : all_collectives) {
    for (std::size_t bytes = 1; bytes < std::size_t{1} << 32; bytes *= 16) {
      const algorithm& method = *selection().choose(kind, 11, bytes, {.exact = false}, 3).method;
      EXPECT_EQ(prove_on(where, method, {.count = 12}).order, ordering::canonical) << method.name;
    }
  }
}

TEST(Selection, FollowsTheTransport) {
  const selection table;
  const auto chosen = [&](int ranks, int nodes) {
    return table.choose(collective::broadcast, ranks, 4096, {}, nodes);
  };
  EXPECT_EQ(chosen(2, 1).message_bytes, 4032U);
  EXPECT_GT(chosen(2, 2).message_bytes, 8192U);
  EXPECT_FALSE(chosen(8, 1).method->node_aware || chosen(8, 8).method->node_aware);
  EXPECT_TRUE(chosen(8, 2).method->node_aware && chosen(8, 7).method->node_aware);
}

TEST(Placement, NumbersNodesByTheirLowestRanks) {
  const placement nodes(labels{9, -4, 9, 7, -4});
  EXPECT_EQ(nodes.nodes(), 3);
  EXPECT_EQ(nodes.node_of(3), 2);
  EXPECT_TRUE(std::ranges::equal(nodes.ranks_on(0, 3), labels{0, 2, 1, 4, 3}));
  EXPECT_FALSE(nodes.is_by_slot());
  EXPECT_THROW(placement(labels{}), std::invalid_argument);
  EXPECT_THROW(check(node_algorithms(collective::scan)[0], {.size = 4, .nodes = &nodes}),
               std::invalid_argument);
}

/// A broadcast whose messages are right, under a mark that `Root` may make wrong.
template <int (*Root)(int rank)>
void marked_broadcast(const problem& p, schedule& s) {
  const auto steps = [&] { s.wait(p.rank == 0 ? s.send(1, output, 1) : s.receive(0, output, 1)); };
  Root(p.rank) < 0 ? steps()
                   : s.on_node({collective::broadcast, input, output, 1, Root(p.rank)}, steps);
}
int right_root(int /*rank*/) { return 0; }
int wrong_root(int /*rank*/) { return 1; }
int own_root(int rank) { return rank; }
int lone_root(int rank) { return -rank; }

TEST(Checker, ProvesWhatSharedMemoryWouldDoToo) {
  const auto fault_of = [](void (*build)(const problem&, schedule&)) -> std::string {
    algorithm method = node_algorithms(collective::broadcast)[0];
    method.build = build;
    try {
      check(method, {.size = 2, .count = 1});
    } catch (const schedule_error& fault) {
      return fault.what();
    }
    return "";
  };
  EXPECT_EQ(fault_of(marked_broadcast<right_root>), "");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "undefined", fault_of(marked_broadcast<wrong_root>));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "disagree", fault_of(marked_broadcast<own_root>));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "never comes", fault_of(marked_broadcast<lone_root>));
}

}  // namespace
}  // namespace upsweep::collectives
