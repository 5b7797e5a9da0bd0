// Scans and reductions of one array that is split over the ranks, in rank order.
//
// Parts may have any sizes, zero included. The results have the bits that one process would give
// on the whole array, and the arguments mean what they do there; every rank passes the same `op`
// and `init`. A rank reads its part twice and writes it once, and receives only summaries and less
// than a tile of elements, in O(log ranks) rounds. A bad argument on any rank throws on all of
// them before anything is written, and an operator's exception leaves no rank waiting.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <ranges>
#include <utility>

#include <upsweep/mpi/communicator.hpp>
#include <upsweep/mpi/part_state.hpp>
#include <upsweep/scan/scan.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

template <class T, class In, class Op>
auto resume_range(threads limit, mpi::communicator& comm, In& x, Op op, const T* init,
                  bool after_all) {
  const auto visit = [in = std::ranges::begin(x)](std::size_t first, std::size_t count, auto f) {
    f(advanced(in, first), count);
  };
  const auto n = static_cast<std::size_t>(std::ranges::size(x));
  return scan_part<T, Op, decltype(visit)>(limit, comm, n, visit, std::move(op))
      .resume(init, after_all);
}

template <class In, class Out, class Op, class T = scan_t<In, Out>>
void scan_split_range(threads limit, mpi::communicator& comm, In& x, Out& y, Op op,
                      const scan_t<In, Out>* init, bool exclusive) {
  std::size_t n = 0;
  mpi::fail_together(comm, [&] { n = checked_size(x, y); });
  auto state = resume_range<T>(limit, comm, x, std::move(op), init, false);
  backend_for<T, Op>::scan(limit, state, std::ranges::begin(x), std::ranges::begin(y), n,
                           exclusive);
}

template <class T, class In, class Op>
T reduce_split_range(threads limit, mpi::communicator& comm, In& x, const Op& op, const T* init) {
  const auto state = resume_range<T>(limit, comm, x, op, init, true);
  std::array<std::optional<T>, 1> total;
  if (state.last) total[0] = static_cast<T>(*state.last);
  comm.broadcast(total, comm.size() - 1);
  return total[0] ? *total[0] : scanner<T, Op>(op).total();
}

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS

namespace upsweep::mpi {

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void inclusive_scan(threads limit, communicator& comm, In&& x, Out&& y, Op op = {}) {
  detail::scan_split_range(limit, comm, x, y, std::move(op), nullptr, false);
}

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op>
void inclusive_scan(threads limit, communicator& comm, In&& x, Out&& y, Op op,
                    scan_t<In, Out> init) {
  detail::scan_split_range(limit, comm, x, y, std::move(op), std::addressof(init), false);
}

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void exclusive_scan(threads limit, communicator& comm, In&& x, Out&& y, scan_t<In, Out> init,
                    Op op = {}) {
  detail::scan_split_range(limit, comm, x, y, std::move(op), std::addressof(init), true);
}

/// Every rank gets the total.
template <input_array In, class Op = plus>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(threads limit, communicator& comm, In&& x, Op op = {}) {
  return detail::reduce_split_range<reduce_t<In, Op>>(limit, comm, x, op, nullptr);
}

template <input_array In, class Op>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(threads limit, communicator& comm, In&& x, Op op,
                                      reduce_t<In, Op> init) {
  return detail::reduce_split_range<reduce_t<In, Op>>(limit, comm, x, op, std::addressof(init));
}

// The same calls, on the default number of threads.

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void inclusive_scan(communicator& comm, In&& x, Out&& y, Op op = {}) {
  mpi::inclusive_scan(threads(), comm, x, y, std::move(op));
}

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op>
void inclusive_scan(communicator& comm, In&& x, Out&& y, Op op, scan_t<In, Out> init) {
  mpi::inclusive_scan(threads(), comm, x, y, std::move(op), std::move(init));
}

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void exclusive_scan(communicator& comm, In&& x, Out&& y, scan_t<In, Out> init, Op op = {}) {
  mpi::exclusive_scan(threads(), comm, x, y, std::move(init), std::move(op));
}

template <input_array In, class Op = plus>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(communicator& comm, In&& x, Op op = {}) {
  return mpi::reduce(threads(), comm, x, std::move(op));
}

template <input_array In, class Op>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(communicator& comm, In&& x, Op op, reduce_t<In, Op> init) {
  return mpi::reduce(threads(), comm, x, std::move(op), std::move(init));
}

}  // namespace upsweep::mpi
