// The default scans of Open MPI and MPICH, for operators that commute.
#include <algorithm>
#include <vector>

#include "experiments.hpp"

namespace upsweep::simulation {
namespace {

/// A model's temporary array. Only short ones need to hold their values.
class temporary {
 public:
  temporary(int count, int folded_index)
      : own_(count <= longest_own ? count : 0),
        data_(own_.empty() ? folded_array(folded_index) : own_.data()) {}

  [[nodiscard]] float* data() const { return data_; }

 private:
  static constexpr int longest_own = 16;

  std::vector<float> own_;
  float* data_;
};

struct position {
  int rank = 0, ranks = 0;

  explicit position(MPI_Comm comm) {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
  }
};

}  // namespace

// The linear chain: each rank waits for the one before it.
void scan_as_open_mpi(const scan_arguments& call) {
  const auto [rank, ranks] = position(call.comm);
  const temporary spare(call.count, 2);
  float* before = call.exclusive ? call.out : spare.data();
  float* through = call.exclusive ? spare.data() : call.out;
  std::copy_n(call.in, call.count, through);
  if (rank > 0) {
    MPI_Recv(before, call.count, MPI_FLOAT, rank - 1, 0, call.comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(before, through, call.count, MPI_FLOAT, call.op);
  }
  if (rank + 1 < ranks) MPI_Send(through, call.count, MPI_FLOAT, rank + 1, 0, call.comm);
}

// Recursive doubling: ranks swap the totals of ever larger aligned groups.
void scan_as_mpich(const scan_arguments& call) {
  const auto [rank, ranks] = position(call.comm);
  const temporary total(call.count, 2), arrived(call.count, 3);
  std::copy_n(call.in, call.count, total.data());
  bool started = !call.exclusive;
  if (started) std::copy_n(call.in, call.count, call.out);
  for (int bit = 1; bit < ranks; bit *= 2) {
    const int peer = rank ^ bit;
    if (peer >= ranks) continue;
    MPI_Sendrecv(total.data(), call.count, MPI_FLOAT, peer, 0, arrived.data(), call.count,
                 MPI_FLOAT, peer, 0, call.comm, MPI_STATUS_IGNORE);
    MPI_Reduce_local(arrived.data(), total.data(), call.count, MPI_FLOAT, call.op);
    if (peer > rank) continue;
    if (started) {
      MPI_Reduce_local(arrived.data(), call.out, call.count, MPI_FLOAT, call.op);
    } else {
      std::copy_n(arrived.data(), call.count, call.out);
    }
    started = true;
  }
}

}  // namespace upsweep::simulation
