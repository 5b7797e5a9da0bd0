// One row's step in scanning many neighbouring columns at once.
#pragma once

#include <cstddef>

namespace upsweep::simd {

/// Column by column: v = in; then v = left[k] op v for each k in turn; out = v. On the way, `kept`
/// gets v as it stands after `keep_after` of those steps.
template <class T>
struct row_step {
  const T* left[8];
  std::size_t lefts = 0;
  T* kept = nullptr;
  std::size_t keep_after = 0;

  void combine_with(const T* row) { left[lefts++] = row; }
  void keep_in(T* row) {
    kept = row;
    keep_after = lefts;
  }
};

}  // namespace upsweep::simd
