// Where the values of a text are: below which line, and in which columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/text/options.hpp"
#include "cli/text/sample.hpp"

namespace upsweep::cli {

struct table_dialect {
  std::uint64_t first_line = 0;  ///< rows above this are headings
  std::optional<record> header;  ///< the last of those, if it names the columns
  bool by_name = false;          ///< the user has named the column, and so knows of the header
  std::optional<std::size_t> column;
  std::optional<std::size_t> key_column;
  std::vector<bool> unused;  ///< columns with neither name nor values, as after a final separator
  std::vector<std::string> notes;

  [[nodiscard]] bool reads(std::size_t i) const {
    return column ? i == *column : i >= unused.size() || !unused[i];
  }
};

/// Throws, naming `file`, where the sample can be read in two ways or lacks the column.
table_dialect find_dialect(const text_sample& sample, const text_options& options, bool has_axis,
                           const std::string& file);

}  // namespace upsweep::cli
