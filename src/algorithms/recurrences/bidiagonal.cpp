// x[i] = (-off[i-1] / diagonal[i]) * x[i-1] + right[i] / diagonal[i], which hands over to
// substitution itself: dividing first rounds differently, and growth would amplify that too.
#include <upsweep/algorithms/bidiagonal.hpp>

#include <atomic>
#include <string>

#include <upsweep/parallel/team.hpp>

#include "algorithms/recurrences/kernels.hpp"
#include "algorithms/recurrences/regrouped.hpp"
#include "simd/ieee_scope.hpp"

namespace upsweep::detail::recurrence {
namespace {

// The rows that one thread checks at a time: some tens of microseconds.
constexpr std::size_t checked_rows = std::size_t{1} << 16;

/// At most a run of rows. The first row of all has an `off` of 0.
template <class T>
class row_strip {
 public:
  row_strip(const bidiagonal_system<T>& system, std::size_t first, std::size_t count)
      : diagonal(read(system.diagonal, first, count, rooms_[0].values)),
        right(read(system.right, first, count, rooms_[1].values)),
        off(first > 0 ? read(system.off, first - 1, count, rooms_[2].values) : rooms_[2].values) {
    if (first > 0) return;
    rooms_[2].values[0] = T(0);
    copy_in(system.off, 0, count - 1, rooms_[2].values + 1);
  }

 private:
  scratch<T> rooms_[3];

 public:
  const T* const diagonal;
  const T* const right;
  const T* const off;
};

template <class T>
void check_pivots(threads limit, const bidiagonal_system<T>& system) {
  std::atomic<bool> singular = false;
  const auto first_zero = [&](std::size_t first, std::size_t last) {
    scratch<T> room;
    for (; first < last; first += run_size) {
      const std::size_t count = std::min(run_size, last - first);
      const T* pivots = read(system.diagonal, first, count, room.values);
      const std::size_t at = std::find(pivots, pivots + count, T(0)) - pivots;
      if (at < count) return first + at;
    }
    return last;
  };
  parallel::for_ranges(limit, system.size, checked_rows, [&](std::size_t first, std::size_t last) {
    if (first_zero(first, last) != last) singular = true;
  });
  if (!singular) return;
  const std::size_t at = first_zero(0, system.size);
  const std::string row = std::to_string(system.upper ? system.size - 1 - at : at);
  refuse(("the matrix is singular: its diagonal is zero in row " + row).c_str());
}

/// Substitutes every row, and writes those from `from` on.
template <class T>
T substitution_loop(const bidiagonal_system<T>& system, std::size_t from) {
  T x = T(0);
  scratch<T> solved;
  for (std::size_t first = 0; first < system.size; first += run_size) {
    const std::size_t count = std::min(run_size, system.size - first);
    const row_strip<T> rows(system, first, count);
    for (std::size_t i = 0; i < count; ++i) {
      solved.values[i] = x = (rows.right[i] - rows.off[i] * x) / rows.diagonal[i];
    }
    const std::size_t skipped = std::clamp(from, first, first + count) - first;
    write(system.x, first + skipped, count - skipped, solved.values + skipped);
  }
  return x;
}

/// Reads the coefficients `a` of the recurrence, or else its `b`.
template <class T>
struct quotient_reader {
  const bidiagonal_system<T>& system;
  bool reads_a;

  void operator()(std::size_t first, std::size_t count, T* to) const {
    scratch<T> other;
    for (std::size_t at = 0; at < count; at += run_size) {
      const std::size_t size = std::min(run_size, count - at);
      const row_strip<T> rows(system, first + at, size);
      active_kernels<T>().divide(rows.diagonal, rows.off, rows.right,
                                 reads_a ? to + at : other.values, reads_a ? other.values : to + at,
                                 size);
    }
  }
};

}  // namespace

template <class T>
void substitute(threads limit, const bidiagonal_system<T>& system) {
  [[maybe_unused]] const simd::ieee_scope scope;
  check_pivots(limit, system);
  const auto loop = [&system](std::size_t from) { return substitution_loop(system, from); };
  if constexpr (regroupable<T>) {
    const quotient_reader<T> a{system, true};
    const quotient_reader<T> b{system, false};
    solve_regrouped<T>(limit, {{nullptr, 1, a}, {nullptr, 1, b}, system.x, system.size, 0}, loop);
  } else {
    loop(0);
  }
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define UPSWEEP_INSTANTIATE_SUBSTITUTE(T) \
  template void substitute(threads, const bidiagonal_system<T>&);
UPSWEEP_RECURRENCE_FLOATS(UPSWEEP_INSTANTIATE_SUBSTITUTE)

}  // namespace upsweep::detail::recurrence
