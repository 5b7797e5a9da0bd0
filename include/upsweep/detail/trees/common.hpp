// What the trees share: their concepts, argument checks and small pieces of arithmetic.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <numeric>
#include <ranges>
#include <span>

#include <upsweep/detail/networks/sweeps.hpp>
#include <upsweep/detail/trees/arguments.hpp>
#include <upsweep/detail/trees/node_vector.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep {

/// A sized random-access range whose elements convert to T.
template <class Values, class T>
concept values_of = input_array<const Values> &&
    std::convertible_to<std::ranges::range_reference_t<const Values>, T>;

/// Prefixes under Op are sums or maxima, as the nodes hold them, so that they can be searched.
template <class Op, class T>
concept searchable_on = std::totally_ordered<T> && detail::acts_as<Op, T, plus, maximum> &&
    std::same_as<detail::partial_t<Op, T>, T> && !detail::lowers<Op, T>;

namespace detail {

[[noreturn]] void refuse_index(std::size_t index, std::size_t size);
[[noreturn]] void refuse_range(std::size_t first, std::size_t last, std::size_t size);
[[noreturn]] void refuse_empty_query();

/// Throws std::invalid_argument unless `total` is positive and finite. It is in the library, where
/// a caller's -ffast-math cannot assume that it is finite.
void check_total_weight(long double total);

/// The product of the lengths, each times `scale`. Throws std::length_error if it overflows.
std::size_t grid_cells(std::span<const std::size_t> shape, std::size_t scale);
void check_grid_values(std::size_t given, std::size_t cells);

inline void check_index(std::size_t index, std::size_t size) {
  if (index >= size) refuse_index(index, size);
}

inline void check_range(std::size_t first, std::size_t last, std::size_t size) {
  if (first > last || last > size) refuse_range(first, last, size);
}

/// The answer to a query over no values.
template <class Op, class T>
T empty_query() {
  if constexpr (has_identity<Op, T>) {
    return traits_of<Op, T>::identity();
  } else {
    refuse_empty_query();
  }
}

/// a - b. Signed integers wrap.
template <class T>
constexpr T difference(const T& a, const T& b) {
  return plus{}(a, traits_of<plus, T>::inverse(b));
}

// Compiled in the library, where a caller's -ffast-math cannot regroup them.
double sum_in_order(const float* terms, std::size_t n);
double sum_in_order(const double* terms, std::size_t n);
long double sum_in_order(const long double* terms, std::size_t n);

template <integer T>
T sum_in_order(const T* terms, std::size_t n) {
  return std::accumulate(terms, terms + n, T(0), plus{});
}

/// Copies values [first, last) to `out`.
template <class T, class Values>
void load_values(const Values& values, std::size_t first, std::size_t last, T* out) {
  using offset = std::ranges::range_difference_t<const Values>;
  if constexpr (std::ranges::contiguous_range<const Values> &&
                std::same_as<std::ranges::range_value_t<const Values>, T>) {
    std::copy_n(std::ranges::data(values) + first, last - first, out);
  } else {
    auto in = std::ranges::begin(values) + static_cast<offset>(first);
    for (; first < last; ++first, ++in) *out++ = detail::stored<T>(*in);
  }
}

/// A copy of all the values, made in parallel if T allows.
template <class T, class Values>
node_vector<T> loaded(threads limit, const Values& values) {
  node_vector<T> all;
  if constexpr (plain_node<T>) {
    all.resize(std::ranges::size(values));
    detail::for_sweep_blocks(limit, all.size(), [&](std::size_t first, std::size_t last) {
      detail::load_values(values, first, last, all.data() + first);
    });
  } else {
    all.reserve(std::ranges::size(values));
    for (auto&& value : values) all.push_back(static_cast<T>(value));
  }
  return all;
}

}  // namespace detail
}  // namespace upsweep
