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

/// `array` from `offset` on, in steps of `step`.
any_array line_of(const any_array& array, std::ptrdiff_t offset, std::ptrdiff_t step) {
  return {static_cast<char*>(array.data) + offset * array.type.size, array.type, step};
}

/// Computes in T. Input 0 is `a`, and input 1 is `b`.
template <class T>
struct axis_recurrence {
  any_array a;
  any_array b;
  any_array y;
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
    // Only the addresses change: building this anew took a third of the time of a short slice.
    problem<T> task{{line_of(a, 0, slices.step.in[0])},
                    {line_of(b, 0, slices.step.in[1])},
                    {line_of(y, 0, slices.step.out), {}, in_place},
                    slices.length,
                    T()};
    for (std::size_t j = 0; j < part.width; ++j) {
      const distances at = part.start.after(j, slices.across);
      task.a.array.data = line_of(a, at.in[0], 0).data;
      task.b.array.data = line_of(b, at.in[1], 0).data;
      task.y.array.data = line_of(y, at.out, 0).data;
      task.initial = initial(part.slice + j);
      std::integral<T> ? solve(part.team, task) : solve_rows<T>(part.team, {task});
    }
  }

  /// Calls `kernel(rows, across)` on the panel's run of rows from `first`: where they are if it
  /// can, and otherwise on a copy of one row at a time.
  template <class Kernel>
  void advance(const detail::panel& part, std::size_t first, const Kernel& kernel) const {
    if (first > 0) parallel::interruption_point();
    const std::size_t count = std::min(run_size, slices.length - first);
    const distances& step = slices.step;
    const distances& across = slices.across;
    distances at = part.start.after(first, step);
    if (y.as<T>() != nullptr && (!regroupable<T> || across.in[1] == 1)) {
      return kernel({a.as<T>() + at.in[0], b.as<T>() + at.in[1], y.as<T>() + at.out, step.in[0],
                     step.in[1], step.out, across.in[0], count, part.width},
                    across);
    }
    scratch<T, panel<T>::capacity> factors;
    scratch<T, panel<T>::capacity> row;
    const std::ptrdiff_t varies = across.in[0] != 0 ? 1 : 0;
    for (std::size_t i = 0; i < count; ++i, at = at.after(1, step)) {
      line_of(a, at.in[0], across.in[0]).load(0, varies != 0 ? part.width : 1, factors.values);
      line_of(b, at.in[1], across.in[1]).load(0, part.width, row.values);
      kernel({factors.values, row.values, row.values, 0, 0, 0, varies, 1, part.width},
             {1, {varies, 1}});
      line_of(y, at.out, across.out).store(0, part.width, row.values);
    }
  }

  void solve_together(const detail::panel& part) const requires(!regroupable<T>) {
    scratch<T, panel<T>::capacity> states;
    for (std::size_t j = 0; j < part.width; ++j) states.values[j] = initial(part.slice + j);
    const auto plain_loop = [&](const panel_rows<T> rows, const distances across)
        __attribute__((flatten)) {
      for (std::size_t i = 0; i < rows.count; ++i) {
        const T* const factors = element(rows.a, rows.a_step, i);
        const T* const terms = element(rows.b, rows.b_step, i);
        T* const outputs = element(rows.y, rows.y_step, i);
        for (std::size_t j = 0; j < rows.width; ++j) {
          *element(outputs, across.out, j) = states.values[j] =
              rule::step(*element(factors, across.in[0], j), states.values[j],
                         *element(terms, across.in[1], j));
        }
      }
    };
    for (std::size_t first = 0; first < slices.length; first += run_size) {
      advance(part, first, plain_loop);
    }
  }

  struct slice_state {
    slice_state() : chain(0) {}
    bool handed_over = false;
    rule::run_chain<T> chain;
  };

  /// The plain loop runs beside the regrouped one, so that a slice can hand over where it is.
  void solve_together(const detail::panel& part) const requires regroupable<T> {
    const bool regroups = slices.length > rule::head_size;
    const std::unique_ptr<panel<T>> own(new (std::nothrow) panel<T>);
    const std::unique_ptr<slice_state[]> states(
        regroups ? new (std::nothrow) slice_state[part.width] : nullptr);
    if (!own || (regroups && !states)) return solve_singly(part);
    panel<T>& tables = *own;
    const auto advance_panel = active_kernels<T>().advance_panel;
    for (std::size_t j = 0; j < part.width; ++j) {
      tables.loop[j] = initial(part.slice + j);
      if (regroups) std::construct_at(&states[j].chain, tables.loop[j]);
    }
    for (std::size_t first = 0; first < slices.length; first += run_size) {
      for (std::size_t j = 0; regroups && j < part.width; ++j)
        start_run(first, states[j], tables, j);
      advance(part, first, [&](const panel_rows<T>& rows, const distances&) {
        advance_panel(rows, tables, regroups);
      });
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
    const T numbers[] = {static_cast<T>(a.number()), static_cast<T>(b.number())};
    axis_recurrence<T>{a.form() != nullptr ? any_array(a.data()) : any_array(&numbers[0]),
                       b.form() != nullptr ? any_array(b.data()) : any_array(&numbers[1]),
                       y.data(),
                       in_place,
                       slices,
                       initial_values<T>(initial, y.layout(), along)}
        .run(limit);
  };
  if (fits<Stored>(a.number()) && fits<Stored>(b.number()) && fits<Stored>(initial.number())) {
    solve_in(compute_type<Stored>{});
  } else {
    solve_in(compute_type<precise_t<Stored>>{});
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
