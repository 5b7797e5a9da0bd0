// Numbers as text that reads back exactly.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cli/io/dtype.hpp"
#include "cli/io/output_file.hpp"

namespace upsweep::cli {

/// Writes `count` values of a working type, which are those from index `first` on in a table with
/// `columns` to a line. A float always has a point or an exponent, so its type reads back too.
void write_text(output_file& out, dtype type, const void* values, std::size_t count,
                std::uint64_t first, std::uint64_t columns, char separator);

}  // namespace upsweep::cli
