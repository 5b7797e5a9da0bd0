// Numbers from text: a list, or a table with spaces, tabs, commas or semicolons between its cells.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/io/input_file.hpp"
#include "cli/text/keys.hpp"
#include "cli/text/options.hpp"
#include "cli/text/values.hpp"

namespace upsweep::cli {

struct text_numbers {
  text_values values;
  std::uint64_t columns = 0;           ///< the values in each row, or 0 if rows differ
  bool has_other_columns = false;      ///< which were not read
  std::vector<std::string> notes;      ///< for the user, such as the headings that were skipped
  std::optional<text_keys> keys = {};  ///< of each value, if the options ask
};

/// Reads all of `in`, in linear time and with memory for one row. Every line gives its values, is
/// named in a note, is blank or a comment, or throws std::runtime_error with the line and the
/// cause. With `has_axis`, rows of words must be of one length, as all others must.
text_numbers read_text(input_file& in, const text_options& options, bool has_axis,
                       const std::string& scratch_folder);

}  // namespace upsweep::cli
