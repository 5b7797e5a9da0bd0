#include "cli/text/reader.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "cli/io/format.hpp"
#include "cli/io/message.hpp"
#include "cli/text/cell.hpp"
#include "cli/text/dialect.hpp"
#include "cli/text/number.hpp"
#include "cli/text/totals.hpp"
#include "cli/text/word_reader.hpp"

namespace upsweep::cli {
namespace {

constexpr std::uint64_t most_named_headings = 20;  // a screenful

std::string why_not_a_number(std::string_view cell) {
  const auto has = [&](std::string_view part) { return cell.find(part) != cell.npos; };
  if (is_missing(cell)) return "is a missing value; write 0 or nan there, or remove the row";
  if (is_error_value(cell)) return "is an error value; write nan or inf, or remove the row";
  std::string fault = "is not a number";
  if (is_number(cell)) return fault + " as it stands; give --decimal comma or --decimal point";
  if (has("\u2212")) return fault + ": its minus sign is not the ASCII '-'";
  if (is_name(cell)) return fault;
  if (has(",") || has(";") || has("|")) return fault + "; if it is several, give --separator";
  if (std::ranges::any_of(cell, [](unsigned char c) { return c >= 0x80; })) {
    return fault + ": it is not plain ASCII";
  }
  if (has("D+") || has("D-") || has("d+") || has("d-"))
    return fault + ": write the exponent with E";
  return fault + "; write it plainly, as in -1234.5";
}

/// Whether some cell, in any column, is a number only with a decimal comma.
bool has_decimal_comma(const text_sample& sample) {
  std::string plain;
  const auto needs_comma = [&](std::string_view cell) {
    return cell.find(',') != cell.npos && respell(cell, ',', plain) && !respell(cell, '.', plain);
  };
  return std::ranges::any_of(sample.rows, [&](auto& row) { return any_cell(row, needs_comma); });
}

/// Counts the lines of one kind, for a single note.
struct line_tally {
  std::uint64_t count = 0;
  std::uint64_t first = 0;

  void add(std::uint64_t line, std::uint64_t lines = 1) {
    if (count == 0) first = line;
    count += lines;
  }
};

class text_parser {
 public:
  text_parser(input_file& in, const text_options& options, bool has_axis,
              const std::string& scratch_folder)
      : text_(in, options.lines),
        options_(options),
        has_axis_(has_axis),
        result_{{in.name(), scratch_folder}, 0, false, {}} {
    if (options.by) result_.keys.emplace(scratch_folder);
  }

  text_numbers parse() {
    refuse_binary(file(), text_.line(), up_to(text_.view(), is_newline).substr(0, excerpt_bytes));
    const char separator = examine_start();
    if (separator == ' ' && !options_.column) {
      read_words();
    } else {
      read_rows(*make_reader(text_, separator));
    }
    return finish();
  }

 private:
  [[nodiscard]] const std::string& file() const { return text_.name(); }

  /// Finds the dialect and the notation, and returns the separator.
  char examine_start() {
    const text_sample sample = take_sample(text_, options_, has_axis_);
    dialect_ = find_dialect(sample, options_, has_axis_, file());
    if (sample.separator != ' ' || options_.decimal != 0) {
      // Semicolons are how spreadsheets make room for decimal commas.
      notation_.emplace(options_.decimal, sample.separator != ';' && !has_decimal_comma(sample));
      for (const record& row : sample.rows) {
        for (std::size_t i = 0; i < row.size() && row.line >= dialect_.first_line; ++i) {
          if (dialect_.reads(i)) notation_->learn(row[i]);
        }
      }
    }
    return sample.separator;
  }

  /// Word by word, since one line may hold all the values.
  void read_words() {
    word_reader words(text_);
    for (record row; text_.line() < dialect_.first_line && !text_.ended();) {
      words.read_line(row);
      if (row.size() > 0) skip_heading(row);
    }
    const std::string extension = extension_of(file());
    const bool exported = extension == "csv" || extension == "tsv";
    line_tally gap;
    bool ragged = false;
    while (!text_.ended()) {
      const std::uint64_t line = text_.line();
      const std::size_t count = read_line_of_words(words);
      if (count == 0) {
        if ((exported || headings_ > 0) && !words.has_ended_in_comment(line)) gap.add(line);
        continue;
      }
      if (gap.count > 0) {
        // Above the first value, a blank line may set off a title.
        const bool in_column = first_row_ != 0 ? width_ == 1 : exported && headings_ > 0;
        skip_empty_rows(gap.first, std::exchange(gap.count, 0), in_column && count == 1);
      }
      if (first_row_ == 0) set_width(line, count);
      if (count != width_ && has_axis_) refuse_width(line, count, first_row_, width_);
      ragged |= count != width_;
    }
    result_.columns = ragged ? 0 : width_;
  }

