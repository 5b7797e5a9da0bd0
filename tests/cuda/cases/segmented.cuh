// Each segment against the scalar order run on that segment alone.
#pragma once

#include <algorithm>
#include <numeric>

#include "support.cuh"

namespace upsweep::test {

template <class Offset = int>
std::vector<Offset> starts_of(const std::vector<std::size_t>& lengths) {
  std::vector<Offset> starts = {0};
  for (const std::size_t length : lengths) starts.push_back(starts.back() + length);
  return starts;
}

/// Lengths below `bound`, that add up to at least `total`.
inline std::vector<std::size_t> random_lengths(std::size_t bound, std::size_t total) {
  std::mt19937_64 bits(bound);
  std::vector<std::size_t> lengths;
  for (std::size_t sum = 0; sum < total; sum += lengths.back()) lengths.push_back(bits() % bound);
  return lengths;
}

/// Segments that start and end within a block or so of a window's edge.
inline std::vector<std::size_t> near_edges() {
  std::mt19937_64 bits(1);
  std::vector<std::size_t> starts = {0};
  for (std::size_t edge = tile; edge < 40 * tile; edge += tile) {
    for (auto count = bits() % 3; count != 0; --count) starts.push_back(edge - 18 + bits() % 37);
  }
  std::sort(starts.begin(), starts.end());
  std::adjacent_difference(starts.begin(), starts.end(), starts.begin());
  return starts;
}

inline std::vector<std::vector<std::size_t>> segment_lengths() {
  std::vector<std::size_t> mostly_empty(3 * tile);  // more of them in a window than elements
  mostly_empty[1000] = mostly_empty[1001] = mostly_empty[7000] = mostly_empty[9500] = 1500;
  return {
      {1},
      {0, 0, 5, 0, 0, 0, 17, 16, 0, 32, 33, 1, 0},
      {tile, tile, 1, tile - 1, tile - 1, tile + 1, 2 * tile, 1, tile - 2, 1, 1, tile},
      mostly_empty,
      std::vector<std::size_t>(tile + 9, 1),
      std::vector<std::size_t>(300, 16),
      random_lengths(4, 2 * tile),
      random_lengths(40, 3 * tile),
      random_lengths(700, 4 * tile),
      random_lengths(3 * tile, 12 * tile),
      near_edges(),
      {tile + 77, longest, 3, 100, group, 5, group + tile},
  };
}

/// Inclusive out of place, and exclusive in place.
template <class T, class Offset, class Op>
void check_segments(const std::vector<T>& x, const std::vector<Offset>& starts, Op op, T init,
                    Op host_op) {
  std::vector<T> inclusive;
  std::vector<T> exclusive;
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    const std::vector<T> part(x.begin() + starts[s], x.begin() + starts[s + 1]);
    for (const T& y : reference_scan(part, host_op)) inclusive.push_back(y);
    for (const T& y : shifted(reference_scan<T>(part, host_op, init), init)) exclusive.push_back(y);
  }
  const device_array<Offset> list(starts);
  const cuda::offsets segments(list.data(), starts.size() - 1);
  const device_array<T> in(x);
  const device_array<T> out(x.size());
  cuda::segmented_inclusive_scan(in.data(), segments, out.data(), x.size(), nullptr, op);
  require_same(out.read(), inclusive, "inclusive");
  cuda::segmented_exclusive_scan(in.data(), segments, in.data(), x.size(), nullptr, init, op);
  require_same(in.read(), exclusive, "exclusive");
}

CUDA_CASE(Segmented, FloatSumsGetTheBitsTheyWouldAlone) {
  for (const auto& lengths : segment_lengths()) {
    const std::vector<int> starts = starts_of(lengths);
    check_segments(noise<float>(starts.back()), starts, plus{}, 3.0F, plus{});
  }
}

CUDA_CASE(Segmented, UsersOperatorGetsTheGroupingItWouldAlone) {
  for (const auto& lengths : segment_lengths()) {
    const auto starts = starts_of<std::int64_t>(lengths);
    check_segments(noise<std::uint32_t>(starts.back()), starts, scramble{}, 3U, scramble{});
  }
}

CUDA_CASE(Segmented, OperatorSeesOnlyRealNeighboursInOrder) {
  const device_array<int> misused(std::vector{0});
  for (const auto& lengths : segment_lengths()) {
    const std::vector<int> starts = starts_of(lengths);
    check_segments(unit_intervals(starts.back()), starts, exact(concatenate{misused.data()}),
                   prelude, exact(concatenate{}));
  }
  require_same(misused.read(), {0}, "misuse");
}

CUDA_CASE(Segmented, AWarpFoldsTheTotalsOfATileAcrossWindows) {
  const std::vector<int> starts = starts_of({5, 2 * tile + 700, 40, 3000, tile + 9, 100});
  check_segments(noise<double>(starts.back(), 0.5, 1.55), starts, multiplies{}, 3.0, multiplies{});
  check_segments(noise<double>(starts.back(), -9, 9), starts, log_sum_exp{}, 1.0, log_sum_exp{});
}

CUDA_CASE(Segmented, NothingCrossesASegment) {
  constexpr float nan = not_a_number<float>;
  const device_array<float> x(std::vector<float>{1, nan, 2, 3, 1e30F, 1, 1});
  const device_array<int> starts(std::vector{0, 2, 4, 5, 7});
  cuda::segmented_inclusive_scan(x.data(), cuda::offsets(starts.data(), 4), x.data(), 7, nullptr,
                                 plus{}, 10);
  require_same(x.read(), {11, nan, 12, 15, 1e30F, 11, 12}, "from init");
}

CUDA_CASE(Segmented, BadOffsetsAreFound) {
  const auto check = [](const std::vector<int>& starts, std::size_t n) {
    const device_array<int> list(starts);
    cuda::check_offsets(cuda::offsets(list.data(), starts.size() - 1), n);
  };
  check({0}, 0);
  check({0, 0, 4, 4}, 4);
  std::vector<int> late_dip = starts_of(std::vector<std::size_t>(1000, 2));
  late_dip[999] = 0;
  require_error("never decrease", [&] { check(late_dip, 2000); });
  require_error("begin with 0", [&] { check({1, 4}, 4); });
  require_error("never decrease", [&] { check({0, -1, 4}, 4); });
  require_error("end with the number", [&] { check({0, 5}, 4); });
  require_error("end with the number", [&] { check({0}, 4); });
}

}  // namespace upsweep::test
