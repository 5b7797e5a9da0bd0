// The trees' argument checks, kept out of line so that the calls that make them stay small.
#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include <upsweep/detail/trees/batches.hpp>

namespace upsweep::detail {

void refuse_index(std::size_t index, std::size_t size) {
  throw std::out_of_range("upsweep: index " + std::to_string(index) + " is out of range for " +
                          std::to_string(size) + " values");
}

void refuse_range(std::size_t first, std::size_t last, std::size_t size) {
  throw std::out_of_range(
      "upsweep: the range [" + std::to_string(first) + ", " + std::to_string(last) + ") " +
      (first > last ? "runs backwards"
                    : "is out of range for " + std::to_string(size) + " values"));
}

void refuse_empty_query() {
  throw std::invalid_argument(
      "upsweep: a query over no values needs an identity, and operator_traits gives none");
}

void refuse_negative_weight() { refuse("sampling needs weights that are not negative"); }

void check_total_weight(long double total) {
  if (!std::isfinite(total) || total <= 0) refuse("sampling needs a positive, finite total weight");
}

const std::size_t* first_at_least(std::span<const std::size_t> indices, std::size_t bound) {
  // Branch-free, so that it vectorises: the sign bit is set by any index that may be too large.
  std::size_t signs = 0;
#pragma GCC unroll 8
  for (const std::size_t i : indices) signs |= i | (bound - 1 - i);
  if (static_cast<std::ptrdiff_t>(signs) >= 0) return nullptr;
  const auto found =
      std::find_if(indices.begin(), indices.end(), [=](std::size_t i) { return i >= bound; });
  return found == indices.end() ? nullptr : &*found;
}

std::size_t grid_cells(std::span<const std::size_t> shape, std::size_t scale) {
  if (std::ranges::find(shape, 0U) != shape.end()) return 0;
  std::size_t cells = 1;
  for (const std::size_t length : shape) {
    if (length > std::numeric_limits<std::size_t>::max() / scale / cells) {
      throw std::length_error("upsweep: the grid has too many cells to address");
    }
    cells *= length * scale;
  }
  return cells;
}

void check_grid_values(std::size_t given, std::size_t cells) {
  if (given == cells) return;
  throw std::invalid_argument("upsweep: " + std::to_string(given) + " values for a grid of " +
                              std::to_string(cells) + " cells");
}

}  // namespace upsweep::detail
