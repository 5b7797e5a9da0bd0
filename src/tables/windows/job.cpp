#include "tables/windows/job.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace upsweep::tables::windows {
namespace {

constexpr std::size_t integer_rows = 512;  // read at once, on the stack

// The doubles from 2^52 to 2^53 are the whole numbers, in the order of their bits. So adding to the
// bits of the middle one converts an integer of up to 51 bits, in a loop that any target
// vectorises.
constexpr double middle_whole = 0x1.8p52;

/// Converts integers, none of which may lie outside [-bound, bound), a power of two.
void read_small_integers(const column& x, std::size_t first, std::size_t n, std::uint64_t bound,
                         double* to) {
  const std::uint64_t shift = x.type() == detail::element_of<std::uint64_t> ? 0 : bound;
  const std::uint64_t excess = ~(bound + shift - 1);
  std::uint64_t room[integer_rows];
  std::uint8_t present[integer_rows];
  const std::uint64_t* const values = x.read(first, n, room, x.has_gaps() ? present : nullptr);
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < n; ++i) {
    bits |= values[i] + shift;
    to[i] = std::bit_cast<double>(values[i] + std::bit_cast<std::uint64_t>(middle_whole)) -
            middle_whole;
  }
  for (std::size_t i = 0; (bits & excess) != 0 && i < n; ++i) {
    const bool large = ((values[i] + shift) & excess) != 0;
    if (large && (!x.has_gaps() || present[i] != 0)) throw outgrown();
  }
  for (std::size_t i = 0; x.has_gaps() && i < n; ++i) {
    to[i] = present[i] != 0 ? to[i] : std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace

double job::least_values() const {
  using enum rolling_statistic;
  if (statistic == sum || statistic == count) return min_periods;
  return std::max(min_periods, statistic == var || statistic == std ? ddof + 1 : 1);
}

bool job::has_short_values() const {
  return x.type() != detail::element_of<double> || statistic == rolling_statistic::count;
}

const double* job::read(std::size_t first, std::size_t n, double* buffer) const {
  if (most_terms > 0) {
    const std::uint64_t bound = (std::uint64_t{1} << 53) >> std::bit_width(most_terms | 2);
    for (std::size_t at = 0; at < n; at += integer_rows) {
      read_small_integers(x, first + at, std::min(integer_rows, n - at), bound, buffer + at);
    }
    return buffer;
  }
  const double* const values = x.read(first, n, buffer);
  if (statistic != rolling_statistic::count) return values;
  std::transform(values, values + n, buffer, [](double v) { return std::isnan(v) ? 0.0 : 1.0; });
  return buffer;
}

const int128* job::read(std::size_t first, std::size_t n, int128* buffer) const {
  const bool is_unsigned = x.type() == detail::element_of<std::uint64_t>;
  std::int64_t room[integer_rows];
  std::uint8_t present[integer_rows];
  for (std::size_t at = 0; at < n; at += integer_rows) {
    const std::size_t count = std::min(integer_rows, n - at);
    const std::int64_t* const values = x.read(first + at, count, room, present);
    for (std::size_t i = 0; i < count; ++i) {
      const int128 value = is_unsigned ? int128{static_cast<std::uint64_t>(values[i])} : values[i];
      buffer[at + i] = present[i] != 0 ? value : no_integer;
    }
  }
  return buffer;
}

}  // namespace upsweep::tables::windows
