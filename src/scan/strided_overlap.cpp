#include <upsweep/detail/memory/strided_overlap.hpp>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <vector>

namespace upsweep::detail {
namespace {

/// An array as bytes from its lowest address, with a (stride, size) for each dimension that moves.
struct byte_pattern {
  std::uintptr_t low;
  std::size_t element_size;
  std::vector<std::pair<std::size_t, std::size_t>> dimensions;  // by rising stride

  explicit byte_pattern(const strided_memory& array)
      : low(reinterpret_cast<std::uintptr_t>(array.data)), element_size(array.element_size) {
    for (std::size_t k = 0; k < array.shape.size(); ++k) {
      const std::size_t size = array.shape[k];
      const std::size_t stride = std::abs(array.strides[k]) * element_size;
      if (array.strides[k] < 0) low -= stride * (size - 1);
      if (size > 1) dimensions.emplace_back(stride, size);
    }
    std::ranges::sort(dimensions);
  }

  /// The bytes that the dimensions with strides below `limit` span. The others go into `period`.
  std::size_t span_below(std::size_t limit, std::size_t& period) const {
    std::size_t span = element_size;
    for (const auto& [stride, size] : dimensions) {
      if (stride < limit) {
        span += stride * (size - 1);
      } else {
        period = std::gcd(period, stride);
      }
    }
    return span;
  }
};

/// Whether two arrays are provably apart: outright, or within each period of their larger strides,
/// as two columns or two halves of one matrix are.
bool proved_apart(const byte_pattern& a, const byte_pattern& b) {
  if (a.low > b.low) return proved_apart(b, a);
  const auto apart_below = [&](std::size_t limit) {
    std::size_t period = 0;
    const std::size_t a_span = a.span_below(limit, period);
    const std::size_t b_span = b.span_below(limit, period);
    if (period == 0) return apart({a.low, a_span}, {b.low, b_span});
    const std::size_t gap = (b.low - a.low) % period;
    return gap >= a_span && gap + b_span <= period;
  };
  const auto apart_at = [&](const auto& dimension) { return apart_below(dimension.first); };
  return apart_below(std::numeric_limits<std::size_t>::max()) ||
         std::ranges::any_of(a.dimensions, apart_at) || std::ranges::any_of(b.dimensions, apart_at);
}

bool same_view(const strided_memory& x, const strided_memory& y) {
  for (std::size_t k = 0; k < x.shape.size(); ++k) {
    if (x.shape[k] > 1 && x.strides[k] != y.strides[k]) return false;
  }
  return x.data == y.data && x.element_size == y.element_size;
}

}  // namespace

overlap overlap_of(const strided_memory& a, const strided_memory& b) {
  if (same_view(a, b)) return overlap::same_start;
  return proved_apart(byte_pattern(a), byte_pattern(b)) ? overlap::apart : overlap::partial;
}

bool may_overlap_itself(const strided_memory& array) {
  std::size_t span = array.element_size;
  const byte_pattern pattern(array);
  for (const auto& [stride, size] : pattern.dimensions) {
    if (stride < span) return true;
    span += stride * (size - 1);
  }
  return false;
}

}  // namespace upsweep::detail
