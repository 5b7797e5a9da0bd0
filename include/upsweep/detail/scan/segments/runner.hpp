// Runs one segmented scan or reduction. A thread takes many short segments whole; a long segment
// goes through the tile engine. Either way, its positions count from its own start.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <upsweep/detail/scan/segments/compiled.hpp>
#include <upsweep/scan/scanner.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// With `Reduces`, `out` has an element for each segment. An exclusive scan
/// with no `init` starts each segment with the identity, which joins no later output.
template <class T, class Op, class In, class Out, bool Reduces>
struct segment_runner {
  const segment_table& table;
  In in;
  Out out;
  const Op& op;
  const T* init;
  bool exclusive;

  void operator()(threads limit) const {
    limit = writers_of<Out>(limit);
    table.share(
        limit, grain(), [this](std::size_t first, std::size_t last) { run(first, last); },
        [&](std::size_t segment) {
          scan_alone(limit, segment, table.start(segment), table.start(segment + 1));
        });
  }

 private:
  using backend = backend_for<T, Op>;
  using stored = std::iter_value_t<Out>;

  // Setting up the engine costs about as much as this many calls of a cheap operator.
  static constexpr std::size_t short_length = 256;

  static constexpr std::size_t grain() {
    if constexpr (compiled_on<Op, T>) {
      return std::size_t{1} << 16;  // some 50 us of work, which repays waking a thread
    } else {
      return backend::chunk_size / 2;
    }
  }

  /// Element `i`, of the segment that starts at `begin`.
  [[nodiscard]] T read(std::size_t i, std::size_t begin) const {
    return detail::lift_at<T, Op>(advanced(in, i), i - begin);
  }

  template <class Value>
  void write(std::size_t i, Value&& value) const {
    *advanced(out, i) = detail::lower<stored, Op>(static_cast<T>(std::forward<Value>(value)));
  }

  /// The caller has made sure that there is one, or else that no segment is empty.
  [[nodiscard]] std::optional<T> empty_total() const {
    if (init != nullptr) return *init;
    if constexpr (has_identity<Op, T>) return traits_of<Op, T>::identity();
    return std::nullopt;
  }

  void scan_alone(threads limit, std::size_t segment, std::size_t begin, std::size_t end) const {
    auto state = backend::start(op, init);
    if constexpr (Reduces) {
      [[maybe_unused]] const scope_for<Op, T> rounding;  // of the total, outside the back end
      backend::fold(limit, state, advanced(in, begin), end - begin);
      write(segment, std::move(*state.last));
    } else {
      backend::scan(limit, state, advanced(in, begin), advanced(out, begin), end - begin,
                    exclusive);
    }
  }

  /// `next(i)` takes element i and returns its output.
  template <class Next>
  void scan_short(std::size_t segment, std::size_t begin, std::size_t end, const Next& next) const {
    if constexpr (Reduces) {
      while (begin + 1 < end) next(begin++);
      write(segment, next(begin));
    } else if (exclusive) {
      T before = *empty_total();
      for (; begin < end; ++begin) write(begin, std::exchange(before, static_cast<T>(next(begin))));
    } else {
      for (; begin < end; ++begin) write(begin, next(begin));
    }
  }

  void run(std::size_t first, std::size_t last) const {
    using order_type = order::order_of<T, Op>;
    using value_type = typename order_type::value_type;
    [[maybe_unused]] const scope_for<Op, T> scope;
    auto state = backend::start(op, nullptr);
    const auto scan_one = [&](std::size_t segment, std::size_t begin, std::size_t end) {
      if (begin == end) {
        if constexpr (Reduces) write(segment, *empty_total());
      } else if (compiled_on<Op, T> || end - begin > short_length) {
        scan_alone(threads(1), segment, begin, end);
      } else if constexpr (exact_on<Op, T>) {
        T running =
            init != nullptr ? state.order.combine(*init, read(begin, begin)) : read(begin, begin);
        scan_short(segment, begin, end, [&](std::size_t i) -> const T& {
          if (i > begin) running = state.order.combine(running, read(i, begin));
          return running;
        });
      } else {
        typename order_type::tile tile;
        typename order_type::carry carry;
        if (init != nullptr) carry.start(state.order, value_type(*init));
        scan_short(segment, begin, end, [&](std::size_t i) {
          const std::size_t at = (i - begin) % short_length;  // shows that no tile ends here
          return carry.output(state.order, tile.push(state.order, value_type(read(i, begin)), at),
                              at);
        });
      }
    };
    table.for_batches(first, last, [&](std::size_t segment, const std::size_t* starts, auto count) {
      for (std::size_t k = 0; k < count; ++k) scan_one(segment + k, starts[k], starts[k + 1]);
    });
  }

  void run(std::size_t first,
           std::size_t last) const requires has_slice_kernel<Op, T, std::iter_value_t<In>> {
    const auto output = Reduces     ? segment_output::total
                        : exclusive ? segment_output::exclusive
                                    : segment_output::inclusive;
    run_compiled_slices<T, Op>(output, in, out, init, table, first, last);
  }
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
