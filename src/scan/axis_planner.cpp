#include <upsweep/detail/scan/axis_planner.hpp>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <upsweep/detail/memory/strided_overlap.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

namespace upsweep::detail {
namespace {

// From this length, one slice has work for two threads.
constexpr std::size_t long_slice = std::size_t{1} << 18;

std::size_t parts_of(std::size_t whole, std::size_t part) { return (whole + part - 1) / part; }

/// Whether the threads should work together on one slice after another, in place of `best`.
bool splits_slices(threads limit, const slice_set& slices, const axis_kernels& kernels,
                   const axis_kernel& best) {
  if (&best == &kernels.adjacent || kernels.few_per_thread == 0 || slices.length < long_slice) {
    return false;
  }
  const bool one_panel = &best == &kernels.interleaved && slices.count < best.unit;
  return one_panel || slices.count < kernels.few_per_thread * limit.count();
}

/// Runs `kernel` on `count` whole sheets from number `first`, in as few panels as it allows.
void run_sheets(const slice_set& slices, const axis_kernel& kernel, std::size_t first,
                std::size_t count, threads each) {
  for (std::size_t in_stack = first % slices.depth; count > 0; in_stack = 0) {
    const std::size_t sheets = std::min(count, slices.depth - in_stack);
    const std::size_t taken = kernel.takes_sheets ? sheets : 1;
    const distances start = slices.start(first * slices.width);
    for (std::size_t k = 0; k < sheets; k += taken) {
      kernel.run(
          {(first + k) * slices.width, slices.width, start.after(k, slices.between), each, taken});
    }
    first += sheets;
    count -= sheets;
  }
}

}  // namespace

void slice_set::sort_and_merge(std::size_t scanned, const layout& out,
                               std::array<const layout*, distances::most_inputs> inputs) {
  const auto strides = [&](std::size_t k) {
    distances stride{out.strides[k]};
    std::ranges::transform(inputs, stride.in.begin(),
                           [k](const layout* in) { return in != nullptr ? in->strides[k] : 0; });
    return stride;
  };
  length = out.shape[scanned];
  if (length > 1) step = strides(scanned);  // otherwise it may be anything
  count = out.count > 0 ? 1 : 0;
  width = depth = 1;
  if (count == 0) return;
  if (!out.row_major && may_overlap_itself({nullptr, 1, out.shape, out.strides})) {
    refuse("the output's strides may make its elements overlap");
  }

  // An insertion sort, which has least to do if the last dimension is innermost.
  dimension* end = others_;
  for (std::size_t k = out.shape.size(); k-- > 0;) {
    if (k == scanned || out.shape[k] == 1) continue;
    dimension* place = end++;
    for (; place > others_ && std::abs(place[-1].stride.out) > std::abs(out.strides[k]); --place) {
      *place = place[-1];
    }
    *place = {out.shape[k], strides(k)};
    count *= out.shape[k];
  }
  if (end == others_) return;

  // A dimension joins the one inside it if, in every array, it carries on where that one ends.
  dimension* inner = others_;
  for (const dimension* next = inner + 1; next != end; ++next) {
    if (next->stride == distances{}.after(inner->size, inner->stride)) {
      inner->size *= next->size;
    } else {
      *++inner = *next;
    }
  }
  width = others_[0].size;
  across = others_[0].stride;
  if (inner == others_) return;
  depth = others_[1].size;
  between = others_[1].stride;
}

distances slice_set::start(std::size_t slice) const {
  distances at;
  for (std::size_t k = 0;; ++k) {
    const dimension d = k == 0   ? dimension{width, across}
                        : k == 1 ? dimension{depth, between}
                                 : others_[k];
    if (slice < d.size) return at.after(slice, d.stride);
    at = at.after(slice % d.size, d.stride);
    slice /= d.size;
  }
}

void share_panels(threads limit, const slice_set& slices, const axis_kernels& kernels) {
  if (slices.count == 0) return;
  const axis_kernel& best = *with_best_kernel(slices, kernels, [](auto& found) { return &found; });
  const bool splits = splits_slices(limit, slices, kernels, best);
  const axis_kernel& kernel = splits ? kernels.by_slice : best;
  const std::size_t elements = slices.count * slices.length;
  const threads team = splits ? threads(1) : team_for(limit, elements, kernel.share);
  const threads each = splits ? limit : threads(1);
  const std::size_t members = team.count();

  // A task is a few panels. Eight for each thread even out the load, and longer ones stream better.
  const std::size_t task =
      members == 1 ? 2 * kernel.share
                   : std::clamp(elements / members / 8, kernel.share / 4, 2 * kernel.share);

  // Panels are as wide as leaves one for each thread.
  const std::size_t sheets = slices.count / slices.width;
  const std::size_t cuts =
      members < 4 && slices.width < kernel.kept_whole ? 1 : parts_of(members, sheets);
  const std::size_t width =
      std::min({parts_of(slices.width, cuts * kernel.unit) * kernel.unit, slices.width,
                kernel.most_width > 0 ? kernel.most_width : parts_of(task, slices.length)});
  const std::size_t per_sheet = parts_of(slices.width, width);

  const std::size_t panels = sheets * per_sheet;
  const std::size_t grain = splits ? panels : parts_of(task, width * slices.length);
  parallel::for_ranges(team, panels, grain, [&](std::size_t first, std::size_t last) {
    std::optional<simd::ieee_scope> scope;
    if (kernel.in_ieee_mode) scope.emplace();
    if (per_sheet == 1) return run_sheets(slices, kernel, first, last - first, each);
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
