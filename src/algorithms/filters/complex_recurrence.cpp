// Finds each slice's handover, and runs what comes before it as a filter's runs are run.
#include "algorithms/filters/complex_recurrence.hpp"

#include <mutex>
#include <new>
#include <vector>

#include <upsweep/order/complex_recurrence.hpp>

#include "algorithms/filters/in_runs.hpp"

namespace upsweep::detail::filters {
namespace {

namespace complex_rule = order::complex_recurrence;
using recurrence::of_a;
using recurrence::of_b;

/// A Task of in_runs.hpp.
template <class T>
struct complex_task {
  using number = T;
  using R = part_t<T>;
  using carry = complex_rule::wide;
  static constexpr std::size_t inputs = 2;

  const channels<T>& data;
  T* all_states;
  const std::size_t* handovers;  // 0 for a slice that follows the loop throughout
  const kernels<T>& kernel = active_kernels<T>();

  static constexpr std::size_t states() { return 1; }
  static constexpr std::size_t total_rows() { return 3; }

  [[nodiscard]] state_view<T> states_of(std::size_t slice, const distances& /*start*/) const {
    return {all_states + slice, 1};
  }

  void run_alone(const piece& part, const state_view<T>& state) const {
    const recurrence::problem<T> line = problem_at(data, part.start);
    *state.data =
        recurrence::run_loop<T>({line}, line.y, part.first, part.first + part.rows, *state.data);
  }

  /// Adjacent slices need no bundles.
  [[nodiscard]] bool run_in_place(const piece& part, const state_view<T>& state) const {
    const recurrence::problem<T> line = problem_at(data, part.start);
    if (!data.slices.adjacent() || part.lanes < recurrence::most_lanes<T> ||
        !recurrence::lies_in_arrays<T>({line}, line.y.array)) {
      return false;
    }
    const std::size_t height = samples_between_polls / part.lanes + 1, end = part.first + part.rows;
    for (std::size_t first = part.first; first < end; first += height) {
      parallel::interruption_point();
      auto rows = recurrence::slice_of(line, line.y.array, first, std::min(first + height, end));
      rows.across = data.slices.across;
      rows.width = part.lanes;
      recurrence::active_slice_kernels<T>().loop(rows, {state.data, 1}, 1, {});
      std::copy_n(rows.last_outputs().values, part.lanes, state.data);
    }
    return true;
  }

  /// Only scalar code can turn a NaN that arises here into an infinity.
  void run(const R* const* in, std::size_t rows, R* state, R* out) const {
    scratch<R, widest_row_bytes / sizeof(R)> entering;
    std::copy_n(state, kernel.pitch(), entering.values);
    kernel.recur(in[of_a], in[of_b], rows, state, out);
    for (std::size_t lane = 0; lane < kernel.lanes(); ++lane) {
      if (!is_lost(kernel.get(state + lane, 0))) continue;
      T y = kernel.get(entering.values + lane, 0);
      if (is_lost(y)) continue;
      for (std::size_t i = 0; i < rows; ++i) {
        y = times(kernel.get(in[of_a] + lane, i), y) + kernel.get(in[of_b] + lane, i);
        kernel.put(out + lane, i, y);
      }
      kernel.put(state + lane, 0, y);
    }
  }

  void total(const R* const* in, double* totals) const {
    kernel.compose(in[of_a], in[of_b], totals);
  }

  static void set(carry& between, const T* y) { between = *y; }
  static void get(const carry& between, T* y) { *y = static_cast<T>(between); }

  bool skip(carry& between, const double* lane, std::size_t slice) const {
    const complex_rule::run_totals run{kernel.get(lane, 0), kernel.get(lane, 1),
                                       kernel.get(lane, 2)};
    return handovers[slice] != 0 && run.skip<T>(between);
  }

  template <class State>
  static void rest(const R* /*last_input*/, State&& /*state*/) {}

  static bool is_lost(const T& y) { return std::isnan(y.real()) && std::isnan(y.imag()); }

