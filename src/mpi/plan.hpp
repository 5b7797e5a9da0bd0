// From a call's arguments to the schedules that run it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <upsweep/collectives/selection.hpp>
#include <upsweep/detail/memory/overlap.hpp>
#include <upsweep/mpi/communicator.hpp>

namespace upsweep::mpi {

/// Everything about a call that its schedules depend on.
struct shape {
  std::size_t in_bytes = 0, out_bytes = 0, element_bytes = 0;
  int root = 0;
  bool in_place = false;
  collectives::operator_class op{};

  friend bool operator==(const shape&, const shape&) = default;
};

struct plan {
  shape key;
  collectives::choice chosen;
  std::size_t block_bytes = 0;
  /// The size of a schedule's element. Data that is only moved is cut at any byte, so that ranks
  /// may describe it with different types.
  std::size_t unit_bytes = 0;
  /// `repeated` runs on `repeats` segments, and then `last` on what is left.
  std::size_t repeats = 0, segment_bytes = 0;
  collectives::schedule repeated, last;
};

/// Throws std::invalid_argument unless arrays that overlap do so in the way that `kind` allows.
void require_in_place(collective kind, std::span<const std::byte> in,
                      std::span<const std::byte> out, int rank);

/// Whether a call works in place. Throws std::invalid_argument for any other overlap.
[[gnu::always_inline]] inline bool is_in_place(collective kind, std::span<const std::byte> in,
                                               std::span<const std::byte> out, int rank) {
  const bool overlap =
      !apart(upsweep::detail::byte_range_of(in), upsweep::detail::byte_range_of(out));
  if (overlap) require_in_place(kind, in, out, rank);
  return overlap;
}

/// Keeps the latest plans of each collective.
class planner {
 public:
  planner(int rank, int size) : rank_(rank), size_(size) {}

  /// Throws std::invalid_argument if the sizes, the root or the overlap are wrong.
  [[gnu::always_inline]] const plan& plan_for(const call& request) {
    const auto blocks = blocks_of(request.kind, rank_, size_, request.root);
    const std::size_t in_bytes = blocks.in == 0 ? 0 : request.in.size();
    const std::size_t out_bytes = blocks.out == 0 ? 0 : request.out.size();
    const bool overlap =
        is_in_place(request.kind, request.in.first(in_bytes), request.out.first(out_bytes), rank_);
    const shape key{in_bytes,     out_bytes, request.op.element_bytes,
                    request.root, overlap,   request.op.kind};
    shelf& kept = shelves_[static_cast<std::size_t>(request.kind)];
    return kept.latest != nullptr && kept.latest->key == key ? *kept.latest
                                                             : find(request.kind, key, kept);
  }

  /// The plan of a call with good arrays, for blocks of `bytes`.
  const plan& plan_for(collective kind, std::size_t bytes, int root,
                       const collectives::combiner& op);

  [[nodiscard]] const collectives::selection& table() const { return table_; }
  void set_table(collectives::selection table);

 private:
  // A time step of a solver uses a few shapes of each collective. A miss costs O(steps).
  static constexpr std::size_t plans_kept = 16;

  struct shelf {
    std::vector<plan> plans;
    plan* latest = nullptr;
    std::size_t oldest = 0;
  };

  [[nodiscard]] std::size_t block_bytes(collective kind, const shape& key) const;
  const plan& find(collective kind, const shape& key, shelf& kept);
  const plan& make(collective kind, const shape& key, shelf& kept);

  int rank_, size_;
  collectives::selection table_;
  std::array<shelf, collectives::all_collectives.size()> shelves_;
};

}  // namespace upsweep::mpi
