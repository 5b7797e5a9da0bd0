// Turns a method into one rank's schedule, which the checker proves and the executor runs.
#pragma once

#include <cstddef>
#include <memory>

#include <upsweep/collectives/checker.hpp>
#include <upsweep/collectives/schedule.hpp>
#include <upsweep/compositing/method.hpp>

namespace upsweep {

/// In place of a root: each rank keeps its share of the result.
inline constexpr int no_root = -1;

namespace compositing {

/// One rank's place in a frame. Peers and the root are depth positions.
///
/// The picture is cut into `bands`, and each band into a cell for each piece. The schedule's
/// elements are cells: element `band * pieces + piece` of the input, and of the output.
struct role {
  int position = 0;
  int root = no_root;
  std::size_t bands = 1;
  /// Whether the operator lets layers be combined out of order.
  bool commutes = false;

  friend bool operator==(const role&, const role&) = default;
};

/// Bands follow each other through the method one step apart, so that each is blended while the
/// next is in transit. Only scratch is sent or received. It is written in whole blocks, never by a
/// step that reads the same block, so a block's cells may be packed to any length.
class planner {
 public:
  explicit planner(method how);
  planner(planner&&) noexcept;
  planner& operator=(planner&&) noexcept;
  ~planner();

  /// Bounds on the schedule of every role that has this many bands.
  [[nodiscard]] std::size_t most_steps(std::size_t bands) const;
  [[nodiscard]] std::size_t most_scratch(std::size_t bands) const;

  /// After this, plan() allocates nothing for up to `bands` bands.
  void reserve(std::size_t bands);

  /// The result lasts until the next call. It is kept if the role is the same.
  const collectives::schedule& plan(const role& mine);

  /// What the checker must find that schedule to do.
  [[nodiscard]] collectives::contract contract_of(const role& mine) const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace compositing
}  // namespace upsweep
