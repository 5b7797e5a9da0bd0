// The kernels that a recurrence offers the axis planner.
#include <upsweep/algorithms/recurrence_axis.hpp>

#include <memory>
#include <new>
#include <vector>

#include <upsweep/detail/scan/axis_planner.hpp>

#include "algorithms/recurrences/regrouped.hpp"

namespace upsweep::detail::recurrence {
namespace {

// The elements that repay waking a thread: some tens of microseconds.
constexpr std::size_t steps_per_thread = std::size_t{1} << 15;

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
struct term {
  explicit term(const operand<Stored>& from)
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

/// Computes in T, which is Stored unless a number needs more. Input 0 is `a`, and input 1 is `b`.
template <class T, class Stored>
struct axis_recurrence {
  static constexpr bool converts = !std::same_as<T, Stored>;

  term<T, Stored> a;
  term<T, Stored> b;
  Stored* y;
  bool in_place;
  const slice_set& slices;
  std::vector<T> initials;  // one for each slice, or one for all

  [[nodiscard]] T initial(std::size_t slice) const {
    return initials[initials.size() > 1 ? slice : 0];
  }

  void run(threads limit) const {
    const auto by_slice = [this](const detail::panel& part) { solve_singly(part); };
    const auto by_row = [this](const detail::panel& part) { solve_together(part); };
    axis_kernels kernels{
        .by_slice = {.run = by_slice, .share = steps_per_thread, .in_ieee_mode = true},
        .few_per_thread = complex_number<T> ? 0 : 4};
    // Narrower than eight cache lines, threads would mostly fetch each other's.
    (regroupable<T> ? kernels.adjacent : kernels.interleaved) = {.run = by_row,
                                                                 .share = steps_per_thread,
                                                                 .in_ieee_mode = true,
                                                                 .least_width = least_width,
                                                                 .unit = 512 / sizeof(T),
                                                                 .most_width = panel<T>::capacity};
    run_along_axis(limit, slices, kernels);
  }

  void solve_singly(const detail::panel& part) const {
    for (std::size_t j = 0; j < part.width; ++j) {
      const distances at = part.start.after(j, slices.across);
      const auto from_a = a.from(at.in[0], slices.step.in[0]);
      const auto from_b = b.from(at.in[1], slices.step.in[1]);
      const line<T, Stored> to{y + at.out, slices.step.out};
      const problem<T> task{from_a.in(), from_b.in(), to.out(in_place), slices.length,
                            initial(part.slice + j)};
      std::integral<T> ? solve(part.team, task) : solve_rows<T>(part.team, {task});
    }
  }

  [[gnu::flatten]] void solve_together(const detail::panel& part) const requires(!regroupable<T>) {
    const distances across = slices.across;
    const std::size_t width = part.width;
    scratch<T, panel<T>::capacity> states;
    for (std::size_t j = 0; j < width; ++j) states.values[j] = initial(part.slice + j);
    for (std::size_t i = 0; i < slices.length; ++i) {
      if (i % run_size == run_size - 1) parallel::interruption_point();
      const distances at = part.start.after(i, slices.step);
      const auto row_a = a.from(at.in[0], across.in[0]);
      const auto row_b = b.from(at.in[1], across.in[1]);
      for (std::size_t j = 0; j < width; ++j) {
        states.values[j] = rule::step(row_a[j], states.values[j], row_b[j]);
        *element(y + at.out, across.out, j) = static_cast<Stored>(states.values[j]);
      }
    }
  }

  struct workspace {
    panel<T> tables;
    T rooms[3][panel<T>::padded];  // for a, b and y
  };

  struct slice_state {
    slice_state() : chain(0) {}
    bool handed_over = false;
    rule::run_chain<T> chain;
  };

  /// The plain loop runs beside the regrouped one, so that a slice can hand over where it is.
  void solve_together(const detail::panel& part) const requires regroupable<T> {
    const bool regroups = slices.length > rule::head_size;
    const std::unique_ptr<workspace> own(new (std::nothrow) workspace);
    const std::unique_ptr<slice_state[]> states(
        regroups ? new (std::nothrow) slice_state[part.width] : nullptr);
    if (!own || (regroups && !states)) return solve_singly(part);
    panel<T>& tables = own->tables;
    for (std::size_t j = 0; j < part.width; ++j) {
      tables.loop[j] = initial(part.slice + j);
      if (regroups) std::construct_at(&states[j].chain, tables.loop[j]);
    }
    for (std::size_t first = 0; first < slices.length; first += run_size) {
      if (first > 0) parallel::interruption_point();
      for (std::size_t j = 0; regroups && j < part.width; ++j)
        start_run(first, states[j], tables, j);
      advance(part.start.after(first, slices.step), std::min(run_size, slices.length - first),
              part.width, *own, regroups);
    }
  }

