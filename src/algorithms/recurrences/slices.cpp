// Checks a recurrence along an axis, and offers its kernels to the axis planner.
#include <upsweep/algorithms/recurrence_axis.hpp>

#include <vector>

#include "algorithms/filters/complex_recurrence.hpp"
#include "algorithms/recurrences/panels.hpp"
#include "parallel/openmp.hpp"

namespace upsweep::detail::recurrence {
namespace {

// The elements that repay waking a thread: about 50 us of work.
template <class T>
constexpr std::size_t steps_per_thread = regroupable<T> ? 1 << 17 : 1 << 16;

// Lent threads are awake, and have the inputs that they have just made in their own caches. This is
// what PyTorch gives each in its own operators.
constexpr std::size_t steps_per_lent_thread = 1 << 15;

// The plain loop on whole vectors runs at the speed of the cache, and threads that may not share
// one gain only from this much output each.
constexpr std::size_t cached_bytes_per_thread = std::size_t{3} << 20;

// Threads that share the pages of a row fetch each other's cache lines. Only waiting for memory
// costs more.
constexpr std::size_t page_bytes = 4096;
constexpr std::size_t uncached_bytes = std::size_t{16} << 20;

// The plain loop reads the row before, which should still be in cache.
constexpr std::size_t widest_bytes = 8 * page_bytes;

/// Whether a call is too small to share out, and its slices are one stack of sheets.
template <class T>
bool is_one_panel(const slice_set& slices, std::size_t share = steps_per_thread<T>) {
  const std::size_t elements = slices.count * slices.length;
  return elements > 0 && elements <= share && slices.count == slices.depth * slices.width;
}

}  // namespace

template <class T>
void solve_panels(threads limit, const axis_recurrence<T>& task) {
  const slice_set& slices = task.slices;
  if constexpr (complex_number<T>) {
    if (filters::solve_long_slices(limit, task.a, task.b, task.y, slices, task.initial)) {
      for (std::size_t j = 0; task.after_block && j < slices.count; j += slices.width) {
        const std::ptrdiff_t at = slices.start(j).out;
        task.after_block({task.y.template as<T>() + at, slices.step.out, slices.across.out,
                          slices.length, slices.width, j, 0, at});
      }
      return;
    }
  }
  const bool lent = parallel::openmp_threads::current != nullptr;
  const std::size_t share = lent ? steps_per_lent_thread : steps_per_thread<T>;
  if (is_one_panel<T>(slices, share)) {
    return task.solve_panel({0, slices.width, {}, threads(1), slices.depth});
  }
  const auto solve_panel = [&task](const panel& part) { task.solve_panel(part); };
  const bool regroups = regroupable<T> && slices.length > rule::head_size;
  // Half a vector of long slices keeps a thread busy.
  axis_kernels kernels{.by_slice = {.run = solve_panel,
                                    .share = share,
                                    .in_ieee_mode = !std::integral<T>,
                                    .unit = regroups ? 4U : 1U,
                                    .most_width = regroups ? most_lanes<T> : 0,
                                    .takes_sheets = true},
                       .few_per_thread = complex_number<T> ? 0 : 4};
  const bool cached = slices.count * slices.length < uncached_bytes / sizeof(T);
  kernels.interleaved = kernels.by_slice;
  kernels.interleaved.least_width = 2;
  kernels.interleaved.unit = (cached ? page_bytes : page_bytes / 4) / sizeof(T);
  kernels.interleaved.most_width = regroups ? panel_state<T>::capacity : widest_bytes / sizeof(T);
  if constexpr (regroupable<T>) {
    kernels.adjacent = kernels.interleaved;
    if (!lent && !regroups && slices.width >= 2 * most_lanes<T>) {
      kernels.adjacent.share = cached_bytes_per_thread / sizeof(T);
    }
  }
  share_panels(limit, slices, kernels);
}

template void solve_panels(threads, const axis_recurrence<float>&);
template void solve_panels(threads, const axis_recurrence<double>&);
template void solve_panels(threads, const axis_recurrence<std::complex<float>>&);
template void solve_panels(threads, const axis_recurrence<std::complex<double>>&);

namespace {

/// Each slice's initial value. They are copied, so that they may be part of the output: its last
/// row from an earlier call, say.
template <class T>
class initial_values {
 public:
  template <class Stored>
  initial_values(const operand<Stored>& initial, const layout& out, axis along) {
    const std::size_t scanned = out.dimension(along.index);
    bool fits = initial.form->shape.size() == out.shape.size();
    for (std::size_t k = 0; fits && k < out.shape.size(); ++k) {
      fits = initial.form->shape[k] == (k == scanned ? 1 : out.shape[k]);
    }
    if (!fits) {
      refuse("the initial values need the shape of the output, but with length 1 along the axis");
    }
    const slice_set slices(along.index, out, {initial.form});
    if (slices.count > strip_length<T>) many_.resize(slices.count);
    T* to = many_.empty() ? few_.values : many_.data();
    for (std::size_t first = 0; first < slices.count; first += slices.width) {
      const Stored* const sheet = initial.data + slices.start(first).in[0];
      for (std::ptrdiff_t j = 0; j < static_cast<std::ptrdiff_t>(slices.width); ++j) {
        *to++ = sheet[j * slices.across.in[0]];
      }
    }
  }

