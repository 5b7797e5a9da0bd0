// Some lines of a file, as UTF-8, seen through a sliding window.
#pragma once

#include <iconv.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/io/input_file.hpp"
#include "cli/text/options.hpp"

namespace upsweep::cli {

inline constexpr auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
inline constexpr auto is_newline = [](char c) { return c == '\n' || c == '\r'; };

template <class Predicate>
std::string_view up_to(std::string_view text, Predicate stop) {
  return text.substr(0, std::find_if(text.begin(), text.end(), stop) - text.begin());
}

/// Whether `holds` is true of each word of `text`, where `stop` is true between words.
template <class Stop, class Predicate>
bool all_words(std::string_view text, Stop stop, Predicate holds) {
  while (!text.empty()) {
    const std::string_view word = up_to(text, stop);
    if (!word.empty() && !holds(word)) return false;
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return true;
}

class text_window {
 public:
  /// Above the longest exact spelling of a double, which has 1,077 characters.
  static constexpr std::size_t lookahead = 4096;

  /// Text that starts with a UTF-16 byte-order mark, as PowerShell saves it, is converted.
  text_window(input_file& in, line_range lines);
  /// A window on the whole lines among the next `bytes` of `text`, which stay unread. It is valid
  /// until `text` is read.
  text_window(text_window& text, std::size_t bytes);
  text_window(const text_window&) = delete;
  text_window& operator=(const text_window&) = delete;
  ~text_window();

  [[nodiscard]] const std::string& name() const { return in_.name(); }
  [[nodiscard]] std::uint64_t line() const { return line_; }
  bool ended() { return line_ > last_line_ || view().empty(); }

  /// More than `lookahead` unread bytes, or all that are left. Valid until the next view().
  std::string_view view() {
    while (rest_.size() <= lookahead && !all_read_) refill();
    return rest_;
  }

  /// Skips bytes of the last view() that end no line.
  void skip(std::size_t size) { rest_.remove_prefix(size); }

  /// Skips one at the start of the last view(), if it is there. `cat` leaves them mid-file.
  bool skip_byte_order_mark() {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    const bool found = rest_.starts_with(mark);
    if (found) skip(mark.size());
    return found;
  }

  /// Skips the LF, CRLF or CR at the start of the last view().
  void end_line() {
    skip(rest_.starts_with("\r\n") ? 2 : 1);
    ++line_;
  }

  /// Gives `take` the rest of the line, in parts, and goes to the next line.
  template <class Take>
  void read_line(Take take) {
    while (!view().empty()) {
      if (is_newline(rest_[0])) return end_line();
      const std::string_view part = up_to(rest_, is_newline);
      take(part);
      skip(part.size());
    }
  }

 private:
  void refill();
  void append_utf16();

  input_file& in_;
  std::optional<iconv_t> utf16_;
  std::string undecoded_;
  std::string buffer_;
  std::string_view rest_;  // the end of buffer_
  std::uint64_t line_ = 1;
  std::uint64_t last_line_;
  bool all_read_ = false;
};

}  // namespace upsweep::cli
