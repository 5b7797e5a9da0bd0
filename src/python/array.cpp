// The one file that knows NumPy's C interface. It costs a tenth of a call through the buffer
// protocol or DLPack, which decides the speed on short arrays, and it describes every dtype.
#include "python/array.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarrayobject.h>

#include <array>
#include <cstring>
#include <string_view>

#include <upsweep/detail/memory/overlap.hpp>
#include <upsweep/detail/scan/axis_planner.hpp>

namespace upsweep::python {
namespace {

// Between NumPy's own types, by number, and the catalogue's, by index.
std::array<std::optional<element_type>, NPY_HALF + 1> builtin_elements;
std::array<PyArray_Descr*, detail::element_types.size()> builtin_dtypes;

PyArrayObject* ndarray_of(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

std::optional<element_type> element_type_of(PyArrayObject* self) {
  if (PyTypeNum_ISNUMBER(PyArray_TYPE(self))) return builtin_elements[PyArray_TYPE(self)];
  if (!PyTypeNum_ISUSERDEF(PyArray_TYPE(self))) return std::nullopt;
  // Another package's type may claim a kind whose bits it does not have, so it goes by its name.
  const std::string_view name = PyArray_DESCR(self)->typeobj->tp_name;
  const auto type = detail::find_element(name.substr(name.rfind('.') + 1));
  return type && type->size == PyArray_ITEMSIZE(self) && type->kind != 'V' ? type : std::nullopt;
}

}  // namespace

void array::import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
  // Backwards, so that of two names for one type the first is kept, as in NumPy.
  for (int number = NPY_HALF; number >= 0; --number) {
    if (!PyTypeNum_ISNUMBER(number)) continue;
    PyArray_Descr* const dtype = PyArray_DescrFromType(number);
    const nb::handle object(reinterpret_cast<PyObject*>(dtype));
    const auto type = detail::find_element(dtype->kind, nb::cast<int>(object.attr("itemsize")));
    builtin_elements[number] = type;
    if (type) builtin_dtypes[type->index] = dtype;
  }
}

array::array(argument object)
    : object_(object && PyArray_Check(object->ptr()) ? nb::borrow(*object) : nb::object()),
      shape_(object_ ? PyArray_NDIM(ndarray_of(object_)) : 0),
      strides_(rank()) {
  if (!object_) return;
  PyArrayObject* self = ndarray_of(object_);
  data_ = PyArray_BYTES(self);
  item_size_ = PyArray_ITEMSIZE(self);
  type_ = element_type_of(self);
  plain_ = PyArray_CheckExact(object_.ptr());
  writeable_ = PyArray_ISWRITEABLE(self);
  for (std::size_t k = 0; k < rank(); ++k) {
    shape_[k] = PyArray_DIMS(self)[k];
    strides_[k] = shape_[k] > 1 ? PyArray_STRIDES(self)[k] : 0;
  }
  measure();
  addressable_ = PyArray_ISBEHAVED_RO(self) && item_size_ > 0;
  for (std::size_t k = 0; addressable_ && !contiguous_ && k < rank(); ++k) {
    addressable_ = strides_[k] % static_cast<std::ptrdiff_t>(item_size_) == 0;
  }
}

void array::measure() {
  size_ = 1;
  contiguous_ = true;
  for (std::size_t k = rank(); k-- > 0; size_ *= shape_[k]) {
    contiguous_ &= shape_[k] == 1 || strides_[k] == static_cast<std::ptrdiff_t>(size_ * item_size_);
  }
  contiguous_ |= size_ == 0;
}

array array::fresh(element_type type, const shape_type& shape, const array& model) {
  PyArray_Descr* const dtype =
      model.type_ == type ? PyArray_DESCR(ndarray_of(model.object_)) : builtin_dtypes[type.index];
  require_kernel(dtype != nullptr);
  const auto rank = static_cast<int>(shape.size());
  strides_type strides(rank);
  bool in_c_order = model.contiguous_ || rank == 1;
  for (int k = 0; k < rank && !in_c_order; ++k) {  // a repeated dimension has no place of its own
    in_c_order = model.shape_[k] > 1 && model.strides_[k] == 0;
  }
  if (!in_c_order) {
    detail::short_list<npy_stride_sort_item> widest_first(rank);
    PyArray_CreateSortedStridePerm(rank, PyArray_STRIDES(ndarray_of(model.object_)),
                                   &widest_first[0]);
    std::size_t stride = type.size;
    for (int k = rank; k-- > 0; stride *= shape[widest_first[k].perm]) {
      strides[widest_first[k].perm] = static_cast<std::ptrdiff_t>(stride);
    }
  }
  Py_INCREF(dtype);
  const nb::object made = nb::steal(PyArray_NewFromDescr(
      &PyArray_Type, dtype, rank, reinterpret_cast<const npy_intp*>(shape.data()),
      in_c_order ? nullptr : strides.data(), nullptr, 0, nullptr));
  if (!made) throw nb::python_error();
  array y(made);
  y.type_ = type;  // which times lack
  return y;
}

array array::result(argument out, element_type type, const shape_type& shape, const array& model) {
  if (!out) return fresh(type, shape, model);
  array y(out);
  if (model.time_kind_ != 0 &&
      !(y.count_times() &&
        PyArray_EquivArrTypes(ndarray_of(y.object_), ndarray_of(model.object_)))) {
    return {};
  }
  if (!y.holds(type) || !y.writeable_ || !(y.shape_ == shape)) y = array();
  return y;
}

bool array::count_times() {
  if (!object_ || !PyArray_ISDATETIME(ndarray_of(object_))) return false;
  type_ = element_of<std::int64_t>;
  time_kind_ = PyArray_DESCR(ndarray_of(object_))->kind;
  return true;
}

std::optional<element_type> array::type_named(nb::handle name) {
  PyArray_Descr* dtype = nullptr;
  if (PyArray_DescrConverter(name.ptr(), &dtype) != NPY_SUCCEED) throw nb::python_error();
  const int number = dtype->type_num;
  Py_DECREF(dtype);
  return PyTypeNum_ISNUMBER(number) ? builtin_elements[number] : std::nullopt;
}

std::optional<element_type> array::type_of(nb::handle object) {
  return PyArray_Check(object.ptr()) ? element_type_of(ndarray_of(object)) : std::nullopt;
}

std::span<char> array::bytes() const {
  if (contiguous_) return {data_, size_ * item_size_};
  char* low = data_;
  char* high = low + item_size_;
  for (std::size_t k = 0; k < rank(); ++k) {
    const std::ptrdiff_t reach = strides_[k] * static_cast<std::ptrdiff_t>(shape_[k] - 1);
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

bool array::apart_from(const array& other) const {
  return apart(detail::byte_range_of(bytes()), detail::byte_range_of(other.bytes()));
}

bool array::same_as(const array& other) const {
  return data_ == other.data_ && type_ && type_ == other.type_ && addressable_ &&
         other.addressable_ && shape_ == other.shape_ && strides_ == other.strides_;
}

bool array::flatten() {
  if (rank() == 1) return true;
  if (!contiguous_) return false;
  shape_ = shape_type(1);
  strides_ = strides_type(1);
  shape_[0] = size_;
  strides_[0] = size_ > 1 ? static_cast<std::ptrdiff_t>(item_size_) : 0;
  return true;
}

bool array::broadcast(const shape_type& shape, std::optional<std::size_t> skipped) {
  if (!skipped && shape_ == shape) return true;
  shape_type sizes = shape;
  strides_type steps(shape.size());
  std::size_t own = rank();
  for (std::size_t k = shape.size(); k-- > 0;) {
    steps[k] = 0;
    if (k == skipped) {
      sizes[k] = 1;
    } else if (own > 0) {
      if (shape_[--own] != 1 && shape_[own] != shape[k]) return false;
      steps[k] = strides_[own];
    }
  }
  if (own > 0) return false;
  shape_ = sizes;
  strides_ = steps;
  measure();
  return true;
}

void array::flip(std::size_t dimension) {
  if (size_ == 0 || strides_[dimension] == 0) return;
  data_ += strides_[dimension] * static_cast<std::ptrdiff_t>(shape_[dimension] - 1);
  strides_[dimension] = -strides_[dimension];
  contiguous_ = false;
}

array array::split_first(std::size_t dimension) {
  array first = *this;
  first.shape_[dimension] = 1;
  first.strides_[dimension] = 0;
  first.measure();
  if (size_ > 0) data_ += strides_[dimension];
  if (--shape_[dimension] <= 1) strides_[dimension] = 0;
  measure();
  return first;
}

void array::fill(const char* value, std::size_t single) const {
  if (size_ == 1) return static_cast<void>(std::memcpy(data_, value, item_size_));
  // Each element is a slice, and the planner puts those in the order of memory.
  const detail::slice_set slices(static_cast<int>(single), detail::layout(shape_, strides_), {});
  const auto fill_as = [&](auto size) {
    for (std::size_t slice = 0; slice < slices.count; slice += slices.width) {
      const detail::distances start = slices.start(slice);
      for (std::size_t j = 0; j < slices.width; ++j) {
        std::memcpy(data_ + start.after(j, slices.across).out, value, size);
      }
    }
  };
  if (item_size_ == 4) return fill_as(std::integral_constant<std::size_t, 4>());
  if (item_size_ == 8) return fill_as(std::integral_constant<std::size_t, 8>());
  fill_as(item_size_);
}

void* array::data(std::size_t element_size, bool for_writing, bool as_span) const {
  require_kernel(element_size == item_size_ && addressable_ && (!as_span || contiguous_) &&
                 (!for_writing || writeable_));
  return data_;
}

void require_kernel(bool found) {
  if (!found) throw nb::type_error("upsweep: no kernel takes arrays of this type and layout");
}

}  // namespace upsweep::python
