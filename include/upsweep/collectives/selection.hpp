// Which algorithm runs a call: a table of rules, and overrides by name.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <upsweep/collectives/algorithm.hpp>

namespace upsweep::collectives {

/// What the choice of algorithm may rely on.
struct operator_class {
  bool exact = true;
  bool commutative = true;
  bool builtin = true;

  friend bool operator==(const operator_class&, const operator_class&) = default;
};

inline constexpr std::size_t any_bytes = std::numeric_limits<std::size_t>::max();
inline constexpr int any_ranks = std::numeric_limits<int>::max();

/// A row of the table: an algorithm, and the calls that it is for. Limits are inclusive.
struct rule {
  const algorithm* method = nullptr;
  /// Of one block.
  std::size_t min_bytes = 0, max_bytes = any_bytes;
  /// Of the blocks of all ranks together.
  std::size_t max_total_bytes = any_bytes;
  int min_ranks = 1, max_ranks = any_ranks;
  bool power_of_two_only = false;
  bool builtin_only = false;
  /// An element-wise call is cut into segments of this size, which bounds its scratch and keeps
  /// that in cache; 0 for none. No result depends on it, but for a rounded ring allreduce.
  std::size_t segment_bytes = 0;
  /// A longer message travels as several, all at once; 0 for no limit. That keeps a message just
  /// past one of MPI's protocol limits on the faster protocol. A node-aware algorithm cuts only
  /// those between nodes.
  std::size_t message_bytes = 0;
  /// The nodes that the ranks are on, and so the transport: one node has shared memory, and more
  /// have a network.
  int min_nodes = 1, max_nodes = any_ranks;
};

struct choice {
  const algorithm* method = nullptr;
  std::size_t segment_bytes = 0, message_bytes = 0;

  friend bool operator==(const choice&, const choice&) = default;
};

/// Whether `method` gives the canonical result, which a rule needs in order to be followed.
bool keeps_bits(const algorithm& method, int ranks, operator_class op);

/// The first rule that fits a call decides it. A rule is passed over unless its algorithm is
/// canonical or the operator is exact, so no table changes the bits of a result. A rule for a
/// node-aware algorithm is passed over unless there are several nodes, and fewer than ranks.
class selection {
 public:
  /// The default table.
  selection();

  [[nodiscard]] const std::vector<rule>& rules(collective kind) const { return of(kind).rules; }

  /// Puts `first` ahead of the rules for its collective.
  void prefer(const rule& first);

  /// Runs every call of `kind` with the named algorithm, whatever its grouping. If both sizes are
  /// 0, the table's are taken. Throws std::invalid_argument for an unknown name.
  void use(collective kind, std::string_view name, std::size_t segment_bytes = 0,
           std::size_t message_bytes = 0);

  [[nodiscard]] bool is_named(collective kind) const { return of(kind).named.method != nullptr; }

  /// Undoes use().
  void use_rules(collective kind) { of(kind).named = {}; }

  /// The choice for blocks of `bytes`, with the ranks on `nodes` nodes. Throws
  /// std::invalid_argument if the algorithm named in use() needs a commutative operator and this is
  /// not known to be one.
  [[nodiscard]] choice choose(collective kind, int ranks, std::size_t bytes, operator_class op = {},
                              int nodes = 1) const;

  /// The table as text, a rule to a line.
  [[nodiscard]] std::string describe() const;

 private:
  struct entry {
    std::vector<rule> rules;
    choice named;
  };

  entry& of(collective kind) { return entries_[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] const entry& of(collective kind) const {
    return entries_[static_cast<std::size_t>(kind)];
  }

  std::array<entry, all_collectives.size()> entries_;
};

}  // namespace upsweep::collectives
