// What consecutive steps of the recurrence y = a * y + b do to the state that enters them.
//
// All of it is in twice the precision of the elements. Where the inputs repeat, a map's rounding
// errors repeat with them and add up over a slow decay, while the loop's mostly cancel.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <upsweep/order/twofold.hpp>

namespace upsweep::order::recurrence {

/// The greater value, or `b` if either is NaN.
template <class T>
UPSWEEP_HOST_DEVICE T larger(T a, T b) {
  return a > b ? a : b;
}

/// A product of coefficients of type T.
template <class T>
struct gain;

template <>
struct gain<float> {
  double value;

  /// The gain that takes a state of `height`, a power of two, to `response`.
  UPSWEEP_HOST_DEVICE static gain of(double response, double height) {
    return {times(response, 1 / height)};
  }

  /// gain * y + offset.
  [[nodiscard]] UPSWEEP_HOST_DEVICE double apply(double y, double offset) const {
    return multiply_add(value, y, offset);
  }

  /// |gain| * size.
  [[nodiscard]] UPSWEEP_HOST_DEVICE double scale(double size) const {
    return times(std::fabs(value), size);
  }
};

template <>
struct gain<double> {
  static constexpr double depth = 0x1p-1022;

  twofold value;
  bool deep;  // it is `value` times `depth`: that underflows, but a large state times it need not

  UPSWEEP_HOST_DEVICE static gain of(const twofold& response, double height) {
    const bool deep = std::fabs(response.high) < times(height, double{depth});
    const double unit = deep ? 1 / times(height, double{depth}) : 1 / height;
    return {{times(response.high, unit), times(response.low, unit)}, deep};
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE twofold apply(const twofold& y, const twofold& offset) const {
    if (deep) return multiply_add({depth, 0}, multiply(value, y), offset);
    return multiply_add(value, y, offset);
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE double scale(double size) const {
    const double part = times(std::fabs(value.high), size);
    return deep ? times(part, double{depth}) : part;
  }
};

UPSWEEP_HOST_DEVICE inline gain<float> then(const gain<float>& first, const gain<float>& second) {
  return {multiply(second.value, first.value)};
}

UPSWEEP_HOST_DEVICE inline gain<double> then(const gain<double>& first,
                                             const gain<double>& second) {
  if (first.deep && second.deep) return {{0, 0}, true};
  const twofold both = multiply(second.value, first.value);
  if (first.deep || second.deep) return {both, true};
  if (!(std::fabs(both.high) < gain<double>::depth)) return {both, false};
  return {multiply(multiply(0x1p511, second.value), multiply(0x1p511, first.value)), true};
}

/// The state between two runs, with two gauges of how far its error may have been amplified.
template <class T>
struct state {
  wide<T> value;
  double growth;  // the largest product of the coefficients from any earlier point up to here
  double term;    // the magnitude of the largest of the terms whose sum is `value`

  /// Where the loop starts from.
  [[nodiscard]] UPSWEEP_HOST_DEVICE T narrow() const { return static_cast<T>(rounded(value)); }
};

template <class T>
UPSWEEP_HOST_DEVICE state<T> start(T initial) {
  return {widened<T>(initial), 1, std::fabs(initial)};
}

/// y -> factor * y + from_zero.value.
template <class T>
struct map {
  gain<T> factor;
  state<T> from_zero;

  UPSWEEP_HOST_DEVICE state<T> operator()(const state<T>& before) const {
    return {factor.apply(before.value, from_zero.value),
            larger(factor.scale(before.growth), from_zero.growth),
            larger(factor.scale(before.term), from_zero.term)};
  }
};

template <class T>
UPSWEEP_HOST_DEVICE map<T> then(const map<T>& first, const map<T>& second) {
  return {then(first.factor, second.factor), second(first.from_zero)};
}

/// The state that enters each of a row of equal units, from their maps. Within a group of
/// 2^Levels units this is Blelloch's scan: maps are composed in pairs, and the state after a unit
/// is the map of the largest aligned block that ends there, applied to the state that entered it.
template <class T, std::size_t Levels>
class chain {
 public:
  // NOLINTNEXTLINE(*-member-init): a level is written before it is read
  UPSWEEP_HOST_DEVICE explicit chain(T initial) : entering_(start(initial)) {}

  [[nodiscard]] UPSWEEP_HOST_DEVICE const state<T>& entering() const { return entering_; }

  UPSWEEP_HOST_DEVICE void skip(map<T> block) {
    state<T> before = entering_;
    std::size_t level = 0;
    for (; level < Levels && (units_ >> level) % 2 == 1; ++level) {
      block = then(unpaired_[level].block, block);
      before = unpaired_[level].before;
    }
    if (level < Levels) unpaired_[level] = {block, before};
    entering_ = block(before);
    ++units_;
  }

 private:
  struct entered {
    map<T> block;
    state<T> before;
  };

  state<T> entering_;
  std::uint64_t units_ = 0;
  entered unpaired_[Levels];
};

}  // namespace upsweep::order::recurrence
