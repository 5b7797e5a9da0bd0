#include "cli/text/word_reader.hpp"

#include "cli/text/cell.hpp"

namespace upsweep::cli {

std::string_view word_reader::word() {
  for (std::string_view rest = text_.view(); !rest.empty(); rest = text_.view()) {
    if (is_newline(rest[0])) {
      text_.end_line();
      break;
    }
    if (rest[0] == '#') {
      skip_comment();
      break;
    }
    if (is_space(rest[0])) {
      text_.skip(1);
    } else if (!text_.skip_byte_order_mark()) {
      const std::string_view found = up_to(rest, [](char c) { return is_space(c) || c == '#'; });
      cut_ = rest.substr(found.size()).starts_with('#');
      text_.skip(found.size());
      return found;
    }
  }
  return {};
}

void word_reader::skip_comment() {
  const std::string_view start = up_to(text_.view().substr(0, text_window::lookahead), is_newline);
  const std::string_view first = up_to(start, is_space);
  // Prose after "#TODO" or "####" makes a comment, but not after "#REF!" or "#N/A".
  const bool surely = first.find_first_of("!?/") != first.npos &&
                      std::ranges::none_of(first, [](char c) { return c >= 'a' && c <= 'z'; });
  const std::string_view rest = start.substr(first.size());
  const auto is_prose = [&] {
    return !std::ranges::all_of(rest, is_space) && all_words(rest, is_space, is_name);
  };
  if (is_error_value(first) && (surely || !is_prose())) {
    fail_at(text_.name(), text_.line(), first,
            "is an error value; write nan or inf, or remove it. If it is a comment, start it with "
            "'# '");
  }
  last_comment_ = text_.line();
  text_.read_line([&](std::string_view part) { refuse_binary(text_.name(), text_.line(), part); });
}

void word_reader::read_line(record& row) {
  row.clear();
  row.line = row.last_line = text_.line();
  for (std::string_view found = word(); !found.empty(); found = word()) row.add(found, ' ');
}

bool word_reader::next(record& row) {
  row.clear();
  while (row.size() == 0 && !text_.ended()) {
    read_line(row);
    if (row.size() == 0 && has_ended_in_comment(row.line)) ++comment_lines_;
  }
  return row.size() > 0;
}

}  // namespace upsweep::cli
