// The built-in networks. To add one, write its rule and give it a line in the table.
#include <array>
#include <stdexcept>

#include "networks/rules/brent_kung.hpp"
#include "networks/rules/kogge_stone.hpp"
#include "networks/rules/on_pairs.hpp"
#include "networks/rules/serial.hpp"
#include "networks/rules/sklansky.hpp"
#include "networks/rules/two_pass.hpp"

namespace upsweep {
namespace networks {
namespace {

struct built_in {
  network::catalogue_entry about;
  std::shared_ptr<const rule> (*make)(std::size_t n);
};

template <class Rule>
std::shared_ptr<const rule> make_rule(std::size_t n) {
  return std::make_shared<Rule>(n);
}

constexpr std::array<built_in, 7> built_ins{{
    {{"serial", "the plain loop: fewest operations, no parallelism"}, make_rule<serial>},
    {{"two-pass", "pair sums up a tree, then prefixes down it"}, make_rule<two_pass>},
    {{"brent-kung", "the two sweeps in place: under 2n operations"}, make_rule<brent_kung>},
    {{"kogge-stone", "least depth at fan-out 2, most operations"}, make_rule<kogge_stone>},
    {{"sklansky", "least depth by divide and conquer, widest fan-out"}, make_rule<sklansky>},
    {{"han-carlson", "Kogge-Stone on pair sums"}, make_rule<on_pairs<kogge_stone>>},
    {{"ladner-fischer", "Sklansky on pair sums"}, make_rule<on_pairs<sklansky>>},
}};

// Leaves room for twice as many wires, and for `absent`.
constexpr std::size_t most_inputs = absent / 4 + 1;

std::shared_ptr<const rule> rule_named(std::string_view name, std::size_t n) {
  if (n > most_inputs) {
    throw std::invalid_argument("upsweep: a network has at most " + std::to_string(most_inputs) +
                                " inputs, not " + std::to_string(n));
  }
  std::string known;
  for (const built_in& entry : built_ins) {
    if (entry.about.name == name) return entry.make(n);
    known.append(known.empty() ? "" : ", ").append(entry.about.name);
  }
  throw std::invalid_argument("upsweep: unknown network '" + std::string(name) +
                              "'; the networks are " + known);
}

}  // namespace
}  // namespace networks

std::vector<network::catalogue_entry> network::catalogue() {
  std::vector<catalogue_entry> entries;
  entries.reserve(networks::built_ins.size());
  for (const auto& entry : networks::built_ins) entries.push_back(entry.about);
  return entries;
}

network::network(std::string_view name, std::size_t n)
    : name_(name), size_(n), built_in_(true), rule_(networks::rule_named(name, n)) {}

}  // namespace upsweep
