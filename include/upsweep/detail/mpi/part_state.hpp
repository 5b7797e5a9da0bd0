// The state in which a scan of a whole array would reach one rank's part of it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/mpi/split_array.hpp>
#include <upsweep/mpi/communicator.hpp>
#include <upsweep/scan/scanner.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// Room for values that arrive as bytes, and may have no default constructor.
template <class T>
class raw_array {
 public:
  raw_array() = default;
  ~raw_array() {
    if (data_ != nullptr) std::allocator<T>().deallocate(data_, size_);
  }
  raw_array(const raw_array&) = delete;
  raw_array& operator=(const raw_array&) = delete;

  /// Only once.
  void allocate(std::size_t n) {
    data_ = std::allocator<T>().allocate(n);
    size_ = n;
  }

  [[nodiscard]] T* data() const { return data_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// One rank's `n` elements, scanned in T. `visit(first, count, f)` calls `f(iterator, length)` on
/// those elements: all at once, or in consecutive pieces whose lengths are whole tiles.
template <class T, class Op, class Visit>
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
    state_type state = backend::start(op_, init);
    // No rank comes after the last, which therefore has nothing to sum up for a scan.
    const bool sums_up = after_all || comm_.rank() + 1 < comm_.size();
    if constexpr (exact_on<Op, T>) {
      skip_by_totals(state, sums_up, after_all);
    } else {
      skip_by_summaries(state, sums_up, after_all);
    }
    return state;
  }

 private:
  using partial_type = typename backend::partial_type;

  void fold(state_type& state, std::size_t first, std::size_t count,
            std::vector<partial_type>* totals = nullptr) const {
    visit_(first, count,
           [&](auto in, std::size_t length) { backend::fold(limit_, state, in, length, totals); });
  }

  void fold(state_type& state, const T* values, std::size_t count,
            std::vector<partial_type>* totals = nullptr) const {
    backend::fold(limit_, state, values, count, totals);
  }

  void copy(std::size_t first, std::size_t count, T* to) const {
    visit_(first, count, [&](auto in, std::size_t length) {
      const auto convert = [&] {
        for (; length > 0; --length, ++in) std::construct_at(to++, static_cast<T>(*in));
      };
      // As the back end would have converted them.
      compiled_on<canonical_t<Op, T>, T> ? in_kernels_mode(convert) : convert();
    });
  }

  void skip_by_totals(state_type& state, bool sums_up, bool after_all) const {
    std::array<std::optional<T>, 1> own, before;
    mpi::fail_together(comm_, [&] {
      state_type part = backend::start(op_, nullptr);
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
      if (before[0]) fold(state, std::addressof(*before[0]), 1);
    });
  }

  void skip_by_summaries(state_type& state, bool sums_up, bool after_all) const {
    using order_type = decltype(state.order);
    using summaries =
        std::conditional_t<compiled_on<canonical_t<Op, T>, T>,
                           compiled_summaries<canonical_t<Op, T>, typename order_type::value_type>,
                           generic_summaries<order_type>>;
    [[maybe_unused]] const scope_for<Op, T> scope;
    const split_array split(comm_, n_);
    const tile_run own = split.runs.back();
    raw_array<T> open_tile;
    raw_array<partial_type> known;

    mpi::fail_together(comm_, [&] {
      open_tile.allocate(split.borrowed + std::max(split.head, split.tail));
      known.allocate(split.summaries_before() + own.size());
      copy(n_ - split.tail, split.tail, open_tile.data() + split.borrowed);
    });
    split.share_elements(open_tile.data(), sizeof(T));

    mpi::fail_together(comm_, [&] {
      if (!sums_up) return;
      std::vector<partial_type> totals;
      state_type tiles = backend::start(op_, nullptr);
      copy(0, split.head, open_tile.data() + split.borrowed);
      if (split.head != 0) fold(tiles, open_tile.data(), order::tile_size, &totals);
      fold(tiles, split.head, split.body, &totals);
      summaries::make(state.order, own, totals.data(), known.data() + split.summaries_before());
    });
    split.share_summaries(known.data(), sizeof(partial_type));

    mpi::fail_together(comm_, [&] {
      const bool past_own = after_all && own.size() != 0;
      summaries::replay(state, std::span(split.runs).first(comm_.rank() + (past_own ? 1 : 0)),
                        known.data());
      if (!past_own) fold(state, open_tile.data(), split.borrowed);
      if (after_all) fold(state, n_ - split.tail, split.tail);
    });
  }

  threads limit_;
  mpi::communicator& comm_;
  std::size_t n_;
  Visit visit_;
  canonical_t<Op, T> op_;
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
