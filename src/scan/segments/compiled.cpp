// One thread's run of segments or of rows.
#include <upsweep/detail/scan/segments/compiled.hpp>

#include <cstdlib>

#include <upsweep/detail/scan/engine.hpp>

#include "scan/segments/flat_rows.hpp"
#include "scan/segments/slice_driver.hpp"
#include "simd/kernel.hpp"

namespace upsweep::detail {
namespace {

/// One slice of any length, by the plain scan's kernel.
template <class Order, class T>
void scan_any_slice(ports<T>& io, std::size_t length) {
  const simd::kernel<Order>& kernel = simd::kernel_for(Order{});
  const segment_job<T>& job = io.job;
  order::accumulator<Order> state({}, job.init);
  *io.out.next = job.empty;
  for (std::size_t count = 0; length > 0; length -= count) {
    count = std::min(length, port_strip<T>);
    io.in.want(count);
    T* const shifted = io.out.next + (job.output == segment_output::exclusive ? 1 : 0);
    kernel.scan(state, io.in.next, shifted, count);
    io.in.next += count;
    if (job.output == segment_output::total) {
      *io.out.next = shifted[count - 1];
    } else {
      io.out.advance(count);
    }
  }
  if (job.output == segment_output::total) io.out.advance(1);
}

template <class Op, class T>
slice_kernels<T> slice_kernels_for() {
  using Order = order::order_of<T, Op>;
  slice_kernels<T> kernels{batch_kernels_for(Order{}), {}, scan_any_slice<Order, T>};
  if constexpr (std::same_as<Order, order::product<double>>) {
    kernels.floats = float_product_batch_kernels();
  }
  return kernels;
}

/// Whether to write an output of `whole` elements past the caches.
template <class T>
bool streams(const segment_job<T>& job, std::size_t whole) {
  return bypasses_cache(whole * sizeof(T), port_strip<T> * sizeof(T)) &&
         job.out.packed() != nullptr && job.out.array.data != job.in.array.data;
}

template <class T>
[[gnu::noinline]] void scan_segment_run(const slice_kernels<T>& kernels, const segment_job<T>& job,
                                        const segment_table& table, std::size_t first,
                                        std::size_t last) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  const bool reduces = job.output == segment_output::total;
  const std::size_t begin = table.start(first);
  scan_slices(kernels, job, {begin, table.start(last) - begin}, reduces ? first : begin,
              streams(job, reduces ? table.size() : table.elements()), [&](const auto& take) {
                table.for_batches(first, last, [&](auto, const std::size_t* starts, auto count) {
                  take(slice_run::between(starts, count));
                });
              });
}

/// Scans rows in lanes where they are, if they are stored as E, and drops those that are done.
template <class E, class T>
void scan_rows_as_stored(row_kernel<E, T> kernel, const segment_job<T>& job, row_set& rows) {
  const E* const in = job.in.array.template as<E>();
  E* const out = job.out.array.template as<E>();
  if (kernel == nullptr || in == nullptr || out == nullptr || job.in.lift != nullptr ||
      std::abs(rows.in.step) != 1 || std::abs(rows.out.step) != 1) {
    return;
  }
  // A kernel may check its rows first, so they should stay in the level 1 cache.
  const std::size_t most = (order::tile_size / most_lanes / rows.length + 1) * most_lanes;
  while (rows.count >= most_lanes / 2) {
    const std::size_t count = rows.count < most + most_lanes / 2 ? rows.count : most;
    if (!kernel({{in + rows.in.start, rows.in.across, rows.in.step},
                 {out + rows.out.start, rows.out.across, rows.out.step},
                 rows.length,
                 count,
                 job.init,
                 job.output == segment_output::exclusive ? &job.empty : nullptr})) {
      return;
    }
    rows.in.start += static_cast<std::ptrdiff_t>(count) * rows.in.across;
    rows.out.start += static_cast<std::ptrdiff_t>(count) * rows.out.across;
    rows.count -= count;
  }
}

template <class T>
[[gnu::noinline]] void scan_row_run(const slice_kernels<T>& kernels, const segment_job<T>& job,
                                    row_set& rows) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  // scan_slices() would copy these, and chooses a kernel for the rest.
  const auto length = static_cast<std::ptrdiff_t>(rows.length);
  if (rows.in.across != length || rows.out.across != length || rows.in.step != 1 ||
      rows.out.step != 1 || job.in.array.data == job.out.array.data) {
    if constexpr (std::same_as<T, double>) scan_rows_as_stored(kernels.floats.rows, job, rows);
    scan_rows_as_stored(kernels.values.rows, job, rows);
    if (rows.count == 0) return;
  }
  flat_rows in{rows.in, rows.length}, out{rows.out, rows.length};
  if ((out.places.step < 0) != (out.places.across < 0)) {  // from the last row, they may join up
    for (row_places* places : {&in.places, &out.places}) {
      places->start += static_cast<std::ptrdiff_t>(rows.count - 1) * places->across;
      places->across = -places->across;
    }
  }
  const auto fetch = [&](auto first, auto count, T* to) { in.fetch(job.in, first, count, to); };
  const auto deliver = [&](auto first, auto count, const T* from) {
    out.deliver(job.out, first, count, from);
  };
  const segment_job<T> flat{job.output,
                            job.in.array.data != nullptr && in.evenly_spaced()
                                ? source<T>{in.within(job.in.array), {}, job.in.lift}
                                : source<T>{{}, fetch},
                            job.out.array.data != nullptr && out.evenly_spaced()
                                ? sink<T>{out.within(job.out.array)}
                                : sink<T>{{}, deliver},
                            job.init, job.empty};
  scan_slices(kernels, flat, {0, rows.count * rows.length}, 0, streams(flat, rows.whole),
              [&](const auto& take) {
                take(slice_run{nullptr, rows.length, rows.count});
              });
}

}  // namespace

