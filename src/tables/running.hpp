// Running values down a column, with pandas' meaning.
//
// Each call keeps to the rows of a row's own group, unless `by` is null, and with `reverse` starts
// from the last row. A row without a group has a missing result. The columns must be of one length.
// Working memory is a few words for each group.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/parallel/threads.hpp>

#include "tables/column.hpp"
#include "tables/grouping.hpp"

namespace upsweep::tables {

enum class running_op : std::uint8_t { sum, product, max, min };

/// Writes the total of the values so far. A missing value adds nothing, and stays missing. Reals
/// are computed in `double` or better. Integers are computed in 64 bits, and wrap.
void cumulate(running_op op, const column& x, grouping* by, bool reverse, const result& y,
              threads limit);

/// Writes how many rows of its group came before each row, as 64-bit integers.
void cumcount(grouping& by, bool reverse, const result& y, threads limit);

/// Replaces each missing value by the latest that is present, if that is at most `reach` rows away.
void fill(const column& x, grouping* by, bool reverse, std::size_t reach, const result& y,
          threads limit);

}  // namespace upsweep::tables
