#include "cli/text/labels.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <string>
#include <vector>

#include "cli/text/cell.hpp"
#include "cli/text/number.hpp"

namespace upsweep::cli {
namespace {

std::vector<double> numbers_of(const record& row) {
  std::vector<double> numbers;
  std::string plain;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (!respell(row[i], '.', plain) && !respell(row[i], ',', plain)) continue;
    std::from_chars(plain.data(), plain.data() + plain.size(), numbers.emplace_back());
  }
  return numbers;
}

bool rises(const std::vector<double>& numbers) {
  return std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
}

bool has_only_years(const record& row) {
  const auto is_other_number = [](std::string_view cell) {
    const bool digits = cell.size() == 4 && cell.find_first_not_of("0123456789") == cell.npos;
    return is_number(cell) && (!digits || cell < "1800" || cell > "2100");
  };
  return any_cell(row, is_number) && !any_cell(row, is_other_number);
}

/// pandas numbers the columns that have no names, and writes every float with a point.
bool counts_columns(const record& row, const record& next) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i] != std::to_string(i)) return false;
  }
  return next.text().find('.') != std::string_view::npos;
}

}  // namespace

bool starts_with_labels(std::span<const record> rows) {
  if (rows.size() < 2 || rows[0].size() < 2) return false;
  const record& first = rows[0];
  const auto below = rows.subspan(1);
  if (first[0].empty() || counts_columns(first, below[0])) return true;

  for (std::size_t i = 0; i < first.size(); ++i) {
    const auto has_value = [&](const record& row) { return !row[i].empty() && !is_name(row[i]); };
    if (is_name(first[i]) && std::ranges::all_of(below, has_value)) return true;
  }

  const std::vector<double> numbers = numbers_of(first);
  const bool named = is_name(first[0]);
  if (has_only_years(first) && (named || (numbers.size() > 1 && rises(numbers)))) {
    return !std::ranges::all_of(below, has_only_years);
  }
  // A scale of wavelengths, doses or sizes. Two numbers rise by chance too often.
  const auto also_rises = [](const record& row) { return rises(numbers_of(row)); };
  return named && numbers.size() > 2 && rises(numbers) && !std::ranges::all_of(below, also_rises);
}

}  // namespace upsweep::cli
