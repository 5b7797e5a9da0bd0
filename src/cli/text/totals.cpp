#include "cli/text/totals.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "cli/io/characters.hpp"
#include "cli/text/cell.hpp"

namespace upsweep::cli {
namespace {

constexpr std::wstring_view total_labels[] = {
    L"total",  L"totals", L"subtotal",       L"grand total", L"sum",   L"summe",
    L"gesamt", L"totaal", L"totale",         L"suma",        L"somme", L"итого",
    L"合计",   L"合計",   L"gesamtergebnis", L"all"};

/// Whether some cell is such a label or, unless `whole`, starts or ends with one.
bool is_labelled(const record& row, bool whole) {
  return any_cell(row, [&](std::string_view written) {
    std::wstring cell = fold_case(written);
    if (cell.ends_with(L':')) cell.pop_back();
    const std::wstring_view text = cell;
    const auto matches = [&](std::wstring_view label) {
      return text == label || (!whole && (text.substr(0, text.find(L' ')) == label ||
                                          text.substr(text.rfind(L' ') + 1) == label));
    };
    return std::ranges::any_of(total_labels, matches);
  });
}

}  // namespace

bool totals_check::is_sum(double value, double sum) const {
  constexpr double tolerance = 1e-9;  // a spreadsheet exports 10 digits or more
  return std::fabs(value - sum) <= tolerance * magnitude_ && std::isfinite(magnitude_);
}

void totals_check::add(const record& row, double value) {
  const std::string_view first = row[column_ == 0 ? 1 : 0];
  const cell_kind kind = first.empty()                        ? cell_kind::empty
                         : first[0] >= '0' && first[0] <= '9' ? cell_kind::digits
                                                              : cell_kind::words;
  const bool sums_up = magnitude_ > 0 && is_sum(value, sum_);
  if (rows_ == 0) {
    first_cells_ = kind;
    first_value_ = value;
    if (is_labelled(row, false)) labelled_first_ = row;
  }
  const bool differs = rows_ > 1 && first_cells_ != cell_kind::mixed && kind != first_cells_ &&
                       kind != cell_kind::digits;
  constexpr double slack = 0.01;  // the rows may be shown rounded, and the total be of their values
  last_stands_out_ = differs && (sums_up || std::fabs(value - sum_) < slack * std::fabs(sum_));
  if (kind != first_cells_) first_cells_ = cell_kind::mixed;
  if (sums_up && labelled_sum_.size() == 0 && is_labelled(row, false)) labelled_sum_ = row;
  sum_ += value;
  magnitude_ += std::fabs(value);
  ++rows_;
}

void totals_check::finish(const std::string& file, const record& last) const {
  if (rows_ < 2) return;
  const record* total = nullptr;
  // In official statistics every row may have "Total" as its sex or age.
  if (last_stands_out_ || (is_labelled(last, true) && !is_labelled(labelled_first_, true)))
    total = &last;
  if (labelled_sum_.size() > 0) total = &labelled_sum_;
  if (labelled_first_.size() > 0 && is_sum(first_value_, sum_ - first_value_)) {
    total = &labelled_first_;
  }
  if (total == nullptr) return;
  const std::string leave_out = total->line == last.line
                                    ? "give --lines :" + std::to_string(last.line - 1)
                                    : std::string("remove it");
  fail_at(file, total->line, total->text(),
          "looks like a total of other rows; " + leave_out + " to leave it out, or give --lines :" +
              std::to_string(last.last_line) + " to count it");
}

}  // namespace upsweep::cli
