// Runs every rank's schedule in one process, on symbolic values, to prove it right.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include <upsweep/collectives/algorithm.hpp>
#include <upsweep/collectives/schedule.hpp>

namespace upsweep::collectives {

/// Says which rank and step went wrong, and how.
class schedule_error : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// `count` elements at `at`. Element i stands for element `index + i` of the contribution of each
/// rank in [first_rank, last_rank), combined.
struct contents {
  place at;
  std::size_t count = 0;
  std::size_t index = 0;
  int first_rank = 0, last_rank = 0;
};

/// What one rank starts with, and must end with. Scratch starts undefined.
struct contract {
  std::size_t input_size = 0, output_size = 0;
  std::vector<contents> before{}, after{};
};

/// The contract of `kind` for one rank.
contract contract_of(collective kind, const problem& p);

struct findings {
  cost measured;
  /// The strongest ordering that every result has.
  ordering order = ordering::canonical;
  /// The messages from one node to another, and their elements, over all ranks.
  std::size_t messages_between_nodes = 0, elements_between_nodes = 0;
};

struct check_options {
  /// The grouping that counts as canonical: where the node for ranks [first, last) splits.
  std::function<int(int first, int last)> split{};
  /// Whether each rank must hear, through messages, that every other has started.
  bool synchronises = false;
  /// Where the ranks are; null if all are on one node.
  const placement* nodes = nullptr;
  /// Whether a node_stage runs as in shared memory: all of the node's ranks wait for
  /// each other, it does what its collective does, and the steps that it stands for are skipped.
  bool shares_memory = false;
};

/// Proves that the ranks, rank r running `schedules[r]`, meet their contracts with each
/// contribution counted once; that they never deadlock, even if no send is buffered; that every
/// message has a match of its size; and that no step leaves its buffer, writes the input, reads
/// undefined elements or touches those of an open message. Throws schedule_error otherwise.
/// Takes time in proportion to the steps and the elements that they touch.
findings check(std::span<const schedule> schedules, std::span<const contract> contracts,
               const check_options& options = {});

/// Checks `method` on all ranks of `p`, whose `rank` is ignored. It must also have the ordering
/// that it claims, and stay within its stated cost. schedule::clear() explains `longest_message`.
/// A node-aware algorithm is proved both with shared memory and without.
findings check(const algorithm& method, problem p, std::size_t longest_message = 0);

}  // namespace upsweep::collectives
