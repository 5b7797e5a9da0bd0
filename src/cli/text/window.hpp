// A file as UTF-8, seen through a sliding window.
#pragma once

#include <iconv.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "cli/io/input_file.hpp"

namespace upsweep::cli {

class text_window {
 public:
  /// Above the longest exact spelling of a double, which has 1,077 characters.
  static constexpr std::size_t lookahead = 4096;

  /// Text that starts with a UTF-16 byte-order mark, as PowerShell saves it, is converted.
  explicit text_window(input_file& in);
  text_window(const text_window&) = delete;
  text_window& operator=(const text_window&) = delete;
  ~text_window();

  /// More than `lookahead` unread bytes, or all that are left. Valid until the next view().
  std::string_view view() {
    while (rest_.size() <= lookahead && !ended_) refill();
    return rest_;
  }

  void skip(std::size_t size) { rest_.remove_prefix(size); }

 private:
  void refill();
  void append_utf16();

  input_file& in_;
  std::optional<iconv_t> utf16_;
  std::string undecoded_;
  std::string buffer_;
  std::string_view rest_;  // the end of buffer_
  bool ended_ = false;
};

}  // namespace upsweep::cli
