#include <upsweep/detail/scan/axis_planner.hpp>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

namespace upsweep::detail {
namespace {

// From this length, one slice has work for two threads.
constexpr std::size_t long_slice = std::size_t{1} << 18;

std::size_t parts_of(std::size_t whole, std::size_t part) { return (whole + part - 1) / part; }

bool are_adjacent(const slice_set& slices) {
  return slices.across.out == 1 &&
         std::ranges::all_of(slices.across.in, [](auto gap) { return gap == 0 || gap == 1; });
}

bool are_interleaved(const slice_set& slices) {
  const auto nearer = [](auto gap, auto step) {
    return gap != 0 && std::abs(gap) < std::abs(step);
  };
  for (std::size_t k = 0; k < distances::most_inputs; ++k) {
    if (nearer(slices.across.in[k], slices.step.in[k])) return true;
  }
  return nearer(slices.across.out, slices.step.out);
}

struct axis_choice {
  const axis_kernel& kernel;
  bool splits_slices = false;  // the threads work together on one slice after another
};

/// The first way that suits, from the fastest.
axis_choice choose(threads limit, const slice_set& slices, const axis_kernels& kernels) {
  const auto offered = [&](const axis_kernel& kernel) {
    return kernel.run && slices.width >= kernel.least_width;
  };
  if (offered(kernels.adjacent) && are_adjacent(slices)) return {kernels.adjacent};
  const bool interleaves = offered(kernels.interleaved) && are_interleaved(slices);
  if (kernels.few_per_thread > 0 && slices.length >= long_slice) {
    const bool one_panel = interleaves && slices.count < kernels.interleaved.unit;
    const bool few = slices.count < kernels.few_per_thread * limit.count();
    if (few || one_panel) return {kernels.by_slice, true};
  }
  return {interleaves ? kernels.interleaved : kernels.by_slice};
}

}  // namespace

slice_set::slice_set(int axis, const layout& out, std::initializer_list<const layout*> inputs) {
  const auto strides = [&](std::size_t k) {
    distances stride{out.strides[k]};
    std::ranges::transform(inputs, stride.in.begin(),
                           [k](const layout* in) { return in != nullptr ? in->strides[k] : 0; });
    return stride;
  };
  const std::size_t scanned = out.dimension(axis);
  length = out.shape[scanned];
  step = strides(scanned);
  for (std::size_t k = 0; k < out.shape.size(); ++k) {
    if (k == scanned || out.shape[k] == 1) continue;
    others_.push_back({out.shape[k], strides(k)});
    count *= out.shape[k];
  }
  if (length == 0) count = 0;
  if (count == 0) return;
  if (may_overlap_itself(out.over<char>(nullptr))) {
    refuse("the output's strides may make its elements overlap");
  }
  if (others_.empty()) return;

  // A dimension joins the one inside it if, in every array, it carries on where that one ends.
  std::ranges::sort(others_, {}, [](const dimension& d) { return std::abs(d.stride.out); });
  auto inner = others_.begin();
  for (auto next = inner + 1; next != others_.end(); ++next) {
    if (next->stride == distances{}.after(inner->size, inner->stride)) {
      inner->size *= next->size;
    } else {
      *++inner = *next;
    }
  }
  others_.erase(inner + 1, others_.end());
  width = others_.front().size;
  across = others_.front().stride;
}

distances slice_set::start(std::size_t slice) const {
  distances at;
  for (const dimension& d : others_) {
    if (slice < d.size) return at.after(slice, d.stride);
    at = at.after(slice % d.size, d.stride);
    slice /= d.size;
  }
  return at;
}

void run_along_axis(threads limit, const slice_set& slices, const axis_kernels& kernels) {
  if (slices.count == 0) return;
  const axis_choice choice = choose(limit, slices, kernels);
  const axis_kernel& kernel = choice.kernel;
  const std::size_t elements = slices.count * slices.length;
  const threads team = choice.splits_slices ? threads(1) : team_for(limit, elements, kernel.share);
  const threads each = choice.splits_slices ? limit : threads(1);

  // A task is a few panels. Eight for each thread even out the load, and longer ones stream better.
  const std::size_t task =
      std::clamp(elements / team.count() / 8, kernel.share / 4, 2 * kernel.share);

  // Panels are as wide as leaves one for each thread.
  const std::size_t sheets = slices.count / slices.width;
  const std::size_t cuts = parts_of(team.count(), sheets);
  const std::size_t width =
      std::min({parts_of(slices.width, cuts * kernel.unit) * kernel.unit, slices.width,
                kernel.most_width > 0 ? kernel.most_width : parts_of(task, slices.length)});
  const std::size_t per_sheet = parts_of(slices.width, width);

  const std::size_t panels = sheets * per_sheet;
  const std::size_t grain = choice.splits_slices ? panels : parts_of(task, width * slices.length);
  parallel::for_ranges(team, panels, grain, [&](std::size_t first, std::size_t last) {
    std::optional<simd::ieee_scope> scope;
    if (kernel.in_ieee_mode) scope.emplace();
    std::size_t column = first % per_sheet * width;
    std::size_t slice = first / per_sheet * slices.width + column;
    for (; first < last; ++first) {
      const std::size_t taken = std::min(width, slices.width - column);
      kernel.run({slice, taken, slices.start(slice), each});
      slice += taken;
      column = column + taken < slices.width ? column + taken : 0;
    }
  });
}

}  // namespace upsweep::detail
