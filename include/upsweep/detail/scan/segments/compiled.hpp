// The scans of many slices that live in the compiled library: of segments, and of short rows.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>

#include <upsweep/detail/scan/compiled_backend.hpp>
#include <upsweep/detail/scan/segments/table.hpp>

namespace upsweep::detail {

enum class segment_output { inclusive, exclusive, total };

template <class T>
struct segment_job {
  segment_output output;
  source<T> in;
  sink<T> out;
  const T* init;  // comes before each segment, unless null
  T empty;        // the total of an empty segment, and the first output of an exclusive scan
};

/// Consecutive slices: those between `count` + 1 starts or, with no starts, of one length.
struct slice_run {
  const std::size_t* starts;
  std::size_t length;
  std::size_t count;

  /// The elements in the first `k` slices.
  [[nodiscard]] std::size_t before(std::size_t k) const {
    return starts != nullptr ? starts[k] - starts[0] : k * length;
  }

  /// The `count` > 0 slices between these starts. Equal ones are quicker to scan as such.
  static slice_run between(const std::size_t* starts, std::size_t count) {
    const std::size_t length = starts[1] - starts[0];
    bool equal = length > 0 && starts[count] - starts[0] == count * length;
    for (std::size_t k = 2; equal && k < count; ++k) equal = starts[k] - starts[k - 1] == length;
    return {equal ? nullptr : starts, length, count};
  }

  void drop(std::size_t k) {
    if (starts != nullptr) starts += k;
    count -= k;
  }
};

/// Element i of row j is `start + j * across + i * step` from the start of an array.
struct row_places {
  std::ptrdiff_t start;
  std::ptrdiff_t step;
  std::ptrdiff_t across;
};

struct row_set {
  std::size_t count;
  std::size_t length;  // of each; not 0
  row_places in;
  row_places out;
  std::size_t whole;  // the elements in the whole call
};

template <class Op, class T, bool = has_kernel<Op, T>>
struct compiled_segments {};

template <class Op, class T>
struct compiled_segments<Op, T, true> {
  /// Does the segments in [first, last) on this thread, and touches no element of any other.
  static void run(const segment_job<T>& job, const segment_table& table, std::size_t first,
                  std::size_t last);

  /// Scans each row as a segment. The job's source and sink are indexed by distance.
  static void run(const segment_job<T>& job, row_set&& rows);
};

/// The kernels read across the ends of slices, so cannot give a lift its index.
template <class Op, class T, class E>
concept has_slice_kernel = compiled_on<Op, T> && !lifts_by_index<Op, E>;

/// Does the slices that `where` describes, with partials of T.
template <class T, class Op, class In, class Out, class... Where>
[[gnu::always_inline]] inline void run_compiled_slices(segment_output output, In in, Out out,
                                                       const T* init, Where&&... where) {
  using C = compute_t<Op, T>;
  const reader<T, C, In, Op> from{in};
  const writer<T, C, Out, Op> to{out};
  const C empty = init != nullptr ? compiled_backend<T, Op>::template converted<C>(*init)
                                  : static_cast<C>(traits_of<Op, T>::identity());
  compiled_segments<canonical_t<Op, T>, C>::run(
      {output, from, to, init != nullptr ? &empty : nullptr, empty}, std::forward<Where>(where)...);
}

/// A kernel for short slices takes Op's elements as they are stored.
template <class Op, class E>
concept batches_as_stored = has_kernel<Op, E> ||
    (std::same_as<Op, multiplies>&& std::same_as<E, float>);

/// The arrays in which each of some equal slices runs from its highest address.
struct reversed_rows {
  bool in = false, out = false;
};

/// Scans slices of `n` > 0 elements. An exclusive scan needs `init`. Returns false if the kernels
/// leave any slice; the input is then as it was, even if it is the output.
template <class Op, class E>
bool scan_slices_directly(const slice_run& slices, std::size_t n, const E* in, E* out,
                          const E* init, bool exclusive, reversed_rows reversed);

/// A short cut for a small call, which would spend longer on describing its arrays than on scanning
/// them. Returns whether it did the scan.
template <class T, class Op, class In, class Out>
[[gnu::always_inline]] inline bool scan_few_slices(const slice_run& slices, std::size_t n, In in,
                                                   Out out, const T* init, bool exclusive,
                                                   reversed_rows reversed = {}) {
  using C = compute_t<Op, T>;
  using E = std::conditional_t<sizeof(C) == sizeof(T), C, T>;
  if constexpr (batches_as_stored<canonical_t<Op, T>, E> && !lifts<Op, T> && !lowers<Op, T> &&
                std::contiguous_iterator<In> && std::same_as<std::iter_value_t<In>, T> &&
                std::contiguous_iterator<Out> && std::same_as<std::iter_value_t<Out>, T>) {
    if (n == 0 || n > order::tile_size || (exclusive && init == nullptr)) return false;
    const auto* from = reinterpret_cast<const E*>(std::to_address(in));
    auto* to = reinterpret_cast<E*>(std::to_address(out));
    return scan_slices_directly<canonical_t<Op, T>>(
        slices, n, from, to, reinterpret_cast<const E*>(init), exclusive, reversed);
  }
  return false;
}

}  // namespace upsweep::detail
