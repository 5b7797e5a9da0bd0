// Recurrences along an axis. Lanes that are neighbours in memory advance together, a row at a time;
// others are one-dimensional recurrences.
#include <upsweep/algorithms/recurrence_axis.hpp>

#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include <upsweep/detail/parallel/team.hpp>

#include "algorithms/recurrences/lane_grid.hpp"
#include "algorithms/recurrences/regrouped.hpp"

namespace upsweep::detail::recurrence {
namespace {

// The elements in a thread's share: some tens of microseconds.
constexpr std::size_t lane_share = std::size_t{1} << 16;

// Fewer neighbours than a vector holds are faster one by one.
constexpr std::size_t least_width = 8;

/// Evenly spaced elements of an array of Stored, as an input or output of T, which borrows this.
template <class T, class Stored>
struct line {
  Stored* data;
  std::ptrdiff_t step;
  const T* number = nullptr;  // stands for every element

  using element_type = std::remove_const_t<Stored>;
  static constexpr bool converts = !std::same_as<T, element_type>;

  [[nodiscard]] T operator[](std::size_t i) const {
    return converts && number != nullptr ? *number : T(*element(data, step, i));
  }

  [[nodiscard]] auto floats() const {
    if constexpr (std::same_as<element_type, float>) {
      return data;
    } else {
      return nullptr;
    }
  }

  [[nodiscard]] input<T> in() const {
    if constexpr (converts) {
      return number != nullptr ? input<T>{number, 0} : input<T>{nullptr, step, *this, floats()};
    } else {
      return {data, step};
    }
  }

  [[nodiscard]] output<T> out(bool in_place) const {
    if constexpr (converts) {
      return {nullptr, step, *this, in_place, floats()};
    } else {
      return {data, step, {}, in_place};
    }
  }

  void operator()(std::size_t first, std::size_t count, T* to) const {
    load_as(element<const Stored>(data, step, first), step, count, to);
  }

  void operator()(std::size_t first, std::size_t count, const T* from) const
      requires(!std::is_const_v<Stored>) {
    store_as(from, count, element(data, step, first), step);
  }
};

/// An operand of a call that computes in T.
template <class T, class Stored>
struct source {
  explicit source(const operand<Stored>& from)
      : view(from.data()),
        is_number(from.form() == nullptr),
        number(from.number()),
        stored(number) {}

  [[nodiscard]] line<T, const Stored> from(std::ptrdiff_t at, std::ptrdiff_t step) const {
    return is_number ? line<T, const Stored>{&stored, 0, &number}
                     : line<T, const Stored>{view + at, step};
  }

  const Stored* view;
  bool is_number;
  T number;
  Stored stored;  // used only where it is T
};

/// Computes in T, which is Stored unless a number needs more.
template <class T, class Stored>
struct lanes_job {
  static constexpr bool converts = !std::same_as<T, Stored>;

