#include "cli/text/values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "cli/io/message.hpp"
#include "cli/text/cell.hpp"
#include "cli/text/number.hpp"

namespace upsweep::cli {

text_values::text_values(std::string file, std::string scratch_folder)
    : file_(std::move(file)), bits_(std::move(scratch_folder)) {}

bool text_values::add(std::string_view text, std::uint64_t line) {
  if (text.size() > text_window::lookahead) {
    fail_at(
        file_, line, text,
        "is too long for a number: over " + std::to_string(text_window::lookahead) + " characters");
  }
  if (has_real_) return add_real(text, line, false);

  const std::string_view digits = without_plus(text);
  std::int64_t value = 0;
  const std::errc error = parse_whole(digits, value);
  const bool is_integer = error != std::errc::invalid_argument;
  // An error only if the whole text turns out to be integers, and uint64 cannot hold them either.
  if (is_integer && error != std::errc() && oversized_.empty()) oversized_ = place(line, text);
  if (!is_integer || size() != integers_) return add_real(text, line, is_integer);

  auto bits = static_cast<std::uint64_t>(value);
  if (oversized_.empty()) {
    has_negative_ |= value < 0;
    note_if_rounded(text, line, static_cast<double>(value));
  } else {
    if (has_negative_ || parse_whole(digits, bits) != std::errc()) {
      return add_real(text, line, true);
    }
    integer_type_ = detail::element_of<std::uint64_t>;
    note_if_rounded(text, line, static_cast<double>(bits));
  }
  bits_.push(bits);
  ++integers_;
  return true;
}

bool text_values::add_real(std::string_view text, std::uint64_t line, bool is_integer) {
  double value = 0;
  const std::errc error = parse_whole(without_plus(text), value);
  if (error == std::errc::invalid_argument) return false;
  if (error != std::errc()) {
    value = std::strtod(std::string(text).c_str(), nullptr);  // tells underflow from overflow
    if (std::isinf(value)) fail_at(file_, line, text, "is too large for a double");
  }
  has_real_ |= !is_integer;
  note_if_rounded(text, line, value);
  bits_.push(std::bit_cast<std::uint64_t>(value));
  return true;
}

void text_values::note_if_rounded(std::string_view text, std::uint64_t line, double value) {
  if (std::fabs(value) >= exact_below && rounded_.empty() && is_rounded_integer(text, value)) {
    rounded_ = place(line, text);
  }
}

void text_values::finish() const {
  if (!has_real_ && size() != integers_) {
    fail(file_, oversized_ + " overflows a 64-bit integer; add '.0' to it to work in doubles");
  }
  if (has_real_ && !rounded_.empty()) {
    fail(file_, rounded_ +
                    " would be rounded, since other values are not integers and a double cannot "
                    "hold it; add '.0' to it to allow that");
  }
}

double text_values::back() const {
  const std::uint64_t bits = bits_.back();
  if (size() != integers_) return std::bit_cast<double>(bits);
  return integer_type_.kind == 'u' ? static_cast<double>(bits)
                                   : static_cast<double>(static_cast<std::int64_t>(bits));
}

void text_values::read(std::uint64_t first, std::size_t count, void* to) {
  bits_.read(first, count, to);
  const auto whole = std::min<std::uint64_t>(count, integers_ - std::min(integers_, first));
  if (size() != integers_) convert({to, integer_type_}, whole, type(), to);
}

}  // namespace upsweep::cli
