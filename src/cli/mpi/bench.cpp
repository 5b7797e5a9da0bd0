#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>
#include <limits>
#include <memory>

#include "cli/mpi/command.hpp"
#include "cli/mpi/host.hpp"
#include "cli/mpi/latency.hpp"
#include "cli/mpi/subcommands.hpp"

namespace upsweep::cli {
namespace {

using collectives::collective;

/// One of upsweep's columns.
struct contender {
  std::string name;
  mpi::communicator comm;
  double log_speedups = 0, worst = std::numeric_limits<double>::infinity();
};

std::vector<contender> contenders_for(mpi::communicator& world, collective kind,
                                      const bench_options& options) {
  std::vector<contender> all;
  const auto add = [&](std::string_view name) {
    contender& added =
        all.emplace_back(contender{std::string(name), mpi::communicator(world.native())});
    added.comm.set_selection(world.selection());
    return &added;
  };
  const auto add_named = [&](std::string_view name) {
    for (const std::size_t segment : options.segment_bytes) {
      for (const std::size_t message : options.message_bytes) {
        contender* added = add(name);
        if (segment != 0) added->name += "/s" + std::to_string(segment);
        if (message != 0) added->name += "/m" + std::to_string(message);
        added->comm.use(kind, name, segment, message);
      }
    }
  };
  for (const std::string& name : options.algorithms) {
    if (name == "auto") {
      add(name);
    } else if (name == "all") {
      for (const auto* method : all_algorithms(kind)) {
        if (!method->node_aware || world.nodes().nodes() > 1) add_named(method->name);
      }
    } else {
      add_named(name);
    }
  }
  return all;
}

/// `n` ones in `storage`, from the start of a page. At malloc's offsets, memcpy is several times
/// slower on some processors, which would hold the host back.
std::span<float> ones(std::vector<float>& storage, std::size_t n) {
  constexpr std::size_t page = 4096;
  storage.assign(n + page / sizeof(float), 1);
  void* start = storage.data();
  std::size_t room = storage.size() * sizeof(float);
  return {static_cast<float*>(std::align(page, n * sizeof(float), start, room)), n};
}

void bench_collective(mpi::communicator& world, collective kind, const bench_options& options) {
  std::vector<contender> ours = contenders_for(world, kind, options);
  const bool prints = world.rank() == 0;
  if (prints) {
    std::printf("\n%s on %d ranks: microseconds, and speed over the host's\n%10s %10s",
                std::string(name_of(kind)).c_str(), world.size(), "bytes", "host");
    for (const contender& c : ours) std::printf(" %26s", c.name.c_str());
    std::printf("\n");
  }

  const auto blocks = blocks_of(kind, world.rank(), world.size(), 0);
  const auto sum = collectives::make_combiner<float>(plus{});
  int sizes = 0;
  for (std::size_t bytes = options.min_bytes; bytes <= options.max_bytes; bytes *= 2) {
    const std::size_t n = kind == collective::barrier ? 0 : bytes / sizeof(float);
    std::vector<float> in_storage, out_storage;
    const auto in = ones(in_storage, blocks.in * n), out = ones(out_storage, blocks.out * n);
    const mpi::call request{kind, std::as_bytes(in), std::as_writable_bytes(out), 0, sum};
    std::vector<std::function<void()>> entrants{[&, comm = world.native()] {
      mpi::throw_on_error(host_collective(kind, in.data(), out.data(), static_cast<int>(n),
                                          MPI_FLOAT, MPI_SUM, 0, comm),
                          "the host's collective");
    }};
    for (contender& c : ours) entrants.emplace_back([&] { c.comm.run(request); });
    const auto seconds = measure_latencies(world, entrants, options.milliseconds / 1e3);

    ++sizes;
    if (prints) std::printf("%10zu %10.2f", n * sizeof(float), seconds[0] * 1e6);
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const double speedup = seconds[0] / seconds[i + 1];
      ours[i].log_speedups += std::log(speedup);
      ours[i].worst = std::min(ours[i].worst, speedup);
      if (prints) std::printf(" %19.2f %5.2fx", seconds[i + 1] * 1e6, speedup);
    }
    if (prints) std::printf("\n");
    std::fflush(stdout);
    if (kind == collective::barrier) return;
  }
  if (!prints) return;
  std::printf("%21s", "geometric mean");
  for (const contender& c : ours) std::printf(" %25.2fx", std::exp(c.log_speedups / sizes));
  std::printf("\n%21s", "worst");
  for (const contender& c : ours) std::printf(" %25.2fx", c.worst);
  std::printf("\n");
}

std::vector<collective> collectives_to_time(const bench_options& options) {
  if (options.min_bytes < sizeof(float) || options.min_bytes > options.max_bytes) {
    throw std::invalid_argument("--min must be at least 4 bytes, and no more than --max");
  }
  if (options.max_bytes / sizeof(float) > INT_MAX) {
    throw std::invalid_argument("--max must be under 8 GiB, since the host MPI counts in ints");
  }
  std::vector<collective> kinds = collectives_named(options.collectives);
  for (const collective kind : kinds) {
    for (const std::string& name : options.algorithms) {
      if (name != "auto" && name != "all") find_algorithm(kind, name);
    }
  }
  return kinds;
}

}  // namespace

void run_bench(mpi::communicator& world, const bench_options& options) {
  std::vector<collective> kinds;
  on_all_ranks(world, [&] { kinds = collectives_to_time(options); });
  if (world.rank() == 0) {
    std::printf("Host: %s. Floats, summed; bytes are those of one rank's block.\n",
                host_mpi_name().c_str());
  }
  for (const collective kind : kinds) bench_collective(world, kind, options);
}

}  // namespace upsweep::cli
