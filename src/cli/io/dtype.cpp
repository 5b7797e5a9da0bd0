#include "cli/io/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

constexpr char native_mark = std::endian::native == std::endian::little ? '<' : '>';
constexpr char swapped_mark = native_mark == '<' ? '>' : '<';

constexpr auto is_storable =
    detail::map_elements([]<class E>(detail::element<E>) { return storable<E>; });

template <std::size_t Size>
void reverse_words(char* bytes, std::size_t size) {
  for (char* word = bytes; word != bytes + size; word += Size) std::reverse(word, word + Size);
}

}  // namespace

std::string dtype::code() const {
  const char order = size == 1 ? '|' : swapped ? swapped_mark : native_mark;
  return std::string{order}.append(has_code() ? kind + std::to_string(size) : name());
}

dtype parse_dtype(std::string_view subject, std::string_view text, bool for_npy) {
  std::string_view word = text.substr(text.find_first_of("<>=|") == 0 ? 1 : 0);
  if (word == "double") word = "float64";
  for (const dtype type : detail::element_types) {
    if (!is_storable[type.index] || (word != type.name() && word != type.code().substr(1)))
      continue;
    if (for_npy && !type.has_code()) {
      fail(subject, type.name() + " has no .npy code; keep it as raw binary, and give --dtype");
    }
    return {type, text.starts_with(swapped_mark) && type.size > 1};
  }
  fail(subject, "unsupported dtype " + excerpt(text) + "; use one of " + dtype_names(for_npy));
}

std::string dtype_names(bool for_npy) {
  std::string names;
  for (const dtype type : detail::element_types) {
    if (is_storable[type.index] && (!for_npy || type.has_code()))
      names.append(", ").append(type.name());
  }
  return names.substr(2);
}

void to_native_order(dtype type, void* data, std::size_t count) {
  if (!type.swapped) return;
  const std::size_t word = type.kind == 'c' ? type.size / 2 : type.size;
  const auto reverse = word == 2   ? reverse_words<2>
                       : word == 4 ? reverse_words<4>
                                   : reverse_words<8>;
  reverse(static_cast<char*>(data), count * type.size);
}

void convert(detail::any_array from, std::size_t count, dtype type, void* to) {
  // The library stores no `bool`, whose values are those of a byte.
  const detail::any_array out(to,
                              type.kind == 'b' ? dtype(detail::element_of<std::uint8_t>) : type);
  with_dtype(from.type, [&]<class E>(E) {
    using C = wide_t<E>;
    if (C* values = out.as<C>()) return from.load(0, count, values);
    std::array<C, 4096 / sizeof(C)> strip;
    for (std::size_t at = 0; at < count; at += strip.size()) {
      const std::size_t n = std::min(strip.size(), count - at);
      from.load(at, n, strip.data());
      if constexpr (std::integral<C>) {
        if (auto* reals = out.as<double>()) {  // the library converts only within a kind
          for (std::size_t i = 0; i < n; ++i) reals[at + i] = static_cast<double>(strip[i]);
          continue;
        }
      }
      out.store(at, n, strip.data());
    }
  });
}

}  // namespace upsweep::cli
