#include "cli/text/dialect.hpp"

#include <algorithm>
#include <span>

#include "cli/io/format.hpp"
#include "cli/io/message.hpp"
#include "cli/text/cell.hpp"
#include "cli/text/labels.hpp"
#include "cli/text/number.hpp"

namespace upsweep::cli {
namespace {

std::string list_of_cells(const record& row) {
  constexpr std::size_t most_bytes = 160;  // two lines of a terminal
  std::string list;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string item = (i == 0 ? "" : ", ") + excerpt(row[i]);
    if (i > 0 && list.size() + item.size() > most_bytes) return list + ", ...";
    list += item;
  }
  return list;
}

bool is_one_number(const record& row) { return is_number(row.text()); }

/// A comment, a rule such as "-----", or Excel's hint "sep=;".
bool is_decoration(const record& row) {
  const std::string_view text = row.text();
  return is_comment(row, 1) || text.starts_with('%') || text.starts_with("sep=") ||
         (text.size() > 2 && text.find_first_not_of("-=_*+ ") == text.npos);
}

class dialect_finder {
 public:
  dialect_finder(const text_sample& sample, const text_options& options, const std::string& file)
      : rows_(sample.rows), separator_(sample.separator), options_(options), file_(file) {}

  table_dialect find(bool has_axis) {
    choose_column();
    if (!dialect_.by_name) find_first_row();
    const auto body = rows_.subspan(first_);
    dialect_.first_line = first_ == 0 ? 0 : rows_[first_ - 1].last_line + 1;
    if (body.empty()) return dialect_;

    // A title has one cell, and words do not tell where a name of several ends.
    const bool names_columns = first_ > 0 && separator_ != ' ' && rows_[first_ - 1].filled() > 1 &&
                               !is_comment(rows_[first_ - 1], body[0].size());
    if (dialect_.by_name || names_columns) dialect_.header = rows_[first_ - 1];
    find_unused_columns(body);
    if (first_ > 1) refuse_rows_above_header(body[0]);
    if (!dialect_.by_name) {
      refuse_row_among_headings(body[0]);
      check_commas(body, has_axis);
      if (!has_axis) refuse_spaced_thousands(body);
      if (!dialect_.header) check_first_row(body);
    }
    if (!dialect_.column && !has_axis) refuse_mixing_columns(body);
    if (options_.by) dialect_.key_column = find_key_column(*options_.by, body[0]);
    return dialect_;
  }

 private:
  void choose_column() {
    if (!options_.column || rows_.empty()) return;
    const std::optional<std::size_t> number = column_number(*options_.column);
    if (number == 0) fail("--column", "columns count from 1");
    const record& widest = *std::ranges::max_element(rows_, {}, &record::size);
    if (number && *number <= widest.size()) {
      dialect_.column = *number - 1;
    } else {
      // A year may be a name, but only in the first row of the table, beside other names.
      const auto at = static_cast<std::size_t>(&widest - rows_.data());
      const bool may_be_name = !number || is_name(widest[0]) || widest[0].empty() ||
                               starts_with_labels(rows_.subspan(at));
      if (!may_be_name || !find_header(number ? at : 0, number ? at + 1 : rows_.size())) {
        refuse_column(number.has_value(), widest);
      }
    }
  }

  /// Looks for the name among rows [first, last). A title may have it too, but has fewer cells.
  bool find_header(std::size_t first, std::size_t last) {
    const record* header = nullptr;
    for (const record& row : rows_.subspan(first, last - first)) {
      if (header != nullptr && (row.filled() <= header->filled() || !is_heading(row))) continue;
      if (!cells_named(row, *options_.column).empty()) header = &row;
    }
    if (header == nullptr) return false;
    dialect_.column = only_cell_named(*header, *options_.column, "--column");
    dialect_.by_name = true;
    first_ = header - rows_.data() + 1;
    return true;
  }

  /// Some cell of `header` has the name.
  [[nodiscard]] std::size_t only_cell_named(const record& header, const std::string& name,
                                            const std::string& option) const {
    const std::vector<std::size_t> found = cells_named(header, name);
    if (found.size() > 1) {
      const std::string a = std::to_string(found[0] + 1), b = std::to_string(found[1] + 1);
      fail_on_line(file_, header.line,
                   "columns " + a + " and " + b + " are both named " + excerpt(name) + "; give " +
                       option + " " + a + " or " + option + " " + b);
    }
    return found[0];
  }

