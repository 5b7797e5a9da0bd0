// Filling gaps: a scan whose operator keeps the later of two values that are present.
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>

#include <upsweep/detail/parallel/blocked_scan.hpp>

#include "tables/running.hpp"
#include "tables/strips.hpp"

namespace upsweep::tables {
namespace {

/// The latest value that was present, and how many more rows it may fill: below 0 once it is spent.
struct filler {
  std::uint64_t bits = 0;
  std::int64_t reach = -1;
};

template <class T>
void fill_row(const strip<T>& rows, std::size_t i, std::int64_t reach, filler& latest) {
  const bool has = rows.has(i);
  latest.bits = either(has, detail::bit_cast<std::uint64_t>(rows.x[i]), latest.bits);
  latest.reach = either(has, reach, latest.reach - 1);
  const bool filled = latest.reach >= 0;
  const auto missing = detail::bit_cast<std::uint64_t>(std::numeric_limits<T>::quiet_NaN());
  rows.y[i] = detail::bit_cast<T>(either(filled, latest.bits, missing));
  if constexpr (std::integral<T>) rows.present[i] = filled;
}

/// A fill without groups. Its ranges count from where it starts.
template <class T>
struct column_fill {
  const column& x;
  const result& y;
  bool reverse;
  std::int64_t reach;

  void run(threads limit) const {
    filler carry;
    const threads team = detail::team_for(limit, x.size(), least_share);
    detail::blocked_scan(team, {0, x.size()}, chunk_rows, [&](detail::scan_thread& thread) {
      [[maybe_unused]] const detail::arithmetic_scope<T> scope;
      filler own, before;
      const auto spine = [&](detail::index_range chunk) {
        before = carry;
        carry.reach -= static_cast<std::int64_t>(chunk.count);
        if (own.reach >= 0) carry = own;
      };
      thread.run([&](detail::index_range chunk) { own = last_filler(chunk); }, spine,
                 [&](detail::index_range chunk) { fill_from(before, chunk); });
    });
  }

 private:
  static constexpr std::size_t least_share = std::size_t{1} << 17;  // some 100 us of work

  // Copying this many rows, in place of masking them, repays a mispredicted branch.
  static constexpr std::size_t rows_to_a_gap = 12;

  // A huge page of doubles, so that threads do not wait for each other's page faults.
  static constexpr std::size_t chunk_rows = simd::huge_page / sizeof(T);

  [[nodiscard]] std::size_t first_row(std::size_t first, std::size_t count) const {
    return reverse ? x.size() - first - count : first;
  }

  /// What the chunk alone leaves for the next. It is mostly found in the last row.
  [[nodiscard]] filler last_filler(detail::index_range chunk) const {
    strip_buffer<T> buffer;
    for (std::size_t end = chunk.end(), count = 0; end > chunk.first; end -= count) {
      count = std::min(strip_rows, end - chunk.first);
      const strip<T> rows = buffer.read(x, y, first_row(end - count, count), count);
      for (std::size_t back = 0; back < count; ++back) {
        const std::size_t i = reverse ? back : count - 1 - back;
        const auto age = static_cast<std::int64_t>(chunk.end() - end + back);
        if (rows.has(i)) return {detail::bit_cast<std::uint64_t>(rows.x[i]), reach - age};
      }
    }
    return {};
  }

  [[gnu::flatten]] void fill_from(filler latest, detail::index_range chunk) const {
    strip_buffer<T> buffer;
    const std::int64_t most = reach;
    const std::size_t first = first_row(chunk.first, chunk.count), stride = reverse ? -1 : 1;
    bool few_gaps = true;  // in the last strip
    for_each_strip(chunk.count, reverse, [&](std::size_t at, std::size_t count) {
      const strip<T> rows = buffer.read(x, y, first + at, count);
      std::size_t i = reverse ? count - 1 : 0, gaps = 0;
      for (; few_gaps && i < count; i += stride) {
        if (rows.has(i)) [[likely]] {
          latest = {detail::bit_cast<std::uint64_t>(rows.y[i] = rows.x[i]), most};
        } else {
          ++gaps;
          fill_row(rows, i, most, latest);
        }
      }
      for (; i < count; i += stride) {
        gaps += rows.has(i) ? 0 : 1;
        fill_row(rows, i, most, latest);
      }
      few_gaps = gaps * rows_to_a_gap < count;
      buffer.write(y, first + at, count, rows);
    });
  }
};

template <class T>
void fill_as(const column& x, grouping* by, bool reverse, std::int64_t reach, const result& y,
             threads limit) {
  if (by == nullptr) return column_fill<T>{x, y, reverse, reach}.run(limit);
  scan_by_group<T>(x, *by, reverse, y, limit, filler(), [reach](strip<T> rows, const batch&) {
    return [rows, reach](filler& latest, std::size_t i) { fill_row(rows, i, reach, latest); };
  });
}

}  // namespace

void fill(const column& x, grouping* by, bool reverse, std::size_t reach, const result& y,
          threads limit) {
  const auto rows = static_cast<std::int64_t>(std::min(reach, x.size()));
  x.type().kind == 'f' ? fill_as<double>(x, by, reverse, rows, y, limit)
                       : fill_as<std::int64_t>(x, by, reverse, rows, y, limit);
}

}  // namespace upsweep::tables
