#include "python/tables/object_keys.hpp"

#include <unistd.h>

#include <optional>

#include "tables/grouping.hpp"

namespace upsweep::python {
namespace {

namespace nb = nanobind;

class object_encoder final : public tables::key_encoder {
 public:
  object_encoder(nb::handle keys, nb::handle missing)
      : key_encoder(nb::len(keys), false), keys_(nb::borrow(keys)) {
    for (const nb::handle key : missing) codes_[key] = tables::no_group;
  }

  void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    std::optional<nb::gil_scoped_acquire> gil;
    try {
      gil.emplace();
    } catch (...) {  // a daemon thread at exit, as in take_gil() of module.cpp
      for (;;) pause();
    }
    // A list of its own, since a key's methods may change the array.
    const auto rows = nb::cast<nb::list>(keys_[nb::slice(first, first + n)].attr("tolist")());
    if (rows.size() != n) throw nb::value_error("by changed its length during the call");
    for (const nb::handle key : rows) *codes++ = code_of(key);
  }

 private:
  std::uint32_t code_of(nb::handle key) {
    if (PyObject* const known = PyDict_GetItemWithError(codes_.ptr(), key.ptr())) {
      return static_cast<std::uint32_t>(PyLong_AsUnsignedLong(known));
    }
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    const nb::object differs = nb::steal(PyObject_RichCompare(key.ptr(), key.ptr(), Py_NE));
    if (!differs) throw nb::python_error();
    if (nb::bool_(differs)) return tables::no_group;
    const std::uint32_t code = new_codes(1);
    codes_[key] = code;
    return code;
  }

  nb::object keys_;
  nb::dict codes_;
};

}  // namespace

tables::encoder object_keys(nb::handle keys, nb::handle missing) {
  return std::make_unique<object_encoder>(keys, missing);
}

}  // namespace upsweep::python
