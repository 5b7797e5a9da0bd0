// How a tree of T takes numbers of other types, where a plain parameter would narrow them.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include <upsweep/detail/operators/calculation.hpp>

namespace upsweep::detail {

/// `value` as a T. A float may round to T's precision, as each sum in the tree does. Any other
/// change throws std::invalid_argument.
template <class T, class V>
T stored(const V& value) {
  if constexpr (std::floating_point<T> && std::floating_point<V>) {
    if (!holds<T, V> && !is_nan(value) && std::fabs(value) <= std::numeric_limits<T>::max()) {
      return static_cast<T>(value);
    }
  }
  if constexpr (std::is_arithmetic_v<T>) {
    return detail::exactly<T>(value, "a tree's value");
  } else {
    return static_cast<T>(value);
  }
}

/// A number that has been through stored(). With `Wraps` its signedness does not matter, so that
/// -1 subtracts from an unsigned T, and a negated size from a signed one.
template <class T, bool Wraps>
struct checked_number {
  T value{};

  checked_number() = default;
  template <given_as<T> V>
  checked_number(const V& given) {
    if constexpr (Wraps && any_integer<V>) {
      const bool in_width = detail::fits<std::make_signed_t<T>>(given) ||
                            detail::fits<std::make_unsigned_t<T>>(given);
      value = in_width ? static_cast<T>(given) : detail::stored<T>(given);
    } else {
      value = detail::stored<T>(given);
    }
  }
  operator T() const { return value; }
};

/// The parameter for a new value.
template <class T>
using value_for = std::conditional_t<std::is_arithmetic_v<T>, checked_number<T, false>, T>;

/// The parameter for a change to a value.
template <class T, class Op = plus>
using delta_for = std::conditional_t<std::is_arithmetic_v<T>, checked_number<T, wraps<Op, T>>, T>;

/// The greatest T that does not exceed a number. Every T compares with both in the same way.
template <class T>
struct rounded_down {
  T value{};
  bool below_all = false;  // there is no such T

  rounded_down() = default;
  template <given_as<T> V>
  rounded_down(const V& given) {
    const auto& mass = detail::unwrapped<T>(given);
    using M = std::remove_cvref_t<decltype(mass)>;
    if constexpr (scalar<M> && !holds<T, M>) {
      if (!detail::fits<T>(mass)) {
        round(static_cast<holding_t<T, M>>(mass));
        return;
      }
    }
    value = static_cast<T>(mass);
  }
  operator T() const { return value; }

 private:
  template <class Wide>
  void round(Wide mass) {
    using limits = std::numeric_limits<T>;
    bool above_all = false;
    if constexpr (std::floating_point<Wide>) above_all = is_nan(mass);  // nothing exceeds NaN
    if (above_all || mass > static_cast<Wide>(limits::max())) {
      value = limits::max();
    } else if (mass < static_cast<Wide>(limits::lowest())) {
      value = lowest<T>;
      below_all = limits::is_integer;
    } else if constexpr (std::floating_point<T>) {
      const volatile auto nearest = static_cast<T>(mass);
      value = nearest > mass ? std::nextafter(nearest, limits::lowest()) : nearest;
    } else if constexpr (std::floating_point<Wide>) {
      value = static_cast<T>(std::floor(mass));
    }
  }
};

/// The parameter for what a search compares prefixes with.
template <class T>
using mass_for = std::conditional_t<std::is_arithmetic_v<T>, rounded_down<T>, T>;

template <class T>
bool below_all(const T&) {
  return false;
}
template <class T>
bool below_all(const rounded_down<T>& mass) {
  return mass.below_all;
}

}  // namespace upsweep::detail
