// The library's scans, with their operators and types erased.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/detail/scan/axis_planner.hpp>
#include <upsweep/detail/scan/segments/table.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::python {

using detail::any_array;

/// The scans with one operator, from one element type to another, and what the catalogues say of
/// it. In each, `y` is `x` itself or apart from it.
struct kernel {
  detail::element_type reads;
  detail::element_type writes;
  detail::element_type total;  // the type of a result, where the caller names none
  std::string identity;        // the bytes of the output for no elements
  bool lifts;                  // whether an element may enter the scan as another value
  bool gives_index;            // whether an output is an element's place in the scan
  bool slow;                   // whether it takes some ten times as long as a copy

  void (*scan_line)(threads, any_array x, any_array y, std::size_t n) = nullptr;
  /// The arrays are indexed by distance.
  void (*scan_slices)(threads, any_array x, any_array y, const detail::slice_set&) = nullptr;
  /// Null for `long double`. It is given `identity` for an exclusive scan, and otherwise null.
  void (*scan_segments)(threads, any_array x, any_array y, const detail::segment_table&,
                        const void* identity) = nullptr;
};

struct operator_kernels {
  std::vector<std::string_view> names;  // its own, and then its aliases
  /// By the type that they read. For each, first the one that gives the operator's own output.
  std::array<std::vector<kernel>, detail::element_types.size()> kernels;
};

/// For each operator of the catalogue.
const std::vector<operator_kernels>& all_kernels();

}  // namespace upsweep::python
