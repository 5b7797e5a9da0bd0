// The collectives, and the table of algorithms for them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <upsweep/collectives/placement.hpp>
#include <upsweep/collectives/schedule.hpp>

namespace upsweep::collectives {

enum class collective : std::uint8_t {
  barrier,
  broadcast,
  reduce,
  allreduce,
  allgather,
  alltoall,
  scatter,
  gather,
  reduce_scatter,
  scan,
  exclusive_scan,
};

inline constexpr std::array all_collectives{
    collective::barrier,   collective::broadcast,     collective::reduce,
    collective::allreduce, collective::allgather,     collective::alltoall,
    collective::scatter,   collective::gather,        collective::reduce_scatter,
    collective::scan,      collective::exclusive_scan};

/// The name as the enumerator spells it.
std::string_view name_of(collective kind);

/// The reverse. Throws std::invalid_argument, which lists the names.
collective find_collective(std::string_view name);

constexpr bool has_root(collective kind) {
  using enum collective;
  return kind == broadcast || kind == reduce || kind == scatter || kind == gather;
}

constexpr bool is_scan(collective kind) {
  return kind == collective::scan || kind == collective::exclusive_scan;
}

constexpr bool has_operator(collective kind) {
  using enum collective;
  return kind == reduce || kind == allreduce || kind == reduce_scatter || is_scan(kind);
}

/// Whether result i depends on the ranks' elements i alone, so that a call may be cut in segments.
constexpr bool is_elementwise(collective kind) {
  return kind == collective::broadcast ||
         (has_operator(kind) && kind != collective::reduce_scatter);
}

/// Everything that a schedule depends on.
struct problem {
  int rank = 0;
  int size = 1;
  int root = 0;
  /// Elements in a block. Arrays hold one block, or one for each rank: see blocks_of().
  std::size_t count = 0;
  /// As MPI_IN_PLACE: this rank's contribution starts in `output`, at its own block in a gather or
  /// an allgather. The root of a scatter keeps its block in `input`. Ranks need not agree.
  bool in_place = false;
  /// Elements in a message of a pipelined algorithm; 0 for all of them.
  std::size_t segment = 0;
  /// For the node-aware algorithms: where the ranks are, or null if all are on one node; and the
  /// size of an element, by which they choose their stages.
  const placement* nodes = nullptr;
  std::size_t element_bytes = 1;
};

/// How many blocks a rank gives and gets. A broadcast has only an output.
struct block_counts {
  std::size_t in = 0, out = 0;
};

constexpr block_counts blocks_of(collective kind, int rank, int size, int root) {
  using enum collective;
  const auto all = static_cast<std::size_t>(size);
  const std::size_t at_root = rank == root ? 1 : 0;
  switch (kind) {
    case barrier:
      return {0, 0};
    case broadcast:
      return {0, 1};
    case reduce:
      return {1, at_root};
    case allgather:
      return {1, all};
    case alltoall:
      return {all, all};
    case scatter:
      return {at_root * all, 1};
    case gather:
      return {1, at_root * all};
    case reduce_scatter:
      return {all, 1};
    default:
      return {1, 1};
  }
}

struct cost {
  /// The longest chain of messages, when no send is buffered.
  std::size_t rounds = 0;
  /// The most elements that one rank sends, or receives.
  std::size_t elements = 0;

  friend bool operator==(const cost&, const cost&) = default;
};

/// What an algorithm promises about its operands, from the weakest to the strongest.
enum class ordering : std::uint8_t {
  any,         ///< each once: for commutative operators
  rank_order,  ///< in rank order, in a grouping of its own
  canonical,   ///< as in grouping.hpp, or it combines nothing
};

struct algorithm {
  collective kind;
  std::string_view name;
  /// Appends a rank's steps. A pure function.
  void (*build)(const problem&, schedule&);
  /// An upper bound, which is met when the rank count is a power of two that divides the count.
  cost (*stated_cost)(const problem&);
  ordering order = ordering::canonical;
  /// Whether it reads problem::segment. The others are run on one segment after another.
  bool pipelined = false;
  /// Whether it reads problem::nodes. Its cost then depends on them, and it states no bound.
  bool node_aware = false;
};

/// The algorithms for one collective that treat all ranks alike.
std::span<const algorithm> algorithms(collective kind);

/// Those that follow the ranks' placement.
std::span<const algorithm> node_algorithms(collective kind);

/// Both lists, in that order.
std::vector<const algorithm*> all_algorithms(collective kind);

/// Throws std::invalid_argument, which lists the names, if there is no such algorithm.
const algorithm& find_algorithm(collective kind, std::string_view name);

}  // namespace upsweep::collectives
