// The validity bitmap of a result of reals, which Arrow wants in place of NaN.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <upsweep/detail/parallel/team.hpp>

#include "tables/column.hpp"

namespace upsweep::tables {

/// Sets the bit of each of the `n` rows of `y` that is a number, and clears the others.
inline void mark_nans(const result& y, std::size_t n, threads limit) {
  constexpr std::size_t strip = 512;
  constexpr std::size_t share = std::size_t{1} << 18;  // about 100 us
  column values(y.values.type);
  values.append({y.values, n});
  parallel::for_ranges(limit, n, share, [&](std::size_t first, std::size_t last) {
    double buffer[strip];
    for (; first < last; first += strip) {
      const std::size_t count = std::min(strip, last - first);
      const double* const rows = values.read(first, count, buffer);
      std::uint8_t* const bytes = y.validity + first / 8;
      const auto byte_at = [rows](std::size_t at, std::size_t width) {
        unsigned bits = 0;
#pragma GCC unroll 8
        for (std::size_t k = width; k-- > 0;) bits = 2 * bits + (std::isnan(rows[at + k]) ? 0 : 1);
        return static_cast<std::uint8_t>(bits);
      };
      for (std::size_t k = 0; k < count / 8; ++k) bytes[k] = byte_at(8 * k, 8);
      if (count % 8 != 0) bytes[count / 8] = byte_at(count / 8 * 8, count % 8) | 0xff << count % 8;
    }
  });
}

}  // namespace upsweep::tables