  /// Returns how many there were.
  std::size_t read_line_of_words(word_reader& words) {
    const std::uint64_t line = text_.line();
    for (std::size_t count = 0;; ++count) {
      const std::string_view rest = text_.view();
      if (const std::size_t size = notation_ ? 0 : result_.values.add_leading(rest)) {
        const bool ends_line = is_newline(rest[size]);
        text_.skip(size + (ends_line ? 0 : 1));
        if (!ends_line) continue;
        text_.end_line();
        return count + 1;
      }
      const std::string_view word = words.word();
      if (word.empty()) return count;
      add(word, line, count);
    }
  }

  void read_rows(record_reader& reader) {
    record row, last;
    totals_check totals(dialect_.column.value_or(0));
    std::uint64_t next_line = dialect_.first_line;  // after the last row or comment
    std::uint64_t passed = 0;                       // lines of comments above that
    while (reader.next(row)) {
      if (row.is_blank()) continue;
      if (row.line < dialect_.first_line) {
        skip_heading(row);
        passed = reader.comment_lines();
        continue;
      }
      const std::uint64_t comments = reader.comment_lines() - passed;
      passed += comments;
      if (comments > 0 && next_line != 0) comments_.add(next_line, comments);
      if (next_line != 0 && row.line > next_line + comments) {
        const bool lone = row.size() == 1 && width_ <= 1 && !is_comment(row, 1) && comments == 0;
        skip_empty_rows(next_line, row.line - next_line - comments, lone);
      }
      next_line = row.last_line + 1;
      if (is_comment(row, first_row_ != 0   ? width_
                          : dialect_.header ? dialect_.header->size()
                                            : 0)) {
        comments_.add(row.line);
        continue;
      }
      if (is_comment(row, 1)) marked_rows_.add(row.line);
      add_row(row);
      if (dialect_.key_column) add_key(row, *dialect_.key_column, reader.has_cut_a_cell());
      if (dialect_.column && width_ > 1) totals.add(row, result_.values.back());
      std::swap(row, last);
    }
    if (options_.lines.last == line_range::open_end) totals.finish(file(), last);
    for (std::size_t i = 0; i < width_; ++i) result_.columns += dialect_.reads(i) ? 1 : 0;
    result_.has_other_columns = dialect_.column && width_ > 1;
  }

  /// A spreadsheet writes an empty cell of a lone column as a blank line.
  void skip_empty_rows(std::uint64_t line, std::uint64_t count, bool in_lone_column) {
    if (in_lone_column && options_.separator != ' ') {
      fail_on_line(file(), line,
                   "a blank line in a table of one column is a missing value; write 0 or nan "
                   "there, or give --separator space to skip blank lines");
    }
    empty_rows_.add(line, count);
  }

  void add_row(const record& row) {
    if (first_row_ == 0) {
      check_against_header(row);
      set_width(row.line, row.size());
    }
    if (row.size() != width_) refuse_width(row.line, row.size(), first_row_, width_);
    if (dialect_.header && width_ > dialect_.header->size()) check_against_header(row);
    if (row.last_line > row.line) folded_rows_.add(row.line);
    if (dialect_.column) return add(row[*dialect_.column], row.line, *dialect_.column);
    for (std::size_t i = 0; i < width_; ++i) {
      if (dialect_.reads(i)) {
        add(row[i], row.line, i);
      } else if (!row[i].empty()) {
        fail_at(file(), row.line, row[i], "is in a column that is empty above; give --column");
      }
    }
  }

  void add_key(const record& row, std::size_t column, bool last_is_cut) {
    if (row[column].empty()) {
      fail_on_line(file(), row.line,
                   "its key, in column " + std::to_string(column + 1) +
                       ", is empty; write the name of its group there, or remove the row");
    }
    if (last_is_cut && column + 1 == row.size()) {
      fail_at(file(), row.line, row[column],
              "is a key that runs into a '#'; put a space before a comment, or separate the cells "
              "with tabs or commas");
    }
    if (result_.keys) result_.keys->add(row[column]);
  }

