// A row of text, cut into cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace upsweep::cli {

class record {
 public:
  [[nodiscard]] std::size_t size() const { return ends_.size(); }

  /// Empty past the last cell.
  std::string_view operator[](std::size_t i) const {
    if (i >= size()) return {};
    const std::size_t start = i == 0 ? 0 : ends_[i - 1] + 1;
    return {text_.data() + start, ends_[i] - start};
  }

  /// The cells with their separators, for messages.
  [[nodiscard]] std::string_view text() const { return text_; }

  /// Bare separators, as a spreadsheet writes for an empty row. One empty cell was written as "".
  [[nodiscard]] bool is_blank() const { return size() > 1 && text_.size() == size() - 1; }

  /// How many cells are not empty.
  [[nodiscard]] std::size_t filled() const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < size(); ++i) count += (*this)[i].empty() ? 0 : 1;
    return count;
  }

  void add(std::string_view cell, char separator) {
    if (!ends_.empty()) text_ += separator;
    ends_.push_back(text_.append(cell).size());
  }

  void clear() {
    text_.clear();
    ends_.clear();
  }

  std::uint64_t line = 0;       ///< where it starts
  std::uint64_t last_line = 0;  ///< later, if a quoted cell holds a line break

 private:
  std::string text_;
  std::vector<std::size_t> ends_;
};

template <class Predicate>
bool any_cell(const record& row, Predicate holds) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (holds(row[i])) return true;
  }
  return false;
}

class record_reader {
 public:
  virtual ~record_reader() = default;

  /// Reads the next row that has a cell, and returns whether there was one.
  virtual bool next(record& row) = 0;

  /// How many lines next() has passed over because they hold only a comment.
  [[nodiscard]] virtual std::uint64_t comment_lines() const { return 0; }

  /// Whether a comment began in the last cell of the row that next() gave, with no space before.
  [[nodiscard]] virtual bool has_cut_a_cell() const { return false; }
};

}  // namespace upsweep::cli
