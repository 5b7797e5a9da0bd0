// One thread's run of segments, through the vector kernels.
#include "simd/targets.hpp"

#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/copy.hpp>

#include "scan/segments/ports.hpp"
#include "simd/kernel.hpp"

#include "simd/each_target.hpp"

#include "scan/segments/short_segments-inl.hpp"

#if HWY_ONCE
namespace upsweep::detail {
namespace {

/// One segment of any length, by the plain scan's kernel.
template <class Order, class T>
void scan_segment(const simd::kernel<Order>& kernel, ports<T>& io, std::size_t length) {
  const segment_job<T>& job = io.job;
  order::accumulator<Order> state({}, job.init);
  const auto advance = [&io](std::size_t count) {
    io.out.next += count;
    if (io.out.next >= io.out.full()) io.out.next = io.out.flush(io.out.next);
  };
  *io.out.next = job.empty;
  for (std::size_t count = 0; length > 0; length -= count) {
    count = std::min(length, port_strip);
    if (static_cast<std::size_t>(io.in.end - io.in.next) < count) {
      io.in.next = io.in.refill(io.in.next);
    }
    T* const shifted = io.out.next + (job.output == segment_output::exclusive ? 1 : 0);
    kernel.scan(state, io.in.next, shifted, count);
    io.in.next += count;
    if (job.output == segment_output::total) {
      *io.out.next = shifted[count - 1];
    } else {
      advance(count);
    }
  }
  if (job.output == segment_output::total) advance(1);
}

}  // namespace

template <class Op, class T>
void compiled_segments<Op, T, true>::run(const segment_job<T>& job, const segment_table& table,
                                         std::size_t first, std::size_t last) {
  using namespace simd;
  const ieee_scope scope;
  const auto& kernel = kernel_for(order::order_of<T, Op>{});

  const bool reduces = job.output == segment_output::total;
  const std::size_t outputs = reduces ? table.size() : table.elements();
  const bool bypass = job.out.packed() != nullptr && job.out.array.data != job.in.array.data &&
                      bypasses_cache(outputs * sizeof(T), port_strip * sizeof(T));
  const std::size_t begin = table.start(first);
  ports<T> io{job, {job.in, begin, table.start(last)}, {job.out, reduces ? first : begin, bypass}};
  table.for_batches(first, last, [&](std::size_t, const std::size_t* starts, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) {
      if constexpr (has_row_kernel<Op, T>) {
        k += UPSWEEP_DISPATCH(short_segments<Op(T)>::run)(io, starts + k, count - k);
      }
      if (k < count) scan_segment(kernel, io, starts[k + 1] - starts[k]);
    }
  });
  io.out.finish();
  if (bypass) finish_streaming();
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template struct compiled_segments<Op, T>;
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::detail
#endif
