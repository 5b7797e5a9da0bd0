// The grid crosses operators, types, calls, shapes and lengths, each beside its obvious loop.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <upsweep/parallel/threads.hpp>

namespace upsweep::bench {

enum class call {
  scan,
  exclusive,
  reverse,
  reduce,
  segmented,
  along_axis,
  reversed_rows,
  exclusive_rows
};

/// A call on a dense array of (outer, length, inner), along its middle axis. Each slice is a
/// segment of a segmented call.
struct shape {
  std::string name;
  call kind = call::scan;
  std::size_t outer = 1, length = 1, inner = 1;
  std::size_t step = 1;  // between the input's elements

  [[nodiscard]] std::size_t size() const { return outer * length * inner; }
};

/// Both ways to do one cell, once. They own its arrays.
struct entrants {
  std::function<void(threads)> ours;
  std::function<void()> loop;
};

/// The least speed over the loop that a cell should reach.
struct floors {
  double scans, reduce;
};
inline constexpr floors exact_floors{0.9, 0.9}, rounding_floors{0.6, 0.6};

/// An operator on a type. `enter` gives nothing for a call that it lacks.
struct subject {
  std::string name;
  floors least;
  std::function<std::optional<entrants>(const shape&)> enter;
};

/// A constant of this type adds its file's subjects to the grid.
struct enrolment {
  using maker = std::vector<subject> (*)();

  explicit enrolment(maker make) noexcept { all().push_back(make); }

  static std::vector<maker>& all() {
    static std::vector<maker> makers;
    return makers;
  }
};

}  // namespace upsweep::bench
