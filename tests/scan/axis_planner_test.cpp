// Which kernel the axis planner chooses, and that its panels hold each element once.
#include <atomic>
#include <string>
#include <vector>

#include <upsweep/detail/scan/axis_planner.hpp>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

using detail::layout;

/// Runs kernels that count their visits to a dense `out`. Returns the name of the one that ran.
std::string kernel_for(int axis, const layout& out, const layout& in) {
  const detail::slice_set slices(axis, out, {&in});
  std::vector<std::atomic<int>> visits(slices.count * slices.length);
  std::atomic<const char*> chosen = "none";
  const auto kernel = [&](const char* name) {
    return [&, name](const detail::panel& part) {
      chosen = part.team.count() > 1 ? "split" : name;
      for (std::size_t j = 0; j < part.sheets * part.width; ++j) {
        const detail::distances first =
            part.start.after(j / part.width, slices.between).after(j % part.width, slices.across);
        EXPECT_TRUE(first == slices.start(part.slice + j));
        for (std::size_t i = 0; i < slices.length; ++i) ++visits[first.after(i, slices.step).out];
      }
    };
  };
  const auto by_slice = kernel("by slice");
  const auto adjacent = kernel("adjacent");
  const auto interleaved = kernel("interleaved");
  detail::run_along_axis(
      threads(3), slices,
      {.by_slice = {.run = by_slice, .share = 100},
       .few_per_thread = 2,
       .adjacent = {.run = adjacent,
                    .share = 100,
                    .least_width = 8,
                    .unit = 4,
                    .most_width = 16,
                    .takes_sheets = true},
       .interleaved = {.run = interleaved, .share = 100, .unit = 2, .most_width = 2}});
  for (const auto& count : visits) EXPECT_EQ(count, 1);
  return chosen.load();
}

std::string kernel_for(int axis, const std::vector<std::size_t>& shape) {
  return kernel_for(axis, layout(shape), layout(shape));
}

TEST(AxisPlanner, ChoosesByTheLayouts) {
  EXPECT_EQ(kernel_for(1, {333, 7}), "by slice");
  EXPECT_EQ(kernel_for(0, {7, 333}), "adjacent");
  EXPECT_EQ(kernel_for(1, {5, 30, 3, 7}), "adjacent");  // only once the last two are merged
  EXPECT_EQ(kernel_for(1, {50, 30, 7}), "interleaved");
  EXPECT_EQ(kernel_for(1, {2, std::size_t{1} << 18}), "split");
  EXPECT_EQ(kernel_for(1, {3, 0, 9}), "none");

  EXPECT_EQ(kernel_for(1, {3, 2, 9}), "adjacent");  // as one panel
  EXPECT_EQ(kernel_for(1, {300, 2, 9}), "adjacent");
  const layout stacks({2, 1, 3, 1, 7, 2, 9});  // too many dimensions for a list's own room
  EXPECT_EQ(kernel_for(5, stacks, layout(stacks.shape, {0, 0, 1000, 0, 20, 9, 1})), "adjacent");

  const layout square({41, 41});
  EXPECT_EQ(kernel_for(1, square, layout({41, 41}, {1, 41})), "interleaved");
  EXPECT_EQ(kernel_for(0, square, layout({41, 41}, {1, 0})), "adjacent");
  EXPECT_EQ(kernel_for(1, square, layout({41, 41}, {0, 1})), "by slice");
}

}  // namespace
}  // namespace upsweep::test