  static recurrence::problem<T> problem_at(const channels<T>& all, const distances& start,
                                           T initial = 0) {
    return {all.moved(all.in[of_a], start.in[of_a]), all.moved(all.in[of_b], start.in[of_b]),
            all.moved(all.out, start.out), all.slices.length, initial};
  }
};

/// The first of `count` coefficients from number `first` that grows, or the end of those.
template <class T>
std::size_t first_growth(const source<T>& a, std::size_t first, std::size_t count) {
  recurrence::scratch<T> room;
  for (const std::size_t end = first + count; first < end;) {
    if (const T* values = a.packed()) {
      first += active_kernels<T>().count_decaying(values + first, end - first);
    }
    const std::size_t taken = std::min(std::size(room.values), end - first);
    const T* const values = a.read(first, taken, room.values);
    const auto kept = static_cast<std::size_t>(
        std::find_if(values, values + taken, complex_rule::grows<T>) - values);
    first += kept;
    if (kept < taken) break;
  }
  return first;
}

/// Whether the first run shows that a slice is the plain loop's.
template <class T>
bool hands_over_at_once(const source<T>& a) {
  complex_rule::run_totals run;
  recurrence::scratch<T> room;
  for (std::size_t first = 0; first < run_size; first += std::size(room.values)) {
    const T* const values = a.read(first, std::size(room.values), room.values);
    for (std::size_t i = 0; i < std::size(room.values); ++i) {
      if (complex_rule::grows(values[i])) return true;
      run.push(values[i], 0);
    }
  }
  return !run.forgets_errors<T>();
}

/// Each slice's handover, or its length. One that comes before any state is regrouped counts as 0.
template <class T>
std::vector<std::size_t> find_handovers(threads limit, const channels<T>& data) {
  const slice_set& slices = data.slices;
  const auto factors = [&](const distances& start) {
    return data.moved(data.in[of_a], start.in[of_a]);
  };
  std::vector<std::size_t> found(slices.count);
  for (std::size_t j = 0; j < slices.count; ++j) {
    found[j] = hands_over_at_once(factors(slices.start(j))) ? 0 : slices.length;
  }
  const bool constant = data.in[of_a].array.data != nullptr && data.in[of_a].array.step == 0;
  if (constant || std::ranges::max(found) == 0) return found;

  // A range is a few rows of every slice, or many of one.
  const bool by_rows =
      slices.width > 1 && std::abs(slices.across.in[of_a]) < std::abs(slices.step.in[of_a]);
  const std::size_t width = by_rows ? slices.width : 1;
  const std::size_t height = std::max<std::size_t>(samples_between_polls / width, 1);
  const std::size_t bands = (slices.length + height - 1) / height;
  std::mutex guard;
  const auto search = [&](std::size_t index, std::size_t /*end*/) {
    const simd::ieee_scope scope;
    const std::size_t slice = index / bands * width, first = index % bands * height;
    const std::size_t end = std::min(first + height, slices.length);
    const source<T> a = factors(slices.start(slice));
    std::vector<std::size_t> firsts(width, end);
    const std::ptrdiff_t gap = slices.across.in[of_a];
    const auto row_at = [&](std::size_t i) {
      return source<T>{{a.array.address(i), a.array.type, gap}};
    };
    std::size_t i = first;
    if (!by_rows) {
      firsts[0] = first_growth(a, first, end - first);
    } else if (a.array.step == gap * static_cast<std::ptrdiff_t>(width)) {
      // Rows with no gaps between them are searched as one line, up to the first growth.
      i += first_growth(row_at(first), 0, (end - first) * width) / width;
    }
    for (; by_rows && i < end; ++i) {
      const source<T> row = row_at(i);
      for (std::size_t j = 0; j < width; ++j) {
        if (firsts[j] == end && (j = first_growth(row, j, width - j)) < width) {
          firsts[j] = std::min(firsts[j], i);
        }
      }
    }
    const std::lock_guard lock(guard);
    for (std::size_t j = 0; j < width; ++j) {
      const std::size_t handover = has_runs(firsts[j], complex_rule::head_size) ? firsts[j] : 0;
      if (firsts[j] < end) found[slice + j] = std::min(found[slice + j], handover);
    }
  };
  parallel::for_ranges(limit, slices.count / width * bands, 1, search);
  return found;
}

/// One slice, which hands over at `handover` > 0. Without memory it still finishes, slowly.
template <class T>
void solve_up_to(threads limit, const recurrence::problem<T>& line, std::size_t handover) {
  // The loop's state there is found first, since the outputs may replace the inputs.
  const T resumed =
      handover < line.size ? recurrence::run_loop<T>({line}, {}, 0, handover, line.initial) : T(0);
  const layout form({handover});
  const slice_set slices(0, form, {&form, &form});
  const channels<T> data{{line.b, line.a}, line.y, slices};
  T state = line.initial;
  const complex_task<T> task{data, &state, &handover};
  std::optional<run_scan<complex_task<T>>> scan;
  try {
    scan.emplace(limit, task, complex_rule::head_size);
  } catch (const std::bad_alloc&) {
    complex_rule::accumulator<T> slowly(line.initial);
    return recurrence::equations<T>{line}.transform(line.y, 0, line.size, [&](const auto& row) {
      if constexpr (requires { row.a; }) return slowly.push(row.a, row.b);
      return T(0);
    });
  }
  scan->run();
  recurrence::run_loop<T>({line}, line.y, handover, line.size, resumed);
}

}  // namespace

template <class T>
bool solve_long(threads limit, const recurrence::problem<T>& task) {
  if (!has_runs(task.size, complex_rule::head_size) || task.y.drops()) return false;
  const layout form({task.size});
  const slice_set slices(0, form, {&form, &form});
  const std::size_t handover = find_handovers<T>(limit, {{task.b, task.a}, task.y, slices})[0];
  if (handover != 0) solve_up_to(limit, task, handover);
  return handover != 0;
}

template <class T>
bool solve_long_slices(threads limit, any_array a, any_array b, any_array y,
                       const slice_set& slices, recurrence::entering_states<T> initial) {
  if (!has_runs(slices.length, complex_rule::head_size) || slices.count == 0) return false;
  a.step = slices.step.in[of_a];
  b.step = slices.step.in[of_b];
  y.step = slices.step.out;
  const channels<T> data{{{b}, {a}}, {y}, slices};
  const std::vector<std::size_t> handovers = find_handovers(limit, data);
  if (std::ranges::max(handovers) == 0) return false;

  // A slice that hands over late is solved alone first, and laid over what the others leave there.
  const auto late = [&](std::size_t j) {
    return handovers[j] != 0 && handovers[j] < slices.length;
  };
  std::vector<T> states(slices.count), aside;
  for (std::size_t j = 0; j < slices.count; ++j) {
    states[j] = initial[j];
    if (!late(j)) continue;
    aside.resize(aside.size() + slices.length);
    auto line = complex_task<T>::problem_at(data, slices.start(j), initial[j]);
    line.y = {&aside[aside.size() - slices.length]};
    solve_up_to(limit, line, handovers[j]);
  }
  const complex_task<T> task{data, states.data(), handovers.data()};
  if (aside.size() < slices.count * slices.length)
    run_scan(limit, task, complex_rule::head_size).run();
  for (std::size_t j = 0, at = 0; j < slices.count; ++j) {
    if (!late(j)) continue;
    data.moved(data.out, slices.start(j).out).write(0, slices.length, &aside[at]);
    at += slices.length;
  }
  return true;
}

UPSWEEP_RECURRENCE_IN(solve_long, std::complex<float>)
UPSWEEP_RECURRENCE_IN(solve_long, std::complex<double>)
UPSWEEP_RECURRENCE_IN(solve_long_slices, std::complex<float>)
UPSWEEP_RECURRENCE_IN(solve_long_slices, std::complex<double>)

}  // namespace upsweep::detail::filters
