#include "mpi/nodes.hpp"

#include <array>
#include <charconv>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "mpi/agreement.hpp"

namespace upsweep::mpi {
namespace {

constexpr int bad_label = -1;

std::string_view nodes_setting() {
  const char* text = std::getenv("UPSWEEP_NODES");
  return text != nullptr ? text : "";
}

/// The entry of UPSWEEP_NODES for a rank of MPI_COMM_WORLD. The list repeats.
int label_of(int world_rank) {
  const std::string_view text = nodes_setting();
  if (text.empty() || world_rank < 0) return 0;
  std::vector<int> labels;
  for (const char *at = text.data(), *end = at + text.size();; ++at) {
    const auto read = std::from_chars(at, end, labels.emplace_back());
    at = read.ptr;
    if (read.ec != std::errc() || labels.back() < 0 || (at != end && *at != ',')) return bad_label;
    if (at == end) return labels[world_rank % labels.size()];
  }
}

/// What rank 0 of `part` is called in `whole`; negative if it is not there.
int first_rank_of(MPI_Comm part, MPI_Comm whole) {
  MPI_Group from = MPI_GROUP_NULL, to = MPI_GROUP_NULL;
  MPI_Comm_group(part, &from);
  MPI_Comm_group(whole, &to);
  int first = 0, there = MPI_UNDEFINED;
  MPI_Group_translate_ranks(from, 1, &first, to, &there);
  MPI_Group_free(&from);
  MPI_Group_free(&to);
  return there == MPI_UNDEFINED ? -1 : there;
}

}  // namespace

collectives::placement find_placement(MPI_Comm comm, int label) {
  MPI_Comm node = MPI_COMM_NULL;
  throw_on_error(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
                 "MPI_Comm_split_type");
  using address = std::array<int, 3>;
  const address own{label_of(rank_in(MPI_COMM_WORLD)), label, first_rank_of(node, comm)};
  MPI_Comm_free(&node);

  std::map<address, int> numbers;
  std::vector<int> labels;
  for (const address& theirs : from_every_rank(comm, own)) {
    if (theirs[0] == bad_label) {
      throw std::invalid_argument("upsweep: on rank " + std::to_string(labels.size()) +
                                  ", UPSWEEP_NODES is not a list of node numbers such as 0,0,1,1");
    }
    labels.push_back(numbers.try_emplace(theirs, static_cast<int>(labels.size())).first->second);
  }
  return collectives::placement(labels);
}

bool is_set_apart(MPI_Comm comm) {
  if (nodes_setting().empty()) return false;
  const int own = label_of(rank_in(MPI_COMM_WORLD));
  return own == bad_label || own != label_of(first_rank_of(comm, MPI_COMM_WORLD));
}

}  // namespace upsweep::mpi
