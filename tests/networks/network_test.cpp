#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include <upsweep/networks/network.hpp>

namespace upsweep {
namespace {

constexpr std::size_t none = network::absent;

TEST(Network, EveryOneIsAScanAtEverySizeTo512) {
  for (const auto& entry : network::catalogue()) {
    for (std::size_t n = 0; n <= 512; ++n) {
      ASSERT_EQ(check(network(entry.name, n)).fault, "") << entry.name << " " << n;
    }
  }
}

using measures = std::array<std::size_t, 3>;

measures measured(std::string_view name, std::size_t n) {
  const network net(name, n);
  return {net.depth(), net.operations(), net.fan_out()};
}

TEST(Network, MeasuresMatchTheClosedForms) {
  for (std::size_t k = 3, n = 8; k <= 10; ++k, n *= 2) {
    SCOPED_TRACE(n);
    EXPECT_EQ(measured("serial", n), (measures{n - 1, n - 1, 2}));
    EXPECT_EQ(measured("two-pass", n), (measures{2 * k - 1, 3 * n - 3 - k, 3}));
    EXPECT_EQ(measured("brent-kung", n), (measures{2 * k - 2, 2 * n - 2 - k, 2}));
    EXPECT_EQ(measured("kogge-stone", n), (measures{k, n * k - n + 1, 2}));
    EXPECT_EQ(measured("sklansky", n), (measures{k, n / 2 * k, n / 2 + 1}));
    EXPECT_EQ(measured("han-carlson", n), (measures{k + 1, n / 2 * k, 2}));
    EXPECT_EQ(measured("ladner-fischer", n), (measures{k + 1, n / 4 * (k + 3) - 1, n / 4 + 1}));
  }
}

// The queries on one wire against a search of the whole level.
void expect_wire_queries_agree(const network& net, std::size_t level) {
  const std::vector<network::step> steps = net.steps(level);
  EXPECT_FALSE(steps.empty());
  for (std::size_t wire = 0; wire < net.wires(); ++wire) {
    std::optional<network::step> writer;
    std::vector<std::size_t> readers;
    for (const network::step& s : steps) {
      if (s.wire == wire) writer = s;
      if (s.wire != wire && (s.left == wire || s.right == wire)) readers.push_back(s.wire);
    }
    ASSERT_TRUE(net.step_on(level, wire) == writer);
    ASSERT_EQ(net.readers(level, wire), readers);
    ASSERT_TRUE(!writer || readers.empty() || net.needs_buffer(level));
  }
}

TEST(Network, OneWiresViewAgreesWithTheWholeLevel) {
  for (const auto& entry : network::catalogue()) {
    for (std::size_t n = 0; n <= 40; ++n) {
      SCOPED_TRACE(std::string(entry.name) + " " + std::to_string(n));
      const network net(entry.name, n);
      for (std::size_t level = 0; level < net.levels(); ++level) {
        expect_wire_queries_agree(net, level);
      }
    }
  }
}

TEST(Network, HugeOnesCostNothingUntilWalked) {
  const std::size_t n = std::size_t{1} << 62;
  const network net("kogge-stone", n);
  EXPECT_EQ(net.levels(), 62U);
  EXPECT_EQ(net.step_on(61, n - 1)->left, n / 2 - 1);
  EXPECT_EQ(net.readers(61, 5), std::vector<std::size_t>{n / 2 + 5});
  EXPECT_THROW(network("serial", n + 1), std::invalid_argument);
}

TEST(Network, ChecksAUsersOwn) {
  EXPECT_TRUE(check(network("mine", 3, {{{2, 1, 2}, {1, 0, 1}}, {{2, 0, 2}}})));
  EXPECT_EQ(check(network("short", 3, {{{1, 0, 1}, {2, 1, 2}}})).fault,
            "output 2 should hold inputs 0..2, but holds inputs 1..2");
  EXPECT_EQ(check(network("swapped", 2, {{{1, 1, 0}}})).fault,
            "output 1 should hold inputs 0..1, but holds inputs that are not consecutive and in "
            "order, first joined in level 0 on wire 1");
  EXPECT_FALSE(check(network("twice", 2, {{{1, 0, 1}}, {{1, 0, 1}}})));
  EXPECT_FALSE(check(network("cleared", 1, {{{0, none, none}}})));
}

TEST(Network, CombiningWithAnAbsentWireIsACopy) {
  const network net("scratch", 2, {{{2, 2, 0}}, {{1, 2, 1}}}, 1);
  EXPECT_TRUE(check(net));
  EXPECT_EQ(net.operations(), 1U);
}

TEST(Network, RefusesWhatDoesNotExist) {
  EXPECT_THROW(network("bogus", 4), std::invalid_argument);
  EXPECT_THROW(network("mine", 2, {{{2, 0, 1}}}), std::invalid_argument);
  EXPECT_THROW(network("mine", 2, {{{1, 0, 2}}}), std::invalid_argument);
  EXPECT_THROW(network("mine", 2, {{{1, 0, 1}, {1, 0, 1}}}), std::invalid_argument);
  EXPECT_THROW((void)network("sklansky", 4).steps(2), std::out_of_range);
}

}  // namespace
}  // namespace upsweep