  [[nodiscard]] const T* data() const { return many_.empty() ? few_.values : many_.data(); }

 private:
  scratch<T> few_;
  std::vector<T> many_;
};

/// `d`, read a field at a time. A wider load would wait for the stores that have just set them.
distances field_by_field(const distances& d) {
  std::ptrdiff_t out = d.out, first = d.in[0], second = d.in[1];
  asm("" : "+r"(out), "+r"(first), "+r"(second));
  return {out, {first, second}};
}

/// A call, computed in T.
template <class T, class Stored>
[[gnu::noinline]] void solve_in(threads limit, const operand<Stored>& a, const operand<Stored>& b,
                                const strided<Stored>& y, axis along,
                                const operand<Stored>& initial, const slice_set& slices,
                                bool in_place) {
  const T numbers[] = {static_cast<T>(a.number), static_cast<T>(b.number),
                       static_cast<T>(initial.number)};
  const auto solve_from = [&](entering_states<T> states) {
    solve_panels<T>(limit, {a.form != nullptr ? any_array(a.data) : any_array(&numbers[0]),
                            b.form != nullptr ? any_array(b.data) : any_array(&numbers[1]),
                            y.data(), in_place, slices, states});
  };
  if (initial.form == nullptr) return solve_from({&numbers[2], 0});
  solve_from({initial_values<T>(initial, y.layout(), along).data(), 1});
}

}  // namespace

template <class T>
void solve_slices(threads limit, const operand<T>& a, const operand<T>& b, const strided<T>& y,
                  axis along, const operand<T>& initial) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  const placed_layout out = y.layout().over(y.data());
  bool in_place = a.form != nullptr && check_same_view_or_apart(a.form->over(a.data), out);
  in_place |= b.form != nullptr && check_same_view_or_apart(b.form->over(b.data), out);
  const slice_set slices(along.index, y.layout(), {b.form, a.form});
  const T numbers[] = {static_cast<T>(a.number), static_cast<T>(b.number),
                       static_cast<T>(initial.number)};
  if constexpr (!std::same_as<T, precise_t<T>>) {
    const auto kept = [](T narrow, precise_t<T> number) {
      return precise_t<T>(narrow) == number || fits<T>(number);
    };
    if (!kept(numbers[0], a.number) || !kept(numbers[1], b.number) ||
        !kept(numbers[2], initial.number)) {
      return solve_in<precise_t<T>>(limit, a, b, y, along, initial, slices, in_place);
    }
  }
  // A short call takes about as long as the layers below would.
  if (slices.length <= rule::head_size && is_one_panel<T>(slices) && initial.form == nullptr) {
    using C = compute_type<T>;
    const C* const number = reinterpret_cast<const C*>(numbers);
    const panel_rows<C> rows{a.form != nullptr ? reinterpret_cast<const C*>(a.data) : number,
                             b.form != nullptr ? reinterpret_cast<const C*>(b.data) : number + 1,
                             reinterpret_cast<C*>(y.data()),
                             field_by_field(slices.step),
                             field_by_field(slices.across),
                             slices.length,
                             slices.width};
    if (regroupable<T> && slices.count == 1) return void(loop_down(rows, number[2]));
    return active_slice_kernels<C>().loop(rows, {number + 2, 0}, slices.depth, slices.between);
  }
  solve_in<compute_type<T>>(limit, a, b, y, along, initial, slices, in_place);
}

UPSWEEP_RECURRENCE_IN(solve_slices, float)
UPSWEEP_RECURRENCE_IN(solve_slices, double)
UPSWEEP_RECURRENCE_IN(solve_slices, std::complex<float>)
UPSWEEP_RECURRENCE_IN(solve_slices, std::complex<double>)
UPSWEEP_RECURRENCE_IN(solve_slices, std::int64_t)
UPSWEEP_RECURRENCE_IN(solve_slices, std::uint64_t)

}  // namespace upsweep::detail::recurrence
