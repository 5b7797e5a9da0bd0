// A rank maps a key's bits to an unsigned number in the order of the sort. No floating-point
// instruction sees a key, so the caller's mode cannot matter.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include <upsweep/detail/numbers.hpp>

namespace upsweep::sorting {

template <class Bits>
inline constexpr Bits top_bit = Bits{1} << (std::numeric_limits<Bits>::digits - 1);

template <class Bits>
struct integer_rank {
  using bits = Bits;
  Bits flip;  // the top bit for signed keys; and the complement of that, to descend

  Bits operator()(Bits key) const { return key ^ flip; }
  [[nodiscard]] bool descends() const { return (flip & 1) != 0; }
  [[nodiscard]] bool is_signed() const { return (flip >= top_bit<Bits>) != descends(); }
};

/// Both zeros have one rank, and every NaN the highest, unless the order descends.
template <class Float>
struct float_rank {
  using bits = detail::unsigned_of<sizeof(Float)>;
  static constexpr auto infinity = std::bit_cast<bits>(std::numeric_limits<Float>::infinity());
  bits flip;  // all ones to descend

  bits operator()(bits key) const {
    const bits magnitude = key & ~top_bit<bits>;
    const bits negative = -(key / top_bit<bits>);
    const bits is_nan = -((infinity - magnitude) / top_bit<bits>);
    return ((top_bit<bits> + ((magnitude ^ negative) - negative)) | is_nan) ^ flip;
  }
  [[nodiscard]] bool descends() const { return flip != 0; }
};

template <class Key>
auto rank_for(bool descending) {
  using bits = detail::unsigned_of<sizeof(Key)>;
  const bits flip = descending ? std::numeric_limits<bits>::max() : 0;
  if constexpr (std::is_floating_point_v<Key>) {
    return float_rank<Key>{flip};
  } else {
    return integer_rank<bits>{std::is_signed_v<Key> ? bits(flip ^ top_bit<bits>) : flip};
  }
}

#define UPSWEEP_FOR_EACH_RANK(X) \
  X(integer_rank<std::uint8_t>)  \
  X(integer_rank<std::uint16_t>) \
  X(integer_rank<std::uint32_t>) \
  X(integer_rank<std::uint64_t>) \
  X(float_rank<float>)           \
  X(float_rank<double>)

}  // namespace upsweep::sorting