  source<T, Stored> a;
  source<T, Stored> b;
  Stored* y;
  const lane_grid& grid;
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
      [[maybe_unused]] const simd::ieee_scope scope;
      run_singly(splits ? limit : threads(1), first, last);
    });
  }

  void run_singly(threads each, std::size_t first, std::size_t last) const {
    for (std::size_t lane = first; lane < last; ++lane) {
      const distances at = grid.start(lane);
      const auto from_a = a.from(at.a, grid.step.a);
      const auto from_b = b.from(at.b, grid.step.b);
      const line<T, Stored> to{y + at.y, grid.step.y};
      const problem<T> task{from_a.in(), from_b.in(), to.out(in_place), grid.length, initial(lane)};
      solve_rows<T>(each, {task});
    }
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
      [[maybe_unused]] const simd::ieee_scope scope;
      for (std::size_t i = first; i < last; ++i) {
        const std::size_t column = i % per_row * width;
        run_panel(i / per_row * grid.width + column, std::min(width, grid.width - column));
      }
    });
  }

  [[gnu::flatten]] void run_panel(std::size_t lane, std::size_t width) const
      requires(!regroupable<T>) {
    scratch<T, panel<T>::capacity> states;
    for (std::size_t j = 0; j < width; ++j) states.values[j] = initial(lane + j);
    const distances start = grid.start(lane);
    for (std::size_t i = 0; i < grid.length; ++i) {
      if (i % run_size == run_size - 1) parallel::interruption_point();
      const distances at = start + grid.step * i;
      const auto row_a = a.from(at.a, grid.across.a);
      const auto row_b = b.from(at.b, grid.across.b);
      for (std::size_t j = 0; j < width; ++j) {
        states.values[j] = rule::step(row_a[j], states.values[j], row_b[j]);
        *element(y + at.y, grid.across.y, j) = static_cast<Stored>(states.values[j]);
      }
    }
  }

  struct workspace {
    panel<T> lanes;
    T rooms[3][converts ? panel<T>::padded : 1];  // for a, b and y
  };

  struct lane_state {
    lane_state() : chain(0) {}
    bool handed_over = false;
    rule::run_chain<T> chain;
  };

  /// The plain loop runs beside the regrouped one, so that a lane can hand over where it is.
  void run_panel(std::size_t lane, std::size_t width) const requires regroupable<T> {
    const bool regroups = grid.length > rule::head_size;
    const std::unique_ptr<workspace> own(new (std::nothrow) workspace);
    const std::unique_ptr<lane_state[]> states(regroups ? new (std::nothrow) lane_state[width]
                                                        : nullptr);
    if (!own || (regroups && !states)) return run_singly(threads(1), lane, lane + width);
    panel<T>& lanes = own->lanes;
    for (std::size_t j = 0; j < width; ++j) {
      lanes.loop[j] = initial(lane + j);
      if (regroups) std::construct_at(&states[j].chain, lanes.loop[j]);
    }
    const distances start = grid.start(lane);
    for (std::size_t first = 0; first < grid.length; first += run_size) {
      if (first > 0) parallel::interruption_point();
      for (std::size_t j = 0; regroups && j < width; ++j) start_run(first, states[j], lanes, j);
      advance(start + grid.step * first, std::min(run_size, grid.length - first), width, *own,
              regroups);
    }
  }

  /// Takes lane `j` from the run that ended before row `first` to the next.
  static void start_run(std::size_t first, lane_state& state, panel<T>& lanes, std::size_t j) {
    if (first > 0 && !state.handed_over) {
      const rule::run_totals<T> totals = lanes.totals[j];
      state.handed_over = totals.watched.call_for_handover(state.chain.entering());
      state.chain.skip(totals.to_map());
    }
    const bool plain = state.handed_over || first < rule::head_size;
    lanes.allowance[j] = plain ? 0 : rule::allowance(state.chain.entering());
    lanes.regrouped[j] = lanes.allowance[j] < 1 ? 0 : state.chain.entering().narrow();
    lanes.totals.reset(j);
  }

  void advance(distances at, std::size_t count, std::size_t width, workspace& own,
               bool regroups) const {
    const auto advance_panel = active_kernels<T>().advance_panel;
    if constexpr (converts) {
      auto& [room_a, room_b, room_y] = own.rooms;
      for (std::size_t i = 0; i < count; ++i, at = at + grid.step) {
        const auto row_a = a.from(at.a, grid.across.a);
        const auto row_b = b.from(at.b, grid.across.b);
        copy_in(row_a.in(), 0, grid.across.a != 0 ? width : 1, room_a);
        copy_in(row_b.in(), 0, width, room_b);
        advance_panel({room_a, room_b, room_y, 0, 0, 0, grid.across.a, 1, width}, own.lanes,
                      regroups);
        store_as(room_y, width, y + at.y, 1);
      }
    } else {
      advance_panel({a.from(at.a, 0).data, b.from(at.b, 0).data, y + at.y, grid.step.a, grid.step.b,
                     grid.step.y, grid.across.a, count, width},
                    own.lanes, regroups);
    }
  }
};

template <class T, class Stored>
void solve_lanes_in(threads limit, const operand<Stored>& a, const operand<Stored>& b, Stored* y,
                    const lane_grid& grid, const operand<Stored>& initial, bool in_place) {
  // A copy, so that they may be part of the output: its last row from an earlier call, say.
  const source<T, Stored> start(initial);
  std::vector<T> initials(start.is_number ? 1 : grid.count);
  for (std::size_t lane = 0; lane < initials.size(); ++lane) {
    initials[lane] = start.from(grid.start(lane).initial, 0)[0];
  }
  using from = source<T, Stored>;
  lanes_job<T, Stored>{from(a), from(b), y, grid, std::move(initials), in_place}.run(limit);
}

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
  const bool in_place = over_a || over_b;
  if (fits<T>(a.number()) && fits<T>(b.number()) && fits<T>(initial.number())) {
    solve_lanes_in<T>(limit, a, b, y.data(), grid, initial, in_place);
  } else {
    solve_lanes_in<precise_t<T>>(limit, a, b, y.data(), grid, initial, in_place);
  }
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
