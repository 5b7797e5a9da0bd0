#include "cli/mpi/verdict.hpp"

#include <algorithm>
#include <array>

namespace upsweep::cli {
namespace {

using collectives::choice;
using collectives::collective;
using collectives::operator_class;
using collectives::rule;

constexpr std::size_t shortest_tuned = 8;

// Times of one algorithm differ by a few percent from run to run.
constexpr double clear_gain = 1.05;

// Segments for a pipeline, for the second-level cache and for the third.
constexpr std::array<std::size_t, 3> tried_segments{32 << 10, 256 << 10, 2 << 20};

// Each segment pays the latency again, so cutting finer than this is slow even to measure.
constexpr std::size_t most_segments = 32;

/// The defaults, then every algorithm: uncut, and in segments that divide `bytes` into a few.
std::vector<choice> choices_to_try(collective kind, std::size_t bytes, bool with_nodes,
                                   std::initializer_list<choice> defaults) {
  std::vector<choice> all;
  // Sizes that do not cut the call make no difference to it.
  const auto effect = [bytes](choice c) {
    if (c.segment_bytes >= bytes) c.segment_bytes = 0;
    if (c.message_bytes >= bytes) c.message_bytes = 0;
    return c;
  };
  const auto add = [&](const choice& c) {
    if (std::ranges::find(all, effect(c), effect) == all.end()) all.push_back(c);
  };
  for (const choice& c : defaults) {
    if (std::ranges::find(all, c) == all.end()) all.push_back(c);
  }
  for (const auto* method : all_algorithms(kind)) {
    if (method->node_aware && !with_nodes) continue;
    add({method});
    for (const std::size_t segment : tried_segments) {
      if (is_elementwise(kind) && bytes / segment <= most_segments) add({method, segment});
    }
  }
  return all;
}

/// Extends the last rule if that makes the same choice up to here, or else adds one.
void cover(std::vector<rule>& rules, const choice& c, rule limits) {
  if (!rules.empty()) {
    rule& last = rules.back();
    if (choice{last.method, last.segment_bytes, last.message_bytes} == c &&
        last.max_bytes + 1 == limits.min_bytes) {
      last.max_bytes = limits.max_bytes;
      return;
    }
  }
  limits.method = c.method;
  limits.segment_bytes = c.segment_bytes;
  limits.message_bytes = c.message_bytes;
  rules.push_back(limits);
}

}  // namespace

std::vector<rule> better_rules(collective kind, int min_ranks, int ranks, int nodes,
                               std::size_t max_bytes, const choice_timer& time) {
  constexpr operator_class exact{}, rounding{.exact = false};
  const collectives::selection defaults;
  // Operators that round pass over the first list, and exact ones may end in the second.
  std::vector<rule> own_grouping, canonical;
  const bool has_size = kind != collective::barrier;
  for (std::size_t bytes = shortest_tuned; bytes <= max_bytes; bytes *= 2) {
    const choice exact_default = defaults.choose(kind, ranks, bytes, exact, nodes);
    const choice rounding_default = defaults.choose(kind, ranks, bytes, rounding, nodes);
    const auto tried =
        choices_to_try(kind, bytes, nodes > 1 && nodes < ranks, {rounding_default, exact_default});
    const auto seconds = time(tried, bytes);

    const auto winner = [&](const choice& holder, operator_class op) {
      const std::size_t held = std::ranges::find(tried, holder) - tried.begin();
      std::size_t best = held;
      for (std::size_t i = 0; i < tried.size(); ++i) {
        if (keeps_bits(*tried[i].method, ranks, op) && seconds[i] < seconds[best]) best = i;
      }
      if (seconds[best] * clear_gain >= seconds[held]) return holder;
      const auto again = time(std::array{holder, tried[best]}, bytes);
      return again[1] * clear_gain < again[0] ? tried[best] : holder;
    };
    const choice for_rounding = winner(rounding_default, rounding);
    const bool changed = for_rounding != rounding_default;
    const choice exact_holder = changed ? for_rounding : exact_default;
    const choice for_exact = has_operator(kind) ? winner(exact_holder, exact) : exact_holder;

    // Each size stands for those nearer to it than to the next.
    rule limits{.min_ranks = min_ranks, .max_ranks = ranks};
    nodes == 1 ? limits.max_nodes = 1 : limits.min_nodes = 2;
    if (bytes > shortest_tuned) limits.min_bytes = bytes / 4 * 3;
    if (has_size) limits.max_bytes = bytes / 2 * 3 - 1;
    const bool regroups = !keeps_bits(*for_exact.method, ranks, rounding);
    if (for_exact != exact_holder && regroups) cover(own_grouping, for_exact, limits);
    if (changed || (for_exact != exact_holder && !regroups)) cover(canonical, for_rounding, limits);
    if (!has_size) break;
  }
  own_grouping.insert(own_grouping.end(), canonical.begin(), canonical.end());
  return own_grouping;
}

}  // namespace upsweep::cli
