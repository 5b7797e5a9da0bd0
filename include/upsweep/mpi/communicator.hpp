// Collectives on ranges, over any MPI communicator.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/collectives/selection.hpp>
#include <upsweep/detail/mpi/partials.hpp>
#include <upsweep/detail/operators/values.hpp>
#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/mpi/executor.hpp>

namespace upsweep::mpi {

using collectives::collective;

/// Elements that lie side by side and can travel as bytes.
template <class R>
concept trivially_copyable_array = std::ranges::contiguous_range<R> &&
    std::ranges::sized_range<R> && std::is_trivially_copyable_v<std::ranges::range_value_t<R>>;

/// Such an array of T that can be written.
template <class R, class T>
concept output_array_of =
    trivially_copyable_array<R> && std::is_same_v<std::ranges::range_reference_t<R>, T&>;

template <class R, class In>
concept output_array_for = output_array_of<R, std::ranges::range_value_t<In>>;

/// What travels and is combined: the element itself, unless it is stored narrow or Op lifts it.
template <class Op, class In>
using partial_for = detail::partial_t<Op, std::ranges::range_value_t<In>>;

/// Op combines the elements of In, and Out holds its outputs or else its partials.
template <class Op, class In, class Out>
concept operator_for = operator_on<detail::combine_t<Op>, partial_for<Op, In>> &&
    std::is_trivially_copyable_v<partial_for<Op, In>> &&
    (output_array_of<Out, detail::output_t<Op, std::ranges::range_value_t<In>>> ||
     output_array_of<Out, partial_for<Op, In>>);

/// One collective call with its types erased. The sizes and overlaps allowed are those of the
/// typed calls; a broadcast ignores `in`.
struct call {
  collective kind = collective::barrier;
  std::span<const std::byte> in{};
  std::span<std::byte> out{};
  int root = 0;
  collectives::combiner op{};
};

struct communicator_options {
  /// Whether the ranks of a node may use shared memory in place of messages. It is off
  /// for all if any rank says so here, or has UPSWEEP_SHARED_MEMORY=0.
  bool shared_memory = true;
  /// The selection to start with. If it is null, which it must be on all ranks or on none, that is
  /// the default table, after the rules of the file that UPSWEEP_TUNING names on rank 0.
  const collectives::selection* table = nullptr;
  /// Ranks that give different numbers count as being on different nodes, wherever they are.
  int node = 0;
};

/// Every call, the constructor too, is made by all ranks in the same order, on one thread at a
/// time. Arrays hold one block of n elements, or one for each rank; n is the same on all ranks.
/// Operators need only be associative: operands stay in rank order, and a rounded result depends
/// on the values and the rank count alone. An operator that lifts by index is given the rank.
/// Repeated calls allocate nothing.
///
/// A wrong size, root or overlap throws std::invalid_argument before anything is written, and
/// counts as this rank's part in the call: ranks that depend on it throw mpi::error, as for an MPI
/// failure. With UPSWEEP_CHECK=1 on any rank, each call first compares the ranks' arguments, and
/// throws on all of them if those are wrong or disagree.
class communicator {
 public:
  /// Works on a duplicate of `comm`, so that its messages never meet the program's. It may
  /// outlive `comm`, and MPI_Finalize.
  explicit communicator(MPI_Comm comm, const communicator_options& options = {});
  communicator(communicator&&) noexcept;
  communicator& operator=(communicator&&) noexcept;
  ~communicator();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  /// Which ranks share a node.
  [[nodiscard]] const collectives::placement& nodes() const;

  /// Whether this rank's calls, or their stages within its node, go through shared memory where
  /// that is faster. Those that name an algorithm never do, unless it is node-aware. The bits are
  /// the same either way.
  [[nodiscard]] bool uses_shared_memory() const;

  /// Returns when every rank has called it.
  void barrier() { run({}); }

  /// Copies the root's `data` to every rank's.
  template <trivially_copyable_array Data>
  requires output_array_for<Data, Data>
  void broadcast(Data&& data, int root = 0) { moving(collective::broadcast, data, data, root); }

  /// The root's out[i] combines in[i] of all ranks. `out` may be `in`; off the root it is ignored.
  template <trivially_copyable_array In, class Out, operator_for<In, Out> Op = plus>
  void reduce(In&& in, Out&& out, Op op = {}, int root = 0) {
    combining(collective::reduce, in, out, op, root);
  }

  /// As reduce, and every rank gets the same bits.
  template <trivially_copyable_array In, class Out, operator_for<In, Out> Op = plus>
  void allreduce(In&& in, Out&& out, Op op = {}) {
    combining(collective::allreduce, in, out, op);
  }

  /// Rank r gets block r of the reduction. `out` may be the first block of `in`.
  template <trivially_copyable_array In, class Out, operator_for<In, Out> Op = plus>
  void reduce_scatter(In&& in, Out&& out, Op op = {}) {
    combining(collective::reduce_scatter, in, out, op);
  }

  /// Rank r's out[i] combines in[i] of ranks 0 to r. `out` may be `in`.
  template <trivially_copyable_array In, class Out, operator_for<In, Out> Op = plus>
  void scan(In&& in, Out&& out, Op op = {}) {
    combining(collective::scan, in, out, op);
  }

  /// Rank r gets what scan gives rank r - 1. Rank 0's `out` is left as it is.
  template <trivially_copyable_array In, class Out, operator_for<In, Out> Op = plus>
  void exclusive_scan(In&& in, Out&& out, Op op = {}) {
    combining(collective::exclusive_scan, in, out, op);
  }

