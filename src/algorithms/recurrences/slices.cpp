// The kernels that a recurrence offers the axis planner.
#include <upsweep/algorithms/recurrence_axis.hpp>

#include <memory>
#include <new>
#include <vector>

#include <upsweep/detail/scan/axis_planner.hpp>

#include "algorithms/recurrences/rows.hpp"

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

/// Computes in T. The planner's inputs are in the order of array_index.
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

  /// Rows from `at`, where they lie. Requires the arrays to be of T.
  [[nodiscard]] panel_rows<T> rows_at(distances at, std::size_t count, std::size_t width) const {
    const T* const factors = static_cast<T*>(a.data) + at.in[of_a];
    const T* const terms = static_cast<T*>(b.data) + at.in[of_b];
    T* const outputs = static_cast<T*>(y.data) + at.out;
    return {factors, terms, outputs, slices.step, slices.across, count, width};
  }

  /// The head is the plain loop, which is so quick that even a call for each slice would show.
  [[gnu::flatten]] void solve_heads(const detail::panel& part) const {
    for (std::size_t j = 0; j < part.width; ++j) {
      loop_down(rows_at(part.start.after(j, slices.across), slices.length, 1),
                initial(part.slice + j));
    }
  }

  void solve_singly(const detail::panel& part) const {
    if (y.as<T>() != nullptr && slices.length <= rule::head_size) return solve_heads(part);
    // Only the addresses change: building this anew took a third of the time of a short slice.
    problem<T> task{{line_of(a, 0, slices.step.in[of_a])},
                    {line_of(b, 0, slices.step.in[of_b])},
                    {line_of(y, 0, slices.step.out), {}, in_place},
                    slices.length,
                    T()};
    for (std::size_t j = 0; j < part.width; ++j) {
      const distances at = part.start.after(j, slices.across);
      task.a.array.data = line_of(a, at.in[of_a], 0).data;
      task.b.array.data = line_of(b, at.in[of_b], 0).data;
      task.y.array.data = line_of(y, at.out, 0).data;
      task.initial = initial(part.slice + j);
      std::integral<T> ? solve(part.team, task) : solve_rows<T>(part.team, {task});
    }
  }

  /// Calls `kernel(rows)` on the panel's run of rows from `first`: where they are if it can, and
  /// otherwise on a copy of one row at a time.
  template <class Kernel>
  void advance(const detail::panel& part, std::size_t first, const Kernel& kernel) const {
    if (first > 0) parallel::interruption_point();
    const std::size_t count = std::min(run_size, slices.length - first);
    const distances& across = slices.across;
    distances at = part.start.after(first, slices.step);
    if (y.as<T>() != nullptr && (!regroupable<T> || across.in[of_b] == 1)) {
      return kernel(rows_at(at, count, part.width));
    }
    scratch<T, panel<T>::capacity> factors;
    scratch<T, panel<T>::capacity> row;
    const std::ptrdiff_t varies = across.in[of_a] != 0 ? 1 : 0;
    for (std::size_t i = 0; i < count; ++i, at = at.after(1, slices.step)) {
      line_of(a, at.in[of_a], across.in[of_a])
          .load(0, varies != 0 ? part.width : 1, factors.values);
      line_of(b, at.in[of_b], across.in[of_b]).load(0, part.width, row.values);
      kernel({factors.values, row.values, row.values, {}, {1, {1, varies}}, 1, part.width});
      line_of(y, at.out, across.out).store(0, part.width, row.values);
    }
  }

  void solve_together(const detail::panel& part) const requires(!regroupable<T>) {
    scratch<T, panel<T>::capacity> states;
    for (std::size_t j = 0; j < part.width; ++j) states.values[j] = initial(part.slice + j);
    const auto plain_loop = [&](const panel_rows<T> rows) __attribute__((flatten)) {
      for (std::size_t i = 0; i < rows.count; ++i) {
        // Running offsets: GCC would otherwise multiply for each of them.
        distances at = distances{}.after(i, rows.step);
        for (T* state = states.values; state != states.values + rows.width; ++state) {
          rows.y[at.out] = *state = rule::step(rows.a[at.in[of_a]], *state, rows.b[at.in[of_b]]);
          at = at.after(1, rows.across);
        }
      }
    };
    for (std::size_t first = 0; first < slices.length; first += run_size) {
      advance(part, first, plain_loop);
    }
  }

  struct slice_state {
    slice_state() : chain(0) {}  // an initialiser on the member would zero all its levels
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
      advance(part, first,
              [&](const panel_rows<T>& rows) { advance_panel(rows, tables, regroups); });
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
  if (initial.form == nullptr) return {static_cast<T>(initial.number)};
  std::vector<std::size_t> shape = out.shape;
  shape[out.dimension(along.index)] = 1;
  if (initial.form->shape != shape) {
    refuse("the initial values need the shape of the output, but with length 1 along the axis");
  }
  const slice_set slices(along.index, out, {initial.form});
  std::vector<T> values(slices.count);
  for (std::size_t k = 0; k < slices.count; ++k) values[k] = initial.data[slices.start(k).in[0]];
  return values;
}

}  // namespace

template <class Stored>
void solve_slices(threads limit, const operand<Stored>& a, const operand<Stored>& b,
                  const strided<Stored>& y, axis along, const operand<Stored>& initial) {
  [[maybe_unused]] const simd::ieee_scope scope;
  bool in_place = false;
  for (const operand<Stored>* in : {&a, &b}) {
    if (in->form == nullptr) continue;
    in_place |= check_same_view_or_apart(in->form->over(in->data), y.layout().over(y.data()));
  }
  const slice_set slices(along.index, y.layout(), {b.form, a.form});
  const auto solve_in = [&]<class T>(T) {
    const T numbers[] = {static_cast<T>(a.number), static_cast<T>(b.number)};
    axis_recurrence<T>{a.form != nullptr ? any_array(a.data) : any_array(&numbers[0]),
                       b.form != nullptr ? any_array(b.data) : any_array(&numbers[1]),
                       y.data(),
                       in_place,
                       slices,
                       initial_values<T>(initial, y.layout(), along)}
        .run(limit);
  };
  if (fits<Stored>(a.number) && fits<Stored>(b.number) && fits<Stored>(initial.number)) {
    solve_in(compute_type<Stored>{});
  } else {
    solve_in(compute_type<precise_t<Stored>>{});
  }
}

UPSWEEP_RECURRENCE_IN(solve_slices, float)
UPSWEEP_RECURRENCE_IN(solve_slices, double)
UPSWEEP_RECURRENCE_IN(solve_slices, std::complex<float>)
UPSWEEP_RECURRENCE_IN(solve_slices, std::complex<double>)
UPSWEEP_RECURRENCE_IN(solve_slices, std::int64_t)
UPSWEEP_RECURRENCE_IN(solve_slices, std::uint64_t)

}  // namespace upsweep::detail::recurrence
