// From a call's arguments to the schedules that run it.
#pragma once

#include <array>
#include <cstddef>

#include <upsweep/collectives/selection.hpp>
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

/// Keeps the latest plans of each collective.
class planner {
 public:
  planner(int rank, int size) : rank_(rank), size_(size) {}

  /// Throws std::invalid_argument if the sizes, the root or the overlap are wrong.
  const plan& plan_for(const call& request);

  [[nodiscard]] const collectives::selection& table() const { return table_; }
  void set_table(collectives::selection table);

 private:
  // A time step of a solver uses a few shapes of each collective. A miss costs O(steps).
  static constexpr std::size_t plans_kept = 16;

  struct shelf {
    std::vector<plan> plans;
    std::size_t latest = 0, oldest = 0;
  };

  [[nodiscard]] shape shape_of(const call& request) const;
  [[nodiscard]] std::size_t block_bytes(collective kind, const shape& key) const;
  const plan& make(collective kind, const shape& key, shelf& kept);

  int rank_, size_;
  collectives::selection table_;
  std::array<shelf, collectives::all_collectives.size()> shelves_;
};

}  // namespace upsweep::mpi
