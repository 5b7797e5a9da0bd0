// The six types that the command computes in, and conversion to and from a file's type.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>

#include "cli/io/dtype.hpp"

namespace upsweep::cli {

/// int64, uint64, float32, float64, complex64 or complex128: one that holds every value of `type`.
dtype working_type(dtype type);

/// Calls `f` with a value of the C++ type for the working type `type`.
template <class F>
auto with_working_type(dtype type, F f) {
  if (type.kind == 'i') return f(std::int64_t{});
  if (type.kind == 'u') return f(std::uint64_t{});
  if (type.kind == 'f') return type.size == 4 ? f(float{}) : f(double{});
  return type.size == 8 ? f(std::complex<float>{}) : f(std::complex<double>{});
}

/// Converts `count` elements in place. `to` is working_type(from) or, for integers, float64.
void widen(dtype from, dtype to, void* data, std::size_t count);

/// Cuts `count` 64-bit integers to `size` bytes each, in place.
void narrow(std::size_t size, void* data, std::size_t count);

/// Reverses the order of `count` elements of a working type.
void reverse_elements(dtype type, void* data, std::size_t count);

}  // namespace upsweep::cli
