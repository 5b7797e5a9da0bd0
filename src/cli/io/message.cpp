#include "cli/io/message.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace upsweep::cli {
namespace {

/// The bytes of the visible UTF-8 character that starts `text`, or 0 if there is none.
std::size_t visible_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead <= '~' ? 1 : 0;
  const std::size_t size = std::countl_one(lead);
  if (size < 2 || size > 4 || size > text.size()) return 0;
  char32_t code = lead & (0x7FU >> size);
  for (const unsigned char byte : text.substr(1, size - 1)) {
    if (byte >> 6 != 2) return 0;
    code = code << 6 | (byte & 0x3FU);
  }
  const char32_t least = size == 2 ? 0xA1 : size == 3 ? 0x800 : 0x10000;
  const bool space_or_format =
      (code >= 0x2000 && code <= 0x206F) || code == 0xAD || code == 0x3000 || code == 0xFEFF;
  const bool invalid = code < least || (code >= 0xD800 && code <= 0xDFFF) || code > 0x10FFFF;
  return space_or_format || invalid ? 0 : size;
}

}  // namespace

std::string excerpt(std::string_view text) {
  std::string result = "'";
  std::size_t at = 0;
  while (at < std::min(text.size(), excerpt_bytes)) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const std::size_t size = visible_character(text.substr(at));
    if (size > 0) {
      result += text.substr(at, size);
    } else if (byte == '\t') {
      result += ' ';
    } else {
      constexpr std::string_view digits = "0123456789abcdef";
      result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    }
    at += std::max<std::size_t>(size, 1);
  }
  return result + (at < text.size() ? "...'" : "'");
}

void tell(std::string_view message) {
  const char* prefix = message.starts_with("upsweep: ") ? "" : "upsweep: ";
  std::fprintf(stderr, "%s%.*s\n", prefix, static_cast<int>(message.size()), message.data());
}

void fail(std::string_view subject, std::string_view cause) {
  throw std::runtime_error(std::string(subject).append(": ").append(cause));
}

void fail_with_errno(std::string_view action, std::string_view subject) {
  const int code = errno;
  fail(std::string("cannot ").append(action).append(" ").append(subject), std::strerror(code));
}

}  // namespace upsweep::cli
