// The one file that knows NumPy's C interface. It costs a tenth of a call through the buffer
// protocol or DLPack, which decides the speed on short arrays, and it describes every dtype.
#include "python/array.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarrayobject.h>

#include <string_view>
#include <vector>

#include <upsweep/detail/memory/overlap.hpp>

namespace upsweep::python {
namespace {

PyArrayObject* ndarray_of(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }

std::optional<element_type> element_type_of(PyArrayObject* self) {
  const std::size_t size = PyArray_ITEMSIZE(self);
  if (PyTypeNum_ISNUMBER(PyArray_TYPE(self))) {
    return detail::find_element(PyArray_DESCR(self)->kind, size);
  }
  if (!PyTypeNum_ISUSERDEF(PyArray_TYPE(self))) return std::nullopt;
  // Another package's type may claim a kind whose bits it does not have, so it goes by its name.
  const std::string_view name = PyArray_DESCR(self)->typeobj->tp_name;
  const auto type = detail::find_element(name.substr(name.rfind('.') + 1));
  return type && type->size == size && type->kind != 'V' ? type : std::nullopt;
}

}  // namespace

void array::import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

bool array::borrow(nb::handle object) noexcept {
  if (!PyArray_Check(object.ptr())) return false;
  object_ = object.ptr();
  PyArrayObject* self = ndarray_of(object_);
  type_ = element_type_of(self);
  item_size_ = PyArray_ITEMSIZE(self);
  size_ = PyArray_SIZE(self);
  return true;
}

bool array::addressable() const {
  PyArrayObject* self = ndarray_of(object_);
  if (!PyArray_ISBEHAVED_RO(self) || item_size_ == 0) return false;
  if (PyArray_IS_C_CONTIGUOUS(self)) return true;
  for (int k = 0; k < PyArray_NDIM(self); ++k) {
    if (PyArray_STRIDE(self, k) % static_cast<npy_intp>(item_size_) != 0) return false;
  }
  return true;
}

bool array::same_or_apart(const array& other) const {
  if (apart(detail::byte_range_of(bytes()), detail::byte_range_of(other.bytes()))) return true;
  return PyArray_DATA(ndarray_of(object_)) == PyArray_DATA(ndarray_of(other.object_)) && type_ &&
         type_ == other.type_ && addressable() && other.addressable() && shape() == other.shape() &&
         strides() == other.strides();
}

std::span<char> array::bytes() const {
  PyArrayObject* self = ndarray_of(object_);
  char* low = PyArray_BYTES(self);
  if (size_ == 0) return {low, low};
  char* high = low + item_size_;
  for (int k = 0; k < PyArray_NDIM(self); ++k) {
    const npy_intp reach = PyArray_STRIDE(self, k) * (PyArray_DIM(self, k) - 1);
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

bool array::packed() const {
  return PyArray_NDIM(ndarray_of(object_)) == 1 && PyArray_IS_C_CONTIGUOUS(ndarray_of(object_));
}

void* array::data(std::size_t element_size, bool for_writing, bool as_span) const {
  require_kernel(element_size == item_size_ && addressable() && (!as_span || packed()));
  if (for_writing && PyArray_FailUnlessWriteable(ndarray_of(object_), "output array") < 0) {
    throw nb::python_error();
  }
  return PyArray_DATA(ndarray_of(object_));
}

std::vector<std::size_t> array::shape() const {
  const npy_intp* sizes = PyArray_DIMS(ndarray_of(object_));
  return {sizes, sizes + PyArray_NDIM(ndarray_of(object_))};
}

std::vector<std::ptrdiff_t> array::strides() const {
  PyArrayObject* self = ndarray_of(object_);
  std::vector<std::ptrdiff_t> steps(PyArray_NDIM(self));
  for (int k = 0; k < PyArray_NDIM(self); ++k) {
    if (PyArray_DIM(self, k) > 1) steps[k] = PyArray_STRIDE(self, k) / PyArray_ITEMSIZE(self);
  }
  return steps;
}

void require_kernel(bool found) {
  if (!found) throw nb::type_error("upsweep: no kernel takes arrays of this type and layout");
}

}  // namespace upsweep::python
