#include <algorithm>
#include <bit>
#include <stdexcept>

#include <upsweep/collectives/selection.hpp>

namespace upsweep::collectives {
namespace {

constexpr std::size_t KiB = 1024, MiB = 1024 * KiB;

struct default_rule {
  collective kind;
  std::string_view name;
  rule limits{};
};

// Bounds the scratch of a long call, while its messages stay far longer than a network's latency.
constexpr std::size_t long_segment = 16 * MiB;

// Between two cores, Open MPI sends up to 4 KiB, header included, with no handshake. Two such
// messages take 0.6 to 0.8 of the time of one that needs it; three can be slower.
constexpr rule two_eager_messages{
    .max_bytes = 8064, .max_ranks = 2, .message_bytes = 4032, .max_nodes = 1};

// Over TCP that limit is 64 KiB, and any number of such messages beat one that needs the handshake.
// A receiver that is late may have to buffer them all, and 16 MiB at once was up to three times
// slower. So a longer call is cut only if it goes in segments, and then only up to a point.
constexpr rule across_network(rule limits) {
  limits.message_bytes = 64 * KiB - 128;
  limits.max_bytes = std::min(limits.max_bytes, limits.segment_bytes != 0 ? 64 * MiB : 8 * MiB);
  limits.min_nodes = 2;
  return limits;
}
constexpr rule network_pair = across_network({.max_ranks = 2});
constexpr rule network_pair_in_segments =
    across_network({.max_ranks = 2, .segment_bytes = 2 * MiB});

// Up to here a round of radix 4, which sends three messages, beats two rounds of one message.
constexpr rule short_for_radix_4{.max_bytes = 2 * KiB, .min_ranks = 4};

// Up to here the rounds of a reduction cost more than its bytes, so one rank acts for each node.
constexpr rule short_for_leaders{.max_bytes = 4 * KiB - 1};

// A transposed scan has a message for every pair of ranks, which pays from about 256 B each.
constexpr rule long_for_transposing(int ranks) {
  return {.min_bytes = ranks * std::size_t{256},
          .max_ranks = ranks,
          .segment_bytes = long_segment,
          .min_nodes = 4};
}

// Rules for two ranks are measured (`upsweep-mpi bench`), in shared memory and over TCP. The others
// are set from simulations (`./dev simulate`). Each collective ends with a rule that fits every
// call.
using enum collective;
constexpr default_rule default_rules[] = {
    // Several nodes, with several ranks on some.
    {barrier, "leaders"},
    {broadcast, "leaders", across_network({.segment_bytes = 4 * MiB})},
    {broadcast, "leaders"},
    {reduce, "leaders-commutative", short_for_leaders},
    {reduce, "leaders", short_for_leaders},
    {reduce, "lanes-commutative", across_network({.segment_bytes = 4 * MiB})},
    {reduce, "lanes", across_network({.segment_bytes = 4 * MiB})},
    {reduce, "lanes-commutative", {.segment_bytes = long_segment}},
    {reduce, "lanes", {.segment_bytes = long_segment}},
    {allreduce, "leaders-commutative", short_for_leaders},
    {allreduce, "leaders", short_for_leaders},
    {allreduce, "lanes-commutative", across_network({.segment_bytes = 4 * MiB})},
    {allreduce, "lanes", across_network({.segment_bytes = 4 * MiB})},
    {allreduce, "lanes-commutative", {.segment_bytes = long_segment}},
    {allreduce, "lanes", {.segment_bytes = long_segment}},
    {allgather, "leaders", {.max_bytes = 2 * KiB}},
    {allgather, "leaders", {.max_total_bytes = 1 * MiB - 1}},
    {allgather, "leaders-ring", across_network({.max_total_bytes = 16 * MiB})},
    {allgather, "leaders-ring"},
    {alltoall, "lanes", {.max_bytes = 1 * KiB}},
    {scatter, "leaders", {.max_bytes = 2560}},
    {gather, "leaders", {.max_bytes = 32 * KiB}},
    {reduce_scatter, "lanes-commutative"},
    {reduce_scatter, "lanes"},
    {scan, "leaders", {.segment_bytes = long_segment}},
    {scan, "transpose", long_for_transposing(256)},
    {scan, "transpose", long_for_transposing(1024)},
    {scan, "transpose", long_for_transposing(8192)},
    {exclusive_scan, "leaders", {.segment_bytes = long_segment}},
    {exclusive_scan, "transpose", long_for_transposing(256)},
    {exclusive_scan, "transpose", long_for_transposing(1024)},
    {exclusive_scan, "transpose", long_for_transposing(8192)},

    // Two ranks on two nodes.
    {broadcast, "binomial", network_pair_in_segments},
    {reduce, "binomial", network_pair_in_segments},
    {allreduce, "recursive-doubling", across_network({.max_bytes = 512 * KiB, .max_ranks = 2})},
    {allreduce, "rabenseifner", across_network({.max_ranks = 2, .segment_bytes = 4 * MiB})},
    {allgather, "ring", network_pair},
    {alltoall, "pairwise", network_pair},
    {scatter, "binomial", network_pair},
    {gather, "binomial", network_pair},
    {reduce_scatter, "pairwise", network_pair},
    {scan, "chain", network_pair_in_segments},
    {exclusive_scan, "chain", network_pair_in_segments},

    // Any placement.
    {barrier, "dissemination", {.max_ranks = 2}},
    {barrier,
     "dissemination",
     {.min_ranks = 4, .max_ranks = 4, .min_nodes = 2}},  // 8 signals, not 12
    {barrier, "radix-4"},

    {broadcast, "binomial", two_eager_messages},
    {broadcast, "binomial", {.max_ranks = 2}},
    {broadcast, "radix-4", {.max_bytes = 16 * KiB - 1}},
    {broadcast, "binomial", {.max_bytes = 48 * KiB}},
    {broadcast, "binomial", {.max_bytes = 128 * KiB, .max_ranks = 7}},
    {broadcast, "scatter-allgather"},

    {reduce, "binomial", two_eager_messages},
    {reduce, "binomial", {.max_bytes = 8 * MiB, .max_ranks = 2, .segment_bytes = 2 * MiB}},
    {reduce, "rabenseifner", {.max_ranks = 2, .segment_bytes = 2 * MiB}},
    {reduce, "radix-4", short_for_radix_4},
    {reduce, "binomial", {.max_bytes = 10 * KiB}},
    {reduce, "rabenseifner", {.builtin_only = true, .segment_bytes = long_segment}},
    {reduce, "binomial", {.segment_bytes = long_segment}},

    {allreduce, "recursive-doubling", two_eager_messages},
    {allreduce,
     "recursive-doubling",
     {.max_bytes = 8 * MiB, .max_ranks = 2, .segment_bytes = 2 * MiB}},
    {allreduce, "rabenseifner", {.max_ranks = 2, .segment_bytes = 2 * MiB}},
    {allreduce, "radix-4", short_for_radix_4},
    {allreduce, "recursive-doubling", {.max_bytes = 10 * KiB}},
    {allreduce, "rabenseifner", {.builtin_only = true, .segment_bytes = long_segment}},
    {allreduce, "recursive-doubling", {.segment_bytes = long_segment}},

    {allgather, "ring", two_eager_messages},
    {allgather, "ring", {.max_ranks = 3}},
    {allgather, "recursive-doubling", {.max_bytes = 256 * KiB, .power_of_two_only = true}},
    {allgather, "bruck", {.max_total_bytes = 32 * KiB}},
    {allgather, "dissemination", {.max_bytes = 256 * KiB}},
    {allgather, "ring"},

    {alltoall, "pairwise", two_eager_messages},
    {alltoall, "pairwise", {.max_ranks = 2}},
    {alltoall, "post-all", {.max_bytes = 256 * KiB, .max_ranks = 7}},
    {alltoall, "bruck", {.max_bytes = 256}},
    {alltoall, "bruck", {.max_bytes = 1 * KiB, .min_ranks = 32}},
    {alltoall, "post-all", {.max_bytes = 256 * KiB}},
    {alltoall, "pairwise", {.power_of_two_only = true}},
    {alltoall, "shifted"},

    {scatter, "binomial", two_eager_messages},
    {scatter, "binomial", {.max_ranks = 2}},
    {scatter, "binomial", {.max_bytes = 2560, .min_ranks = 16}},
    {scatter, "linear"},

    {gather, "binomial", two_eager_messages},
    {gather, "binomial", {.max_ranks = 2}},
    {gather, "binomial", {.max_bytes = 32 * KiB, .min_ranks = 16}},
    {gather, "linear"},

    {reduce_scatter, "pairwise", two_eager_messages},
    {reduce_scatter, "pairwise", {.max_ranks = 2}},
    {reduce_scatter, "recursive-halving", {.max_bytes = 4 * KiB}},
    {reduce_scatter, "recursive-halving", {.max_bytes = 256 * KiB, .power_of_two_only = true}},
    {reduce_scatter, "post-all", {.max_bytes = 256 * KiB}},
    {reduce_scatter, "pairwise"},
    {reduce_scatter, "recursive-halving", {.power_of_two_only = true}},
    {reduce_scatter, "post-all"},

    {scan, "chain", two_eager_messages},
    {scan, "chain", {.max_ranks = 2, .segment_bytes = 1 * MiB}},
    {scan, "radix-4", {.max_bytes = 8 * KiB}},
    {scan, "recursive-doubling", {.max_bytes = 256 * KiB}},
    {scan, "chain", {.max_ranks = 64, .segment_bytes = 32 * KiB}},
    {scan, "recursive-doubling", {.segment_bytes = long_segment}},

    {exclusive_scan, "chain", two_eager_messages},
    {exclusive_scan, "chain", {.max_ranks = 2}},
    {exclusive_scan, "radix-4", {.max_bytes = 8 * KiB}},
    {exclusive_scan, "recursive-doubling", {.max_bytes = 256 * KiB}},
    {exclusive_scan, "chain", {.max_ranks = 64, .segment_bytes = 32 * KiB}},
    {exclusive_scan, "recursive-doubling", {.segment_bytes = long_segment}},
};

bool fits(const rule& r, int ranks, std::size_t bytes, operator_class op, int nodes) {
  if (r.method->node_aware && (nodes == 1 || nodes == ranks)) return false;
  return r.min_nodes <= nodes && nodes <= r.max_nodes && r.min_bytes <= bytes &&
         bytes <= r.max_bytes && r.min_ranks <= ranks && ranks <= r.max_ranks &&
         (r.max_total_bytes == any_bytes || bytes <= r.max_total_bytes / ranks) &&
         (!r.power_of_two_only || std::has_single_bit(static_cast<unsigned>(ranks))) &&
         (!r.builtin_only || op.builtin) && keeps_bits(*r.method, ranks, op);
}

choice choice_of(const rule& r) { return {r.method, r.segment_bytes, r.message_bytes}; }

std::string conditions(const rule& r) {
  std::string text;
  const auto add = [&](bool applies, const std::string& condition) {
    if (applies) text += (text.empty() ? "" : ", ") + condition;
  };
  add(r.method->node_aware, "nodes of several ranks");
  add(r.min_nodes > 1, "from " + std::to_string(r.min_nodes) + " nodes");
  add(r.max_nodes != any_ranks,
      r.max_nodes == 1 ? "one node" : "up to " + std::to_string(r.max_nodes) + " nodes");
  add(r.min_ranks > 1, "from " + std::to_string(r.min_ranks) + " ranks");
  add(r.max_ranks != any_ranks, "up to " + std::to_string(r.max_ranks) + " ranks");
  add(r.power_of_two_only, "a power of two of ranks");
  add(r.min_bytes != 0, "from " + std::to_string(r.min_bytes) + " B");
  add(r.max_bytes != any_bytes, "up to " + std::to_string(r.max_bytes) + " B");
  add(r.max_total_bytes != any_bytes, "up to " + std::to_string(r.max_total_bytes) + " B in all");
  add(r.builtin_only, "built-in operators");
  add(r.method->order == ordering::any, "exact commutative operators");
  add(r.method->order == ordering::rank_order && r.max_ranks > 2, "exact operators");
  return text.empty() ? "any call" : text;
}

}  // namespace

bool keeps_bits(const algorithm& method, int ranks, operator_class op) {
  if (method.order == ordering::any) return op.exact && op.commutative;
  // Two ranks have only one grouping.
  return method.order == ordering::canonical || op.exact || ranks <= 2;
}

selection::selection() {
  for (const default_rule& row : default_rules) {
    of(row.kind).rules.emplace_back(row.limits).method = &find_algorithm(row.kind, row.name);
  }
}

void selection::prefer(const rule& first) {
  if (first.method == nullptr) throw std::invalid_argument("upsweep: the rule has no algorithm");
  std::vector<rule>& rules = of(first.method->kind).rules;
  rules.insert(rules.begin(), first);
}

void selection::use(collective kind, std::string_view name, std::size_t segment_bytes,
                    std::size_t message_bytes) {
  of(kind).named = {&find_algorithm(kind, name), segment_bytes, message_bytes};
}

choice selection::choose(collective kind, int ranks, std::size_t bytes, operator_class op,
                         int nodes) const {
  if (ranks < 1) throw std::invalid_argument("upsweep: the rank count must be positive");
  const auto& [rules, named] = of(kind);
  if (named.method == nullptr) {
    auto r = rules.begin();
    while (!fits(*r, ranks, bytes, op, nodes)) ++r;
    return choice_of(*r);
  }
  if (named.method->order == ordering::any && !op.commutative) {
    throw std::invalid_argument("upsweep: " + std::string(named.method->name) + " " +
                                std::string(name_of(kind)) +
                                " needs an operator that operator_traits marks as commutative");
  }
  if (named.segment_bytes != 0 || named.message_bytes != 0) return named;
  for (const rule& r : rules) {
    if (r.method == named.method && fits(r, ranks, bytes, {}, nodes)) return choice_of(r);
  }
  return named;
}

std::string selection::describe() const {
  std::string text;
  const auto line = [&](const choice& c, const std::string& when) {
    text.append(name_of(c.method->kind)).append(": ").append(c.method->name);
    if (c.segment_bytes != 0) text += " in segments of " + std::to_string(c.segment_bytes) + " B";
    if (c.message_bytes != 0) text += " in messages of " + std::to_string(c.message_bytes) + " B";
    text += " (" + when + ")\n";
  };
  for (const auto& [rules, named] : entries_) {
    if (named.method != nullptr) {
      line(named, "by name");
    } else {
      for (const rule& r : rules) line(choice_of(r), conditions(r));
    }
  }
  return text;
}

}  // namespace upsweep::collectives
