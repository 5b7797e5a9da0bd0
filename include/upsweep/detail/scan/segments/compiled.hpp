// The scans of many slices that live in the compiled library: of segments, and of short rows.
#pragma once

#include <cstddef>
#include <iterator>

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
  static void run(const segment_job<T>& job, const row_set& rows);
};

/// The kernels read across the ends of slices, so cannot give a lift its index.
template <class Op, class T, class E>
concept has_slice_kernel = compiled_on<Op, T> && !lifts_by_index<Op, E>;

/// Does the slices that `where` describes, with partials of T.
template <class T, class Op, class In, class Out, class... Where>
[[gnu::always_inline]] inline void run_compiled_slices(segment_output output, In in, Out out,
                                                       const T* init, const Where&... where) {
  using C = compute_t<Op, T>;
  const reader<T, C, In, Op> from{in};
  const writer<T, C, Out, Op> to{out};
  const C empty = init != nullptr ? compiled_backend<T, Op>::template converted<C>(*init)
                                  : static_cast<C>(traits_of<Op, T>::identity());
  compiled_segments<canonical_t<Op, T>, C>::run(
      {output, from, to, init != nullptr ? &empty : nullptr, empty}, where...);
}

}  // namespace upsweep::detail