template <class Op, class T>
void compiled_segments<Op, T, true>::run(const segment_job<T>& job, const segment_table& table,
                                         std::size_t first, std::size_t last) {
  scan_segment_run(slice_kernels_for<Op, T>(), job, table, first, last);
}

template <class Op, class T>
void compiled_segments<Op, T, true>::run(const segment_job<T>& job, row_set&& rows) {
  scan_row_run(slice_kernels_for<Op, T>(), job, rows);
}

template <class Op, class E>
bool scan_slices_directly(const slice_run& slices, std::size_t n, const E* in, E* out,
                          const E* init, bool exclusive, reversed_rows reversed) {
  if constexpr (batches_as_stored<Op, E>) {
    using C = compute_t<Op, E>;
    const batch_kernels<E, C>& kernels = []() -> auto& {
      if constexpr (std::same_as<E, C>) {
        return batch_kernels_for(order::order_of<C, Op>{});
      } else {
        return float_product_batch_kernels();
      }
    }
    ();
    if (kernels.slices == nullptr) return false;
    [[maybe_unused]] const arithmetic_scope<C> scope;
    const C first = init != nullptr ? *init : C();
    const C* const start = init != nullptr ? &first : nullptr;
    const C* const opening = exclusive ? start : nullptr;
    const auto across = static_cast<std::ptrdiff_t>(slices.length);
    const bool forwards = !reversed.in && !reversed.out;
    const bool by_rows = forwards ? slices.starts == nullptr &&
                                        kernels.suit_rows(slices.count, slices.length, exclusive)
                                  : kernels.rows != nullptr && slices.count >= most_lanes / 2;
    if (by_rows && kernels.rows({{in, across, reversed.in ? -1 : 1},
                                 {out, across, reversed.out ? -1 : 1},
                                 slices.length,
                                 slices.count,
                                 start,
                                 opening})) {
      return true;
    }
    if (in == out || !forwards) return false;
    if (!exclusive && !costly<Op, C>)
      return kernels.slices(slices, {in, out, n, n, start}) == slices.count;
    slice_run left = slices;
    return scan_directly(kernels, left, in, out, n, start, opening) == n;
  }
  return false;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T)                                                              \
  template struct compiled_segments<Op, T>;                                                     \
  template bool scan_slices_directly<Op>(const slice_run&, std::size_t, const T*, T*, const T*, \
                                         bool, reversed_rows);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
