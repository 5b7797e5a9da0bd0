// The ways to write a number: plainly, as C does, or with a decimal comma and grouped thousands.
#pragma once

#include <charconv>
#include <string>
#include <string_view>

namespace upsweep::cli {

/// std::from_chars takes no plus sign.
inline std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

/// std::from_chars, for which text after the number is an invalid argument too.
template <class T, class... Base>
std::errc parse_whole(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

bool is_plain_number(std::string_view text);

/// Whether `text` is a number when `decimal` is the decimal mark. If so, `plain` is its plain form.
bool respell(std::string_view text, char decimal, std::string& plain);

/// Whether `text` is a number under either decimal mark.
bool is_number(std::string_view text);

/// Whether `text` is an integer of which `value`, the double nearest to it, has lost some digits.
bool is_rounded_integer(std::string_view text, double value);

/// The decimal mark of a table's values. They settle it where one of them, such as "1,5" or
/// "1,234.50", reads only one way.
class notation {
 public:
  /// `given` is the user's mark, or 0. If `point_is_usual`, "1.234" is a fraction until some value
  /// says otherwise.
  notation(char given, bool point_is_usual) : decimal_(given), point_is_usual_(point_is_usual) {}

  /// Takes what `cell` says about the mark.
  void learn(std::string_view cell);

  /// The plain form of `cell`, valid until the next call. One that is no number, or might be either
  /// of two, comes back empty.
  std::string_view plain(std::string_view cell);

  /// Why plain() came back empty for something that is_number().
  [[nodiscard]] std::string doubt() const;

  /// For the user: the first value that another one has decided, if it lost a mark by that.
  [[nodiscard]] const std::string& inference() const { return inference_; }

 private:
  char decimal_;
  bool point_is_usual_;
  bool only_usual_ = false;  // nothing but that has settled the mark
  std::string evidence_;     // the cell that settled the mark
  std::string inference_;
  std::string as_point_;
  std::string as_comma_;
};

}  // namespace upsweep::cli
