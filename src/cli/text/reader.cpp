#include "cli/text/reader.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "cli/io/message.hpp"
#include "cli/text/window.hpp"

namespace upsweep::cli {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view unicode_minus = "\u2212";
constexpr std::uint64_t most_named_headings = 20;  // a screenful

constexpr auto is_newline = [](char c) { return c == '\n' || c == '\r'; };
constexpr auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
constexpr auto ends_token = [](char c) { return is_space(c) || c == '#'; };
constexpr auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
constexpr auto is_binary = [](char c) {
  return static_cast<unsigned char>(c) < ' ' && !is_space(c) && c != '\x1b';  // colours are text
};

template <class Predicate>
std::string_view up_to(std::string_view text, Predicate stop) {
  return text.substr(0, std::find_if(text.begin(), text.end(), stop) - text.begin());
}

/// In ASCII, or full-width, Arabic, Persian or Devanagari.
bool starts_with_digit(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> digits[] = {{"0", "9"},
                                                                      {"\uFF10", "\uFF19"},
                                                                      {"\u0660", "\u0669"},
                                                                      {"\u06F0", "\u06F9"},
                                                                      {"\u0966", "\u096F"}};
  return std::any_of(std::begin(digits), std::end(digits), [&](const auto& range) {
    return text >= range.first && text.substr(0, range.second.size()) <= range.second;
  });
}

/// A spreadsheet's error cell, or the end of old MSVC's "1.#INF". As comments these would drop or
/// change a value in silence.
bool is_error_value(std::string_view word) {
  constexpr std::string_view errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
                                         "#NULL!", "#INF",    "#IND",    "#QNAN", "#SNAN"};
  word = word.substr(0, word.find_last_not_of('0') + 1);  // printf pads: 1.#INF00
  return std::find(std::begin(errors), std::end(errors), word) != std::end(errors);
}

/// Generous, so that a first value such as "$5", "(5)" or a typeset minus 5 is refused as it would
/// be on a later line, not dropped as a heading. Comment marks such as "%" are not in the list.
bool starts_like_number(std::string_view line) {
  constexpr std::string_view lead_ins[] = {
      "+",           "-",      ".",      ",",      ";",      "\"",     "'",      "(",
      "[",           "$",      "<",      ">",      "~",      "=",      " ",      "\t",
      unicode_minus, "\u2013", "\u20AC", "\u00A3", "\u00A5", "\u00A0", "\u200B", "\u200E"};
  constexpr int most_lead_ins = 3;  // "-$.5"; more are a rule or a title's ornament
  for (int i = 0; i < most_lead_ins; ++i) {
    const auto* found = std::find_if(std::begin(lead_ins), std::end(lead_ins),
                                     [&](std::string_view s) { return line.starts_with(s); });
    if (found != std::end(lead_ins)) line.remove_prefix(found->size());
  }
  if (starts_with_digit(line)) return true;
  std::string word(up_to(line, [](char c) { return ends_token(c) || c == ',' || c == ';'; }));
  for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return word == "nan" || word == "inf" || word == "infinity";
}

std::string_view advice_on(std::string_view token) {
  const auto has = [&](std::string_view part) { return token.find(part) != token.npos; };
  if (has(";")) return ": a semicolon is not a separator; put spaces or new lines between values";
  if (has(",")) {
    return ": a comma is not accepted; use '.' for decimals, no thousands separator, and spaces or "
           "new lines between values";
  }
  if (has("\"") || has("'")) return ": remove the quotes";
  if (has(unicode_minus)) return ": its minus sign is not the ASCII '-'";
  if (!std::all_of(token.begin(), token.end(), is_ascii)) return ": it is not plain ASCII";
  if (has("D+") || has("D-") || has("d+") || has("d-")) return ": write the exponent with E";
  return "";
}

class text_parser {
 public:
  explicit text_parser(input_file& in) : text_(in), name_(in.name()) {}

  text_numbers parse() {
    for (std::string_view rest = text_.view(); !rest.empty(); rest = text_.view()) {
      if (is_newline(rest[0])) {
        end_line();
        text_.skip(rest.starts_with("\r\n") ? 2 : 1);
      } else if (is_space(rest[0])) {
        text_.skip(1);
      } else if (rest.starts_with(byte_order_mark)) {  // `cat` leaves them mid-file
        text_.skip(byte_order_mark.size());
      } else if (rest[0] == '#') {
        const std::string_view word = up_to(rest, is_space);
        if (is_error_value(word)) refuse(word, "is an error value; write nan or inf, or remove it");
        skip_line();
      } else if (result_.bits.empty() && !starts_like_number(first_line(rest))) {
        skip_heading(first_line(rest));
      } else {
        const std::string_view token = up_to(rest, ends_token);
        add_value(token);
        text_.skip(token.size());
      }
    }
    end_line();
    return finish();
  }

