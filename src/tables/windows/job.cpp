#include "tables/windows/job.hpp"

#include <algorithm>
#include <cmath>

namespace upsweep::tables::windows {

const double* job::read(std::size_t first, std::size_t n, double* buffer) const {
  const double* const values = x.read(first, n, buffer);
  if (statistic != rolling_statistic::count) return values;
  std::transform(values, values + n, buffer, [](double v) { return std::isnan(v) ? 0.0 : 1.0; });
  return buffer;
}

const int128* job::read(std::size_t first, std::size_t n, int128* buffer) const {
  constexpr std::size_t strip = 256;  // on the stack
  const bool is_unsigned = x.type() == detail::element_of<std::uint64_t>;
  std::int64_t room[strip];
  std::uint8_t present[strip];
  for (std::size_t at = 0; at < n; at += strip) {
    const std::size_t count = std::min(strip, n - at);
    const std::int64_t* const values = x.read(first + at, count, room, present);
    for (std::size_t i = 0; i < count; ++i) {
      const int128 value = is_unsigned ? int128{static_cast<std::uint64_t>(values[i])} : values[i];
      buffer[at + i] = present[i] != 0 ? value : no_integer;
    }
  }
  return buffer;
}

}  // namespace upsweep::tables::windows
