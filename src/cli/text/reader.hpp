// Numbers from whitespace-separated text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/io/input_file.hpp"

namespace upsweep::cli {

struct text_numbers {
  bool integers = true;
  std::vector<std::uint64_t> bits;  ///< of each value, as an int64 if `integers`, else a double
  std::uint64_t columns = 0;        ///< the values on the first line that has any
  std::uint64_t ragged_line = 0;    ///< the first line with a different number of them, or 0
  std::vector<std::string> notes;   ///< for the user, such as the headings that were skipped
};

/// Reads all of `in`. Throws std::runtime_error, with the line and the cause, at anything but a
/// number, a `#` comment or a heading before the first number. Takes linear time, and memory for
/// the values alone.
text_numbers read_text(input_file& in);

}  // namespace upsweep::cli
