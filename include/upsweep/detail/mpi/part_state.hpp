// The state in which a scan of a whole array would reach one rank's part of it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/mpi/split_array.hpp>
#include <upsweep/mpi/communicator.hpp>
#include <upsweep/scan/scan.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// One rank's `n` elements of E, scanned in T. `visit(first, count, f)` calls `f(iterator, length)`
/// on those elements: all at once, or in consecutive pieces whose lengths are whole tiles.
template <class T, class Op, class Visit, class E = T>
class scan_part {
  static_assert(std::is_trivially_copyable_v<T>,
                "a distributed scan sends its values as bytes, so they must be trivially copyable");

 public:
  using backend = backend_for<T, Op>;
  using state_type = typename backend::state_type;

  scan_part(threads limit, mpi::communicator& comm, std::size_t n, Visit visit, Op op)
      : limit_(limit), comm_(comm), n_(n), visit_(visit), op_(canonical<T>(std::move(op))) {}

  /// Collective. The state before this rank's part or, if `after_all`, one whose latest output on
  /// the last rank is the total of the array. Reads the part about once.
  state_type resume(const T* init, bool after_all) const {
    // No rank comes after the last, which therefore has nothing to sum up for a scan.
    const bool sums_up = after_all || comm_.rank() + 1 < comm_.size();
    if constexpr (exact_on<Op, T>) {
      return by_totals(init, sums_up, after_all);
    } else {
      return by_summaries(init, sums_up, after_all);
    }
  }

 private:
  using partial_type = typename backend::partial_type;

  void fold(state_type& state, std::size_t first, std::size_t count,
            std::vector<partial_type>* totals = nullptr) const {
    visit_(first, count,
           [&](auto in, std::size_t length) { backend::fold(limit_, state, in, length, totals); });
  }

  /// Of values that have been lifted.
  void fold(state_type& state, const T* values, std::size_t count,
            std::vector<partial_type>* totals = nullptr) const {
    using unlifted = std::conditional_t<lifts<Op, T>, combine_only<Op>, Op>;
    backend_for<T, unlifted>::fold(limit_, state, values, count, totals);
  }

  /// A state from which the element at `index` of the whole array is lifted as there.
  state_type start_at([[maybe_unused]] std::uint64_t index, const T* init = nullptr) const {
    state_type state = backend::start(op_, init);
    if constexpr (lifts_by_index<Op, E>) state.position = index;
    return state;
  }

  /// `index` is that of this rank's first element in the whole array.
  void lift(std::uint64_t index, std::size_t first, std::size_t count, T* to) const {
    index += first;
    visit_(first, count, [&](auto in, std::size_t length) {
      for (; length > 0; --length, ++in) std::construct_at(to++, lift_at<T, Op>(in, index++));
    });
  }

  state_type by_totals(const T* init, bool sums_up, bool after_all) const {
    std::array<std::uint64_t, 1> index{n_};
    if constexpr (lifts_by_index<Op, E>) comm_.exclusive_scan(index, index, 0);
    std::array<std::optional<T>, 1> own, before;
    mpi::fail_together(comm_, [&] {
      state_type part = start_at(index[0]);
      if (sums_up) fold(part, std::size_t{0}, n_);
      if (part.last) own[0] = backend::total(part);
    });
    const auto join = exact([&](const std::optional<T>& a, const std::optional<T>& b) {
      if (!a || !b) return a ? a : b;
      // By the back end, which keeps a built-in operator from the caller's compiler flags.
      state_type both = backend::start(op_, std::addressof(*a));
      fold(both, std::addressof(*b), 1);
      return std::optional<T>(backend::total(both));
    });
    mpi::fail_together(comm_, [&] {
      after_all ? comm_.scan(own, before, join) : comm_.exclusive_scan(own, before, join);
      if (init != nullptr) before[0] = join(*init, before[0]);
    });
    return start_at(index[0], before[0] ? std::addressof(*before[0]) : nullptr);
  }

  state_type by_summaries(const T* init, bool sums_up, bool after_all) const {
    state_type state = backend::start(op_, init);
    using order_type = decltype(state.order);
    using summaries =
        std::conditional_t<compiled_on<canonical_t<Op, T>, T>,
                           compiled_summaries<canonical_t<Op, T>, typename order_type::value_type>,
                           generic_summaries<order_type>>;
    [[maybe_unused]] const scope_for<Op, T> scope;
    const split_array split(comm_, n_);
    const tile_run own = split.runs.back();
    std::array<message_buffer, 2> rooms;
    T* open_tile = nullptr;
    partial_type* known = nullptr;

    mpi::fail_together(comm_, [&] {
      open_tile = rooms[0].reserve<T>(split.borrowed + std::max(split.head, split.tail));
      known = rooms[1].reserve<partial_type>(split.summaries_before() + own.size());
      lift(split.start, n_ - split.tail, split.tail, open_tile + split.borrowed);
    });
    split.share_elements(open_tile, sizeof(T));

    mpi::fail_together(comm_, [&] {
      if (!sums_up) return;
      std::vector<partial_type> totals;
      state_type tiles = start_at(split.start - split.borrowed);
      lift(split.start, 0, split.head, open_tile + split.borrowed);
      if (split.head != 0) fold(tiles, open_tile, order::tile_size, &totals);
      fold(tiles, split.head, split.body, &totals);
      summaries::make(state.order, own, totals.data(), known + split.summaries_before());
    });
    split.share_summaries(known, sizeof(partial_type));

    mpi::fail_together(comm_, [&] {
      const bool past_own = after_all && own.size() != 0;
      summaries::replay(state, std::span(split.runs).first(comm_.rank() + (past_own ? 1 : 0)),
                        known);
      if (!past_own) fold(state, open_tile, split.borrowed);
      if (after_all) fold(state, n_ - split.tail, split.tail);
    });
    return state;
  }

  threads limit_;
  mpi::communicator& comm_;
  std::size_t n_;
  Visit visit_;
  canonical_t<Op, T> op_;
};

template <class T, class In, class Op>
auto resume_range(threads limit, mpi::communicator& comm, In& x, Op op, const T* init,
                  bool after_all) {
  const auto visit = [in = detail::begin_of(x)](std::size_t first, std::size_t count, auto f) {
    f(advanced(in, first), count);
  };
  const auto n = static_cast<std::size_t>(std::ranges::size(x));
  return scan_part<T, Op, decltype(visit), std::ranges::range_value_t<In>>(limit, comm, n, visit,
                                                                           std::move(op))
      .resume(init, after_all);
}

template <class In, class Out, class Op, class T>
void scan_split_range(threads limit, mpi::communicator& comm, In& x, Out& y, Op op, const T* init,
                      bool exclusive) {
  std::size_t n = 0;
  mpi::fail_together(comm, [&] { n = checked_size(x, y); });
  auto state = resume_range<T>(limit, comm, x, std::move(op), init, false);
  backend_for<T, Op>::scan(limit, state, detail::begin_of(x), detail::begin_of(y), n, exclusive);
}

template <class T, class In, class Op>
T reduce_split_range(threads limit, mpi::communicator& comm, In& x, const Op& op, const T* init) {
  const auto state = resume_range<T>(limit, comm, x, op, init, true);
  std::array<std::optional<T>, 1> total;
  if (state.last) total[0] = backend_for<T, Op>::total(state);
  comm.broadcast(total, comm.size() - 1);
  return total[0] ? *total[0] : empty_total<T, Op>();
}

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
