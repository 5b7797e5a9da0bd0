// What the trees share: their concepts, argument checks and small pieces of arithmetic.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <ranges>

#include <upsweep/detail/trees/arguments.hpp>
#include <upsweep/operators/catalogue.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep {

/// A sized random-access range whose elements convert to T.
template <class Values, class T>
concept values_of = input_array<const Values> &&
    std::convertible_to<std::ranges::range_reference_t<const Values>, T>;

/// Prefixes under Op can rise steadily, so that they can be searched: sums and maxima.
template <class Op, class T>
concept searchable_on =
    std::totally_ordered<T> && detail::one_of<canonical_t<Op, T>, plus, maximum>;

namespace detail {

[[noreturn]] void refuse_index(std::size_t index, std::size_t size);
[[noreturn]] void refuse_range(std::size_t first, std::size_t last, std::size_t size);
[[noreturn]] void refuse_empty_query();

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

/// Appends all the values to a vector, for types that cannot be made first and assigned later.
template <class Vector, class Values>
void append_values(const Values& values, Vector& out) {
  out.reserve(out.size() + std::ranges::size(values));
  for (auto&& value : values) out.push_back(static_cast<typename Vector::value_type>(value));
}

}  // namespace detail
}  // namespace upsweep
