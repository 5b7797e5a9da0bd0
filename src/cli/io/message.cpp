#include "cli/io/message.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace upsweep::cli {

std::string excerpt(std::string_view text) {
  std::string result = "'";
  for (const unsigned char byte : text.substr(0, excerpt_bytes)) {
    if (byte == '\t') {
      result += ' ';
    } else if (byte >= ' ' && byte <= '~') {
      result += static_cast<char>(byte);
    } else {
      constexpr std::string_view digits = "0123456789abcdef";
      result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    }
  }
  return result + (text.size() > excerpt_bytes ? "...'" : "'");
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
