// Reading and writing a recurrence's arrays a strip at a time.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>

#include <upsweep/detail/algorithms/recurrence_backend.hpp>
#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>

#include "algorithms/recurrences/kernels.hpp"

// The types that compute_type gives.
#define UPSWEEP_RECURRENCE_FLOATS(X) \
  X(float)                           \
  X(double)                          \
  X(long double) X(std::complex<float>) X(std::complex<double>) X(std::complex<long double>)
#define UPSWEEP_RECURRENCE_TYPES(X) UPSWEEP_RECURRENCE_FLOATS(X) X(std::uint64_t)

namespace upsweep::detail::recurrence {

/// The types that order::recurrence regroups.
template <class T>
concept regroupable = one_of<T, float, double>;

/// The elements that are read at a time: a run, or 1 KiB, so that a small stack holds a few strips.
template <class T>
inline constexpr std::size_t strip_length = std::min(run_size, 1024 / sizeof(T));

// A serial loop looks for an interruption after this many steps: some hundred microseconds.
inline constexpr std::size_t steps_between_polls = std::size_t{1} << 16;

template <class T, std::size_t Size = strip_length<T>>
using scratch = detail::scratch<T, Size>;

template <class T>
T* element(T* data, std::ptrdiff_t step, std::size_t index) {
  return data + step * static_cast<std::ptrdiff_t>(index);
}

template <class T>
bool is_constant(const source<T>& in) {
  return in.array.template as<T>() != nullptr && in.array.step == 0;
}

}  // namespace upsweep::detail::recurrence
