// The distributed scan of 256 MiB, one thread to a rank, beside the usual recipe.
#include <cstdint>
#include <cstdio>
#include <functional>
#include <numeric>
#include <vector>

#include <upsweep/mpi/scan.hpp>

#include "cli/mpi/latency.hpp"

namespace {

template <class T>
void time_split_scan(upsweep::mpi::communicator& comm, const char* name, MPI_Datatype type) {
  const std::size_t n = (std::size_t{256} << 20) / sizeof(T) / comm.size();
  std::vector<T> x(n), y(n);
  for (std::size_t i = 0; i < n; ++i) x[i] = static_cast<T>(i % 7);
  const std::function<void()> entrants[] = {
      [&] { upsweep::mpi::inclusive_scan(upsweep::threads(1), comm, x, y); },
      [&] {
        std::inclusive_scan(x.begin(), x.end(), y.begin());
        T before = 0;
        MPI_Exscan(&y.back(), &before, 1, type, MPI_SUM, MPI_COMM_WORLD);
        if (comm.rank() == 0) return;
        const T offset = before;
        for (T& value : y) value += offset;
      }};
  const auto seconds = upsweep::cli::measure_latencies(comm, entrants, 0.5);
  if (comm.rank() != 0) return;
  std::printf("%-8s %8.1f %8.1f %7.2fx\n", name, seconds[1] * 1e3, seconds[0] * 1e3,
              seconds[1] / seconds[0]);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  upsweep::mpi::communicator comm(MPI_COMM_WORLD);
  if (comm.rank() == 0) {
    std::printf(
        "\nA scan of 256 MiB on %d ranks, in milliseconds. The recipe is std::inclusive_scan,\n"
        "MPI_Exscan, and adding the offset.\n%17s %8s\n",
        comm.size(), "recipe", "upsweep");
  }
  time_split_scan<float>(comm, "float", MPI_FLOAT);
  time_split_scan<double>(comm, "double", MPI_DOUBLE);
  time_split_scan<std::int64_t>(comm, "int64", MPI_INT64_T);
  MPI_Finalize();
}
