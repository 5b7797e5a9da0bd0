// A plain MPI program that times each collective by its MPI name, which the drop-in replaces, and
// by its PMPI name, which stays the host's. Arguments name the collectives and the sizes in bytes;
// "fresh" has each call send data that was just written, and "packed" names the rows of types with
// gaps.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <vector>

namespace {

struct entry {
  std::string_view name;
  int (*call)(bool host, float* in, float* out, int n);
};

#define CALL(name, ...)                                                                          \
  entry {                                                                                        \
#name, [](bool host, [[maybe_unused]] float* in, [[maybe_unused]] float* out,                \
              [[maybe_unused]] int n) { return (host ? PMPI_##name : MPI_##name)(__VA_ARGS__); } \
  }

// Types that must be packed. Each spans 16 bytes, and has 12 of data or fewer.
struct gap_last {
  double weight;
  int count;
};
struct gap_within {
  int count;
  double weight;
};

struct packed_type {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
} pairs, padded, holed, strided;

template <class Struct>
packed_type summed_struct() {
  const std::array lengths{1, 1};
  std::array<MPI_Aint, 2> places{offsetof(Struct, count), offsetof(Struct, weight)};
  std::array types{MPI_INT, MPI_DOUBLE};
  if (places[0] > places[1]) std::ranges::reverse(places), std::ranges::reverse(types);
  packed_type made;
  MPI_Type_create_struct(2, lengths.data(), places.data(), types.data(), &made.type);
  MPI_Type_commit(&made.type);
  MPI_Op_create(
      [](void* left, void* right, int* n, MPI_Datatype*) {
        for (int i = 0; i < *n; ++i) {
          static_cast<Struct*>(right)[i].weight += static_cast<Struct*>(left)[i].weight;
          static_cast<Struct*>(right)[i].count ^= static_cast<Struct*>(left)[i].count;
        }
      },
      /*commute=*/1, &made.op);
  return made;
}

void make_packed_types() {
  pairs = {MPI_DOUBLE_INT, MPI_MAXLOC};
  padded = summed_struct<gap_last>();
  holed = summed_struct<gap_within>();
  MPI_Type_create_resized(MPI_DOUBLE, 0, 16, &strided.type);
  MPI_Type_commit(&strided.type);
}

/// The row `name`:`of`, on as many elements as span `n` floats.
#define PACKED(name, of, ...)                                                        \
  entry {                                                                            \
#name ":" #of, [](bool host, float* in, [[maybe_unused]] float* out, int floats) { \
      const int n = (floats + 3) / 4;                                                  \
      return (host ? PMPI_##name : MPI_##name)(__VA_ARGS__, MPI_COMM_WORLD);           \
    } \
  }
#define PACKED_ROWS(of)                                      \
  PACKED(Reduce, of, in, out, n, (of).type, (of).op, 0),     \
      PACKED(Allreduce, of, in, out, n, (of).type, (of).op), \
      PACKED(Scan, of, in, out, n, (of).type, (of).op),      \
      PACKED(Exscan, of, in, out, n, (of).type, (of).op),    \
      PACKED(Reduce_scatter_block, of, in, out, n, (of).type, (of).op)

int iallreduce(bool host, float* in, float* out, int n) {
  MPI_Request request = MPI_REQUEST_NULL;
  (host ? PMPI_Iallreduce : MPI_Iallreduce)(in, out, n, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD,
                                            &request);
  return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// The last rank's block is half as long as the others'.
int uneven_reduce_scatter(bool host, float* in, float* out, int n) {
  static std::vector<int> counts;
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  counts.assign(ranks, n);
  counts.back() = n / 2;
  return (host ? PMPI_Reduce_scatter : MPI_Reduce_scatter)(in, out, counts.data(), MPI_FLOAT,
                                                           MPI_SUM, MPI_COMM_WORLD);
}

const std::array entries{CALL(Barrier, MPI_COMM_WORLD),
                         CALL(Bcast, in, n, MPI_FLOAT, 0, MPI_COMM_WORLD),
                         CALL(Reduce, in, out, n, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD),
                         CALL(Allreduce, in, out, n, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD),
                         CALL(Scan, in, out, n, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD),
                         CALL(Exscan, in, out, n, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD),
                         CALL(Allgather, in, n, MPI_FLOAT, out, n, MPI_FLOAT, MPI_COMM_WORLD),
                         CALL(Alltoall, in, n, MPI_FLOAT, out, n, MPI_FLOAT, MPI_COMM_WORLD),
                         CALL(Scatter, in, n, MPI_FLOAT, out, n, MPI_FLOAT, 0, MPI_COMM_WORLD),
                         CALL(Gather, in, n, MPI_FLOAT, out, n, MPI_FLOAT, 0, MPI_COMM_WORLD),
                         CALL(Reduce_scatter_block, in, out, n, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD),
                         entry{"Reduce_scatter", uneven_reduce_scatter},
                         entry{"Iallreduce", iallreduce},
                         PACKED_ROWS(pairs),
                         PACKED_ROWS(padded),
                         PACKED_ROWS(holed),
                         PACKED(Bcast, strided, in, n, strided.type, 0),
                         PACKED(Bcast, holed, in, n, holed.type, 0),
                         PACKED(Allgather, strided, in, n, strided.type, out, n, strided.type),
                         PACKED(Alltoall, strided, in, n, strided.type, out, n, strided.type),
                         PACKED(Scatter, strided, in, n, strided.type, out, n, strided.type, 0),
                         PACKED(Gather, strided, in, n, strided.type, out, n, strided.type, 0)};

/// The seconds of a call by the host and by the drop-in. Each call is timed alone after a barrier,
/// a batch counts as the mean of its slowest rank, batches take turns, and the median one counts.
template <class Prepare, class Call>
std::array<double, 2> time_both(Prepare prepare, Call call) {
  const auto batch = [&](bool host, int calls) {
    double spent = 0;
    for (int i = -1; i < calls; ++i) {  // the first undoes what the other left in the caches
      prepare();
      PMPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      call(host);
      const double end = MPI_Wtime();
      if (i >= 0) spent += (end - start) / calls;
      while (MPI_Wtime() < end + 1e-6) continue;  // so that the next barrier disturbs nobody
    }
    PMPI_Allreduce(MPI_IN_PLACE, &spent, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return spent;
  };
  const double once = batch(true, 1) + 2e-6;
  const int calls = std::max(1, static_cast<int>(1e-4 / once));
  const int batches = std::max(7, static_cast<int>(0.02 / once / (calls + 1)));
  std::array<std::vector<double>, 2> times;
  for (int i = 0; i < 2 * batches; ++i) times[i % 2].push_back(batch(i % 2 == 0, calls));
  for (auto& samples : times) std::ranges::sort(samples);
  return {times[0][batches / 2], times[1][batches / 2]};
}

/// From the start of a page. At malloc's offsets, the host's memcpy is slower on some processors.
auto ones(std::size_t bytes) {
  std::unique_ptr<float, void (*)(void*)> data(
      static_cast<float*>(std::aligned_alloc(4096, (bytes + 4095) / 4096 * 4096)), std::free);
  std::fill_n(data.get(), bytes / sizeof(float), 1.0f);
  return data;
}

void time_short_lived_communicators(bool prints) {
  const auto use_once = [](bool host) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    double one = 1;
    (host ? PMPI_Allreduce : MPI_Allreduce)(MPI_IN_PLACE, &one, 1, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Comm_free(&comm);
  };
  const auto seconds = time_both([] {}, use_once);
  if (!prints) return;
  std::printf("A communicator made, used once and freed: %.1f us, and %.1f us with the drop-in\n",
              seconds[0] * 1e6, seconds[1] * 1e6);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  make_packed_types();
  std::vector<std::string_view> wanted(argv + 1, argv + argc);
  const bool fresh = std::erase(wanted, "fresh") != 0, prints = rank == 0;
  std::vector<std::size_t> sizes;
  std::erase_if(wanted, [&](std::string_view word) {
    const std::size_t bytes = std::strtoul(word.data(), nullptr, 10);
    if (bytes != 0) sizes.push_back(bytes);
    return bytes != 0;
  });
  if (sizes.empty()) sizes = {8, 1 << 10, 32 << 10, 1 << 20, 16 << 20};
  std::ranges::sort(sizes);
  const auto in = ones(sizes.back() * ranks), out = ones(sizes.back() * ranks);

  if (prints) {
    std::printf("%-28s", "speed-up (host's us)");
    for (const std::size_t bytes : sizes) std::printf(" %14zu B", bytes);
    std::printf("  geometric mean\n");
  }
  for (const entry& e : entries) {
    const std::string_view call = e.name.substr(0, e.name.find(':'));
    // The packed rows run only on request, since MPICH takes minutes over them.
    const bool is_in_set =
        call == e.name ? wanted.empty() : std::ranges::count(wanted, "packed") != 0;
    if (!is_in_set && std::ranges::count(wanted, e.name) == 0) continue;
    if (prints) std::printf("%-28s", e.name.data());
    const bool deals =
        call == "Alltoall" || call == "Scatter" || call.starts_with("Reduce_scatter");
    double product = 1;
    for (const std::size_t bytes : sizes) {
      const int n = static_cast<int>(bytes / sizeof(float));
      const bool rewrites = fresh && (rank == 0 || call != "Bcast");
      const auto seconds =
          time_both([&] { std::fill_n(in.get(), rewrites ? n * (deals ? ranks : 1) : 0, 1.0f); },
                    [&](bool host) { e.call(host, in.get(), out.get(), n); });
      product *= seconds[0] / seconds[1];
      if (prints) std::printf(" %5.2fx (%7.1f)", seconds[0] / seconds[1], seconds[0] * 1e6);
      if (e.name == "Barrier") break;
    }
    if (prints && e.name != "Barrier")
      std::printf("  %.2fx", std::pow(product, 1.0 / static_cast<double>(sizes.size())));
    if (prints) std::printf("\n");
  }
  if (wanted.empty()) time_short_lived_communicators(prints);
  for (packed_type* made : {&padded, &holed, &strided}) MPI_Type_free(&made->type);
  for (packed_type* made : {&padded, &holed}) MPI_Op_free(&made->op);
  MPI_Finalize();
}
