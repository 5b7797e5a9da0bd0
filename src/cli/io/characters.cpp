#include "cli/io/characters.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace upsweep::cli {
namespace {

/// The bytes of the first character, or 0 if it is not valid.
std::size_t decode(std::string_view text, utf8proc_int32_t& code) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return std::max<utf8proc_ssize_t>(utf8proc_iterate(bytes, std::ssize(text), &code), 0);
}

}  // namespace

character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const std::size_t size = decode(text, code);
  if (size == 0) return {.letter = true};
  const std::string_view category = utf8proc_category_string(code);
  return {.size = size,
          .visible = category[0] != 'C' && category != "Zl" && category != "Zp",
          .digit = category == "Nd",
          .letter = category[0] == 'L'};
}

std::wstring fold_case(std::string_view text) {
  std::wstring folded;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const std::size_t size = decode(text, code);
    if (size == 0) code = static_cast<unsigned char>(text[0]);
    folded += static_cast<wchar_t>(utf8proc_tolower(utf8proc_toupper(code)));
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return folded;
}

std::string fold_form(std::string_view text) {
  constexpr int options =
      UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_STRIPCC;
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &folded, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(folded, std::free);
  return size < 0 ? std::string(text) : std::string(folded, folded + size);
}

}  // namespace upsweep::cli
