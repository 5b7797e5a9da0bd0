// Runs one segmented scan or reduction. A thread takes many short segments whole; a long segment
// goes through the tile engine. Either way, its positions count from its own start.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <upsweep/detail/scan/segments/compiled.hpp>
#include <upsweep/detail/scan/slice_loops.hpp>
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

  [[gnu::always_inline]] void operator()(threads limit) const {
    if constexpr (!Reduces && has_slice_kernel<Op, T, std::iter_value_t<In>>) {
      const std::size_t* starts = table.starts();
      if (starts != nullptr && table.elements() - 1 < order::tile_size &&
          scan_few_slices<T, Op>(slice_run::between(starts, table.size()), table.elements(), in,
                                 out, init, exclusive)) {
        return;
      }
    }
    share(limit);
  }

 private:
  using backend = backend_for<T, Op>;
  using loops = slice_loops<T, Op>;
  using stored = std::iter_value_t<Out>;

  void share(threads limit) const {
    limit = writers_of<Out>(limit);
    table.share(
        limit, grain(), [this](std::size_t first, std::size_t last) { run(first, last); },
        [&](std::size_t segment) {
          scan_alone(limit, segment, table.start(segment), table.start(segment + 1));
        });
  }

  /// Some 50 us of work, which repays waking a thread. A larger type takes longer to combine.
  static constexpr std::size_t grain() {
    constexpr std::size_t numbers = std::size_t{1} << 16;
    if constexpr (compiled_on<Op, T>) {
      return numbers;
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      return std::clamp(numbers * sizeof(double) / sizeof(T), order::tile_size / 2, numbers);
    } else {
      return order::tile_size / 2;
    }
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

  [[gnu::noinline]] void scan_alone(threads limit, std::size_t segment, std::size_t begin,
                                    std::size_t end) const {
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

  void run(std::size_t first, std::size_t last) const {
    using value_type = typename loops::value_type;
    // The loops hold no interruption point, and must not stand in for a compiled kernel.
    constexpr std::size_t longest = compiled_on<Op, T> ? 0 : order::tile_size;
    [[maybe_unused]] const scope_for<Op, T> scope;
    const auto order = order::choose<T>(canonical<T>(op));
    const std::optional<value_type> empty(empty_total());
    const value_type* const start = init != nullptr ? std::addressof(*empty) : nullptr;
    const value_type* const opening = exclusive ? std::addressof(*empty) : nullptr;
    table.for_batches(first, last, [&](std::size_t segment, const std::size_t* starts, auto count) {
      for (std::size_t k = 0; k < count; ++k) {
        const std::size_t begin = starts[k], n = starts[k + 1] - begin;
        if (n == 0) {
          if constexpr (Reduces) write(segment + k, *empty);
        } else if (n > longest) {
          scan_alone(threads(1), segment + k, begin, begin + n);
        } else if constexpr (Reduces) {
          write(segment + k, loops::fold(order, advanced(in, begin), n, start));
        } else {
          loops::template scan<false>(order, advanced(in, begin), advanced(out, begin), n, start,
                                      opening);
        }
      }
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