  /// Takes slice `j` from the run that ended before row `first` to the next.
  static void start_run(std::size_t first, slice_state& state, panel<T>& tables, std::size_t j) {
    if (first > 0 && !state.handed_over) {
      const rule::run_totals<T> totals = tables.totals[j];
      state.handed_over = totals.watched.call_for_handover(state.chain.entering());
      state.chain.skip(totals.to_map());
    }
    const bool plain = state.handed_over || first < rule::head_size;
    tables.allowance[j] = plain ? 0 : rule::allowance(state.chain.entering());
    tables.regrouped[j] = tables.allowance[j] < 1 ? 0 : state.chain.entering().narrow();
    tables.totals.reset(j);
  }

  /// Takes `count` rows: where they are, or else one at a time through the rooms.
  void advance(distances at, std::size_t count, std::size_t width, workspace& own,
               bool regroups) const {
    const auto advance_panel = active_kernels<T>().advance_panel;
    const distances& step = slices.step;
    const auto [a_across, b_across] = slices.across.in;
    if constexpr (!converts) {
      if (b_across == 1) {
        return advance_panel({a.from(at.in[0], 0).data, b.from(at.in[1], 0).data, y + at.out,
                              step.in[0], step.in[1], step.out, a_across, count, width},
                             own.tables, regroups);
      }
    }
    auto& [room_a, room_b, room_y] = own.rooms;
    for (std::size_t i = 0; i < count; ++i, at = at.after(1, step)) {
      copy_in(a.from(at.in[0], a_across).in(), 0, a_across != 0 ? width : 1, room_a);
      copy_in(b.from(at.in[1], b_across).in(), 0, width, room_b);
      advance_panel({room_a, room_b, room_y, 0, 0, 0, a_across, 1, width}, own.tables, regroups);
      store_as(room_y, width, y + at.out, 1);
    }
  }
};

/// Each slice's initial value, or the one for all. They are copied, so that they may be part of the
/// output: its last row from an earlier call, say.
template <class T, class Stored>
std::vector<T> initial_values(const operand<Stored>& initial, const layout& out, axis along) {
  if (initial.form() == nullptr) return {static_cast<T>(initial.number())};
  std::vector<std::size_t> shape = out.shape;
  shape[out.dimension(along.index)] = 1;
  if (initial.form()->shape != shape) {
    refuse("the initial values need the shape of the output, but with length 1 along the axis");
  }
  const slice_set slices(along.index, out, {initial.form()});
  std::vector<T> values(slices.count);
  for (std::size_t k = 0; k < slices.count; ++k) values[k] = initial.data()[slices.start(k).in[0]];
  return values;
}

}  // namespace

template <class Stored>
void solve_slices(threads limit, const operand<Stored>& a, const operand<Stored>& b,
                  const strided<Stored>& y, axis along, const operand<Stored>& initial) {
  [[maybe_unused]] const simd::ieee_scope scope;
  bool in_place = false;
  for (const operand<Stored>* in : {&a, &b}) {
    if (in->form() == nullptr) continue;
    in_place |= check_same_view_or_apart(in->form()->over(in->data()), y.layout().over(y.data()));
  }
  const slice_set slices(along.index, y.layout(), {a.form(), b.form()});
  const auto solve_in = [&]<class T>(T) {
    using from = term<T, Stored>;
    axis_recurrence<T, Stored>{from(a),  from(b), y.data(),
                               in_place, slices,  initial_values<T>(initial, y.layout(), along)}
        .run(limit);
  };
  if (fits<Stored>(a.number()) && fits<Stored>(b.number()) && fits<Stored>(initial.number())) {
    solve_in(lane_t<Stored>{});
  } else {
    solve_in(lane_t<precise_t<Stored>>{});
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define UPSWEEP_INSTANTIATE_SLICES(T)                                                          \
  template void solve_slices(threads, const operand<T>&, const operand<T>&, const strided<T>&, \
                             axis, const operand<T>&);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_INSTANTIATE_SLICES(float)
UPSWEEP_INSTANTIATE_SLICES(double)
UPSWEEP_INSTANTIATE_SLICES(std::complex<float>)
UPSWEEP_INSTANTIATE_SLICES(std::complex<double>)
UPSWEEP_INSTANTIATE_SLICES(std::int64_t)
UPSWEEP_INSTANTIATE_SLICES(std::uint64_t)

}  // namespace upsweep::detail::recurrence
