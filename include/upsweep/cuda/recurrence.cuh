// The first-order linear recurrence in device memory, with the bits of the CPU's.
//
// The rules of scan.cuh apply. `y` may be `a` or `b`, which costs a second reading of the inputs.
// Where coefficients above one would amplify the error of regrouping, the rest of the array gets
// the plain loop's values, from a single thread.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <upsweep/cuda/launch.cuh>
#include <upsweep/detail/cuda/recurrence_kernels.cuh>
#include <upsweep/detail/operators/values.hpp>

namespace upsweep::cuda {

/// The scratch that a recurrence of up to `n` elements needs: about 230 bytes for each 4,096.
[[nodiscard]] inline std::size_t recurrence_scratch_bytes(std::size_t n) {
  // A board for each of two passes, and the handover.
  return 2 * detail::board<detail::recurrence_form<double>>::bytes(detail::tiles_in(n)) +
         sizeof(unsigned long long);
}

namespace detail {

/// A number of any type. Throws std::invalid_argument unless `double` has its value.
struct exact_number {
  template <std::convertible_to<double> Number>
  exact_number(const Number& number)
      : value(detail::exactly<double>(number, "a number in the recurrence")) {}

  double value;
};

template <class T, class W, class A>
void launch_recurrence(A a, const argument& factors, const T* b, T* y, std::size_t n,
                       const context& where, W initial) {
  const argument terms = checked_argument("b", b, n);
  const argument output = checked_argument("y", y, n);
  require_same_or_apart(factors, output);
  require_same_or_apart(terms, output);
  if (n == 0) return;

  using boards = board<recurrence_form<W>>;
  const std::uint64_t tiles = tiles_in(n);
  const std::size_t board_bytes = boards::bytes(tiles);
  const scratch memory(where, recurrence_scratch_bytes(n), {factors, terms, output});
  auto* bytes = static_cast<char*>(memory.zeroed());
  const recurrence_job<T, W, A> work{
      a, b, y, n, initial, reinterpret_cast<unsigned long long*>(bytes + 2 * board_bytes)};
  const auto regroup = [&](recurrence_pass pass, char* posts) {
    detail::launch(regrouping_kernel<T, W, A>{work, boards::at(posts, tiles), pass}, tiles,
                   where.stream);
  };

  const bool in_place =
      output.bytes.first == factors.bytes.first || output.bytes.first == terms.bytes.first;
  regroup(in_place ? recurrence_pass::find : recurrence_pass::find_and_write, bytes);
  detail::launch(plain_loop_kernel<T, W, A>{work}, 1, where.stream);
  if (in_place) regroup(recurrence_pass::write_up_to_handover, bytes + board_bytes);
}

}  // namespace detail

/// y[i] = a[i] * y[i-1] + b[i], where y[-1] is `initial`. Floats are computed in `double` unless
/// `initial` is a float too.
template <detail::one_of<float, double> T>
void linear_recurrence(const T* a, const T* b, T* y, std::size_t n, context where = {},
                       detail::exact_number initial = 0) {
  const detail::argument factors = detail::checked_argument("a", a, n);
  if (detail::fits<T>(initial.value)) {
    detail::launch_recurrence(a, factors, b, y, n, where, static_cast<T>(initial.value));
  } else {
    detail::launch_recurrence(a, factors, b, y, n, where, initial.value);
  }
}

/// y[i] = a * y[i-1] + b[i], where y[-1] is `initial`. Floats are computed in `double` unless the
/// values of `a` and `initial` are floats too.
template <detail::one_of<float, double> T>
void linear_recurrence(detail::exact_number a, const T* b, T* y, std::size_t n, context where = {},
                       detail::exact_number initial = 0) {
  const detail::argument none{"a", {}};
  if (detail::fits<T>(a.value) && detail::fits<T>(initial.value)) {
    detail::launch_recurrence(static_cast<T>(a.value), none, b, y, n, where,
                              static_cast<T>(initial.value));
  } else {
    detail::launch_recurrence(a.value, none, b, y, n, where, initial.value);
  }
}

}  // namespace upsweep::cuda
