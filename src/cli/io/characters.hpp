// The characters of UTF-8 text, as Unicode classes them, whatever the user's locale.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace upsweep::cli {

struct character {
  std::size_t size = 1;  ///< in bytes
  bool visible = false;
  bool digit = false;
  bool letter = false;  ///< also a byte that is not UTF-8, as a letter of an older encoding is
};

/// `text` must not be empty.
character first_character(std::string_view text);

/// A form in which texts that differ only in letter case are equal.
std::wstring fold_case(std::string_view text);

/// A form in which texts are equal that differ only in letter case, in how a character is encoded,
/// or in characters that do not show. Text that is not UTF-8 stays as it is.
std::string fold_form(std::string_view text);

}  // namespace upsweep::cli
