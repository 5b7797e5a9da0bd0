#include "cli/text/sample.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <stdexcept>
#include <utility>

#include "cli/io/characters.hpp"
#include "cli/io/format.hpp"
#include "cli/text/cell.hpp"
#include "cli/text/number.hpp"

namespace upsweep::cli {
namespace {

// Far more than any title needs, and a few milliseconds of work.
constexpr std::size_t sample_bytes = 1 << 20;
constexpr std::size_t sample_rows = 2000;

// A cell may hold the later of these, as in "1,5;2,5", but seldom an earlier one.
constexpr char separators[] = {'\t', ';', ','};

text_sample cut(text_window& text, char separator) {
  text_window start(text, sample_bytes);
  const std::unique_ptr<record_reader> reader = make_reader(start, separator);
  text_sample sample{separator, {}};
  try {
    for (record row; sample.rows.size() < sample_rows && reader->next(row);) {
      if (!row.is_blank()) sample.rows.push_back(row);
    }
  } catch (const std::runtime_error&) {
    // If this is the right separator, reading the text meets the fault again.
  }
  return sample;
}

struct row_run {
  std::size_t length = 0;
  bool has_numbers = false;
  std::uint64_t line = 0;

  [[nodiscard]] bool beats(const row_run& other) const {
    return length != other.length ? length > other.length : has_numbers && !other.has_numbers;
  }
};

/// The longest run of rows with one number of cells, two or more, that are not all headings.
row_run longest_table(const text_sample& sample) {
  row_run longest, run;
  std::size_t width = 0;
  bool has_values = false;
  for (const record& row : sample.rows) {
    if (row[0].starts_with("# ")) continue;
    if (std::exchange(width, row.size()) != row.size()) {
      run = {0, false, row.line};
      has_values = false;
    }
    has_values = has_values || (width > 1 && !is_heading(row));
    run.has_numbers = run.has_numbers || any_cell(row, is_number);
    ++run.length;
    if (has_values && run.beats(longest)) longest = run;
  }
  return longest;
}

bool has_column(const text_sample& sample, std::string_view name, std::size_t least_width) {
  return std::ranges::any_of(sample.rows, [&](const record& row) {
    return row.size() >= least_width && !cells_named(row, name).empty();
  });
}

/// The cut with the longest table, or an earlier one that splits its first row and most of all the
/// rows, and so finds numbers: decimal commas may be more regular than a ragged table's semicolons.
std::pair<text_sample*, row_run> best_cut(std::vector<text_sample>& cuts) {
  text_sample* best = &cuts.front();
  row_run longest;
  for (text_sample& sample : cuts) {
    if (const row_run run = longest_table(sample); run.beats(longest)) {
      best = &sample;
      longest = run;
    }
  }
  const auto is_first = [&](const record& row) {
    return row.line == longest.line && row.size() > 1;
  };
  const auto has_number = [](const record& row) {
    return row.size() > 1 && any_cell(row, is_number);
  };
  for (text_sample& sample : std::span(cuts.data(), best)) {
    const std::size_t rows = std::ranges::count_if(sample.rows, has_number);
    if (2 * rows > longest.length && std::ranges::any_of(sample.rows, is_first)) {
      return {&sample, longest};
    }
  }
  return {best, longest};
}

/// Whether some value has an empty cell beside it, which words would close up.
bool has_gaps(const text_sample& sample) {
  return std::ranges::any_of(sample.rows, [](const record& row) {
    return row.filled() < row.size() && any_cell(row, is_number);
  });
}

/// Whether every row is a heading or plain numbers, and so reads the same as words.
bool is_plain(const text_sample& sample) {
  return std::ranges::all_of(sample.rows, [](const record& row) {
    return !any_cell(row, std::not_fn(is_plain_number)) || is_heading(row);
  });
}

bool has_quoted_number(const text_sample& words) {
  return std::ranges::any_of(words.rows, [](const record& row) {
    const std::string_view text = row.text();
    return text.size() > 2 && text[0] == '"' && is_number(text.substr(1, text.size() - 2));
  });
}

/// The cut that has a cell `name`, if there is one.
std::optional<text_sample> cut_for_name(text_window& text, std::vector<text_sample> cuts,
                                        std::string_view name) {
  std::erase_if(cuts, [&](const text_sample& sample) { return !has_column(sample, name, 2); });
  if (!cuts.empty()) return std::move(*best_cut(cuts).first);
  text_sample lines = cut(text, no_separator);
  if (has_column(lines, name, 1)) return lines;
  return std::nullopt;
}

}  // namespace

text_sample take_sample(text_window& text, const text_options& options, bool has_axis) {
  if (options.separator != 0) return cut(text, options.separator);
  std::vector<text_sample> cuts;
  for (const char separator : separators) cuts.push_back(cut(text, separator));
  text_sample words = cut(text, ' ');
  if (options.decimal == ',' && std::ranges::all_of(words.rows, has_commas_only_in_numbers)) {
    std::erase_if(cuts, [](const text_sample& sample) { return sample.separator == ','; });
  }

  if (options.column && !column_number(*options.column)) {
    if (auto named = cut_for_name(text, cuts, *options.column)) return std::move(*named);
  }

  const auto [best, table] = best_cut(cuts);
  text_sample& tabs = cuts.front();
  const bool is_tsv = extension_of(text.name()) == "tsv";
  const bool placed = has_axis || options.column || is_tsv;
  if (placed && has_gaps(tabs) && (table.length == 0 || best == &tabs)) return std::move(tabs);
  if (best == &tabs && table.length > 0 && (options.column || (is_tsv && !is_plain(tabs)))) {
    return std::move(tabs);
  }

  // Words are the faster reading of tabs between numbers, below a header or not.
  const auto is_value = options.decimal != 0 ? is_number : is_plain_number;
  const auto word_rows = std::ranges::count_if(
      words.rows, [&](const record& row) { return !any_cell(row, std::not_fn(is_value)); });
  const std::size_t header = best == &tabs && word_rows > 0 ? 1 : 0;
  if (table.length > word_rows + header) return std::move(*best);
  return has_quoted_number(words) ? cut(text, no_separator) : words;
}

bool has_commas_only_in_numbers(const record& row) {
  const auto fits = [](std::string_view w) { return w.find(',') == w.npos || is_number(w); };
  return all_words(
      row.text(), [](char c) { return is_space(c) || c == '|'; }, fits);
}

bool is_percent_comment(const record& row) {
  return row[0].starts_with('%') && row.text().substr(row[0].size()).starts_with(' ');
}

bool is_heading(const record& row) {
  if (is_percent_comment(row)) return true;
  return row.filled() > 0 &&
         !any_cell(row, [](std::string_view cell) { return !cell.empty() && !is_name(cell); });
}

bool is_comment(const record& row, std::size_t width) {
  return row[0].starts_with("# ") && (width == 1 || row.size() != width);
}

bool is_all_numbers(const record& row) {
  return row.filled() > 0 &&
         !any_cell(row, [](std::string_view cell) { return !cell.empty() && !is_number(cell); });
}

std::vector<std::size_t> cells_named(const record& row, std::string_view name) {
  const std::wstring folded = fold_case(name);
  std::vector<std::size_t> exact, loose;
  for (std::size_t i = 0; i < row.size(); ++i) {
    std::string_view cell = row[i];
    if (i == 0 && cell.starts_with('#') && !name.starts_with('#'))
      cell.remove_prefix(1);  // NumPy's
    if (cell.size() > 2 && cell.starts_with('"') && cell.ends_with('"') && cell != name) {
      cell = cell.substr(1, cell.size() - 2);  // R's, among words
    }
    cell.remove_prefix(std::min(cell.find_first_not_of(' '), cell.size()));
    cell = cell.substr(0, cell.find_last_not_of(' ') + 1);
    if (cell == name) exact.push_back(i);
    if (cell.size() <= 2 * name.size() && fold_case(cell) == folded) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

std::optional<std::size_t> column_number(std::string_view column) {
  std::size_t number = 0;
  if (parse_whole(column, number) != std::errc()) return std::nullopt;
  return number;
}

}  // namespace upsweep::cli
