#include "cli/text/window.hpp"

#include <cerrno>
#include <cstdint>

#include "cli/io/message.hpp"

namespace upsweep::cli {

text_window::text_window(input_file& in, line_range lines) : in_(in), last_line_(lines.last) {
  const std::string_view mark = in.peek(2);
  if (mark == "\xFF\xFE" || mark == "\xFE\xFF") {
    utf16_ = ::iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(*utf16_) == -1) fail_with_errno("decode", in.name());
  }
  while (line_ < lines.first && !ended()) read_line([](std::string_view) {});
}

text_window::text_window(text_window& text, std::size_t bytes)
    : in_(text.in_), line_(text.line_), last_line_(text.last_line_), all_read_(true) {
  while (text.rest_.size() <= bytes && !text.all_read_) text.refill();
  rest_ = text.rest_.substr(0, bytes);
  if (text.rest_.size() <= bytes) return;
  // Of a line longer than that, the first cells must do.
  const std::size_t line_end = rest_.find_last_of("\r\n");
  const bool long_line = line_end == rest_.npos || line_end < bytes / 2;
  rest_ = rest_.substr(0, long_line ? rest_.find_last_of(" \t;,\r\n") : line_end);
}

text_window::~text_window() {
  if (utf16_) ::iconv_close(*utf16_);
}

void text_window::refill() {
  constexpr std::size_t read_bytes = 1 << 16;  // what a pipe holds
  buffer_.erase(0, buffer_.size() - rest_.size());
  std::string& bytes = utf16_ ? undecoded_ : buffer_;
  const std::size_t held = bytes.size();
  bytes.resize(held + read_bytes);
  bytes.resize(held + in_.read(bytes.data() + held, read_bytes));
  all_read_ = bytes.size() < held + read_bytes;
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
  if (unread > 0 && (errno != EINVAL || all_read_)) {  // EINVAL: a character spans two reads
    fail(in_.name(), "it starts as UTF-16 text, but is truncated or damaged at byte " +
                         std::to_string(in_.position() - unread) +
                         "; for raw binary, give --dtype");
  }
  buffer_.resize(buffer_.size() - room);
  undecoded_.erase(0, undecoded_.size() - unread);
}

}  // namespace upsweep::cli