  [[nodiscard]] std::size_t find_key_column(const std::string& key, const record& first_row) const {
    const std::optional<std::size_t> number = column_number(key);
    if (number == 0) fail("--by", "columns count from 1");
    if (number && *number <= first_row.size()) return *number - 1;
    // Words do not tell where a name of several ends, but then they outnumber the cells.
    const bool has_header =
        dialect_.header || (first_ > 0 && rows_[first_ - 1].size() == first_row.size());
    const record& shown = has_header ? rows_[first_ - 1] : first_row;
    if (has_header && !cells_named(shown, key).empty()) return only_cell_named(shown, key, "--by");
    refuse_binary(file_, shown.line, shown.text());
    fail(file_, (number ? "there is no column " + key : "no column is named " + excerpt(key)) +
                    "; line " + std::to_string(shown.line) + " has " + list_of_cells(shown) +
                    ". Give --by " + (has_header ? "one of its names, or " : "") +
                    "a number from 1");
  }

  [[noreturn]] void refuse_column(bool is_number, const record& widest) const {
    const record* shown = &widest;
    for (const record& row : rows_) {
      if (is_heading(row) && (!is_heading(*shown) || row.filled() >= shown->filled())) shown = &row;
    }
    refuse_binary(file_, shown->line, shown->text());
    const std::string lack = is_number ? "no row has a column " + *options_.column
                                       : "no column is named " + excerpt(*options_.column);
    fail(file_, lack + "; line " + std::to_string(shown->line) + " has " + list_of_cells(*shown) +
                    (shown->size() == 1 ? ". If that is several columns, give --separator"
                                        : ". Give --column one of its names, or a number from 1"));
  }

  [[nodiscard]] bool has_value(const record& row) const {
    return dialect_.column ? is_number(row[*dialect_.column]) && !is_heading(row)
                           : is_all_numbers(row);
  }

  /// The rows start below the last heading that is above the first value. Whatever lies between is
  /// a row too, and is refused as it would be further down.
  void find_first_row() {
    const auto is_first = [&](std::size_t i) {
      const bool fits = i + 1 == rows_.size() || rows_[i + 1].size() <= rows_[i].size();
      return has_value(rows_[i]) && (fits || !is_heading(rows_[i + 1]));
    };
    while (first_ < rows_.size() && !is_first(first_)) ++first_;
    if (first_ == rows_.size()) {
      first_ = std::ranges::find_if_not(rows_, is_heading) - rows_.begin();
    }
    while (first_ > 0 && !is_heading(rows_[first_ - 1])) --first_;
  }

  void find_unused_columns(std::span<const record> body) {
    if (dialect_.column || separator_ == ' ' || body[0].size() == 1) return;
    for (std::size_t i = 0; i < body[0].size(); ++i) {
      const auto lacks = [&](const record& row) { return row[i].empty(); };
      dialect_.unused.push_back(std::ranges::all_of(body, lacks) &&
                                (!dialect_.header || lacks(*dialect_.header)));
    }
  }

  /// A title has another shape than the table. A line that has the table's may be a row.
  void refuse_rows_above_header(const record& first_row) const {
    const std::size_t width = first_row.size();
    const record& header = rows_[first_ - 1];
    for (const record& row : rows_.first(first_ - 1)) {
      if (is_heading(row) || row[0].starts_with("# ")) continue;
      const bool shaped = row.size() == width && (width == 1 || row.filled() > 1);
      const bool may_be_row =
          dialect_.by_name ? shaped && has_value(row) && is_name(row[0]) == is_name(first_row[0])
                           : shaped || is_all_numbers(row);
      if (!may_be_row) continue;
      fail_at(file_, row.line, row.text(),
              "may be a row, but " + place(header.line, header.text()) +
                  " is not a number. If the table starts there, give --lines " +
                  std::to_string(header.line) + ":");
    }
  }

