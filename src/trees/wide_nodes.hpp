// The scalar work on a wide tree's nodes, which is the same under every instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <stdexcept>
#include <string>

#include <upsweep/detail/networks/sweeps.hpp>
#include <upsweep/detail/trees/common.hpp>
#include <upsweep/detail/trees/float_search.hpp>
#include <upsweep/detail/trees/wide_rows.hpp>

namespace upsweep::trees {

using detail::wide_rows;

/// Mask j has all bits set in lanes j and up.
template <class U, std::size_t Width>
alignas(128) inline constexpr auto lanes_from = [] {
  std::array<std::array<U, Width>, Width + 1> masks{};
  for (std::size_t j = 0; j < Width; ++j) std::fill(masks[j].begin() + j, masks[j].end(), ~U{0});
  return masks;
}();

/// Scans one node's totals into its sums, which may be the same memory, and returns their total.
template <bool Inclusive, class T>
T scan_node(const T* totals, T* sums) {
  T sum = totals[0];
  sums[0] = Inclusive ? sum : T(0);
#pragma GCC unroll 16
  for (std::size_t j = 1; j < wide_rows<T>::width; ++j) {
    const T next = plus{}(sum, totals[j]);
    sums[j] = Inclusive ? next : sum;
    sum = next;
  }
  return sum;
}

template <class T>
void build_rows(threads limit, wide_rows<T>& rows, std::size_t n,
                typename detail::wide_kernels<T>::loader load) {
  constexpr std::size_t width = wide_rows<T>::width;
  if (n == 0) return;
  if (n >> (wide_rows<T>::bits * wide_rows<T>::most_rows) != 0) {
    throw std::length_error("upsweep: " + std::to_string(n) + " values are too many for a tree");
  }
  // Integer totals are scanned where they lie.
  const auto totals = [&](std::size_t row) -> detail::node_vector<T>& {
    if constexpr (wide_rows<T>::rounds) return rows.totals[row];
    return rows.sums[row];
  };
  std::size_t entries = n;
  do {
    const std::size_t nodes = (entries + width - 1) / width;
    rows.sums[rows.height].resize(nodes * width);
    detail::node_vector<T>& padded = totals(rows.height++);
    padded.resize(nodes * width);
    std::fill_n(padded.data() + entries, nodes * width - entries, T(0));
    entries = nodes;
  } while (entries > 1);
  for (std::size_t row = rows.height; row < wide_rows<T>::unrolled_rows; ++row) {
    rows.sums[row].assign(1, T(0));
  }

  for (std::size_t row = 0; row < rows.height; ++row) {
    T* const in = totals(row).data();
    T* const out = rows.sums[row].data();
    T* const parents = row + 1 < rows.height ? totals(row + 1).data() : nullptr;
    detail::for_sweep_blocks(limit, totals(row).size(), [&](std::size_t first, std::size_t last) {
      if (row == 0) load(first, std::min(last, n), in + first);
      for (std::size_t i = first; i < last; i += width) {
        const T total =
            row == 0 ? scan_node<true>(in + i, out + i) : scan_node<false>(in + i, out + i);
        if (parents != nullptr) parents[i / width] = total;
      }
    });
  }
  rows.size = rows.current = n;
}

/// Sets float value i, and sums each node above it afresh.
template <class T>
void recompute_upwards(wide_rows<T>& rows, std::size_t i, T value) {
  constexpr std::size_t width = wide_rows<T>::width;
  rows.totals[0][i] = value;
  i /= width;
  value = scan_node<true>(&rows.totals[0][i * width], &rows.sums[0][i * width]);
  for (std::size_t row = 1; row < rows.height; ++row) {
    rows.totals[row][i] = value;
    i /= width;
    value = scan_node<false>(&rows.totals[row][i * width], &rows.sums[row][i * width]);
  }
}

/// Float values [first, last), for first > 0. A difference of prefixes would let a huge or
/// infinite value before the range spoil it.
template <class T>
T sum_inside(const wide_rows<T>& rows, std::size_t first, std::size_t last) {
  constexpr std::size_t width = wide_rows<T>::width;
  T sum = 0;
  for (std::size_t row = 0; first < last; ++row, first /= width, last /= width) {
    while (first < last && first % width != 0) sum += rows.totals[row][first++];
    while (first < last && last % width != 0) sum += rows.totals[row][--last];
  }
  return sum;
}

/// The sum of the values before i in its node.
template <class T>
T before_in_node(const wide_rows<T>& rows, std::size_t i) {
  const bool leads = i % wide_rows<T>::width == 0;
  const T previous = rows.sums[0][i - (leads ? 0 : 1)];
  return leads ? T(0) : previous;
}

/// A search in progress: an entry of some row, and how far past the start of its run the mass lies.
template <class T>
struct descent {
  std::size_t index;
  T rest;
};

/// The answer to a search that has reached a value, `at.rest` being relative to its node.
template <class T>
std::size_t settle(const wide_rows<T>& rows, T mass, descent<T> at) {
  const T end = rows.sums[0][at.index];
  if constexpr (wide_rows<T>::rounds) {
    const T start = before_in_node(rows, at.index);
    if (detail::clear_of_edges(detail::guiding_mass(mass), at.rest - start, end - at.rest,
                               rows.height))
      return at.index;
    return detail::search_from(at.index, rows.size,
                               [&](std::size_t i) { return rows.sum_through(i) > mass; });
  } else {
    if constexpr (std::is_signed_v<T>) {
      if (mass < 0) return 0;
    }
    return at.rest < end ? at.index : rows.size;
  }
}

}  // namespace upsweep::trees
