// Scans and reductions of one array that is split over the ranks, in rank order.
//
// Parts may have any sizes, zero included. The results have the bits that one process would give
// on the whole array, and the arguments and indices mean what they do there; every rank passes the
// same `op` and `init`. A rank reads its part twice and writes it once, and receives only summaries
// and less than a tile of elements, in O(log ranks) rounds. A bad argument on any rank throws on
// all of them before anything is written, and an operator's exception leaves no rank waiting.
#pragma once

#include <memory>
#include <utility>

#include <upsweep/detail/mpi/part_state.hpp>
#include <upsweep/mpi/communicator.hpp>
#include <upsweep/scan/scan.hpp>

namespace upsweep::mpi {

template <input_array In, output_array Out, scan_operator<In, Out> Op = plus>
void inclusive_scan(threads limit, communicator& comm, In&& x, Out&& y, Op op = {}) {
  detail::scan_split_range(limit, comm, x, y, std::move(op), detail::no_init<scan_t<In, Out, Op>>,
                           false);
}

template <input_array In, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void inclusive_scan(threads limit, communicator& comm, In&& x, Out&& y, Op op, const Init& init) {
  detail::from_init<In, Out, Op>(init, false, [&](const auto& start) {
    detail::scan_split_range(limit, comm, x, y, std::move(op), std::addressof(start), false);
  });
}

template <input_array In, output_array Out, class Op = plus, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void exclusive_scan(threads limit, communicator& comm, In&& x, Out&& y, const Init& init,
                    Op op = {}) {
  detail::from_init<In, Out, Op>(init, true, [&](const auto& start) {
    detail::scan_split_range(limit, comm, x, y, std::move(op), std::addressof(start), true);
  });
}

/// Every rank gets the total.
template <input_array In, reduce_operator<In> Op = plus>
[[nodiscard]] reduce_t<In, Op> reduce(threads limit, communicator& comm, In&& x, Op op = {}) {
  return detail::lower<reduce_t<In, Op>, Op>(
      detail::reduce_split_range(limit, comm, x, op, detail::no_init<detail::fold_t<In, Op>>));
}

template <input_array In, class Op, class Init = reduce_t<In, Op>>
requires reduce_operator<Op, In, Init>
[[nodiscard]] reduce_t<In, Op, Init> reduce(threads limit, communicator& comm, In&& x, Op op,
                                            const Init& init) {
  return detail::total_from<In, Op>(init, [&](const auto& start) {
    return detail::reduce_split_range(limit, comm, x, op, std::addressof(start));
  });
}

// The same calls, on the default number of threads.

template <input_array In, output_array Out, scan_operator<In, Out> Op = plus>
void inclusive_scan(communicator& comm, In&& x, Out&& y, Op op = {}) {
  mpi::inclusive_scan(threads(), comm, x, y, std::move(op));
}

template <input_array In, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void inclusive_scan(communicator& comm, In&& x, Out&& y, Op op, const Init& init) {
  mpi::inclusive_scan(threads(), comm, x, y, std::move(op), init);
}

template <input_array In, output_array Out, class Op = plus, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void exclusive_scan(communicator& comm, In&& x, Out&& y, const Init& init, Op op = {}) {
  mpi::exclusive_scan(threads(), comm, x, y, init, std::move(op));
}

template <input_array In, reduce_operator<In> Op = plus>
[[nodiscard]] reduce_t<In, Op> reduce(communicator& comm, In&& x, Op op = {}) {
  return mpi::reduce(threads(), comm, x, std::move(op));
}

template <input_array In, class Op, class Init = reduce_t<In, Op>>
requires reduce_operator<Op, In, Init>
[[nodiscard]] reduce_t<In, Op, Init> reduce(communicator& comm, In&& x, Op op, const Init& init) {
  return mpi::reduce(threads(), comm, x, std::move(op), init);
}

}  // namespace upsweep::mpi
