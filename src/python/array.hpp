// A NumPy array as an argument or a result.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep::python {

namespace nb = nanobind;

using detail::element_of;
using detail::element_type;

/// Whatever a user passed. Nothing stands for None.
using argument = std::optional<nb::handle>;

using shape_type = detail::short_list<std::size_t>;

/// E, less the sign of an integer: for work that is blind to it.
template <class E>
using signless_t = std::conditional_t<detail::integer<E>, detail::unsigned_of<sizeof(E)>, E>;

/// A view of an ndarray's elements. Making, copying or destroying one needs the GIL.
class array {
 public:
  /// Loads NumPy's C interface. Call it once, before any other.
  static void import_numpy();

  /// It has no object and no elements unless that is an ndarray.
  explicit array(argument object);
  array() : array(std::nullopt) {}

  /// A new ndarray, whose dimensions lie in memory in the order of those of `model`.
  static array fresh(element_type type, const shape_type& shape, const array& model);
  /// `out`, or else a fresh one. It has no object if `out` does not take such a result as it is.
  static array result(argument out, element_type type, const shape_type& shape, const array& model);

  /// The type that `numpy.dtype` makes of `name`, if it is one of NumPy's own numbers.
  static std::optional<element_type> type_named(nb::handle name);
  /// type(), without making a view.
  static std::optional<element_type> type_of(nb::handle object);

  [[nodiscard]] const nb::object& object() const { return object_; }
  /// Nothing unless its elements are numbers of the catalogue.
  [[nodiscard]] std::optional<element_type> type() const { return type_; }
  /// NumPy's kind of the times that it counts, 'm' or 'M', or else 0.
  [[nodiscard]] char time_kind() const { return time_kind_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t rank() const { return shape_.size(); }
  [[nodiscard]] const shape_type& shape() const { return shape_; }

  /// Whether its elements are native and aligned, and its strides are whole elements.
  [[nodiscard]] bool addressable() const { return addressable_; }
  /// Whether it is addressable, has a type, and is of no subclass, which might have a mask.
  [[nodiscard]] bool usable() const { return addressable_ && plain_ && type_; }
  [[nodiscard]] bool holds(element_type type) const { return usable() && type_ == type; }
  [[nodiscard]] bool writeable() const { return writeable_; }
  /// Whether it is in C order, with no gaps.
  [[nodiscard]] bool contiguous() const { return contiguous_; }
  [[nodiscard]] bool packed() const { return contiguous_ && rank() == 1; }

  /// The memory from its lowest element to its highest.
  [[nodiscard]] std::span<char> bytes() const;
  [[nodiscard]] bool apart_from(const array& other) const;
  /// Whether each element is the same one of `other`, in memory and type.
  [[nodiscard]] bool same_as(const array& other) const;

  // These change the view, and not the ndarray. False means that it cannot be done.

  /// Makes times their 64-bit counts. A result() for them is then of the same kind and unit.
  [[nodiscard]] bool count_times();
  [[nodiscard]] bool flatten();
  /// As in NumPy, to `shape` less its dimension `skipped`, if any, which then gets one element.
  [[nodiscard]] bool broadcast(const shape_type& shape, std::optional<std::size_t> skipped = {});
  void flip(std::size_t dimension);
  /// Drops the first elements along a dimension, and returns them.
  array split_first(std::size_t dimension);

  /// Gives each element the bytes at `value`. Its dimension `single` has one element.
  void fill(const char* value, std::size_t single) const;

  // These three need a usable array.

  [[nodiscard]] detail::layout layout() const {
    return contiguous_ ? detail::layout(shape_) : detail::layout(shape_, strides_in(item_size_));
  }
  /// Indexed by distance from the first.
  [[nodiscard]] detail::any_array elements() const { return {data_, type_.value()}; }
  /// Those of an array of one dimension.
  [[nodiscard]] detail::any_array line() const {
    return {data_, type_.value(), contiguous_ ? 1 : strides_[0] / std::ptrdiff_t(item_size_)};
  }

  /// Throws unless the array is addressable, its elements have the size of T and, unless T is
  /// const, it is writeable.
  template <class T>
  [[nodiscard]] strided<T> view() const {
    T* const first = static_cast<T*>(data(sizeof(T), !std::is_const_v<T>, false));
    if (contiguous_) return {first, shape_};
    return {first, shape_, strides_in(sizeof(T))};
  }

  /// Likewise, and throws unless it is contiguous.
  template <class T>
  [[nodiscard]] std::span<T> span() const {
    return {static_cast<T*>(data(sizeof(T), !std::is_const_v<T>, true)), size_};
  }

 private:
  using strides_type = detail::short_list<std::ptrdiff_t>;

  [[nodiscard]] void* data(std::size_t element_size, bool for_writing, bool as_span) const;
  [[nodiscard]] strides_type strides_in(std::size_t unit) const {
    strides_type steps(rank());
    for (std::size_t k = 0; k < rank(); ++k) steps[k] = strides_[k] / std::ptrdiff_t(unit);
    return steps;
  }
  /// Finds the size and whether it is contiguous.
  void measure();

  nb::object object_;
  shape_type shape_;
  strides_type strides_;  // in bytes; 0 for a dimension of one element
  char* data_ = nullptr;
  std::size_t item_size_ = 0;
  std::size_t size_ = 0;
  std::optional<element_type> type_;
  char time_kind_ = 0;
  bool addressable_ = false;
  bool plain_ = false;
  bool writeable_ = false;
  bool contiguous_ = false;
};

/// Throws TypeError unless a kernel was `found` for the arguments.
void require_kernel(bool found);

}  // namespace upsweep::python

template <>
struct nanobind::detail::type_caster<upsweep::python::array> {
  NB_TYPE_CASTER(upsweep::python::array, const_name("numpy.ndarray"))

  bool from_python(handle source, std::uint32_t, cleanup_list*) noexcept {
    value = upsweep::python::array(source);
    return value.object().is_valid();
  }
};
