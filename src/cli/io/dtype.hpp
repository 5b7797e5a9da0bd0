// The element types of binary files: the catalogue's numbers, in either byte order.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <upsweep/detail/elements/any_array.hpp>

namespace upsweep::cli {

/// A number that has the same bits on every machine, as `long double` has not.
template <class E>
concept storable = detail::catalogued<E> && detail::number<detail::widened_t<E>> &&
    !std::same_as<detail::part_t<E>, long double>;

/// A compute type that holds every value of E, and has 64 bits if it is an integer.
template <class E, class V = detail::widened_t<E>>
using wide_t =
    std::conditional_t<std::integral<V>,
                       detail::integer_of<8, std::is_signed_v<V> || std::same_as<V, bool>>, V>;

struct dtype : detail::element_type {
  bool swapped;  ///< not in this machine's byte order

  constexpr dtype(element_type type = detail::element_of<double>, bool swap = false)
      : element_type(type), swapped(swap) {}

  [[nodiscard]] dtype native() const { return {*this, false}; }

  /// Such as "float32".
  [[nodiscard]] std::string name() const { return std::string(element_type::name()); }
  /// Whether NumPy means this type by its kind and size, which is all that a .npy header says.
  [[nodiscard]] bool has_code() const { return detail::find_element(kind, size)->index == index; }
  /// Such as "<f4". A type that has no code has its name after the byte order.
  [[nodiscard]] std::string code() const;

  bool operator==(const dtype&) const = default;
};

/// Calls `f(E{})` with the E that `type` stands for.
template <class F>
void with_dtype(detail::element_type type, F f) {
  detail::with_element(type, [&]<class E>([[maybe_unused]] E value) {
    if constexpr (storable<E>) f(value);
  });
}

/// Takes a name or a code, with or without a byte order. Throws, naming `subject`, if there is no
/// such type or, `for_npy`, if it has no code.
dtype parse_dtype(std::string_view subject, std::string_view text, bool for_npy = false);

/// The supported names, for messages.
std::string dtype_names(bool for_npy = false);

/// Puts `count` elements of `type` into this machine's byte order.
void to_native_order(dtype type, void* data, std::size_t count);

/// Casts `count` elements to an array of `type`, which is of their kind or, for integers, float64.
/// The two may be one array if their elements are of one size.
void convert(detail::any_array from, std::size_t count, dtype type, void* to);

}  // namespace upsweep::cli
