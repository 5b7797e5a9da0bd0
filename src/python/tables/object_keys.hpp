// Keys that are Python objects, with Python's equality.
#pragma once

#include <nanobind/nanobind.h>

#include "python/tables/keys.hpp"

namespace upsweep::python {

/// `keys` is an ndarray, and `missing` holds the objects that stand for no key. So does any that
/// differs from itself. The encoder takes the GIL for each batch, and must be destroyed under it.
tables::encoder object_keys(nanobind::handle keys, nanobind::handle missing);

}  // namespace upsweep::python
