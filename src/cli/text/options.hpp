// What the user says about a text.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace upsweep::cli {

/// Lines count from 1, and both ends are included.
struct line_range {
  static constexpr std::uint64_t open_end = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t first = 0;  ///< 0 if the user has not said where the table starts
  std::uint64_t last = open_end;

  [[nodiscard]] bool is_partial() const { return first > 1 || last != open_end; }

  bool operator==(const line_range&) const = default;
};

struct text_options {
  std::optional<std::string> column;  ///< a name, or a number from 1
  char separator = 0;                 ///< ' ' for any whitespace, or 0 to go by the text
  char decimal = 0;                   ///< '.', ',', or 0 to go by the text
  line_range lines;
  std::optional<std::string> by = {};  ///< the column of keys, given as `column` is

  bool operator==(const text_options&) const = default;
};

}  // namespace upsweep::cli
