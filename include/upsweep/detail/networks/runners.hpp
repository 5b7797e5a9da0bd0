// The compiled parts of run_levels() and run_tasks().
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/networks/network.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail {

/// Calls `body(first, steps)` in parallel on runs of a level's steps, `first` being the number of
/// the run's first step. Unless the steps are known to be `cheap`, a few are worth a thread.
void for_step_runs(threads limit, const network& net, std::size_t level, bool cheap,
                   function_ref<void(std::size_t, std::span<const network::step>)> body);

void check_runnable(const network& net, std::size_t inputs);

// Keeps std::vector<bool>, whose elements threads cannot write at once, out of the way.
template <class T>
struct wire {
  T value;
};

/// A network's operations and what each waits for, with the levels and the copies taken out.
/// Values are numbered: the inputs, then the result of each operation in level order.
class task_graph {
 public:
  explicit task_graph(const network& net);

  [[nodiscard]] std::size_t values() const { return outputs_.size() + operands_.size() / 2; }
  [[nodiscard]] std::span<const std::size_t> outputs() const { return outputs_; }

  /// Calls `combine(result, left, right)` for each operation once its operands exist, and
  /// `release(value)` when nothing more will read a value that is not an output. The first
  /// exception stops new operations from starting, and reaches the caller.
  void run(threads limit, function_ref<void(std::size_t, std::size_t, std::size_t)> combine,
           function_ref<void(std::size_t)> release) const;

 private:
  class schedule;

  std::vector<std::size_t> outputs_;
  std::vector<std::size_t> operands_;  // left and right for each operation; an index here is a use
  // The uses of each value, as linked lists that end in network::absent.
  std::vector<std::size_t> first_use_;
  std::vector<std::size_t> next_use_;
};

}  // namespace upsweep::detail
