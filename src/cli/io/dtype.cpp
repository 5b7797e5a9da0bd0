#include "cli/io/dtype.hpp"

#include <algorithm>
#include <bit>

namespace upsweep::cli {
namespace {

constexpr dtype supported_dtypes[] = {{'b', 1}, {'i', 1}, {'i', 2}, {'i', 4}, {'i', 8},
                                      {'u', 1}, {'u', 2}, {'u', 4}, {'u', 8}, {'f', 2},
                                      {'f', 4}, {'f', 8}, {'c', 8}, {'c', 16}};

constexpr char native_mark = std::endian::native == std::endian::little ? '<' : '>';
constexpr char swapped_mark = native_mark == '<' ? '>' : '<';

template <std::size_t Size>
void reverse_words(char* bytes, std::size_t size) {
  for (char* word = bytes; word != bytes + size; word += Size) std::reverse(word, word + Size);
}

}  // namespace

std::string dtype::name() const {
  if (kind == 'b') return "bool";
  const char* stem = kind == 'i' ? "int" : kind == 'u' ? "uint" : kind == 'f' ? "float" : "complex";
  return std::string(stem).append(std::to_string(8 * size));
}

std::string dtype::code() const {
  const char order = size == 1 ? '|' : swapped ? swapped_mark : native_mark;
  return std::string{order, kind}.append(std::to_string(size));
}

std::optional<dtype> parse_dtype(std::string_view text) {
  const bool swapped = text.starts_with(swapped_mark);
  if (text.find_first_of("<>=|") == 0) text.remove_prefix(1);
  if (text == "double") text = "float64";
  for (const dtype type : supported_dtypes) {
    if (text == type.name() || text == type.code().substr(1)) {
      return dtype{type.kind, type.size, swapped && type.size > 1};
    }
  }
  return std::nullopt;
}

std::string dtype_names() {
  std::string names;
  for (const dtype type : supported_dtypes) names.append(", ").append(type.name());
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

}  // namespace upsweep::cli
