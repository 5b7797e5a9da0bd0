// Reading and writing a recurrence's arrays a strip at a time, and the plain loop over them.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>

#include <upsweep/algorithms/recurrence_backend.hpp>
#include <upsweep/order/recurrence.hpp>
#include <upsweep/simd/convert.hpp>

// The types that lane_t gives.
#define UPSWEEP_RECURRENCE_FLOATS(X) \
  X(float)                           \
  X(double)                          \
  X(long double) X(std::complex<float>) X(std::complex<double>) X(std::complex<long double>)
#define UPSWEEP_RECURRENCE_LANES(X) UPSWEEP_RECURRENCE_FLOATS(X) X(std::uint64_t)

namespace upsweep::detail::recurrence {

namespace rule = order::recurrence;
using order::tile_size;
using rule::run_size;
using rule::runs_per_tile;

/// The types that order::recurrence regroups.
template <class T>
concept regroupable = one_of<T, float, double>;

/// Room for a run or a few, left uninitialised, which an array of std::complex would not be.
template <class T, std::size_t Size = run_size>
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

template <class T>
[[gnu::noinline]] void copy_in(const input<T>& in, std::size_t first, std::size_t count, T* to) {
  if (count == 0) return;
  if (in.data == nullptr) return in.read(first, count, to);
  const T* from = element(in.data, in.step, first);
  if constexpr (regroupable<T>) {
    if (in.step == 1 || in.step == -1) return simd::load_converted(from, to, count, in.step < 0);
  }
  for (std::size_t i = 0; i < count; ++i) to[i] = *element(from, in.step, i);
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
  T* to = element(out.data, out.step, first);
  if constexpr (regroupable<T>) {
    if (out.step == 1 || out.step == -1) {
      return simd::store_converted(from, to, count, out.step < 0, false);
    }
  }
  for (std::size_t i = 0; i < count; ++i) *element(to, out.step, i) = from[i];
}

/// The plain loop over [first, last) from the state `y`. Returns the last state.
template <class T>
[[gnu::noinline]] T run_loop(const input<T>& a, const input<T>& b, const output<T>& out,
                             std::size_t first, std::size_t last, T y) {
  if (a.data != nullptr && b.data != nullptr && !out.write) {
    T unused;
    T* const to = out.data != nullptr ? out.data : &unused;
    const std::ptrdiff_t step = out.data != nullptr ? out.step : 0;
    for (std::size_t i = first; i < last; ++i) {
      y = rule::step(*element(a.data, a.step, i), y, *element(b.data, b.step, i));
      *element(to, step, i) = y;
    }
    return y;
  }
  scratch<T> room_a;
  scratch<T> room_b;
  for (; first < last; first += run_size) {
    const std::size_t count = std::min(run_size, last - first);
    const T* from_a = read(a, first, count, room_a.values);
    const T* from_b = read(b, first, count, room_b.values);
    for (std::size_t i = 0; i < count; ++i) {
      room_b.values[i] = y = rule::step(from_a[i], y, from_b[i]);
    }
    write(out, first, count, room_b.values);
  }
  return y;
}

}  // namespace upsweep::detail::recurrence
