#include "cli/text/window.hpp"

#include <cerrno>
#include <cstdint>

#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

/// Appends one read to `bytes`, and returns whether the file has ended.
bool append_read(input_file& in, std::string& bytes) {
  constexpr std::size_t read_bytes = 1 << 16;  // what a pipe holds
  const std::size_t held = bytes.size();
  bytes.resize(held + read_bytes);
  bytes.resize(held + in.read(bytes.data() + held, read_bytes));
  return bytes.size() < held + read_bytes;
}

}  // namespace

text_window::text_window(input_file& in) : in_(in) {
  const std::string_view mark = in.peek(2);
  if (mark == "\xFF\xFE" || mark == "\xFE\xFF") {
    utf16_ = ::iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(*utf16_) == -1) fail_with_errno("decode", in.name());
  }
}

text_window::~text_window() {
  if (utf16_) ::iconv_close(*utf16_);
}

void text_window::refill() {
  buffer_.erase(0, buffer_.size() - rest_.size());
  ended_ = append_read(in_, utf16_ ? undecoded_ : buffer_);
  if (utf16_) append_utf16();
  rest_ = buffer_;
}

void text_window::append_utf16() {
  char* from = undecoded_.data();
  std::size_t unread = undecoded_.size();
  std::size_t room = 2 * unread;
  buffer_.append(room, '\0');
  char* to = buffer_.data() + buffer_.size() - room;
  ::iconv(*utf16_, &from, &unread, &to, &room);
  if (unread > 0 && (errno != EINVAL || ended_)) {  // EINVAL: a character spans two reads
    fail(in_.name(), "it starts as UTF-16 text, but is truncated or damaged at byte " +
                         std::to_string(in_.position() - unread) +
                         "; for raw binary, give --dtype");
  }
  buffer_.resize(buffer_.size() - room);
  undecoded_.erase(0, undecoded_.size() - unread);
}

}  // namespace upsweep::cli
