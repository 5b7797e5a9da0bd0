#include <upsweep/scan/strided.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>

#include <upsweep/detail/memory/strided_overlap.hpp>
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

  const strided_memory written{y.data, y.element_size, y.form.shape, y.form.strides};
  if (may_overlap_itself(written)) refuse("the output's strides may make its elements overlap");
  const overlap found = overlap_of({x.data, x.element_size, x.form.shape, x.form.strides}, written);
  if (found == overlap::partial) refuse_overlap();
  in_place = found == overlap::same_start;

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
