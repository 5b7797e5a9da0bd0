// Other libraries' arrays as strided views. They are known by their members, so none is included.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep {
namespace detail {

template <class T>
void take_view(const strided<T>&);

template <class A>
concept own_view = requires(A& array) {
  detail::take_view(array);
};

template <class A>
concept has_data = requires(A& array) {
  requires std::is_pointer_v<decltype(array.data())>;
};

/// A matrix, vector, block or map of Eigen's. An expression such as `a + b` has no strides.
template <class A>
concept eigen_storage = has_data<A> && requires(A& array) {
  array.rows() * array.rowStride() + array.cols() * array.colStride();
};

template <class A>
concept has_data_handle = requires(A& array) {
  requires std::is_pointer_v<std::remove_cvref_t<decltype(array.data_handle())>>;
};

template <class A>
concept has_accessor = requires {
  typename A::accessor_type;
};

/// An accessor that scales, conjugates or locks gives something other than what is in memory.
template <class A>
concept plain_access =
    !has_accessor<A> || std::same_as<typename A::reference, typename A::element_type&>;

/// Has the members of std::mdspan, or of its drafts, which say data() for data_handle().
template <class A>
concept mdspan_like = (has_data_handle<A> ||
                       has_data<A>)&&plain_access<std::remove_cvref_t<A>>&& requires(A& array) {
  std::integral_constant<std::size_t, std::remove_cvref_t<A>::rank()>();
  array.extent(0);
  array.stride(0);
};

/// The address of the element at (0, ..., 0), which a layout of the user's own may put anywhere.
/// Throws std::invalid_argument if the last element is not `reach` elements after it.
template <class A, class T, std::size_t... K>
T* origin_of(const A& array, T* data, std::ptrdiff_t reach, std::index_sequence<K...>) {
  if constexpr (requires { array.accessor().access(data, array.mapping()(array.extent(K)...)); }) {
    const auto at = [&](auto... index) -> T* {
      return std::addressof(array.accessor().access(data, array.mapping()(index...)));
    };
    T* const first = at(0 * array.extent(K)...);
    if (at(array.extent(K) - 1 ...) - first != reach) {
      refuse("the array's elements are not where its strides say");
    }
    return first;
  } else {
    return data;
  }
}

template <class A, class T>
strided<T> view_of_mdspan(const A& array, T* data) {
  if constexpr (requires { array.is_strided(); }) {
    if (!array.is_strided()) refuse("the array's layout has no strides");
  }
  std::array<std::size_t, A::rank()> shape;
  std::array<std::ptrdiff_t, A::rank()> strides;
  std::ptrdiff_t reach = 0;
  bool empty = false;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    shape[k] = static_cast<std::size_t>(array.extent(k));
    strides[k] = static_cast<std::ptrdiff_t>(array.stride(k));
    reach += strides[k] * (static_cast<std::ptrdiff_t>(shape[k]) - 1);
    empty = empty || shape[k] == 0;
  }
  if (!empty) data = detail::origin_of(array, data, reach, std::make_index_sequence<A::rank()>());
  return {data, shape, strides};
}

}  // namespace detail

/// What a call along an axis takes: a strided view, an Eigen object that has its elements in
/// memory, or anything shaped like std::mdspan.
template <class A>
concept shaped_array = detail::own_view<A> || detail::eigen_storage<A> || detail::mdspan_like<A>;

/// A view of the elements of `array`, which must outlive it. An Eigen object has two axes, even if
/// it is a vector. Throws std::invalid_argument for an mdspan whose layout has no strides.
template <shaped_array A>
[[nodiscard]] decltype(auto) as_strided(A&& array) {
  if constexpr (detail::own_view<A>) {
    using view = strided<std::remove_pointer_t<decltype(array.data())>>;
    return static_cast<std::conditional_t<std::is_reference_v<A>, const view&, view>>(array);
  } else if constexpr (detail::eigen_storage<A>) {
    return strided(array.data(),
                   {static_cast<std::size_t>(array.rows()), static_cast<std::size_t>(array.cols())},
                   {static_cast<std::ptrdiff_t>(array.rowStride()),
                    static_cast<std::ptrdiff_t>(array.colStride())});
  } else if constexpr (detail::has_data_handle<A>) {
    return detail::view_of_mdspan(array, array.data_handle());
  } else {
    return detail::view_of_mdspan(array, array.data());
  }
}

namespace detail {

/// The type of the elements, which is const if they cannot be written.
template <shaped_array A>
using stored_t = std::remove_pointer_t<decltype(upsweep::as_strided(std::declval<A&>()).data())>;

template <shaped_array A>
using shaped_value_t = std::remove_const_t<stored_t<A>>;

/// Shaped, but not yet a strided view.
template <class A>
concept foreign_array = shaped_array<A> && !own_view<A>;

}  // namespace detail

/// A shaped array whose elements can be assigned.
template <class A>
concept shaped_output = shaped_array<A> && !std::is_const_v<detail::stored_t<A>>;

}  // namespace upsweep
