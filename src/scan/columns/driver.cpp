// Runs a column kernel on a panel or a small call: on the caller's memory if it can.
#include <upsweep/detail/scan/columns.hpp>

#include <utility>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/copy.hpp>

#include "scan/columns/column_set.hpp"

namespace upsweep::detail {
namespace column_driver {
namespace {

/// The kernel for Op on elements of E. A complex sum is the sums of its parts.
template <class Op, class E>
const column_kernel& kernel_on() {
  if constexpr (exact_on<Op, E>) {
    return *simd::exact_columns<Op, E>();
  } else {
    return *simd::rounding_columns<Op, std::conditional_t<std::same_as<Op, plus>, part_t<E>, E>>();
  }
}

/// Apart, so that a small job pays nothing for this frame.
template <class E>
[[gnu::noinline]] void run_with_state(const column_kernel& kernel, column_job& job, bool streams) {
  const bool needs_state = job.length > band_rows || job.init[0] != nullptr || streams;
  line_room state(needs_state ? lines_for(kernel.state_size(job.width)) : 0);
  job.state = state.data();
  align<E>(job, streams);
  kernel.run(job);
  if (streams) simd::finish_streaming();
}

/// An exclusive scan must not be in place.
template <class E, class C>
[[gnu::always_inline]] inline void scan_in_situ(const column_kernel& kernel, const column_set& set,
                                                const E* x, E* y, const C* first) {
  if (set.exclusive) fill_first_rows(y, set.outputs, set.sheets, set.width, first);
  column_job job = set.job<E>(set.inputs.in(x), set.outputs.from(0, set.shift()).in(y));
  if (!set.streams && job.is_small()) {
    const std::size_t taken = kernel.run_small(job);
    if ((job.sheets -= taken) == 0) return;
    job.in.data = job.in.row(taken, 0);
    job.out.data = job.out.row(taken, 0);
  }
  job.prefetches = set.prefetches;
  run_with_state<E>(kernel, job, set.streams);
}

/// A panel, whose outputs are taken to be of E.
template <class E, class C>
column_set columns_of(const slice_set& slices, const panel& part, const column_call<C>& call) {
  const std::size_t bytes = slices.count * slices.length * sizeof(E);
  const std::size_t row_bytes = part.width * sizeof(E);
  // Rows that lie end to end make one run, but the narrowest are bound by arithmetic.
  const bool joined =
      std::cmp_equal(std::abs(slices.step.out), part.width) && row_bytes >= 2 * cache_line;
  const bool large = bypasses_cache(bytes, joined ? row_bytes * slices.length : row_bytes);
  // The processor's own prefetching follows neither the order in which narrow rows are read, nor
  // masked loads and stores.
  const bool prefetches = bytes >= cached_bytes && part.width * sizeof(C) > cache_line / 2 &&
                          row_bytes < simd::wide_row_bytes;
  return {{part.start.in[0], slices.step.in[0], slices.between.in[0], slices.across.in[0]},
          {part.start.out, slices.step.out, slices.between.out, slices.across.out},
          part.sheets,
          slices.length,
          part.width,
          column_init(call.init),
          call.first != nullptr,
          large && !call.out.in_place && slices.across.out == 1,
          prefetches};
}

/// Scans a panel if `kernel`, which is for elements of E, needs neither array converted.
template <class E, class C>
[[gnu::noinline]] bool try_in_situ(const column_kernel& kernel, const slice_set& slices,
                                   const panel& part, const column_call<C>& call) {
  const E* const x = call.in.array.template as<E>();
  E* const y = call.out.array.template as<E>();
  if (x == nullptr || y == nullptr || call.in.lift != nullptr) return false;
  if (slices.across.in[0] != 1 || slices.across.out != 1) return false;
  if (call.out.in_place && call.first != nullptr) return false;
  const column_set set = columns_of<E>(slices, part, call);
  if (set.streams && !set.has_whole_lines<E>()) {
    const E first = set.exclusive ? static_cast<E>(*call.first) : E();
    scan_through_buffers<E>(kernel, set, {call.in.array}, {call.out.array}, &first);
  } else {
    scan_in_situ(kernel, set, x, y, call.first);
  }
  return true;
}

template <class C>
[[gnu::noinline]] void scan_panel(const column_kernel& kernel, const slice_set& slices,
                                  const panel& part, const column_call<C>& call) {
  if (try_in_situ<C>(kernel, slices, part, call)) return;
  scan_through_buffers(kernel, columns_of<C>(slices, part, call), call.in, call.out, call.first);
}

template <class C, class E>
[[gnu::noinline]] void scan_small(const column_kernel& kernel, const small_call& call, const E* x,
                                  E* y, const E* init, bool exclusive) {
  [[maybe_unused]] const arithmetic_scope<C> scope;
  const C initial = init != nullptr ? *init : C();
  const panel_places rows{0, call.out_step, static_cast<std::ptrdiff_t>(call.length * call.width)};
  const column_init before(init != nullptr ? &initial : nullptr);
  scan_in_situ(kernel, {rows, rows, call.sheets(), call.length, call.width, before, exclusive}, x,
               y, &initial);
}

}  // namespace
}  // namespace column_driver

template <class Op, class C>
void scan_columns(const slice_set& slices, const panel& part, const column_call<C>& call) {
  using namespace column_driver;
  if constexpr (has_kernel<Op, C>) {
    [[maybe_unused]] const arithmetic_scope<C> scope;
    if constexpr (std::same_as<Op, multiplies> && std::same_as<C, double>) {
      if (try_in_situ<float>(kernel_on<Op, float>(), slices, part, call)) return;
    }
    scan_panel(kernel_on<Op, C>(), slices, part, call);
  }
}

template <class Op, class E>
void scan_small_columns(const small_call& call, const E* x, E* y, const E* init, bool exclusive) {
  using namespace column_driver;
  if constexpr (std::same_as<canonical_t<Op, E>, Op> && scans_in_situ<Op, E, E, E>) {
    if constexpr (std::same_as<E, float> || has_kernel<Op, E>) {
      scan_small<compute_t<Op, E>>(kernel_on<Op, E>(), call, x, y, init, exclusive);
    }
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, C)                                                       \
  template void scan_columns<Op>(const slice_set&, const panel&, const column_call<C>&); \
  template void scan_small_columns<Op>(const small_call&, const C*, C*, const C*, bool);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
