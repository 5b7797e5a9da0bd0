#include "cli/text/number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

constexpr std::string_view group_marks[] = {",", ".", " ", "'", "\u00A0", "\u202F", "\u2019"};

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin();
}

/// Moves the first `size` bytes of `from` to the end of `to`.
void move_prefix(std::string_view& from, std::size_t size, std::string& to) {
  to += from.substr(0, size);
  from.remove_prefix(size);
}

}  // namespace

bool is_plain_number(std::string_view text) {
  double value = 0;
  return parse_whole(without_plus(text), value) != std::errc::invalid_argument;
}

bool respell(std::string_view text, char decimal, std::string& plain) {
  plain.clear();
  if (text.starts_with('-') || text.starts_with('+')) move_prefix(text, 1, plain);
  const std::size_t first_group = leading_digits(text);
  const bool may_group = first_group >= 1 && first_group <= 3 && text[0] != '0';
  move_prefix(text, first_group, plain);
  if (may_group && !text.starts_with(decimal)) {
    const auto* mark =
        std::ranges::find_if(group_marks, [&](auto m) { return text.starts_with(m); });
    while (mark != std::end(group_marks) && text.starts_with(*mark)) {
      text.remove_prefix(mark->size());
      if (leading_digits(text) != 3) return false;
      move_prefix(text, 3, plain);
    }
  }
  if (text.starts_with(decimal)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (text.starts_with('.')) return false;
  return leading_digits(text) == text.size()
             ? plain.append(text).find_first_not_of("+-.") != plain.npos
             : is_plain_number(plain.append(text));
}

bool is_number(std::string_view text) {
  std::string plain;
  return respell(text, '.', plain) || respell(text, ',', plain);
}

bool is_rounded_integer(std::string_view text, double value) {
  text.remove_prefix(std::min(text.find_first_not_of("+-0"), text.size()));
  if (text.empty() || leading_digits(text) != text.size()) return false;
  char digits[std::numeric_limits<double>::max_exponent10 + 1];
  const char* end =
      std::to_chars(digits, std::end(digits), std::fabs(value), std::chars_format::fixed, 0).ptr;
  return text != std::string_view(digits, end - digits);
}

void notation::learn(std::string_view cell) {
  if (decimal_ != 0) return;
  const bool point = respell(cell, '.', as_point_);
  if (point == respell(cell, ',', as_comma_)) return;
  decimal_ = point ? '.' : ',';
  evidence_ = cell;
}

std::string_view notation::plain(std::string_view cell) {
  const std::size_t sign = cell.starts_with('-') ? 1 : 0;
  if (cell.size() > sign && leading_digits(cell.substr(sign)) == cell.size() - sign) return cell;
  if (decimal_ == 0) {
    const bool point = respell(cell, '.', as_point_);
    const bool comma = respell(cell, ',', as_comma_);
    if (!point && !comma) return {};
    if (point && comma && as_point_ == as_comma_) return as_point_;
    if (point && comma && (!point_is_usual_ || cell.find(',') != cell.npos)) return {};
    // The usual point is no proof that a later "1,234" has a thousands comma.
    only_usual_ = point && comma;
    decimal_ = point ? '.' : ',';
    evidence_ = cell;
  }
  if (!respell(cell, decimal_, as_point_)) return {};
  const char other = decimal_ == '.' ? ',' : '.';
  if (!evidence_.empty() && cell.find(other) != cell.npos && respell(cell, other, as_comma_)) {
    if (only_usual_) return {};
    if (inference_.empty()) {
      inference_ = excerpt(cell) + " is read as " + as_point_ + ", going by " + excerpt(evidence_);
    }
  }
  return as_point_;
}

std::string notation::doubt() const {
  const std::string mark = decimal_ == ',' ? "comma" : "point";
  if (decimal_ == 0 || only_usual_) {
    return "leaves in doubt whether '.' or ',' is the decimal mark; give --decimal point or "
           "--decimal comma";
  }
  if (evidence_.empty()) return "is not a number with a decimal " + mark + ", which --decimal says";
  return "has another decimal mark than " + excerpt(evidence_) + "; write the column in one way";
}

}  // namespace upsweep::cli
