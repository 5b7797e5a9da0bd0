// Every algorithm in the table goes through the checker, and the table picks soundly among them.
#include <gtest/gtest.h>

#include <bit>
#include <string>
#include <vector>

#include <upsweep/collectives/checker.hpp>
#include <upsweep/collectives/selection.hpp>

namespace upsweep::collectives {
namespace {

std::string label(const algorithm& method, const problem& p) {
  return std::string(name_of(method.kind)) + " " + std::string(method.name) + " on " +
         std::to_string(p.size) + " ranks, root " + std::to_string(p.root) + ", count " +
         std::to_string(p.count) + (p.in_place ? ", in place" : "");
}

findings prove(const algorithm& method, const problem& p, std::size_t longest_message = 0) {
  try {
    return check(method, p, longest_message);
  } catch (const schedule_error& fault) {
    throw schedule_error(label(method, p) + ": " + fault.what());
  }
}

/// A count that leaves no part empty, and the parts uneven.
std::size_t uneven_count(collective kind, int size) { return is_elementwise(kind) ? size + 3 : 2; }

void prove_samples(collective kind, std::initializer_list<int> sizes) {
  for (const algorithm& method : algorithms(kind)) {
    for (const int size : sizes) {
      const std::size_t count = is_elementwise(kind) ? size + 3 : 1;
      const int root = has_root(kind) ? size * 2 / 3 : 0;
      prove(method, {.size = size, .root = root, .count = count, .segment = count / 3});
    }
  }
}

class Algorithms : public testing::TestWithParam<collective> {};

TEST_P(Algorithms, AreRightOnEverySizeTo64WithEveryRoot) {
  const collective kind = GetParam();
  for (const algorithm& method : algorithms(kind)) {
    EXPECT_EQ(method.kind, kind);
    for (int size = 1; size <= 64; ++size) {
      for (int root = 0; root < (has_root(kind) ? size : 1); ++root) {
        for (const bool in_place : {false, true}) {
          if (in_place && kind == collective::broadcast) continue;
          prove(method, {0, size, root, uneven_count(kind, size), in_place, 5});
        }
      }
    }
  }
}

TEST_P(Algorithms, AreRightWithFewerElementsThanRanks) {
  const collective kind = GetParam();
  for (const algorithm& method : algorithms(kind)) {
    for (int size = 1; size <= 20; ++size) {
      for (const std::size_t count : {0, 1, 3}) {
        prove(method, {0, size, has_root(kind) ? size / 2 : 0, count, size % 2 == 0});
      }
    }
  }
}

TEST_P(Algorithms, CostNoMoreWithMessagesInPieces) {
  for (const algorithm& method : algorithms(GetParam())) {
    for (int size = 1; size <= 13; ++size) {
      const problem p{.size = size, .count = 29, .in_place = size % 2 == 0};
      EXPECT_EQ(prove(method, p, 4).measured, prove(method, p).measured) << label(method, p);
    }
  }
}

TEST(Schedule, CutsALongMessageIntoEvenPieces) {
  schedule s;
  s.clear(4);
  s.wait(s.send(1, input + 5, 10));
  std::vector<std::size_t> bounds;
  for (const step& piece : s.steps()) {
    if (piece.what == action::send) bounds.push_back(piece.from.offset + piece.count);
  }
  EXPECT_EQ(bounds, (std::vector<std::size_t>{8, 11, 15}));
}

TEST_P(Algorithms, AreRightOnSamplesTo1024) { prove_samples(GetParam(), {127, 257, 1024}); }

TEST(SlowAlgorithms, AreRightOnMoreSamples) {
  for (const collective kind : all_collectives)
    prove_samples(kind, {96, 511, 513, 768, 1021, 1023});
}

TEST_P(Algorithms, MeetTheirStatedCostOnPowersOfTwo) {
  for (const algorithm& method : algorithms(GetParam())) {
    for (int size = 1; size <= 64; size *= 2) {
      const problem p{.size = size, .count = is_elementwise(method.kind) ? 64U : 2U, .segment = 8};
      const cost measured = prove(method, p).measured, stated = method.stated_cost(p);
      EXPECT_EQ(measured.rounds, stated.rounds) << label(method, p);
      EXPECT_EQ(measured.elements, stated.elements) << label(method, p);
    }
  }
}

TEST_P(Algorithms, ClaimTheStrongestOrderingThatTheyHave) {
  for (const algorithm& method : algorithms(GetParam())) {
    const problem p{.size = 12, .count = 12};
    EXPECT_EQ(prove(method, p).order, method.order) << label(method, p);
  }
}

INSTANTIATE_TEST_SUITE_P(, Algorithms, testing::ValuesIn(all_collectives),
                         [](const auto& test) { return std::string(name_of(test.param)); });

constexpr operator_class rounding{.exact = false}, users{false, false, false};

TEST(Selection, ChoosesOnlyTheCanonicalGroupingForOperatorsThatRound) {
  selection table;
  for (const collective kind : all_collectives) {
    for (const algorithm& method : algorithms(kind)) table.prefer({&method});
  }
  for (const selection& rules : {selection(), table}) {
    for (const collective kind : all_collectives) {
      for (const int size : {2, 3, 8, 12}) {
        for (std::size_t bytes = 1; bytes < std::size_t{1} << 40; bytes *= 16) {
          for (const operator_class op : {rounding, users}) {
            const algorithm& method = *rules.choose(kind, size, bytes, op).method;
            const problem p{.size = size, .count = 12};
            EXPECT_EQ(prove(method, p).order, ordering::canonical) << label(method, p);
          }
        }
      }
    }
  }
}

TEST(Selection, FollowsLengthRankCountAndOperator) {
  using enum collective;
  const selection table;
  const auto chosen = [&](collective kind, int ranks, std::size_t bytes, operator_class op = {}) {
    return table.choose(kind, ranks, bytes, op).method->name;
  };
  EXPECT_EQ(chosen(broadcast, 16, 1000), "radix-4");
  EXPECT_EQ(chosen(broadcast, 16, 20000), "binomial");
  EXPECT_EQ(chosen(broadcast, 16, 1 << 20), "scatter-allgather");
  EXPECT_EQ(chosen(allreduce, 16, 8), "radix-4");
  EXPECT_EQ(chosen(allreduce, 3, 8), "recursive-doubling");
  EXPECT_EQ(chosen(allreduce, 16, 1 << 20, rounding), "rabenseifner");
  EXPECT_EQ(chosen(allreduce, 16, 1 << 20, users), "recursive-doubling");
  EXPECT_EQ(chosen(alltoall, 16, 100), "bruck");
  EXPECT_EQ(chosen(alltoall, 16, 10000), "post-all");
  EXPECT_EQ(chosen(alltoall, 16, 1 << 20), "pairwise");
  EXPECT_EQ(chosen(alltoall, 17, 1 << 20), "shifted");
  EXPECT_EQ(chosen(scan, 16, 1 << 24), "chain");
  EXPECT_EQ(chosen(scan, 16, 1 << 24, rounding), "recursive-doubling");
}

TEST(Selection, IsOverriddenByName) {
  selection table;
  table.use(collective::allreduce, "ring");
  EXPECT_EQ(table.choose(collective::allreduce, 5, 8, rounding).method->name, "ring");
  EXPECT_THROW((void)table.choose(collective::allreduce, 5, 8, users), std::invalid_argument);
  EXPECT_NE(table.describe().find("allreduce: ring (by name)\n"), std::string::npos);
  table.use_rules(collective::allreduce);
  EXPECT_EQ(table.describe(), selection().describe());
  try {
    table.use(collective::barrier, "ring");
    ADD_FAILURE();
  } catch (const std::invalid_argument& refusal) {
    EXPECT_STREQ(refusal.what(),
                 "upsweep: there is no barrier algorithm named 'ring'; choose from dissemination, "
                 "radix-4, tournament, leaders");
  }
}

}  // namespace
}  // namespace upsweep::collectives
