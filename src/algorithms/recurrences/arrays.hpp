// Reading and writing a recurrence's arrays a strip at a time.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>

#include <upsweep/detail/algorithms/recurrence_backend.hpp>
#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

#include "algorithms/recurrences/kernels.hpp"

// The types that lane_t gives.
#define UPSWEEP_RECURRENCE_FLOATS(X) \
  X(float)                           \
  X(double)                          \
  X(long double) X(std::complex<float>) X(std::complex<double>) X(std::complex<long double>)
#define UPSWEEP_RECURRENCE_LANES(X) UPSWEEP_RECURRENCE_FLOATS(X) X(std::uint64_t)

namespace upsweep::detail::recurrence {

/// The types that order::recurrence regroups.
template <class T>
concept regroupable = one_of<T, float, double>;

/// Keeps a thread's floating-point mode out of arithmetic in T, and its exceptions from the thread.
template <class T>
struct arithmetic_scope : simd::ieee_scope {};
template <one_of<long double, std::complex<long double>> T>
struct arithmetic_scope<T> : simd::ieee_scope, simd::long_double_scope {};

/// The elements that are read at a time: a run, or 1 KiB, so that a small stack holds a few strips.
template <class T>
inline constexpr std::size_t strip_length = std::min(run_size, 1024 / sizeof(T));

// A serial loop looks for an interruption after this many steps: some hundred microseconds.
inline constexpr std::size_t steps_between_polls = std::size_t{1} << 16;

/// Room for a strip or a few, left uninitialised, which an array of std::complex would not be.
template <class T, std::size_t Size = strip_length<T>>
union scratch {
  scratch() {}  // NOLINT(modernize-use-equals-default)
  T values[Size];
};

template <class T>
T* element(T* data, std::ptrdiff_t step, std::size_t index) {
  return data + step * static_cast<std::ptrdiff_t>(index);
}

template <class T>
bool is_constant(const input<T>& in) {
  return in.data != nullptr && in.step == 0;
}

template <class T>
bool is_dropped(const output<T>& out) {
  return out.data == nullptr && !out.write;
}

/// to[i] = from[i * step].
template <class From, class To>
void load_as(const From* from, std::ptrdiff_t step, std::size_t count, To* to) {
  if constexpr (regroupable<To>) {
    if (step == 1 || step == -1) return any_array(from, step).load(0, count, to);
  }
  for (std::size_t i = 0; i < count; ++i) to[i] = static_cast<To>(*element(from, step, i));
}

/// to[i * step] = from[i].
template <class From, class To>
void store_as(const From* from, std::size_t count, To* to, std::ptrdiff_t step) {
  if constexpr (regroupable<To>) {
    if (step == 1 || step == -1) return any_array(to, step).store(0, count, from);
  }
  for (std::size_t i = 0; i < count; ++i) *element(to, step, i) = static_cast<To>(from[i]);
}

template <class T>
[[gnu::noinline]] void copy_in(const input<T>& in, std::size_t first, std::size_t count, T* to) {
  if (count == 0) return;
  if (in.data == nullptr) return in.read(first, count, to);
  load_as(element(in.data, in.step, first), in.step, count, to);
}

/// `count` inputs from `first` on: where they are, or else in `room`.
template <class T>
const T* read(const input<T>& in, std::size_t first, std::size_t count, T* room) {
  if (in.data != nullptr && in.step == 1) return in.data + first;
  copy_in(in, first, count, room);
  return room;
}

template <class T>
[[gnu::noinline]] void write(const output<T>& out, std::size_t first, std::size_t count,
                             const T* from) {
  if (count == 0 || is_dropped(out)) return;
  if (out.data == nullptr) return out.write(first, count, from);
  store_as(from, count, element(out.data, out.step, first), out.step);
}

}  // namespace upsweep::detail::recurrence