  /// Below "name,amount", "Al,pending" and "Al," may be rows as well as more of the header.
  void refuse_row_among_headings(const record& first_row) const {
    const std::size_t width = first_row.size();
    if (first_ == 0 || (separator_ == ' ' && width > 1 && !dialect_.column)) return;
    const auto refuse = [&](const record& row) {
      fail_at(file_, row.line, row.text(),
              "may be a row that lacks its number; if it is a heading, give --lines " +
                  std::to_string(first_row.line) + ":");
    };
    const auto is_title = [&](const record& row) { return row.filled() == 1 && !row[0].empty(); };
    for (std::size_t i = 1; i < first_; ++i) {
      const record &above = rows_[i - 1], &row = rows_[i];
      if (above.size() != width || above.text() == R"("")") continue;
      if (is_decoration(above) || is_decoration(row)) continue;
      if (width == 1 ? row.line == above.last_line + 1 && (row.size() == 1 || i + 1 == first_)
                     : row.size() == width && !is_title(above) && row.filled() <= above.filled()) {
        refuse(row);
      }
    }
    const record& last = rows_[first_ - 1];
    if (dialect_.column > 0U && last.size() == width && last[*dialect_.column].empty() &&
        is_name(first_row[0])) {
      refuse(last);
    }
  }

  /// "1,5" and "1,234.50" may each be one number or two.
  void check_commas(std::span<const record> body, bool has_axis) {
    if (separator_ != ',' || options_.separator != 0 || dialect_.header ||
        !std::ranges::all_of(body, has_commas_only_in_numbers)) {
      return;
    }
    const auto is_split = [](const record& row) { return !row[1].empty(); };
    const auto split = std::ranges::find_if(body, is_split);
    if (split == body.end()) return;
    // The command's own table of two columns of integers has this form.
    const bool wants_columns = dialect_.column ? *dialect_.column > 0 : has_axis;
    if (first_ > 0 || !wants_columns || !std::ranges::all_of(body, is_one_number) ||
        split->text().find(' ') != std::string_view::npos) {
      fail_at(file_, split->line, split->text(),
              "has a comma that may be inside a number or between two; give --decimal comma or "
              "--decimal point if it is inside, or else --separator comma");
    }
    dialect_.notes.push_back(place(split->line, split->text()) + " is read as " +
                             std::to_string(split->size()) + " columns; --decimal makes it one");
  }

  /// "1 234" is two words in plain text, but may be one number in a spreadsheet's lone column.
  void refuse_spaced_thousands(std::span<const record> body) const {
    const bool lone_name = first_ > 0 && rows_[first_ - 1].size() == 1;
    if (separator_ != ' ' || options_.separator != 0 ||
        !(lone_name || options_.decimal != 0 || extension_of(file_) == "csv")) {
      return;
    }
    const auto split = std::ranges::find_if(body, [](const record& row) { return row.size() > 1; });
    if (split == body.end() || !std::ranges::all_of(body, is_one_number)) return;
    fail_at(file_, split->line, split->text(),
            "may be one number or several; give --separator tab for one, or --separator space for "
            "several");
  }

  /// Columns with names hold different things, which a flattened scan would add together.
  void refuse_mixing_columns(std::span<const record> body) const {
    const auto is_wide = [](const record& row) { return row.filled() > 1; };
    if (first_ == 0 || std::ranges::none_of(body, is_wide)) return;
    const record& header = rows_[first_ - 1];
    if (is_comment(header, body[0].size()) || is_percent_comment(header)) return;
    if (header.size() == 1 && !is_all_numbers(body[0])) return;  // "about 5" has a fault of its own
    refuse_binary(file_, header.line, header.text());
    fail_on_line(file_, header.line,
                 "which column is to be scanned? Give --column with a number or one of " +
                     list_of_cells(header) + "; or --axis 0 for each; or --lines " +
                     std::to_string(body[0].line) + ": for all values, row by row");
  }

  /// "land,2019,2020" has the form of a row.
  void check_first_row(std::span<const record> body) {
    const record& row = body[0];
    if (options_.lines.first == row.line || (separator_ == ' ' && !dialect_.column)) return;
    const std::string skip = "--lines " + std::to_string(row.last_line + 1) + ":";
    if (starts_with_labels(body)) {
      fail_at(file_, row.line, row.text(),
              "may be a header or a row; give " + skip + " to leave it out, or --lines " +
                  std::to_string(row.line) + ": to count it");
    }
    if (first_ > 0 || !dialect_.column || !is_name(row[0])) return;
    dialect_.notes.push_back(place(row.line, row.text()) +
                             " is read as a row; if it is a header, give " + skip);
  }

  std::span<const record> rows_;
  char separator_;
  const text_options& options_;
  const std::string& file_;
  table_dialect dialect_;
  std::size_t first_ = 0;  // the index of the first row of values
};

}  // namespace

table_dialect find_dialect(const text_sample& sample, const text_options& options, bool has_axis,
                           const std::string& file) {
  return dialect_finder(sample, options, file).find(has_axis);
}

}  // namespace upsweep::cli
