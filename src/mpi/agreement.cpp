#include "mpi/agreement.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <compare>
#include <cstdint>
#include <vector>

#include "mpi/failures.hpp"

namespace upsweep::mpi {
namespace {

/// All of 64 bits, so that no padding is sent.
struct arguments {
  std::uint64_t accepted = 0, kind = 0, root = 0, block_bytes = 0, unit_bytes = 0, algorithm = 0,
                segment_bytes = 0, message_bytes = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 in the implied comparisons for a pointer
  friend auto operator<=>(const arguments&, const arguments&) = default;
};

/// Every rank's arguments, or none if they are all alike, which takes one short allreduce to see.
std::vector<arguments> arguments_if_unlike(MPI_Comm comm, const arguments& own) {
  constexpr int fields = sizeof own / sizeof(std::int64_t);
  // The maximum of the complements is the complement of the minimum.
  auto seen = std::bit_cast<std::array<std::int64_t, 2 * fields>>(std::array{own, own});
  for (int i = 0; i < fields; ++i) seen[i] = ~seen[i];
  allreduce_in_place(comm, &seen, 2 * fields, MPI_INT64_T, MPI_MAX);
  for (int i = 0; i < fields; ++i) seen[i] = ~seen[i];
  if (std::equal(seen.begin(), seen.begin() + fields, seen.begin() + fields)) return {};
  return from_every_rank(comm, own);
}

std::string text_of(const arguments& a, std::ptrdiff_t rank) {
  const auto kind = static_cast<collective>(a.kind);
  std::string text = "rank " + std::to_string(rank) + " calls " + std::string(name_of(kind));
  if (a.accepted == 0) return text + " with arguments that it refuses";
  if (kind != collective::barrier) {
    text += " on blocks of " + std::to_string(a.block_bytes / a.unit_bytes) +
            (has_operator(kind) ? " elements of " + std::to_string(a.unit_bytes) : "") + " bytes";
  }
  if (has_root(kind)) text += " with root " + std::to_string(a.root);
  const auto methods = all_algorithms(kind);
  text += " (";
  text += a.algorithm < methods.size() ? methods[a.algorithm]->name : "a user's algorithm";
  if (a.segment_bytes != 0) text += ", segments of " + std::to_string(a.segment_bytes) + " bytes";
  if (a.message_bytes != 0) text += ", messages of " + std::to_string(a.message_bytes) + " bytes";
  return text + ")";
}

}  // namespace

void allreduce_in_place(MPI_Comm comm, void* values, int count, MPI_Datatype type, MPI_Op op) {
  throw_on_error(PMPI_Allreduce(MPI_IN_PLACE, values, count, type, op, comm), "MPI_Allreduce");
}

int first_rank_where(MPI_Comm comm, bool holds) {
  int first = holds ? rank_in(comm) : INT_MAX;
  allreduce_in_place(comm, &first, 1, MPI_INT, MPI_MIN);
  return first == INT_MAX ? -1 : first;
}

void broadcast_bytes(MPI_Comm comm, void* data, std::size_t bytes, int root) {
  throw_on_error(PMPI_Bcast(data, static_cast<int>(bytes), MPI_BYTE, root, comm), "MPI_Bcast");
}

void broadcast_text(MPI_Comm comm, std::string& text, int root) {
  std::size_t length = text.size();
  broadcast_bytes(comm, &length, sizeof length, root);
  text.resize(length);
  if (length != 0) broadcast_bytes(comm, text.data(), length, root);
}

void require_same_call(MPI_Comm comm, const job& work, const collectives::selection* table,
                       int nodes) {
  arguments own{1, static_cast<std::uint64_t>(work.kind), static_cast<std::uint64_t>(work.root),
                work.bytes};
  try {
    if (table != nullptr) {
      const auto chosen =
          table->choose(work.kind, size_of(comm), work.bytes, work.combiner().kind, nodes);
      const auto methods = all_algorithms(work.kind);
      own.unit_bytes = std::max<std::size_t>(1, work.unit());  // an empty call's type may be empty
      own.algorithm =
          std::ranges::find(methods, chosen.method->name, &collectives::algorithm::name) -
          methods.begin();
      own.segment_bytes = chosen.segment_bytes;
      own.message_bytes = chosen.message_bytes;
    }
  } catch (...) {
    stay_out_of_call(comm, work.kind);
    throw;
  }
  const std::vector<arguments> all = arguments_if_unlike(comm, own);
  if (all.empty()) return;
  const auto [least, most] = std::minmax_element(all.begin(), all.end());
  if (table != nullptr) {
    throw error("upsweep: the ranks disagree: " + text_of(*least, least - all.begin()) + ", but " +
                    text_of(*most, most - all.begin()),
                MPI_ERR_ARG);
  }
  if (least->accepted == 0) throw failure_of(static_cast<int>(least - all.begin()));
  throw disagreement((most->block_bytes != work.bytes ? most : least)->block_bytes, work.bytes);
}

void stay_out_of_call(MPI_Comm comm, collective kind) {
  arguments_if_unlike(comm, {.kind = static_cast<std::uint64_t>(kind)});
}

}  // namespace upsweep::mpi
