// Numbers as text that reads back exactly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <upsweep/detail/parallel/function_ref.hpp>

#include "cli/io/dtype.hpp"

namespace upsweep::cli {

using text_consumer = detail::function_ref<void(std::string_view)>;

/// Writes `count` values of `type`, which are those from index `first` on in a table with
/// `columns` to a line. A float always has a point or an exponent, so its type reads back too.
void write_text(text_consumer out, dtype type, const void* values, std::size_t count,
                std::uint64_t first, std::uint64_t columns, char separator);

}  // namespace upsweep::cli
