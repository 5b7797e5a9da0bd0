// The catalogue of element types. The conversion kernels, the collectives' combiners, the commands,
// the Python package and the tests all read it. docs/architecture.md shows how to add one.
//
// A type's header may end with its vector conversions, so these lines stand outside the guard.
#include <upsweep/elements/narrow_floats.hpp>
#include <upsweep/elements/traits.hpp>

#ifndef UPSWEEP_ELEMENTS_CATALOGUE_HPP
#define UPSWEEP_ELEMENTS_CATALOGUE_HPP

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include <upsweep/elements/rgba.hpp>

namespace upsweep::detail {

template <class T>
struct element {
  using type = T;
  std::string_view name;  // NumPy's
};

inline constexpr std::tuple element_catalogue{
    element<bool>{"bool"},
    element<std::int8_t>{"int8"},
    element<std::int16_t>{"int16"},
    element<std::int32_t>{"int32"},
    element<std::int64_t>{"int64"},
    element<std::uint8_t>{"uint8"},
    element<std::uint16_t>{"uint16"},
    element<std::uint32_t>{"uint32"},
    element<std::uint64_t>{"uint64"},
    element<float16>{"float16"},
    element<bfloat16>{"bfloat16"},
    element<float>{"float32"},
    element<double>{"float64"},
    element<long double>{"longdouble"},
    element<std::complex<float>>{"complex64"},
    element<std::complex<double>>{"complex128"},
    element<std::complex<long double>>{"clongdouble"},
    element<rgba8>{"rgba8"},
    element<rgba32f>{"rgba32f"},
};

/// An array of `f(element<T>)` for each type, in the catalogue's order.
template <class F>
constexpr auto map_elements(F f) {
  return std::apply([f](auto... each) { return std::array{f(each)...}; }, element_catalogue);
}

/// Calls `f(T{})` for each type.
template <class F>
constexpr void for_each_element(F&& f) {
  std::apply([&f](auto... each) { (f(typename decltype(each)::type{}), ...); }, element_catalogue);
}

/// A type of the catalogue, known at run time.
struct element_type {
  std::uint8_t index;
  char kind;  // as in NumPy: 'b' bool, 'i' signed, 'u' unsigned, 'f' real, 'c' complex, 'V'
  std::uint16_t size;  // in bytes, as stored

  [[nodiscard]] constexpr std::string_view name() const {
    constexpr auto names = map_elements([](auto each) { return each.name; });
    return names[index];
  }
  [[nodiscard]] constexpr bool is_integer() const { return kind == 'i' || kind == 'u'; }
  friend constexpr bool operator==(element_type a, element_type b) { return a.index == b.index; }
};

template <class T>
constexpr std::uint8_t element_index() {
  std::uint8_t index = 0;
  for (const bool same : map_elements([]<class E>(element<E>) { return std::same_as<E, T>; })) {
    if (same) break;
    ++index;
  }
  return index;
}

/// T is in the catalogue, or is another name for an integer that is.
template <class T>
concept catalogued = element_index<fixed_t<T>>()
< std::tuple_size_v<decltype(element_catalogue)>;

template <class T, class W = widened_t<T>>
inline constexpr char element_kind = std::same_as<W, bool>    ? 'b'
                                     : integer<W>             ? (std::is_signed_v<W> ? 'i' : 'u')
                                     : std::floating_point<W> ? 'f'
                                     : complex_number<W>      ? 'c'
                                                              : 'V';

template <catalogued T>
inline constexpr element_type element_of{element_index<fixed_t<T>>(), element_kind<T>, sizeof(T)};

inline constexpr auto element_types =
    map_elements([]<class T>(element<T>) { return element_of<T>; });

constexpr std::optional<element_type> find_element(std::string_view name) {
  for (const element_type type : element_types) {
    if (type.name() == name) return type;
  }
  return std::nullopt;
}

/// The first type of that kind and size, which is the one that NumPy means by them.
constexpr std::optional<element_type> find_element(char kind, std::size_t size) {
  for (const element_type type : element_types) {
    if (type.kind == kind && type.size == size) return type;
  }
  return std::nullopt;
}

/// Calls `f(T{})` with the T that `type` stands for.
template <class F>
void with_element(element_type type, F&& f) {
  for_each_element([&]<class T>(T value) {
    if (type == element_of<T>) f(value);
  });
}

}  // namespace upsweep::detail

#endif
