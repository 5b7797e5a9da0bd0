// A plain MPI program that counts what test hosts send each other during some collectives, by their
// PMPI names, which stay the host's, and by their MPI names. bench/hosts/run reads its lines.
#include <mpi.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

/// The bytes and the packets that this host has sent, headers included.
std::array<double, 2> sent_so_far() {
  std::ifstream table("/proc/net/dev");
  for (std::string line; std::getline(table, line);) {
    const std::size_t name = line.find("eth0:");
    if (name == std::string::npos) continue;
    std::istringstream row(line.substr(name + 5));
    std::array<double, 10> columns{};
    for (double& column : columns) row >> column;
    return {columns[8], columns[9]};
  }
  std::fprintf(stderr, "there is no eth0: start this with scripts/hosts\n");
  MPI_Abort(MPI_COMM_WORLD, 1);
  return {};
}

/// What all hosts send for one call, less what the barriers around the calls send.
template <class Call>
std::array<double, 2> traffic_of(int calls, bool counts, Call call) {
  const auto during = [&](int repeats) {
    PMPI_Barrier(MPI_COMM_WORLD);
    const auto before = sent_so_far();
    PMPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < repeats; ++i) call();
    PMPI_Barrier(MPI_COMM_WORLD);
    const auto after = sent_so_far();
    std::array sent{counts ? after[0] - before[0] : 0, counts ? after[1] - before[1] : 0};
    PMPI_Allreduce(MPI_IN_PLACE, sent.data(), 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sent;
  };
  call();  // makes the connections
  const auto idle = during(0), busy = during(calls);
  return {(busy[0] - idle[0]) / calls, (busy[1] - idle[1]) / calls};
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm world = MPI_COMM_WORLD, node = MPI_COMM_NULL;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank = 0, ranks = 0, on_node = 0;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  MPI_Comm_rank(node, &on_node);

  // Every result has about 4 MiB, and bytes are given as multiples of that.
  const int block = (1 << 20) / ranks, n = block * ranks;
  std::vector<int> in(n), out(n);
  const auto report = [&](const char* name, bool in_packets, auto call) {
    std::array<double, 2> figures{};
    for (const bool host : {true, false}) {
      const auto sent = traffic_of(in_packets ? 100 : 2, on_node == 0, [&] { call(host); });
      figures[host ? 0 : 1] = in_packets ? sent[1] : sent[0] / (4.0 * n);
    }
    if (rank == 0) std::printf("%s %f %f\n", name, figures[0], figures[1]);
  };
  const auto sum_of = [&](MPI_Datatype type) {
    return [&, type](bool host) {
      (host ? PMPI_Allreduce : MPI_Allreduce)(in.data(), out.data(), n, type, MPI_SUM, world);
    };
  };
  report("broadcast", false,
         [&](bool host) { (host ? PMPI_Bcast : MPI_Bcast)(out.data(), n, MPI_INT, 0, world); });
  report("allgather", false, [&](bool host) {
    (host ? PMPI_Allgather : MPI_Allgather)(in.data(), block, MPI_INT, out.data(), block, MPI_INT,
                                            world);
  });
  report("int_allreduce", false, sum_of(MPI_INT));
  report("float_allreduce", false, sum_of(MPI_FLOAT));
  report("barrier_packets", true, [&](bool host) { (host ? PMPI_Barrier : MPI_Barrier)(world); });
  MPI_Comm_free(&node);
  MPI_Finalize();
}
