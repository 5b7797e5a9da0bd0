// Running argmax and argmin: where each extreme first stood.
#ifndef UPSWEEP_OPERATORS_ARG_EXTREMES_HPP
#define UPSWEEP_OPERATORS_ARG_EXTREMES_HPP

#include <concepts>
#include <cstdint>

#include <upsweep/operators/traits.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep {

/// A value and its index. The index -1 stands for no element, and loses every tie.
template <class T>
struct indexed {
  T value;
  std::int64_t index;

  friend bool operator==(const indexed&, const indexed&) = default;
};

/// Gives the first index of the greatest value, or of the least. As in NumPy, a NaN beats every
/// number, and the two zeros tie. An output of indexed<T> is given the value too.
template <bool Greatest>
struct arg_extreme {
  UPSWEEP_ANY_CALLEE
  template <std::totally_ordered T>
  UPSWEEP_HOST_DEVICE static indexed<T> lift(const T& x, std::uint64_t index) {
    return {x, static_cast<std::int64_t>(index)};
  }

  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE indexed<T> operator()(const indexed<T>& a, const indexed<T>& b) const {
    const bool a_is_nan = detail::is_nan(a.value);
    if (a_is_nan != detail::is_nan(b.value)) return a_is_nan ? a : b;
    if (!a_is_nan) {
      if (Greatest ? b.value < a.value : a.value < b.value) return a;
      if (Greatest ? a.value < b.value : b.value < a.value) return b;
    }
    return static_cast<std::uint64_t>(b.index) < static_cast<std::uint64_t>(a.index) ? b : a;
  }

  template <class T>
  UPSWEEP_HOST_DEVICE static std::int64_t lower(const indexed<T>& partial) {
    return partial.index;
  }
};

using argmax = arg_extreme<true>;
using argmin = arg_extreme<false>;

template <bool Greatest, class T>
struct operator_traits<arg_extreme<Greatest>, indexed<T>> {
  static constexpr bool exact = true;
  static constexpr bool commutative = true;
  static constexpr bool locates = true;

  UPSWEEP_HOST_DEVICE static constexpr indexed<T> identity() requires detail::real_scalar<T> {
    return {Greatest ? detail::lowest<T> : detail::highest<T>, -1};
  }
};

}  // namespace upsweep
UPSWEEP_END_OPTIONALS

#endif
