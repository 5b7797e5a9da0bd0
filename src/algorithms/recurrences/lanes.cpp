// Recurrences along an axis. Lanes that are neighbours in memory advance together, a row at a time;
// others are one-dimensional recurrences.
#include <upsweep/algorithms/recurrence_axis.hpp>

#include <cstdlib>
#include <memory>
#include <vector>

#include <upsweep/parallel/team.hpp>

#include "algorithms/recurrences/kernels.hpp"
#include "algorithms/recurrences/regrouped.hpp"
#include "simd/ieee_scope.hpp"

namespace upsweep::detail::recurrence {
namespace {

// The elements in a thread's share: some tens of microseconds.
constexpr std::size_t lane_share = std::size_t{1} << 16;

// Fewer neighbours than a vector holds are faster one by one.
constexpr std::size_t least_width = 8;

/// A distance in each array, in elements.
struct distances {
  std::ptrdiff_t a = 0, b = 0, y = 0, initial = 0;

  friend bool operator==(const distances&, const distances&) = default;
  distances operator*(std::size_t count) const {
    const auto n = static_cast<std::ptrdiff_t>(count);
    return {a * n, b * n, y * n, initial * n};
  }
  distances operator+(const distances& more) const {
    return {a + more.a, b + more.b, y + more.y, initial + more.initial};
  }
};

/// lane_set for four arrays, of which those without a layout are constants.
class lane_grid {
 public:
  lane_grid(const layout* a, const layout* b, const layout& y, const layout* initial, axis along) {
    const auto strides = [&](std::size_t k) {
      const auto of = [k](const layout* form) { return form != nullptr ? form->strides[k] : 0; };
      return distances{of(a), of(b), y.strides[k], of(initial)};
    };
    const std::size_t scanned = y.dimension(along);
    length = y.shape[scanned];
    step = strides(scanned);
    for (std::size_t k = 0; k < y.shape.size(); ++k) {
      if (k == scanned || y.shape[k] == 1) continue;
      const auto outer = std::ranges::find_if(others_, [&](const dimension& other) {
        return std::abs(other.stride.y) > std::abs(y.strides[k]);
      });
      others_.insert(outer, {y.shape[k], strides(k)});
      count *= y.shape[k];
    }
    while (others_.size() > 1 && others_[1].stride == others_[0].stride * others_[0].size) {
      others_[0].size *= others_[1].size;
      others_.erase(others_.begin() + 1);
    }
    if (others_.empty()) return;
    width = others_[0].size;
    across = others_[0].stride;
  }

  [[nodiscard]] distances start(std::size_t lane) const {
    distances at;
    for (const dimension& other : others_) {
      if (lane < other.size) return at + other.stride * lane;
      at = at + other.stride * (lane % other.size);
      lane /= other.size;
    }
    return at;
  }

  std::size_t count = 1;   // of lanes
  std::size_t length = 0;  // of each
  distances step;          // along a lane
  std::size_t width = 1;   // lanes come in rows of this many, each `across` from the one before
  distances across;

 private:
  struct dimension {
    std::size_t size;
    distances stride;
  };
  std::vector<dimension> others_;  // innermost first
};

template <class T>
struct lanes_job {
  const T* a;
  const T* b;
  T* y;
  lane_grid grid;
  std::vector<T> initials;  // one for each lane, or one for all
  bool in_place;

  [[nodiscard]] T initial(std::size_t lane) const {
    return initials[initials.size() > 1 ? lane : 0];
  }

  void run(threads limit) const {
    const distances& across = grid.across;
    const bool neighbours = grid.width >= least_width && std::abs(across.y) < std::abs(grid.step.y);
    const bool dense = across.y == 1 && across.b == 1 && (across.a == 0 || across.a == 1);
    if (neighbours && (dense || !regroupable<T>)) return run_panels(limit);
    // A few long lanes of a type that regroups are each split among the threads.
    const bool splits = regroupable<T> && grid.length > 4 * lane_share &&
                        grid.count < 4 * static_cast<std::size_t>(limit.count());
    const std::size_t share = splits ? grid.count : lane_share / grid.length + 1;
    parallel::for_ranges(limit, grid.count, share, [&](std::size_t first, std::size_t last) {
      for (std::size_t lane = first; lane < last; ++lane) {
        const distances at = grid.start(lane);
        solve<T>(splits ? limit : threads(1), {{a + at.a, grid.step.a},
                                               {b + at.b, grid.step.b},
                                               {y + at.y, grid.step.y, {}, in_place},
                                               grid.length,
                                               initial(lane)});
      }
    });
  }