  /// The same with `init`, a partial, put in front of each result, so that rank 0 gets `init`.
  /// Throws std::invalid_argument if the partials' type does not have its value.
  template <trivially_copyable_array In, class Out, operator_for<In, Out> Op = plus,
            detail::given_as<partial_for<Op, In>> Init = partial_for<Op, In>>
  void exclusive_scan(In&& in, Out&& out, const Init& init,
                      Op op = {}) requires(!operator_for<Init, In, Out>) {
    using T = partial_for<Op, In>;
    const T start = or_withdraw<T>(collective::exclusive_scan, std::ranges::size(in), 0, op,
                                   [&] { return detail::exactly<T>(init, "init"); });
    combining(collective::exclusive_scan, in, out, op, 0, std::addressof(start));
  }

  /// Block r of the root's `out` is rank r's `in`, which on the root may be that very block.
  /// Off the root `out` is ignored.
  template <trivially_copyable_array In, output_array_for<In> Out>
  void gather(In&& in, Out&& out, int root = 0) {
    moving(collective::gather, in, out, root);
  }

  /// As gather, to every rank.
  template <trivially_copyable_array In, output_array_for<In> Out>
  void allgather(In&& in, Out&& out) {
    moving(collective::allgather, in, out);
  }

  /// Rank r's `out` is block r of the root's `in`, and on the root may be that very block. Off the
  /// root `in` is ignored.
  template <trivially_copyable_array In, output_array_for<In> Out>
  void scatter(In&& in, Out&& out, int root = 0) {
    moving(collective::scatter, in, out, root);
  }

  /// Block j of rank i's `in` becomes block i of rank j's `out`. `out` may be `in`.
  template <trivially_copyable_array In, output_array_for<In> Out>
  void alltoall(In&& in, Out&& out) {
    moving(collective::alltoall, in, out);
  }

  /// What all of the above call.
  void run(const call& request);

  /// Takes the place of a call, on blocks of `block_bytes`, that this rank cannot make. The ranks
  /// that depend on it throw mpi::error, and the next call is not affected.
  void withdraw(collective kind, std::size_t block_bytes, int root = 0,
                const collectives::combiner& op = {});

  /// The table that picks algorithms. Change it alike on every rank.
  [[nodiscard]] const collectives::selection& selection() const;
  void set_selection(collectives::selection table);

  /// Shorthand for selection::use().
  void use(collective kind, std::string_view algorithm, std::size_t segment_bytes = 0,
           std::size_t message_bytes = 0);

  /// Runs schedules of your own on the duplicate.
  [[nodiscard]] mpi::executor& executor();

  /// The duplicate. It returns its errors.
  [[nodiscard]] MPI_Comm native() const;

 private:
  template <class In, class Out>
  static call call_on(collective kind, In& in, Out& out, int root, collectives::combiner op) {
    return {kind, std::as_bytes(std::span(in)), std::as_writable_bytes(std::span(out)), root, op};
  }
  template <class In, class Out>
  void moving(collective kind, In& in, Out& out, int root = 0) {
    run(call_on(kind, in, out, root, {.element_bytes = sizeof(std::ranges::range_value_t<In>)}));
  }

  /// Lift, combine over the ranks, and lower.
  template <class In, class Out, class Op, class T = partial_for<Op, In>>
  void combining(collective kind, In& in, Out& out, Op& op, int root = 0, const T* init = nullptr) {
    const auto combine = detail::combine_of(std::move(op));
    const auto run_on = [&](auto& operands, auto& results) {
      const call request =
          call_on(kind, operands, results, root, collectives::make_combiner<T>(combine));
      run(request);
      if (init != nullptr) put_in_front(init, alignof(T), request);
    };
    if constexpr (detail::combines_as_stored<Op, std::ranges::range_value_t<In>>) {
      run_on(in, out);
    } else {
      const std::size_t n = std::ranges::size(in);
      const std::size_t m =
          kind == collective::reduce && rank() != root ? 0 : std::ranges::size(out);
      T* const partials =
          or_withdraw<T>(kind, kind == collective::reduce_scatter ? m : n, root, combine, [&] {
            T* const room = partials_.reserve<T>(std::max(n, m));
            detail::lift_array<Op>(std::ranges::data(in), room, n, rank());
            return room;
          });
      const std::span operands(partials, n), results(partials, m);
      run_on(operands, results);
      if (kind == collective::exclusive_scan && rank() == 0 && init == nullptr) return;
      detail::lower_array<Op>(partials, std::ranges::data(out), m);
    }
  }

  /// Gives what `prepare` gives. If that throws, this rank withdraws from a call on `count` of T.
  template <class T, class Op, class Prepare>
  auto or_withdraw(collective kind, std::size_t count, int root, const Op& op, Prepare prepare) {
    try {
      return prepare();
    } catch (...) {
      withdraw(kind, count * sizeof(T), root,
               collectives::make_combiner<T>(detail::combine_of(op)));
      throw;
    }
  }

  /// Joins `init` to the front of each result of an exclusive scan.
  void put_in_front(const void* init, std::size_t alignment, const call& scanned) const;

  struct state;
  std::unique_ptr<state> state_;
  detail::message_buffer partials_;
};

/// Runs `body` on every rank. If it throws on some, they rethrow and the others throw an `error`
/// with the first one's message, so that none goes on to wait for them. Costs a short allreduce.
void fail_together(communicator& comm, detail::function_ref<void()> body);

}  // namespace upsweep::mpi
