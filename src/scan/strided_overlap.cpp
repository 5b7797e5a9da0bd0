#include <upsweep/detail/memory/strided_overlap.hpp>

#include <cstdlib>
#include <limits>
#include <numeric>
#include <utility>

namespace upsweep::detail {
namespace {

/// The bytes between neighbours in dimension `k`; 0 if it has no neighbours.
std::size_t gap_in(const strided_memory& array, std::size_t k) {
  return array.shape[k] > 1 ? std::abs(array.strides[k]) * array.element_size : 0;
}

/// The bytes that the dimensions with gaps below `limit` span, from the array's lowest address. The
/// other gaps go into their greatest common divisor, `period`.
byte_range span_below(const strided_memory& array, std::size_t limit, std::size_t& period) {
  byte_range span{reinterpret_cast<std::uintptr_t>(array.data), array.element_size};
  for (std::size_t k = 0; k < array.shape.size(); ++k) {
    const std::size_t gap = gap_in(array, k);
    if (array.strides[k] < 0) span.first -= gap * (array.shape[k] - 1);
    if (gap < limit) span.size += gap * (array.shape[k] - 1);
    if (gap >= limit) period = std::gcd(period, gap);
  }
  return span;
}

/// Whether two arrays are apart within each period of their gaps from `limit` up, as two columns or
/// two halves of one matrix are; or outright, if there are no such gaps.
bool apart_below(const strided_memory& a, const strided_memory& b, std::size_t limit) {
  std::size_t period = 0;
  byte_range low = span_below(a, limit, period);
  byte_range high = span_below(b, limit, period);
  if (period == 0) return apart(low, high);
  if (low.first > high.first) std::swap(low, high);
  const std::size_t phase = (high.first - low.first) % period;
  return phase >= low.size && phase + high.size <= period;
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
  bool proved = apart_below(a, b, std::numeric_limits<std::size_t>::max());
  for (std::size_t k = 0; !proved && k < a.shape.size(); ++k) {
    proved = apart_below(a, b, gap_in(a, k)) || apart_below(a, b, gap_in(b, k));
  }
  return proved ? overlap::apart : overlap::partial;
}

// It cannot if each dimension steps over all that the others with gaps no larger span.
bool may_overlap_itself(const strided_memory& array) {
  for (std::size_t k = 0; k < array.shape.size(); ++k) {
    const std::size_t gap = gap_in(array, k);
    std::size_t span = array.element_size;
    for (std::size_t j = 0; j < array.shape.size(); ++j) {
      if (j != k && gap_in(array, j) <= gap) span += gap_in(array, j) * (array.shape[j] - 1);
    }
    if (array.shape[k] > 1 && gap < span) return true;
  }
  return false;
}

}  // namespace upsweep::detail
