// Recursive filters as cascades of second-order sections. docs/filters.md has the order and its
// error.
#pragma once

#include <complex>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>

#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/order/filter_loop.hpp>
#include <upsweep/parallel/threads.hpp>
#include <upsweep/scan/shaped.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep {

/// (b0 + b1 / z + b2 / z^2) / (a0 + a1 / z + a2 / z^2), with a0 = 1: a row of SciPy's `sos`.
template <class T>
struct section {
  T b0, b1, b2, a0, a1, a2;
};

namespace detail::filters {

using order::filter::cascade;

template <class T>
concept sample = std::floating_point<part_t<T>>;

/// Samples of type X that T holds, and that the library converts.
template <class X, class T>
concept read_as = sample<std::remove_const_t<X>> && convertible<std::remove_const_t<X>, T>;

template <class Sections>
using sample_t = decltype(std::ranges::range_value_t<Sections>::b0);

template <class Sections>
concept section_list = std::ranges::contiguous_range<Sections> && sample<sample_t<Sections>> &&
    std::same_as<std::ranges::range_value_t<Sections>, section<sample_t<Sections>>>;

/// `state` is empty, or has `stages` row-major arrays, shaped as `y` but `order` long on the axis.
/// The calling thread runs `get_pages` early, if possible while the others are already at work.
template <class T>
void filter_slices(threads limit, const cascade<T>& filter, const placed_layout& x,
                   element_type type_of_x, const strided<T>& y, axis along, std::span<T> state,
                   function_ref<void()> get_pages = {});

}  // namespace detail::filters

/// Filters each slice of an axis through `sections`, with the bits that it would get alone.
///
/// `x` has the shape of `y`, and may be `y` itself. It has the sections' type, or floats where they
/// have doubles. `state` is empty, for a filter at rest whose last state is not wanted. Otherwise
/// it is read and then replaced. Its layout is that of SciPy's `zi`: for each section, a row-major
/// array with the shape of `y`, but of length 2 along the axis.
///
/// A wrong shape or size, any other overlap or an `a0` other than 1 throws std::invalid_argument
/// before anything is written. O(sections * samples). On one thread, with slices of at most 8,192
/// samples and at most six dimensions, it allocates nothing and takes no lock.
template <detail::filters::section_list Sections, shaped_array X, shaped_output Y,
          class T = detail::filters::sample_t<Sections>>
requires detail::filters::read_as<detail::stored_t<X>, T> && std::same_as<detail::stored_t<Y>, T>
void sosfilt(threads limit, const Sections& sections, X&& x, Y&& y, axis along,
             std::type_identity_t<std::span<T>> state = {}) {
  static_assert(sizeof(section<T>) == 6 * sizeof(T));
  const detail::filters::cascade<T> filter{reinterpret_cast<const T*>(std::ranges::data(sections)),
                                           std::ranges::size(sections), 2, false};
  const auto& from = upsweep::as_strided(x);
  detail::filters::filter_slices(limit, filter, from.layout().over(from.data()),
                                 detail::element_of<detail::shaped_value_t<X>>,
                                 upsweep::as_strided(y), along, state);
}

template <detail::filters::section_list Sections, shaped_array X, shaped_output Y,
          class T = detail::filters::sample_t<Sections>>
requires detail::filters::read_as<detail::stored_t<X>, T> && std::same_as<detail::stored_t<Y>, T>
void sosfilt(const Sections& sections, X&& x, Y&& y, axis along,
             std::type_identity_t<std::span<T>> state = {}) {
  upsweep::sosfilt(threads(), sections, x, y, along, state);
}

/// The same for one channel, in contiguous ranges. `state` is empty, or has two for each section.
template <detail::filters::section_list Sections, std::ranges::contiguous_range X,
          class T = detail::filters::sample_t<Sections>>
requires detail::filters::read_as<std::ranges::range_value_t<X>, T>
void sosfilt(threads limit, const Sections& sections, const X& x,
             std::type_identity_t<std::span<T>> y, std::type_identity_t<std::span<T>> state = {}) {
  const std::size_t size = std::ranges::size(x);
  if (y.size() != size) detail::refuse_size("the output", y.size(), size);
  upsweep::sosfilt(limit, sections, strided(std::ranges::data(x), {size}),
                   strided(y.data(), {size}), axis(0), state);
}

template <detail::filters::section_list Sections, std::ranges::contiguous_range X,
          class T = detail::filters::sample_t<Sections>>
requires detail::filters::read_as<std::ranges::range_value_t<X>, T>
void sosfilt(const Sections& sections, const X& x, std::type_identity_t<std::span<T>> y,
             std::type_identity_t<std::span<T>> state = {}) {
  upsweep::sosfilt(threads(), sections, x, y, state);
}

}  // namespace upsweep
