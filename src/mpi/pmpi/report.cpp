#include "mpi/pmpi/report.hpp"

#include <mpi.h>

#include <cctype>
#include <cinttypes>
#include <cstdio>
#include <vector>

#include "mpi/environment.hpp"

namespace upsweep::pmpi {
namespace {

constexpr std::size_t report_rows = 3 * rows_per_form;

std::array<tally, report_rows * outcome_count> tallies;

// In the order of the enumerators.
constexpr std::array<const char*, outcome_count> reasons{
    "",
    "a buffer may be in a GPU's memory",
    "upsweep does not replace this collective",
    "the communicator has one rank",
    "an inter-communicator",
    "the communicator reaches beyond MPI_COMM_WORLD",
    "upsweep has no such operator on this datatype",
    "invalid arguments",
    "a move of a datatype that must be packed",
    "long blocks that the host copies as well, or that another rank must pack",
    "a move without shared memory, and no duplicate yet or a rank that must pack"};

std::string name_of_row(std::size_t row) {
  std::string name(blocking_name(row));
  const auto form = static_cast<call_form>(row / rows_per_form);
  if (form == call_form::non_blocking) {
    name[0] = static_cast<char>(std::tolower(name[0]));
    name.insert(name.begin(), 'I');
  }
  return "MPI_" + name + (form == call_form::persistent ? "_init" : "");
}

struct total {
  std::uint64_t calls = 0, ticks = 0;

  void operator+=(total more) {
    calls += more.calls;
    ticks += more.ticks;
  }
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(tally::clock::duration(ticks)).count();
  }
};

void print_row(const std::string& name, total taken, total passed) {
  std::fprintf(stderr, "upsweep: %-28s %12" PRIu64 " %12" PRIu64 " %14.6f %14.6f\n", name.c_str(),
               taken.calls, passed.calls, taken.seconds(), passed.seconds());
}

}  // namespace

tally& tally::of(std::size_t row, outcome how) {
  return tallies[row * outcome_count + static_cast<std::size_t>(how)];
}

void print_report(const std::string& summary) {
  std::vector<total> own, all(tallies.size());
  own.reserve(tallies.size());
  for (const tally& each : tallies) own.push_back({each.calls, each.ticks});
  PMPI_Reduce(own.data(), all.data(), static_cast<int>(2 * own.size()), MPI_UINT64_T, MPI_SUM, 0,
              MPI_COMM_WORLD);
  if (mpi::rank_in(MPI_COMM_WORLD) != 0) return;
  const int size = mpi::size_of(MPI_COMM_WORLD);
  std::fprintf(stderr, "upsweep: calls and seconds summed over %d rank%s; %s\n", size,
               size == 1 ? "" : "s", summary.c_str());
  std::fprintf(stderr, "upsweep: %-28s %12s %12s %14s %14s\n", "", "taken", "passed on", "s taken",
               "s passed on");
  total all_taken, all_passed;
  for (std::size_t row = 0; row < report_rows; ++row) {
    const total* by_outcome = &all[row * outcome_count];
    total passed;
    for (std::size_t how = 1; how < outcome_count; ++how) passed += by_outcome[how];
    const bool can_be_taken =
        row < blocking_taken || row == row_of("Allreduce", call_form::non_blocking);
    if (!can_be_taken && passed.calls == 0) continue;
    print_row(name_of_row(row), by_outcome[0], passed);
    for (std::size_t how = 1; how < outcome_count; ++how) {
      if (by_outcome[how].calls == 0) continue;
      std::fprintf(stderr, "upsweep: %-41s %12" PRIu64 " %29.6f  %s\n", "", by_outcome[how].calls,
                   by_outcome[how].seconds(), reasons[how]);
    }
    all_taken += by_outcome[0];
    all_passed += passed;
  }
  print_row("all collectives", all_taken, all_passed);
}

}  // namespace upsweep::pmpi
