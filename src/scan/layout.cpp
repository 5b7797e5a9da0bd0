#include <upsweep/detail/scan/layout.hpp>

#include <algorithm>
#include <string>

#include <upsweep/detail/scan/checks.hpp>

namespace upsweep::detail {
namespace {

std::string shape_text(std::span<const std::size_t> shape) {
  std::string text;
  for (const std::size_t size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + ")";
}

void check_count(const layout& form) {
  std::ptrdiff_t count = 1;
  for (const std::size_t size : form.shape) {
    if (__builtin_mul_overflow(count, std::max<std::size_t>(size, 1), &count)) {
      refuse(("the shape " + shape_text(form.shape) + " has too many elements").c_str());
    }
  }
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

std::size_t layout::dimension(int axis) const {
  const auto rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) {
    refuse(("an array of shape " + shape_text(shape) + " has no axis " + std::to_string(axis))
               .c_str());
  }
  return axis < 0 ? axis + rank : axis;
}

bool check_same_view_or_apart(const strided_memory& in, const strided_memory& out) {
  if (!std::ranges::equal(in.shape, out.shape)) {
    refuse(("the output has shape " + shape_text(out.shape) + ", but needs " + shape_text(in.shape))
               .c_str());
  }
  if (std::ranges::count(out.shape, 0U) > 0) return false;
  const overlap found = overlap_of(in, out);
  if (found == overlap::partial) refuse_overlap();
  return found == overlap::same_start;
}

}  // namespace upsweep::detail
