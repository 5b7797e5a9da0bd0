// Checks a filter's arguments, and runs it in the order of order/filter.hpp.
#include <upsweep/algorithms/filter.hpp>

#include <list>
#include <optional>
#include <string>
#include <vector>

#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/operators/scope.hpp>

#include "algorithms/filters/in_runs.hpp"

namespace upsweep::detail::filters {
namespace {

namespace definition = order::filter;

/// A Task of in_sequence.hpp, less what needs kernels. The planner's second input is the state.
template <class T>
struct plain_filter {
  using number = T;
  static constexpr std::size_t inputs = 1;

  cascade<T> filter;
  channels<T> data;
  state_view<T> all_states;

  [[nodiscard]] std::size_t states() const { return filter.states(); }

  [[nodiscard]] state_view<T> states_of(std::size_t /*slice*/, const distances& start) const {
    state_view<T> view = all_states;
    if (view.data != nullptr) view.data += start.in[1];
    return view;
  }

  [[gnu::noinline]] void run_alone(const piece& part, const state_view<T>& outside) const {
    [[maybe_unused]] const arithmetic_scope<T> scope;
    room<T, most_states * sizeof(T)> own(states());
    T* const z = own.data();
    std::fill_n(z, states(), T(0));
    outside.for_each(0, states(), [&](std::size_t k, const T& state) { z[k] = state; });

    const source<T> x = channels<T>::moved(data.in[0], part.start.in[0]);
    const any_array y = channels<T>::moved(data.out, part.start.out).array;
    scratch<T, run_size> converted;
    const std::size_t end = part.first + part.rows;
    for (std::size_t first = part.first, since_poll = 0; first < end; first += run_size) {
      const std::size_t count = std::min(run_size, end - first);
      any_array from(x.array.address(first), x.array.type, x.array.step);
      if (from.as<T>() == nullptr) from = x.read(first, count, converted.values);
      const bool silent = *static_cast<const T*>(from.address(count - 1)) == T(0);
      run_line(from.as<T>(), from.step, count, z, static_cast<T*>(y.address(first)), y.step);
      if (silent) definition::come_to_rest(filter, z);
      if ((since_poll += count * states()) >= 8 * samples_between_polls) {
        since_poll = 0;
        parallel::interruption_point();
      }
    }
    outside.for_each(0, states(), [&](std::size_t k, T& state) { state = z[k]; });
  }

  void run_line(const T* x, std::ptrdiff_t x_step, std::size_t count, T* z, T* y,
                std::ptrdiff_t y_step) const {
    if constexpr (has_kernels<T>) {
      active_kernels<T>().filter_alone(filter, x, x_step, count, z, y, y_step);
    } else {
      for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(count); ++i) {
        y[i * y_step] = definition::step(filter, x[i * x_step], z);
      }
    }
  }
};

/// The whole Task. Only a run_scan needs the tables.
template <class T>
struct vector_filter : plain_filter<T> {
  using R = part_t<T>;
  using carry = definition::carry<T>;
  using plain_filter<T>::filter;

  const kernels<T>& kernel = active_kernels<T>();
  std::optional<definition::tables<T>> tables = {};

  void run(const R* const* in, std::size_t rows, R* z, R* out) const {
    kernel.filter(filter, in[0], rows, z, out);
  }

  void rest(const R* last_input, R* lane) const {
    if (kernel.get(last_input, 0) != T(0)) return;
    T z[most_states];
    for (std::size_t k = 0; k < filter.states(); ++k) z[k] = kernel.get(lane, k);
    definition::come_to_rest(filter, z);
    for (std::size_t k = 0; k < filter.states(); ++k) kernel.put(lane, k, z[k]);
  }

  [[nodiscard]] std::size_t total_rows() const { return filter.states() + 1; }

  void total(const R* const* in, double* totals) const {
    kernel.weigh(tables->weights.data(), filter.states(), in[0], totals);
  }

  void set(carry& between, const T* z) const { between.set(filter, z); }
  void get(const carry& between, T* z) const { between.get(filter, z); }

  bool skip(carry& between, const double* lane, std::size_t /*slice*/) const {
    scratch<at_least_double_t<T>, most_states> totals;
    for (std::size_t k = 0; k < filter.states(); ++k) totals.values[k] = kernel.get(lane, k);
    const double reach = definition::size_of(kernel.get(lane, filter.states()));
    return between.skip(filter, *tables, totals.values, reach);
  }

  void rest(const R* last_input, carry& between) const {
    if (kernel.get(last_input, 0) == T(0)) between.come_to_rest(filter);
  }
};

/// Some stages, over all the samples. Making one allocates all that it needs, and writes nothing.
template <class T>
class pass {
  using task_type = std::conditional_t<has_kernels<T>, vector_filter<T>, plain_filter<T>>;

