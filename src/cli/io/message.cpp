#include "cli/io/message.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>
#include <stdexcept>

#include "cli/io/characters.hpp"

namespace upsweep::cli {

std::string excerpt(std::string_view text) {
  std::string result = "'";
  std::size_t at = 0;
  while (at < std::min(text.size(), excerpt_bytes)) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const character next = first_character(text.substr(at));
    if (next.visible) {
      result += text.substr(at, next.size);
    } else if (byte == '\t') {
      result += ' ';
    } else {
      constexpr std::string_view digits = "0123456789abcdef";
      result += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    }
    at += next.visible ? next.size : 1;
  }
  return result + (at < text.size() ? "...'" : "'");
}

std::string counted(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

void tell(std::string_view message) {
  std::fprintf(stderr, "upsweep: %.*s\n", static_cast<int>(message.size()), message.data());
}

void report(const std::exception& failure, int rank) {
  constexpr std::string_view prefix = "upsweep: ";  // the library's; tell() adds its own
  const bool no_memory = dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
  std::string_view text = no_memory ? "out of memory" : failure.what();
  if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  tell(rank == 0 ? text : ("rank " + std::to_string(rank) + ": ").append(text));
}

void fail(std::string_view subject, std::string_view cause) {
  throw std::runtime_error(std::string(subject).append(": ").append(cause));
}

void fail_with_errno(std::string_view action, std::string_view subject) {
  const int code = errno;
  fail(std::string("cannot ").append(action).append(" ").append(subject), std::strerror(code));
}

}  // namespace upsweep::cli
