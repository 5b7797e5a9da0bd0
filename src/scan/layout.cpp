#include <upsweep/detail/scan/layout.hpp>

#include <algorithm>
#include <string>

#include <upsweep/detail/memory/strided_overlap.hpp>
#include <upsweep/detail/scan/checks.hpp>

namespace upsweep::detail {
namespace {

std::string shape_text(std::span<const std::size_t> shape) {
  std::string text;
  for (const std::size_t size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + ")";
}

/// Copies the sizes to `shape`, and returns their product.
std::size_t take_shape(std::span<const std::size_t> sizes, short_list<std::size_t>& shape) {
  std::size_t count = 1;
  std::ptrdiff_t bound = 1;
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    count *= shape[k] = sizes[k];
    if (__builtin_mul_overflow(bound, std::max<std::size_t>(sizes[k], 1), &bound)) {
      refuse(("the shape " + shape_text(sizes) + " has too many elements").c_str());
    }
  }
  return count;
}

strided_memory memory_of(const placed_layout& array) {
  return {array.data, array.element_size, array.form.shape, array.form.strides};
}

}  // namespace

layout::layout(borrowed_list<std::size_t> sizes)
    : shape(sizes.size()), strides(sizes.size()), count(take_shape(sizes, shape)), span(count) {
  std::size_t inner = 1;
  for (std::size_t k = sizes.size(); k-- > 0; inner *= sizes[k]) {
    strides[k] = static_cast<std::ptrdiff_t>(inner);
  }
}

layout::layout(borrowed_list<std::size_t> sizes, borrowed_list<std::ptrdiff_t> steps)
    : shape(sizes.size()), strides(sizes.size()) {
  if (steps.size() != sizes.size()) refuse_size("the list of strides", steps.size(), sizes.size());
  count = take_shape(sizes, shape);
  for (std::size_t k = 0; k < steps.size(); ++k) strides[k] = steps[k];
  measure();
}

void layout::flip(std::size_t k) {
  strides[k] = -strides[k];
  measure();
}

void layout::measure() {
  before = 0;
  span = count > 0 ? 1 : 0;
  row_major = true;
  for (std::size_t k = shape.size(); count > 0 && k-- > 0;) {
    const auto stride = static_cast<std::size_t>(strides[k]);
    const std::size_t reach = (strides[k] < 0 ? -stride : stride) * (shape[k] - 1);
    row_major = row_major && (shape[k] == 1 || stride == span);
    if (strides[k] < 0) before += reach;
    span += reach;
  }
}

void layout::refuse_axis(int axis) const {
  refuse(
      ("an array of shape " + shape_text(shape) + " has no axis " + std::to_string(axis)).c_str());
}

bool check_interleaving(const placed_layout& in, const placed_layout& out) {
  if (in.form.shape != out.form.shape) {
    refuse(("the output has shape " + shape_text(out.form.shape) + ", but needs " +
            shape_text(in.form.shape))
               .c_str());
  }
  if (out.form.count == 0) return false;
  const overlap found = overlap_of(memory_of(in), memory_of(out));
  if (found == overlap::partial) refuse_overlap();
  return found == overlap::same_start;
}

}  // namespace upsweep::detail
