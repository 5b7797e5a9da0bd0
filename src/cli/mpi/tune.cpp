#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include <upsweep/mpi/tuning.hpp>

#include "cli/io/message.hpp"
#include "cli/io/output_file.hpp"
#include "cli/mpi/command.hpp"
#include "cli/mpi/latency.hpp"
#include "cli/mpi/subcommands.hpp"
#include "cli/mpi/verdict.hpp"

namespace upsweep::cli {
namespace {

// An array with a block for each rank stops at this many times --max, which bounds the memory.
constexpr std::size_t most_long_blocks = 16;

/// In increasing order.
std::vector<int> rank_counts_to_tune(const tune_options& options, int available) {
  if (available < 2) {
    throw std::invalid_argument("tuning needs at least two ranks: start it with mpirun");
  }
  std::vector<int> counts = options.ranks;
  if (counts.empty()) {
    for (int ranks = 2; ranks < available; ranks *= 2) counts.push_back(ranks);
    counts.push_back(available);
  }
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  if (counts.front() < 2 || counts.back() > available) {
    throw std::invalid_argument("--ranks must be from 2 to the job's " + std::to_string(available));
  }
  return counts;
}

std::vector<double> time_choices(mpi::communicator& group,
                                 std::span<const collectives::choice> choices, std::size_t bytes,
                                 double seconds_each) {
  const auto kind = choices.front().method->kind;
  const auto blocks = blocks_of(kind, group.rank(), group.size(), 0);
  const std::size_t n = bytes / sizeof(float);
  const std::vector<float> in(blocks.in * n, 1);
  std::vector<float> out(blocks.out * n, 1);
  // Called exact, so that every rule is followed.
  auto sum = collectives::make_combiner<float>(plus{});
  sum.kind = {};
  const mpi::call request{kind, std::as_bytes(std::span(in)),
                          std::as_writable_bytes(std::span(out)), 0, sum};

  // A communicator each, since changing a table discards its plans.
  std::vector<mpi::communicator> comms;
  std::vector<std::function<void()>> entrants;
  for (const collectives::choice& c : choices) {
    collectives::selection table;
    table.prefer(
        {.method = c.method, .segment_bytes = c.segment_bytes, .message_bytes = c.message_bytes});
    entrants.emplace_back([&, i = comms.size()] { comms[i].run(request); });
    comms.emplace_back(group.native(),
                       mpi::communicator_options{group.nodes().nodes() > 1, &table});
  }
  return measure_latencies(group, entrants, seconds_each);
}

std::string note_for(const std::vector<int>& counts) {
  std::string note = "Measured by upsweep-mpi " UPSWEEP_CLI_VERSION " under " + host_mpi_name();
  for (const int& ranks : counts) {
    note += (&ranks == counts.data() ? " on " : ", ") + std::to_string(ranks);
  }
  return note + " ranks";
}

}  // namespace

void run_tune(mpi::communicator& world, const tune_options& options) {
  const bool leads = world.rank() == 0;
  std::vector<collectives::collective> kinds;
  std::vector<int> counts;
  on_all_ranks(world, [&] {
    kinds = collectives_named(options.collectives);
    counts = rank_counts_to_tune(options, world.size());
    if (options.max_bytes < 8 || options.max_bytes > std::size_t{1} << 30) {
      throw std::invalid_argument("--max must be from 8 bytes to 1 GiB");
    }
    // A path that cannot be written is refused now, not after the measurements.
    if (leads) output_file{options.output};
  });

  std::vector<collectives::rule> rules;
  std::size_t begun = 0;
  int measured_below = 1;
  for (const int ranks : counts) {
    const int min_ranks = std::max(measured_below, ranks / 2) + 1;
    measured_below = ranks;
    MPI_Comm group = MPI_COMM_NULL;
    mpi::throw_on_error(
        MPI_Comm_split(world.native(), world.rank() < ranks ? 0 : MPI_UNDEFINED, 0, &group),
        "MPI_Comm_split");
    if (group == MPI_COMM_NULL) continue;
    mpi::communicator timed(group, {.shared_memory = false});
    MPI_Comm_free(&group);
    const auto time = [&](auto choices, std::size_t bytes) {
      return time_choices(timed, choices, bytes, options.milliseconds / 1e3);
    };

    for (const auto kind : kinds) {
      if (leads) {
        std::fprintf(stderr, "[%zu/%zu] %s on %d ranks\n", ++begun, counts.size() * kinds.size(),
                     std::string(name_of(kind)).c_str(), ranks);
      }
      const auto at_root = blocks_of(kind, 0, ranks, 0);
      const std::size_t blocks = std::max({at_root.in, at_root.out, most_long_blocks});
      const auto found = better_rules(kind, min_ranks, ranks, timed.nodes().nodes(),
                                      options.max_bytes * most_long_blocks / blocks, time);
      rules.insert(rules.end(), found.begin(), found.end());
    }
  }

  on_all_ranks(world, [&] {
    if (!leads) return;
    output_file file(options.output);
    file.write(mpi::format_tuning(rules, note_for(counts)));
    file.commit();
    tell(std::to_string(rules.size()) + (rules.size() == 1 ? " rule beats" : " rules beat") +
         " the defaults" + (file.is_stream() ? "" : "; set UPSWEEP_TUNING=" + options.output));
    if (world.uses_shared_memory() && world.nodes().nodes() == 1) {
      tell(
          "these ranks share a node, where the table decides only the calls that shared memory "
          "does not take");
    }
  });
}

}  // namespace upsweep::cli
