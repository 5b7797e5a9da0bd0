// A NumPy array as an argument. The Python package converts and checks what users pass, so these
// calls see only arrays that they can read as they are.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <upsweep/elements/catalogue.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep::python {

namespace nb = nanobind;

using detail::element_of;
using detail::element_type;

/// E, less the sign of an integer: for work that is blind to it.
template <class E>
using signless_t = std::conditional_t<detail::integer<E>, detail::unsigned_of<sizeof(E)>, E>;

/// Borrows an ndarray for one call. Its shape may be read only while the GIL is held.
class array {
 public:
  /// Loads NumPy's C interface. Call it once, before any other.
  static void import_numpy();

  /// Returns false if `object` is no ndarray.
  bool borrow(nb::handle object) noexcept;

  /// Whether its elements are native and aligned, and its strides are whole elements.
  [[nodiscard]] bool addressable() const;
  /// Whether the two do not meet, or each element is the same one of `other`, in memory and type.
  [[nodiscard]] bool same_or_apart(const array& other) const;
  /// Whether it is one-dimensional and contiguous.
  [[nodiscard]] bool packed() const;

  /// Nothing unless its elements are numbers of the catalogue.
  [[nodiscard]] std::optional<element_type> type() const { return type_; }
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
  std::optional<element_type> type_;
  std::size_t item_size_ = 0;
  std::size_t size_ = 0;
};

/// Throws TypeError unless a kernel was `found` for the arguments.
void require_kernel(bool found);

/// Calls `f(T{})` with the type of the elements of `x`. It returns whether it takes them.
template <class F>
void with_type_of(const array& x, const F& f) {
  bool taken = false;
  detail::for_each_element([&]<class T>(T value) {
    if (x.type() == element_of<T>) taken = f(value);
  });
  require_kernel(taken);
}

}  // namespace upsweep::python

template <>
struct nanobind::detail::type_caster<upsweep::python::array> {
  NB_TYPE_CASTER(upsweep::python::array, const_name("numpy.ndarray"))

  bool from_python(handle source, std::uint32_t, cleanup_list*) noexcept {
    return value.borrow(source);
  }
};
