#include <upsweep/detail/networks/runners.hpp>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include <upsweep/detail/parallel/team.hpp>

#include "networks/trace.hpp"

namespace upsweep::detail {

task_graph::task_graph(const network& net) : outputs_(net.wires()) {
  std::iota(outputs_.begin(), outputs_.end(), std::size_t{0});
  std::size_t made = net.size();
  for (std::size_t level = 0; level < net.levels(); ++level) {
    networks::fold_level(net, level, outputs_, [&](const network::step& s) {
      operands_.insert(operands_.end(), {outputs_[s.left], outputs_[s.right]});
      return made++;
    });
  }
  outputs_.resize(net.size());
  first_use_.assign(made, network::absent);
  next_use_.resize(operands_.size());
  for (std::size_t use = 0; use < operands_.size(); ++use) {
    next_use_[use] = std::exchange(first_use_[operands_[use]], use);
  }
}

// Hands out operations whose operands exist, earliest level first, which keeps few values alive.
// One lock is enough, since the operations are dear.
class task_graph::schedule {
 public:
  schedule(const task_graph& graph, function_ref<void(std::size_t)> release)
      : graph_(graph),
        release_(release),
        missing_(graph.operands_.size() / 2, 2),
        uses_left_(graph.values()) {
    for (const std::size_t value : graph.operands_) ++uses_left_[value];
    for (const std::size_t value : graph.outputs_) ++uses_left_[value];
    for (std::size_t input = 0; input < graph.outputs_.size(); ++input) publish(input);
  }

  // Waits only while another thread is inside an operation, so any thread can finish alone.
  std::optional<std::size_t> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return abandoned_ || !ready_.empty() || running_ == 0; });
    if (abandoned_ || ready_.empty()) return std::nullopt;
    const std::size_t task = ready_.top();
    ready_.pop();
    ++running_;
    return task;
  }

  void finish(std::size_t task) {
    const std::lock_guard lock(mutex_);
    --running_;
    publish(graph_.outputs_.size() + task);
    for (const std::size_t use : {2 * task, 2 * task + 1}) {
      if (--uses_left_[graph_.operands_[use]] == 0) release_(graph_.operands_[use]);
    }
    // This thread will take one task itself.
    if (ready_.size() != 1) changed_.notify_all();
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    changed_.notify_all();
  }

 private:
  void publish(std::size_t value) {
    std::size_t use = graph_.first_use_[value];
    for (; use != network::absent; use = graph_.next_use_[use]) {
      if (--missing_[use / 2] == 0) ready_.push(use / 2);
    }
  }

  const task_graph& graph_;
  function_ref<void(std::size_t)> release_;
  std::vector<std::uint8_t> missing_;
  std::vector<std::size_t> uses_left_;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready_;
  std::size_t running_ = 0;
  bool abandoned_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};

void task_graph::run(threads limit,
                     function_ref<void(std::size_t, std::size_t, std::size_t)> combine,
                     function_ref<void(std::size_t)> release) const {
  schedule tasks(*this, release);
  const std::size_t team = std::min<std::size_t>(limit.count(), operands_.size() / 2);
  parallel::run_team(static_cast<int>(team), [&](int) {
    try {
      while (const auto task = tasks.take()) {
        combine(outputs_.size() + *task, operands_[2 * *task], operands_[2 * *task + 1]);
        tasks.finish(*task);
      }
    } catch (...) {
      tasks.abandon();
      throw;
    }
  });
}

}  // namespace upsweep::detail
