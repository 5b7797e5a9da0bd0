// A NumPy array as an argument. The Python package converts and checks what users pass, so these
// calls see only arrays that they can read as they are.
#pragma once

#include <nanobind/nanobind.h>

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <upsweep/operators/catalogue.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep::python {

namespace nb = nanobind;

/// A NumPy dtype's `kind` and `itemsize`.
struct element_type {
  char kind;
  std::size_t size;

  template <class T>
  static constexpr element_type of() {
    const char kind = detail::complex_number<T> ? 'c'
                      : std::floating_point<T>  ? 'f'
                      : std::is_signed_v<T>     ? 'i'
                      : std::is_unsigned_v<T>   ? 'u'
                                                : 'b';
    return {kind, sizeof(T)};
  }

  [[nodiscard]] bool is_integer() const { return kind == 'i' || kind == 'u'; }
  /// For arithmetic that wraps, and so is blind to sign.
  [[nodiscard]] element_type without_sign() const { return {kind == 'i' ? 'u' : kind, size}; }

  friend bool operator==(element_type, element_type) = default;
};

/// Calls `f(T{})` with whichever of `Types` is `type`. Returns whether one is.
template <class... Types, class F>
bool with_type(element_type type, const F& f) {
  return ((type == element_type::of<Types>() && (f(Types{}), true)) || ...);
}

/// Borrows an ndarray for one call. Its shape may be read only while the GIL is held.
class array {
 public:
  /// Loads NumPy's C interface. Call it once, before any other.
  static void import_numpy();

  /// Returns false if `object` is no ndarray.
  bool borrow(nb::handle object) noexcept;

  /// Whether its elements are native and aligned, and its strides are whole elements.
  [[nodiscard]] bool addressable() const;
  /// Whether each of its elements is the same one of `other`, in memory and in type.
  [[nodiscard]] bool same_view(const array& other) const;
  /// Whether the address ranges of the two do not meet.
  [[nodiscard]] bool apart_from(const array& other) const;
  /// Whether it is one-dimensional and contiguous.
  [[nodiscard]] bool packed() const;

  [[nodiscard]] element_type type() const { return type_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// The memory from its lowest element to its highest.
  [[nodiscard]] std::span<char> bytes() const;

  /// A dimension of one element gets the stride 0. Throws unless the array is addressable, its
  /// elements have the size of T and, unless T is const, it is writeable.
  template <class T>
  [[nodiscard]] strided<T> view() const {
    return {static_cast<T*>(data(sizeof(T), !std::is_const_v<T>, false)), shape(), strides()};
  }

  /// Likewise, and throws unless it is packed.
  template <class T>
  [[nodiscard]] std::span<T> span() const {
    return {static_cast<T*>(data(sizeof(T), !std::is_const_v<T>, true)), size_};
  }

 private:
  [[nodiscard]] void* data(std::size_t element_size, bool for_writing, bool as_span) const;
  [[nodiscard]] std::vector<std::size_t> shape() const;
  [[nodiscard]] std::vector<std::ptrdiff_t> strides() const;

  PyObject* object_ = nullptr;
  element_type type_{};
  std::size_t size_ = 0;
};

/// Throws TypeError unless a kernel was `found` for the arguments.
void require_kernel(bool found);

}  // namespace upsweep::python

template <>
struct nanobind::detail::type_caster<upsweep::python::array> {
  NB_TYPE_CASTER(upsweep::python::array, const_name("numpy.ndarray"))

  bool from_python(handle source, std::uint32_t, cleanup_list*) noexcept {
    return value.borrow(source);
  }
};
