// Gives the stages of a schedule that stay within a node to that node's shared memory.
#pragma once

#include <cstddef>
#include <optional>

#include <upsweep/mpi/executor.hpp>

#include "mpi/job.hpp"
#include "mpi/shared/team.hpp"

namespace upsweep::mpi {

/// Spans one call, as a call_scope does: every rank of the node makes one for every call.
class node_stages final : public node_runner {
 public:
  explicit node_stages(std::optional<shared::team>& team)
      : team_(team), scope_(std::in_place, team) {}

  /// Null if messages are to do it all. A scope has room for a limited number of steps.
  node_runner* if_fit_for(const job& work, int ranks, std::size_t segments) {
    constexpr std::size_t most_bytes = std::size_t{1} << 30, most_segments = 4096;
    const std::size_t blocks = is_elementwise(work.kind) ? 1 : ranks;
    return team_ && work.bytes <= most_bytes / blocks && segments <= most_segments ? this : nullptr;
  }

  [[nodiscard]] bool takes(const collectives::node_stage& stage,
                           const collectives::combiner& op) const override {
    return team_->suits(
        {stage.kind, nullptr, nullptr, stage.count * op.element_bytes, stage.root, &op});
  }

  void run(const collectives::node_stage& stage, const std::byte* in, std::byte* out,
           const collectives::combiner& op) override {
    if (!scope_) throw error("upsweep: an earlier segment of the call has failed");
    team_->run({stage.kind, in, out, stage.count * op.element_bytes, stage.root, &op});
  }

  void leave() override { scope_.reset(); }

 private:
  std::optional<shared::team>& team_;
  std::optional<shared::call_scope> scope_;
};

}  // namespace upsweep::mpi
