// The one array with its type erased, and the vector kernels that convert to and from it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <upsweep/elements/catalogue.hpp>

namespace upsweep::detail {

/// The conversions that are compiled: from elements of E to a compute type C of the same kind that
/// holds them, and back. A `bool` is only read, and any byte but 0 is true.
template <class E, class C, class W = widened_t<E>>
concept convertible = catalogued<E> && number<C> &&
    ((std::integral<W> && integer<C> && sizeof(W) <= sizeof(C) && sizeof(C) >= 4) ||
     (!std::integral<W> && std::same_as<W, C>) ||
     (std::same_as<W, float> && std::same_as<C, double>) ||
     (std::same_as<W, std::complex<float>> && std::same_as<C, std::complex<double>>));

/// Element i is `i * step` elements of `type` from `data`, so a step of 0 makes a constant. It owns
/// nothing, and does not know its size.
struct any_array {
  void* data = nullptr;
  element_type type{};
  std::ptrdiff_t step = 1;

  any_array() = default;
  any_array(const void* first, element_type of, std::ptrdiff_t stride = 1)
      : data(const_cast<void*>(first)), type(of), step(stride) {}
  template <catalogued E>
  any_array(const E* first, std::ptrdiff_t stride = 1) : any_array(first, element_of<E>, stride) {}

  /// The first element, or null unless the elements are of E. An integer's sign does not count.
  template <class E>
  [[nodiscard]] E* as() const {
    const bool same =
        integer<E> ? type.is_integer() && type.size == sizeof(E) : type == element_of<E>;
    return same ? static_cast<E*>(data) : nullptr;
  }

  [[nodiscard]] void* address(std::size_t index) const {
    return static_cast<char*>(data) + static_cast<std::ptrdiff_t>(index) * step * type.size;
  }

  /// The same for an element that need not exist, to prefetch it.
  [[nodiscard]] const void* beyond(std::size_t index) const {
    const auto first = reinterpret_cast<std::uintptr_t>(data);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave an array
    return reinterpret_cast<const void*>(first + index * step * type.size);
  }

  /// to[i] = element first + i, for i in [0, n). The elements are convertible to C.
  template <class C>
  void load(std::size_t first, std::size_t n, C* to) const;

  /// The reverse. With `bypass_cache`, whole cache lines are written with non-temporal stores.
  template <class C>
  void store(std::size_t first, std::size_t n, const C* from, bool bypass_cache = false) const;
};

}  // namespace upsweep::detail
