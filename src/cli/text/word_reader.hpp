// The words of whitespace-separated text, without its `#` comments.
#pragma once

#include <string_view>

#include "cli/text/record.hpp"
#include "cli/text/window.hpp"

namespace upsweep::cli {

class word_reader final : public record_reader {
 public:
  explicit word_reader(text_window& text) : text_(text) {}

  /// The next word of this line, valid until the next call. At the end of the line it is empty, and
  /// the next line begins. Throws at a spreadsheet's error value, which looks like a comment.
  std::string_view word();

  /// Reads one line, which may have no words.
  void read_line(record& row);

  bool next(record& row) override;
  [[nodiscard]] std::uint64_t comment_lines() const override { return comment_lines_; }
  [[nodiscard]] bool has_cut_a_cell() const override { return cut_; }

  [[nodiscard]] bool has_ended_in_comment(std::uint64_t line) const {
    return line == last_comment_;
  }

 private:
  void skip_comment();

  text_window& text_;
  std::uint64_t last_comment_ = 0;  // its line
  std::uint64_t comment_lines_ = 0;
  bool cut_ = false;  // the latest word ran into a comment
};

}  // namespace upsweep::cli
