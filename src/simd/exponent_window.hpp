// The quickest test that floats are near one: a subtraction and an "or" for each.
#pragma once

#include <limits>

#include <upsweep/detail/numbers.hpp>

namespace upsweep::simd {

/// The magnitudes from 2^-reach up to, but without, 2^reach. Take `least` from the bits of each
/// float, and "or" the differences: all were inside if that has none of the bits of `outside`.
template <class E>
struct exponent_window {
  using bits = detail::unsigned_of<sizeof(E)>;

  /// `reach` is a power of two, and a normal exponent.
  constexpr explicit exponent_window(bits reach)
      : least((bias - reach) << fraction), outside((2 * (bias + 1 - reach)) << fraction) {}

  bits least;
  bits outside;

 private:
  static constexpr int fraction = std::numeric_limits<E>::digits - 1;
  static constexpr bits bias = std::numeric_limits<E>::max_exponent - 1;
};

}  // namespace upsweep::simd
