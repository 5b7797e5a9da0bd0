// An operator applied to two arrays element by element, with its types erased.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

#include <upsweep/collectives/selection.hpp>
#include <upsweep/operators/catalogue.hpp>

namespace upsweep::collectives {

struct combiner {
  /// to[i] = op(left[i], right[i]) for i < count. `to` may be `left` or `right`.
  using function = void (*)(const void* context, void* to, const void* left, const void* right,
                            std::size_t count);

  function apply = nullptr;
  const void* context = nullptr;
  std::size_t element_bytes = 1;
  operator_class kind{};
};

}  // namespace upsweep::collectives

namespace upsweep::detail {

/// The compiled kernels, for the pairs that has_combine_kernel admits. Neither the caller's
/// floating-point mode nor its compiler flags reach them.
template <class T, class Op>
void combine_kernel(const void*, void* to, const void* left, const void* right, std::size_t count);

template <class T, class Op>
concept has_combine_kernel =
    (one_of<T, float, double, long double> &&
     one_of<Op, plus, multiplies, minimum, maximum, log_sum_exp>) ||
    (complex_number<T> && one_of<Op, plus, multiplies>) ||
    (one_of<T, signed char, unsigned char, short, unsigned short, int, unsigned, long,
            unsigned long, long long, unsigned long long> &&
     one_of<Op, plus, multiplies, minimum, maximum, bit_and, bit_or, bit_xor>);

template <class T, class Op>
void combine_loop(const void* context, void* to, const void* left, const void* right,
                  std::size_t count) {
  const Op& op = *static_cast<const Op*>(context);
  const auto* a = static_cast<const T*>(left);
  const auto* b = static_cast<const T*>(right);
  for (std::size_t i = 0; i < count; ++i) {
    // Constructed, since a trivially copyable type may have no assignment.
    const T result = static_cast<T>(op(a[i], b[i]));
    std::construct_at(static_cast<T*>(to) + i, result);
  }
}

}  // namespace upsweep::detail

namespace upsweep::collectives {

/// `op` on arrays of T: a compiled kernel where there is one. The result borrows `op`, unless that
/// is a built-in operator.
template <class T, operator_on<T> Op>
combiner make_combiner(const Op& op) {
  using Canonical = canonical_t<Op, T>;
  constexpr bool builtin = detail::builtin_operator<Canonical> && detail::number<T>;
  constexpr operator_class kind{exact_on<Op, T>, commutative_on<Op, T>, builtin};
  if constexpr (detail::has_combine_kernel<T, Canonical>) {
    return {detail::combine_kernel<T, Canonical>, nullptr, sizeof(T), kind};
  } else if constexpr (builtin) {
    static constexpr Canonical own{};
    return {detail::combine_loop<T, Canonical>, &own, sizeof(T), kind};
  } else {
    return {detail::combine_loop<T, Op>, std::addressof(op), sizeof(T), kind};
  }
}

}  // namespace upsweep::collectives