  void run_panels(threads limit) const {
    // As wide as leaves a panel for each thread. Narrower than eight cache lines, threads would
    // mostly fetch each other's.
    constexpr std::size_t unit = 512 / sizeof(T);
    const std::size_t rows = grid.count / grid.width;
    const std::size_t parts = (limit.count() + rows - 1) / rows;
    const std::size_t width =
        std::min(panel<T>::capacity, ((grid.width - 1) / parts / unit + 1) * unit);
    const std::size_t per_row = (grid.width + width - 1) / width;
    const std::size_t share = lane_share / (std::min(width, grid.width) * grid.length) + 1;
    parallel::for_ranges(limit, rows * per_row, share, [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) {
        const std::size_t column = i % per_row * width;
        run_panel(i / per_row * grid.width + column, std::min(width, grid.width - column));
      }
    });
  }

  void run_panel(std::size_t lane, std::size_t width) const requires(!regroupable<T>) {
    scratch<T, panel<T>::capacity> states;
    for (std::size_t j = 0; j < width; ++j) states.values[j] = initial(lane + j);
    const distances start = grid.start(lane);
    for (std::size_t i = 0; i < grid.length; ++i) {
      distances at = start + grid.step * i;
      for (std::size_t j = 0; j < width; ++j, at = at + grid.across) {
        y[at.y] = states.values[j] = rule::step(a[at.a], states.values[j], b[at.b]);
      }
    }
  }

  /// The plain loop runs beside the regrouped one, so that a lane can hand over where it is.
  void run_panel(std::size_t lane, std::size_t width) const requires regroupable<T> {
    struct carried {
      rule::chain chain;
      map_maker<T> make_map;
    };
    const bool regroups = grid.length > run_size;
    std::vector<carried> carries(regroups ? width : 0);
    panel<T> lanes;
    for (std::size_t j = 0; j < width; ++j) lanes.loop[j] = initial(lane + j);
    for (std::size_t j = 0; j < carries.size(); ++j) carries[j].chain = rule::chain(lanes.loop[j]);
    const distances start = grid.start(lane);
    for (std::size_t first = 0; first < grid.length; first += run_size) {
      const distances at = start + grid.step * first;
      for (std::size_t j = 0; j < carries.size(); ++j) {
        auto& [chain, make_map] = carries[j];
        const bool handed_over = first > 0 && lanes.totals.peak[j] > lanes.allowance[j];
        if (first > 0 && !handed_over) chain.skip(make_map(lanes.totals[j]));
        lanes.allowance[j] = handed_over ? 0 : rule::allowance<T>(chain.entering);
        lanes.regrouped[j] = lanes.allowance[j] < 1 ? 0 : static_cast<T>(chain.entering.value);
        lanes.totals.reset(j, *element(a + at.a, grid.across.a, j));
      }
      active_kernels<T>().advance_panel(
          {a + at.a, b + at.b, y + at.y, grid.step.a, grid.step.b, grid.step.y, grid.across.a,
           std::min(run_size, grid.length - first), width},
          lanes, regroups);
    }
  }
};

/// Throws unless `in` has the output's shape, and is apart from it or the same. Says if the same.
template <class T>
bool check_operand(const operand<T>& in, const strided<T>& y, axis along) {
  if (in.form() == nullptr) return false;
  return lane_set(strided<const T>(in.data(), in.form()->shape, in.form()->strides), y, along)
      .in_place;
}

}  // namespace

template <class T>
void solve_lanes(threads limit, const operand<T>& a, const operand<T>& b, const strided<T>& y,
                 axis along, const operand<T>& initial) {
  [[maybe_unused]] const simd::ieee_scope scope;
  const lane_set own(y, y, along);
  const bool over_a = check_operand(a, y, along);
  const bool over_b = check_operand(b, y, along);
  if (initial.form() != nullptr) {
    std::vector<std::size_t> shape = y.shape();
    shape[y.layout().dimension(along)] = 1;
    if (initial.form()->shape != shape) {
      refuse("the initial values need the shape of the output, but with length 1 along the axis");
    }
  }
  if (own.count == 0) return;
  const lane_grid grid(a.form(), b.form(), y.layout(), initial.form(), along);
  // A copy, so that they may be part of the output: its last row from an earlier call, say.
  std::vector<T> initials(initial.form() != nullptr ? grid.count : 1);
  for (std::size_t lane = 0; lane < initials.size(); ++lane) {
    initials[lane] = initial.data()[grid.start(lane).initial];
  }
  lanes_job<T>{a.data(), b.data(), y.data(), grid, std::move(initials), over_a || over_b}.run(
      limit);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define UPSWEEP_INSTANTIATE_LANES(T)                                                          \
  template void solve_lanes(threads, const operand<T>&, const operand<T>&, const strided<T>&, \
                            axis, const operand<T>&);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_INSTANTIATE_LANES(float)
UPSWEEP_INSTANTIATE_LANES(double)
UPSWEEP_INSTANTIATE_LANES(std::complex<float>)
UPSWEEP_INSTANTIATE_LANES(std::complex<double>)

}  // namespace upsweep::detail::recurrence