 public:
  /// `of_stage` is the layout of a stage's part of `state`, which may be null.
  pass(threads limit, const cascade<T>& filter, const placed_layout& x, element_type type_of_x,
       const strided<T>& y, axis along, const layout& of_stage, T* state)
      : limit_(limit),
        slices_(along.index, y.layout(), {&x.form, state != nullptr ? &of_stage : nullptr}),
        task_{plain_filter<T>{
            filter,
            {{{{x.data, type_of_x, slices_.step.in[0]}}}, {{y.data(), slices_.step.out}}, slices_},
            {state, slices_.across.in[1], filter.order,
             of_stage.strides[of_stage.dimension(along.index)],
             static_cast<std::ptrdiff_t>(of_stage.count)}}} {
    if constexpr (has_kernels<T>) {
      const std::size_t head = definition::head_size(filter);
      if (has_runs(slices_.length, head)) task_.tables = definition::tables<T>::of(filter);
      if (task_.tables) scan_.emplace(limit, task_, head);
    }
  }

  void run(function_ref<void()> get_pages) {
    if constexpr (has_kernels<T>) {
      if (scan_) return scan_->run(get_pages);
    }
    if (get_pages) get_pages();
    run_in_sequence(limit_, task_, 0, slices_.length);
  }

 private:
  threads limit_;
  slice_set slices_;
  task_type task_;
  std::optional<std::conditional_t<has_kernels<T>, run_scan<task_type>, bool>> scan_;
};

template <class T>
void check_coefficients(const cascade<T>& filter) {
  if (filter.stages == 0) refuse("a filter needs at least one section");
  for (std::size_t stage = 0; stage < filter.stages; ++stage) {
    if (filter.a(stage)[0] == T(1)) continue;
    refuse(
        ("a0 of section " + std::to_string(stage) + " is not 1: divide the section by it").c_str());
  }
}

}  // namespace

template <class T>
void filter_slices(threads limit, const cascade<T>& filter, const placed_layout& x,
                   element_type type_of_x, const strided<T>& y, axis along, std::span<T> state,
                   function_ref<void()> get_pages) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  check_coefficients(filter);
  const placed_layout out = y.layout().over(y.data());
  check_same_view_or_apart(x, out);
  const std::size_t scanned = y.layout().dimension(along.index);
  short_list<std::size_t> shape = y.shape();
  shape[scanned] = filter.order;
  const layout of_stage(shape);
  const std::size_t state_size = filter.stages * of_stage.count;
  if (!state.empty() && state.size() != state_size) {
    refuse_size("the state", state.size(), state_size);
  }
  if (y.size() == 0) return;
  const byte_range held = byte_range_of(state.data(), state.size());
  const byte_range rows = byte_range_of(filter.b(0), filter.b(filter.stages) - filter.b(0));
  if (!apart(held, x.bytes()) || !apart(held, out.bytes()) || !apart(held, rows)) {
    refuse("the state overlaps the samples or the sections");
  }
  if (!apart(rows, out.bytes())) refuse("the output overlaps the sections");

  const std::size_t most = std::max<std::size_t>(most_states / filter.order, 1);
  const auto for_passes = [&](T* states, const auto& make) {
    for (std::size_t first = 0; first < filter.stages; first += most) {
      const cascade<T> stages{filter.b(first), std::min(most, filter.stages - first), filter.order,
                              filter.as_lfilter};
      make(limit, stages, first == 0 ? x : out, first == 0 ? type_of_x : element_of<T>, y, along,
           of_stage, states != nullptr ? states + first * of_stage.count : nullptr);
    }
  };
  const cascade<T> one_stage{filter.b(0), 1, filter.order, filter.as_lfilter};
  if (!has_runs(y.shape()[scanned], definition::head_size(one_stage))) {
    return for_passes(state.empty() ? nullptr : state.data(),
                      [&](const auto&... arguments) { pass<T>(arguments...).run(get_pages); });
  }
  std::vector<T> dropped(state.empty() ? state_size : 0);  // a run_scan keeps its states there
  std::list<pass<T>> passes;
  for_passes(state.empty() ? dropped.data() : state.data(),
             [&](const auto&... arguments) { passes.emplace_back(arguments...); });
  for (pass<T>& each : passes) each.run(get_pages);
}

template decltype(filter_slices<float>) filter_slices<float>;
template decltype(filter_slices<double>) filter_slices<double>;
template decltype(filter_slices<long double>) filter_slices<long double>;
template decltype(filter_slices<std::complex<float>>) filter_slices<std::complex<float>>;
template decltype(filter_slices<std::complex<double>>) filter_slices<std::complex<double>>;
template decltype(filter_slices<std::complex<long double>>)
    filter_slices<std::complex<long double>>;

}  // namespace upsweep::detail::filters