  /// Either may end in empty cells that the other lacks.
  void check_against_header(const record& row) const {
    if (!dialect_.header) return;
    const record& header = *dialect_.header;
    const record& longer = row.size() > header.size() ? row : header;
    for (std::size_t i = std::min(row.size(), header.size()); i < longer.size(); ++i) {
      if (!longer[i].empty()) refuse_width(row.line, row.size(), header.line, header.size());
    }
  }

  void set_width(std::uint64_t line, std::size_t width) {
    first_row_ = line;
    width_ = width;
  }

  [[noreturn]] void refuse_width(std::uint64_t line, std::size_t width, std::uint64_t other_line,
                                 std::size_t other_width) const {
    fail_on_line(file(), line,
                 "it has " + counted(width, "cell") + ", but line " + std::to_string(other_line) +
                     " has " + std::to_string(other_width) +
                     ". Fill in what is missing and quote any cell that holds the separator; or "
                     "choose the table with --lines, and the separator with --separator");
  }

  void add(std::string_view cell, std::uint64_t line, std::size_t column) {
    if (!result_.values.add(notation_ ? notation_->plain(cell) : cell, line)) {
      refuse_cell(cell, line, column);
    }
  }

  [[noreturn]] void refuse_cell(std::string_view cell, std::uint64_t line,
                                std::size_t column) const {
    std::string cause = notation_ && is_number(cell) ? notation_->doubt() : why_not_a_number(cell);
    if (width_ > 1 || column > 0) cause = "in column " + std::to_string(column + 1) + " " + cause;
    if ((first_row_ == 0 || line == first_row_) && !is_number(cell) && !is_missing(cell)) {
      cause += dialect_.column ? ". If" : ". To read one column, give --column; if";
      cause += " this line is a heading, give --lines " + std::to_string(line + 1) + ":";
      if (dialect_.by_name) cause += " --column " + std::to_string(column + 1);
    }
    fail_at(file(), line, cell, cause);
  }

  void skip_heading(const record& row) {
    refuse_binary(file(), row.line, row.text());
    if (dialect_.by_name && row.last_line + 1 == dialect_.first_line) return;
    if (headings_ == 0) first_heading_ = place(row.line, row.text());
    if (++headings_ <= most_named_headings) {
      note("skipped the heading on " + place(row.line, row.text()));
    }
  }

  void note(std::string text) { result_.notes.push_back(std::move(text)); }

  void note(const line_tally& lines, const std::string& noun, const std::string& fate) {
    if (lines.count == 0) return;
    note(counted(lines.count, noun) + " " + fate + ", the first on line " +
         std::to_string(lines.first));
  }

  text_numbers finish() {
    const std::uint64_t count = result_.values.size();
    if (count == 0 && headings_ > 0 && !dialect_.by_name) {
      fail(file(), first_heading_ + " was taken for a heading, but no numbers follow");
    }
    result_.values.finish();
    if (count == 0) note("warning: there are no values");
    if (headings_ > most_named_headings) {
      note("skipped " + std::to_string(headings_ - most_named_headings) + " more heading lines");
    }
    for (const std::string& text : dialect_.notes) note(text);
    if (result_.keys && !result_.keys->doubt().empty()) note(result_.keys->doubt());
    note(empty_rows_, "empty row", "skipped");
    note(comments_, "comment", "skipped");
    note(marked_rows_, "row", "counted in spite of a '#'");
    if (notation_ && !notation_->inference().empty()) note(notation_->inference());
    note(folded_rows_, "row", "with a line break inside quotes");
    if (!has_axis_ && result_.columns > 1 && count > result_.columns) {
      note(counted(result_.columns, "column") +
           " are flattened row by row, since neither --column nor --axis was given");
    }
    return std::move(result_);
  }

  text_window text_;
  const text_options& options_;
  bool has_axis_;
  text_numbers result_;
  table_dialect dialect_;
  std::optional<notation> notation_;  // none for plain numbers
  std::uint64_t first_row_ = 0;       // its line
  std::size_t width_ = 0;
  std::uint64_t headings_ = 0;
  std::string first_heading_;
  line_tally empty_rows_, comments_, marked_rows_, folded_rows_;
};

}  // namespace

text_numbers read_text(input_file& in, const text_options& options, bool has_axis,
                       const std::string& scratch_folder) {
  return text_parser(in, options, has_axis, scratch_folder).parse();
}

}  // namespace upsweep::cli
