#include "cli/scan/convert.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace upsweep::cli {
namespace {

/// Replaces element `i` of an array of From by element `i` of an array of To in the same storage.
template <class From, class To, class Convert>
void convert_element(void* data, std::size_t i, Convert convert) {
  From from;
  std::memcpy(&from, static_cast<char*>(data) + i * sizeof from, sizeof from);
  const auto to = static_cast<To>(convert(from));  // NOLINT(bugprone-signed-char-misuse)
  std::memcpy(static_cast<char*>(data) + i * sizeof to, &to, sizeof to);
}

constexpr auto unchanged = [](auto value) { return value; };

/// Runs from the end, so that nothing is overwritten before it is read.
template <class From, class To, class Convert = decltype(unchanged)>
void widen_all(void* data, std::size_t count, Convert convert = unchanged) {
  while (count-- > 0) convert_element<From, To>(data, count, convert);
}

template <class To>
void narrow_all(void* data, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) convert_element<std::uint64_t, To>(data, i, unchanged);
}

template <class To>
void widen_integers(dtype from, void* data, std::size_t count) {
  const auto by_sign = [&]<class Signed>(Signed) {
    if (from.kind == 'i') return widen_all<Signed, To>(data, count);
    widen_all<std::make_unsigned_t<Signed>, To>(data, count);
  };
  if (from.kind == 'b') {
    return widen_all<std::uint8_t, To>(data, count, [](std::uint8_t byte) { return byte != 0; });
  }
  if (from.size == 1) return by_sign(std::int8_t{});
  if (from.size == 2) return by_sign(std::int16_t{});
  if (from.size == 4) return by_sign(std::int32_t{});
  by_sign(std::int64_t{});
}

constexpr auto from_half = [](std::uint16_t half) {
  const std::uint32_t magnitude = (half & 0x7FFFU) << 13;
  const bool finite = (half & 0x7C00U) != 0x7C00U;
  // Multiplying moves the exponent to float's bias, and normalises a subnormal.
  const float size = finite ? std::bit_cast<float>(magnitude) * 0x1p112F
                            : std::bit_cast<float>(magnitude | 0x7F800000U);
  return half >> 15 != 0 ? -size : size;
};

}  // namespace

dtype working_type(dtype type) {
  if (type.is_integer()) return {type.kind == 'u' ? 'u' : 'i', 8};
  return {type.kind, std::max<std::size_t>(type.size, 4)};
}

void widen(dtype from, dtype to, void* data, std::size_t count) {
  if (from.native() == to) return;
  if (from.kind == 'f') return widen_all<std::uint16_t, float>(data, count, from_half);
  if (to.kind == 'f') return widen_integers<double>(from, data, count);
  widen_integers<std::int64_t>(from, data, count);
}

void narrow(std::size_t size, void* data, std::size_t count) {
  if (size == 1) narrow_all<std::uint8_t>(data, count);
  if (size == 2) narrow_all<std::uint16_t>(data, count);
  if (size == 4) narrow_all<std::uint32_t>(data, count);
}

void reverse_elements(dtype type, void* data, std::size_t count) {
  with_working_type(type, [&]<class T>(T) {
    std::reverse(static_cast<T*>(data), static_cast<T*>(data) + count);
  });
}

}  // namespace upsweep::cli
