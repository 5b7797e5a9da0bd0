#include <upsweep/scan/strided.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <string>

#include <upsweep/detail/scan/checks.hpp>

namespace upsweep::detail {
namespace {

std::string shape_text(const layout& form) {
  std::string text;
  for (const std::size_t size : form.shape)
    text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + ")";
}

void check_count(const layout& form) {
  std::ptrdiff_t count = 1;
  for (const std::size_t size : form.shape) {
    if (__builtin_mul_overflow(count, std::max<std::size_t>(size, 1), &count)) {
      refuse(("the shape " + shape_text(form) + " has too many elements").c_str());
    }
  }
}

/// An array as bytes from its lowest address, with a (stride, size) for each dimension that moves.
struct byte_pattern {
  std::uintptr_t low;
  std::size_t element_size;
  std::vector<std::pair<std::size_t, std::size_t>> dimensions;  // by rising stride

  explicit byte_pattern(const lane_set::array& array)
      : low(reinterpret_cast<std::uintptr_t>(array.data)), element_size(array.element_size) {
    for (std::size_t k = 0; k < array.form.shape.size(); ++k) {
      const std::size_t size = array.form.shape[k];
      const std::size_t stride = std::abs(array.form.strides[k]) * element_size;
      if (array.form.strides[k] < 0) low -= stride * (size - 1);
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

  [[nodiscard]] bool may_repeat() const {
    std::size_t span = element_size;
    for (const auto& [stride, size] : dimensions) {
      if (stride < span) return true;
      span += stride * (size - 1);
    }
    return false;
  }
};

/// Whether two arrays are provably apart: outright, or within each period of their larger strides,
/// as two columns or two halves of one matrix are. The exact question is NP-complete.
bool apart(const byte_pattern& a, const byte_pattern& b) {
  if (a.low > b.low) return apart(b, a);
  const auto apart_below = [&](std::size_t limit) {
    std::size_t period = 0;
    const std::size_t a_span = a.span_below(limit, period);
    const std::size_t b_span = b.span_below(limit, period);
    if (period == 0) return b.low - a.low >= a_span;
    const std::size_t gap = (b.low - a.low) % period;
    return gap >= a_span && gap + b_span <= period;
  };
  const auto apart_at = [&](const auto& dimension) { return apart_below(dimension.first); };
  return apart_below(std::numeric_limits<std::size_t>::max()) ||
         std::ranges::any_of(a.dimensions, apart_at) || std::ranges::any_of(b.dimensions, apart_at);
}

bool same_view(const lane_set::array& x, const lane_set::array& y) {
  for (std::size_t k = 0; k < x.form.shape.size(); ++k) {
    if (x.form.shape[k] > 1 && x.form.strides[k] != y.form.strides[k]) return false;
  }
  return x.data == y.data && x.element_size == y.element_size;
}

}  // namespace

layout::layout(std::vector<std::size_t> sizes) : shape(std::move(sizes)), strides(shape.size(), 1) {
  check_count(*this);
  for (std::size_t k = shape.size(); k-- > 1;) {
    strides[k - 1] = strides[k] * static_cast<std::ptrdiff_t>(shape[k]);
  }
}

layout::layout(std::vector<std::size_t> sizes, std::vector<std::ptrdiff_t> steps)
    : shape(std::move(sizes)), strides(std::move(steps)) {
  if (strides.size() != shape.size())
    refuse_size("the list of strides", strides.size(), shape.size());
  check_count(*this);
}

std::size_t layout::dimension(axis along) const {
  const auto rank = static_cast<int>(shape.size());
  if (along.index < -rank || along.index >= rank) {
    refuse(
        ("an array of shape " + shape_text(*this) + " has no axis " + std::to_string(along.index))
            .c_str());
  }
  return along.index < 0 ? along.index + rank : along.index;
}

lane_set::lane_set(array x, array y, axis along) {
  if (x.form.shape != y.form.shape) {
    refuse(("the output has shape " + shape_text(y.form) + ", but needs " + shape_text(x.form))
               .c_str());
  }
  const std::size_t scanned = x.form.dimension(along);
  length = x.form.shape[scanned];
  step = {x.form.strides[scanned], y.form.strides[scanned]};

  std::vector<dimension> others;
  for (std::size_t k = 0; k < x.form.shape.size(); ++k) {
    if (k == scanned || x.form.shape[k] == 1) continue;
    others.push_back({x.form.shape[k], {x.form.strides[k], y.form.strides[k]}});
    count *= x.form.shape[k];
  }
  if (length == 0) count = 0;
  if (count == 0) return;

  const byte_pattern written(y);
  if (written.may_repeat()) refuse("the output's strides may make its elements overlap");
  in_place = same_view(x, y);
  if (!in_place && !apart(byte_pattern(x), written)) refuse_overlap();

  std::ranges::sort(others, {}, [](const dimension& d) { return std::abs(d.stride.out); });
  for (const dimension& next : others) {
    if (!others_.empty()) {
      dimension& inner = others_.back();
      const auto size = static_cast<std::ptrdiff_t>(inner.size);
      if (next.stride == offset_pair{inner.stride.in * size, inner.stride.out * size}) {
        inner.size *= next.size;
        continue;
      }
    }
    others_.push_back(next);
  }
  if (!others_.empty()) {
    width = others_.front().size;
    across = others_.front().stride;
  }
}

offset_pair lane_set::start(std::size_t lane) const {
  offset_pair offset;
  for (const dimension& d : others_) {
    const auto index = static_cast<std::ptrdiff_t>(lane < d.size ? lane : lane % d.size);
    lane = lane < d.size ? 0 : lane / d.size;
    offset = {offset.in + index * d.stride.in, offset.out + index * d.stride.out};
  }
  return offset;
}

}  // namespace upsweep::detail