 private:
  static std::string_view first_line(std::string_view text) {
    return up_to(text.substr(0, 2 * excerpt_bytes), is_newline);
  }

  [[nodiscard]] std::string here(std::string_view text) const {
    return "line " + std::to_string(line_) + ": " + excerpt(text);
  }

  void refuse_binary(std::string_view text) const {
    if (std::none_of(text.begin(), text.end(), is_binary)) return;
    fail(name_, here(text) +
                    " is neither text nor .npy; for raw binary, give --dtype, and unpack "
                    "a compressed file or .npz first");
  }

  void end_line() {
    const std::uint64_t values = result_.bits.size() - before_line_;
    if (result_.columns == 0) result_.columns = values;
    if (values != 0 && values != result_.columns && result_.ragged_line == 0) {
      result_.ragged_line = line_;
    }
    before_line_ = result_.bits.size();
    ++line_;
  }

  void skip_line() {
    while (true) {
      const std::string_view part = up_to(text_.view(), is_newline);
      if (part.empty()) return;
      refuse_binary(part);
      text_.skip(part.size());
    }
  }

  void skip_heading(std::string_view start) {
    if (headings_ == 0) first_heading_ = here(start);
    if (++headings_ <= most_named_headings) {
      result_.notes.push_back("skipped the heading on " + here(start));
    }
    skip_line();
  }

  void add_value(std::string_view token) {
    if (token.size() > text_window::lookahead) {
      refuse(token, "is too long for a number: over " + std::to_string(text_window::lookahead) +
                        " characters");
    }
    const bool plus = token.starts_with('+') && !token.starts_with("+-");
    const char* first = token.data() + (plus ? 1 : 0);
    const char* last = token.data() + token.size();

    if (!has_real_) {
      std::int64_t integer = 0;
      const auto [end, error] = std::from_chars(first, last, integer);
      if (end != last || error == std::errc::invalid_argument) {
        has_real_ = true;
      } else if (error != std::errc()) {
        // An error only if the whole text turns out to be integers.
        if (oversized_.empty()) oversized_ = here(token);
      } else if (result_.integers) {
        return result_.bits.push_back(static_cast<std::uint64_t>(integer));
      }
      if (result_.integers) convert_to_doubles();
    }

    double real = 0;
    const auto [end, error] = std::from_chars(first, last, real);
    if (end != last || error == std::errc::invalid_argument) {
      refuse(token, std::string("is not a number").append(advice_on(token)));
    }
    if (error != std::errc()) {
      real = std::strtod(std::string(token).c_str(), nullptr);  // tells underflow from overflow
      if (std::isinf(real)) refuse(token, "is too large for a double");
    }
    result_.bits.push_back(std::bit_cast<std::uint64_t>(real));
  }

  [[noreturn]] void refuse(std::string_view token, const std::string& cause) const {
    refuse_binary(token);
    fail(name_, here(token) + " " + cause);
  }

  void convert_to_doubles() {
    for (std::uint64_t& bits : result_.bits) {
      bits = std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(bits)));
    }
    result_.integers = false;
  }

  text_numbers finish() {
    if (headings_ > 0 && result_.bits.empty()) {
      fail(name_, first_heading_ + " was taken for a heading, but no numbers follow");
    }
    if (result_.bits.empty()) result_.notes.emplace_back("warning: there are no values");
    if (!has_real_ && !oversized_.empty()) {
      fail(name_, oversized_ + " overflows a 64-bit integer; add '.0' to it to work in doubles");
    }
    if (headings_ > most_named_headings) {
      result_.notes.push_back("skipped " + std::to_string(headings_ - most_named_headings) +
                              " more heading lines");
    }
    return std::move(result_);
  }

  text_window text_;
  std::string_view name_;
  text_numbers result_;
  std::uint64_t line_ = 1;
  std::uint64_t before_line_ = 0;  // values on earlier lines
  std::uint64_t headings_ = 0;
  std::string first_heading_;
  std::string oversized_;  // the first integer that int64 cannot hold
  bool has_real_ = false;  // some value is not spelled as an integer
};

}  // namespace

text_numbers read_text(input_file& in) { return text_parser(in).parse(); }

}  // namespace upsweep::cli
