#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include <upsweep/mpi/tuning.hpp>

#include "cli/mpi/verdict.hpp"
#include "support.hpp"

namespace upsweep::mpi {
namespace {

using collectives::choice;
using collectives::rule;

constexpr collectives::operator_class rounding_sum{.exact = false};

std::string file_of(const std::string& rules) {
  return R"({"format": "upsweep-tuning", "version": 1, "rules": [)" + rules + "]}";
}

/// Makes UPSWEEP_TUNING name a file of `text` on this rank, for a scope.
class tuning_setting {
 public:
  explicit tuning_setting(const std::string& text)
      : path_(testing::TempDir() + "upsweep-tuning-" + std::to_string(getpid()) + ".json") {
    std::ofstream(path_) << text;
    setenv("UPSWEEP_TUNING", path_.c_str(), 1);
  }
  ~tuning_setting() {
    unsetenv("UPSWEEP_TUNING");
    std::filesystem::remove(path_);
  }

 private:
  std::string path_;
};

TEST(Tuning, ReadsEveryFieldThatItWrites) {
  const std::array rules{rule{&find_algorithm(collective::scan, "chain"), 10, 20, 300, 4, 8, true,
                              true, 2048, 1024, 1, 3},
                         rule{&find_algorithm(collective::scan, "tree")}};
  collectives::selection expected;
  expected.prefer(rules[1]);
  expected.prefer(rules[0]);
  const auto read = parse_tuning(format_tuning(rules, "a \"note\"\n\xff"));
  EXPECT_EQ(read.describe(), expected.describe());
  const auto is_chain = [&](int ranks, std::size_t bytes) {
    return read.choose(collective::scan, ranks, bytes).method->name == "chain";
  };
  EXPECT_TRUE(is_chain(4, 10) && is_chain(8, 20));
  EXPECT_FALSE(is_chain(4, 9) || is_chain(4, 21) || is_chain(6, 10) || is_chain(16, 10));
  EXPECT_EQ(parse_tuning(format_tuning({})).describe(), collectives::selection().describe());
}

// `upsweep-mpi tune` 0.1.0 wrote the file. Never write it again.
TEST(Tuning, AReleasedFileOpensWhole) {
  using enum collective;
  const auto row = [](collective kind, const char* name, int most_ranks, std::size_t least,
                      std::size_t most, std::size_t segment = 0) {
    return rule{.method = &find_algorithm(kind, name),
                .min_bytes = least,
                .max_bytes = most,
                .min_ranks = most_ranks / 2 + 1,
                .max_ranks = most_ranks,
                .segment_bytes = segment};
  };
  const std::array rules{row(scan, "recursive-doubling", 2, 12288, 24575),
                         row(allreduce, "ring", 4, 393216, 786431),
                         row(allreduce, "radix-4", 4, 3072, 49151),
                         row(scan, "chain", 4, 3072, 12287),
                         row(scan, "chain", 4, 24576, 393215),
                         row(scan, "chain", 4, 393216, 786431, 262144),
                         row(scan, "radix-4", 4, 12288, 49151),
                         row(broadcast, "binomial", 4, 192, 383),
                         row(broadcast, "scatter-allgather", 4, 384, 767),
                         row(broadcast, "radix-4", 4, 12288, 786431)};
  collectives::selection expected;
  for (std::size_t i = rules.size(); i-- > 0;) expected.prefer(rules[i]);
  setenv("UPSWEEP_TUNING", RELEASED_TUNING, 1);
  const communicator comm(MPI_COMM_SELF);
  unsetenv("UPSWEEP_TUNING");
  EXPECT_EQ(comm.selection().describe(), expected.describe());
}

TEST(Tuning, NamesWhatIsWrongWithAFile) {
  const auto second_rule = [](const std::string& fields) {
    const std::string start = R"({"collective": "scan", "algorithm": "tree")";
    return file_of(start + "}, " + start + ", " + fields + "}");
  };
  const std::vector<std::array<std::string, 2>> cases{
      {"", "it is not JSON"},
      {file_of("{"), "line 1"},
      {"[1]", "it is not a tuning file"},
      {std::string(100'000, '['), "nested deeper"},
      {R"({"format": "upsweep-tuning", "version": 2})", R"("version" is 2)"},
      {R"({"format": "upsweep-tuning", "version": 1})", R"("rules" must be a list)"},
      {file_of("7"), "rule 1: it must be an object"},
      {file_of(R"({"collective": "scan"})"), R"("algorithm" must be a name)"},
      {file_of(R"({"collective": "scan", "algorithm": "\u001bx"})"), "'?x'; choose from"},
      {second_rule(R"("max_byte": 1)"), R"(rule 2: there is no field "max_byte")"},
      {second_rule(R"("max_bytes": -1)"), "whole number"},
      {second_rule(R"("max_bytes": 1e999)"), "overflow"},
      {second_rule(R"("max_ranks": 4294967298)"), "from 0 to 2147483647"},
      {second_rule(R"("builtin_only": 1)"), "true or false"},
      {second_rule(R"("min_ranks": 5, "max_ranks": 4)"), "is above"},
      {second_rule(R"("min_nodes": 2, "max_nodes": 1)"), "is above"},
      {second_rule(R"("message_bytes": 1)"), "at least 1024"},
  };
  for (const auto& bad : cases) {
    EXPECT_CONTAINS(test::message_of<std::invalid_argument>([&] { (void)parse_tuning(bad[0]); }),
                    bad[1]);
  }
}

TEST(Tuning, EveryRankUsesTheFileOfRankZero) {
  test::for_each_group({5, 2, 1}, [](communicator& group) {
    const auto text = file_of(R"({"collective": "barrier", "algorithm": "tournament"})");
    const tuning_setting setting(group.rank() == 0 ? text : "not read");
    const communicator comm(group.native());
    EXPECT_EQ(comm.selection().rules(collective::barrier).front().method->name, "tournament");
  });
}

TEST(Tuning, ABadFileThrowsOnEveryRank) {
  test::for_each_group({5, 2, 1}, [](communicator& group) {
    const auto refusal = [&] {
      return test::message_of<std::invalid_argument>([&] { communicator{group.native()}; });
    };
    const tuning_setting setting(group.rank() == 0 ? file_of("7") : file_of(""));
    EXPECT_CONTAINS(refusal(), ".json: rule 1");
    setenv("UPSWEEP_TUNING", "no-such-table.json", 1);
    EXPECT_CONTAINS(refusal(), "UPSWEEP_TUNING=no-such-table.json: cannot read it: No such file");
    setenv("UPSWEEP_TUNING", ".", 1);
    EXPECT_CONTAINS(refusal(), "Is a directory");
    const tuning_setting long_one(std::string((1 << 20) + 1, ' '));
    EXPECT_CONTAINS(refusal(), "limit of 1 MiB");
  });
}

TEST(Tuning, NoRuleChangesTheBitsOfAResult) {
  test::for_each_group({7, 5}, [](communicator& comm) {
    std::vector<float> values(std::size_t{100} * comm.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = std::sin(static_cast<float>(i + 1000 * comm.rank()));
    }
    for (const collective kind : collectives::all_collectives) {
      if (!has_operator(kind)) continue;
      const auto result = [&](const collectives::selection& table) {
        communicator tuned(comm.native(), {.shared_memory = false, .table = &table});
        std::vector<float> out(kind == collective::reduce_scatter ? 100 : values.size());
        tuned.run({kind, std::as_bytes(std::span(values)), std::as_writable_bytes(std::span(out)),
                   0, collectives::make_combiner<float>(plus{})});
        return out;
      };
      const auto expected = result({});
      for (const auto& method : algorithms(kind)) {
        const std::array rules{rule{.method = &method, .segment_bytes = 1024}};
        EXPECT_EQ(result(parse_tuning(format_tuning(rules))), expected) << method.name;
      }
    }
  });
}

/// The rules for a scan on 5 to 8 ranks, on a machine where a choice takes `seconds(choice,
/// bytes)`.
template <class Seconds>
std::vector<rule> scan_rules_given(Seconds seconds) {
  return cli::better_rules(collective::scan, 5, 8, 1, 64 << 10,
                           [&](auto choices, std::size_t bytes) {
                             std::vector<double> times;
                             for (const choice& c : choices) times.push_back(seconds(c, bytes));
                             return times;
                           });
}

TEST(Tuning, KeepsAWinnerForExactOperatorsAndOneForThoseThatRound) {
  const auto rules = scan_rules_given([](const choice& c, std::size_t bytes) {
    if (c.method->name == "tree") return bytes >= 1024 ? 1.0 : 9.0;
    return c.method->name == "recursive-doubling" && c.segment_bytes == 32 << 10 ? 2.0 : 3.0;
  });
  EXPECT_EQ(rules.size(), 2U);
  const auto table = parse_tuning(format_tuning(rules));
  EXPECT_EQ(table.choose(collective::scan, 8, 767).method->name, "radix-4");
  EXPECT_EQ(table.choose(collective::scan, 5, 768).method->name, "tree");
  EXPECT_EQ(table.choose(collective::scan, 8, 64 << 10).method->name, "tree");
  EXPECT_EQ(table.choose(collective::scan, 9, 1024).method->name, "radix-4");
  EXPECT_EQ(table.choose(collective::scan, 8, 64 << 10, rounding_sum).segment_bytes, 32U << 10);
}

TEST(Tuning, ARuleIsForTheTransportThatItWasMeasuredOn) {
  for (const int nodes : {1, 3}) {
    const auto table = parse_tuning(format_tuning(
        cli::better_rules(collective::allreduce, 5, 8, nodes, 8, [](auto choices, std::size_t) {
          std::vector<double> times;
          for (const choice& c : choices)
            times.push_back(c.method->name == "lanes"          ? 1
                            : c.method->name == "rabenseifner" ? 2
                                                               : 3);
          return times;
        })));
    EXPECT_EQ(table.choose(collective::allreduce, 8, 8, rounding_sum, 1).method->name,
              nodes == 1 ? "rabenseifner" : "radix-4");
    EXPECT_EQ(table.choose(collective::allreduce, 8, 8, rounding_sum, 3).method->name,
              nodes == 1 ? "leaders" : "lanes");
  }
}

TEST(Tuning, KeepsTheDefaultAgainstASmallGainOrALuckyOne) {
  EXPECT_TRUE(scan_rules_given([](const choice& c, std::size_t) {
                return c.method->name == "tree" ? 0.97 : 1.0;
              }).empty());
  EXPECT_TRUE(scan_rules_given([lucky = true](const choice& c, std::size_t) mutable {
                return c.method->name == "tree" && std::exchange(lucky, false) ? 0.5 : 1.0;
              }).empty());
}

}  // namespace
}  // namespace upsweep::mpi
