// The one file that knows NumPy's C interface. It costs a tenth of a call through the buffer
// protocol or DLPack, which decides the speed on short arrays, and it describes every dtype.
#include "python/array.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarrayobject.h>

#include <vector>

#include <upsweep/detail/memory/overlap.hpp>

namespace upsweep::python {
namespace {

PyArrayObject* ndarray_of(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }

}  // namespace

void array::import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

bool array::borrow(nb::handle object) noexcept {
  if (!PyArray_Check(object.ptr())) return false;
  object_ = object.ptr();
  PyArrayObject* self = ndarray_of(object_);
  // Other libraries' types, such as bfloat16, may claim a kind whose layout they do not have.
  const char kind = PyTypeNum_ISNUMBER(PyArray_TYPE(self)) ? PyArray_DESCR(self)->kind : 'V';
  type_ = {kind, static_cast<std::size_t>(PyArray_ITEMSIZE(self))};
  size_ = PyArray_SIZE(self);
  return true;
}

bool array::addressable() const {
  PyArrayObject* self = ndarray_of(object_);
  if (!PyArray_ISBEHAVED_RO(self) || type_.size == 0) return false;
  if (PyArray_IS_C_CONTIGUOUS(self)) return true;
  for (int k = 0; k < PyArray_NDIM(self); ++k) {
    if (PyArray_STRIDE(self, k) % static_cast<npy_intp>(type_.size) != 0) return false;
  }
  return true;
}

bool array::same_view(const array& other) const {
  return PyArray_DATA(ndarray_of(object_)) == PyArray_DATA(ndarray_of(other.object_)) &&
         type_ == other.type_ && addressable() && other.addressable() && shape() == other.shape() &&
         strides() == other.strides();
}

bool array::apart_from(const array& other) const {
  return apart(detail::byte_range_of(bytes()), detail::byte_range_of(other.bytes()));
}

std::span<char> array::bytes() const {
  PyArrayObject* self = ndarray_of(object_);
  char* low = PyArray_BYTES(self);
  if (size_ == 0) return {low, low};
  char* high = low + type_.size;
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
  require_kernel(element_size == type_.size && addressable() && (!as_span || packed()));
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
