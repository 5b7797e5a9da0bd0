#include <algorithm>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/scan/groups/totals.hpp>

namespace upsweep::detail {
namespace {

// Some 100 us of work, which repays waking a thread.
constexpr std::size_t least_part = std::size_t{1} << 18;

// One thread makes and joins the tables, so they must be small beside the rows.
constexpr std::size_t rows_to_a_table_byte = 2;

constexpr std::size_t rows_between_interruptions = 64 * group_strip;

}  // namespace

std::size_t group_parts(threads limit, std::size_t n, std::size_t table_bytes, bool scans) {
  const std::size_t share = std::max(least_part, rows_to_a_table_byte * table_bytes);
  const auto team = static_cast<std::size_t>(team_for(limit, n, share).count());
  // The first part needs no reduction and the last no total, so each round has work for the team.
  return scans && team > 1 ? team + 1 : team;
}

void run_group_parts(threads limit, std::size_t n, std::size_t parts, group_pass add,
                     group_pass scan, function_ref<void(std::size_t)> carry) {
  const auto take = [&](group_pass pass, std::size_t table, std::size_t part) {
    const std::size_t first = n / parts * part, last = part + 1 == parts ? n : first + n / parts;
    for (std::size_t at = first; at < last; at += group_strip) {
      if (at > first && (at - first) % rows_between_interruptions == 0) {
        parallel::interruption_point();
      }
      pass(table, at, std::min(group_strip, last - at));
    }
  };
  if (parts == 1) return take(scan ? scan : add, 0, 0);

  const std::size_t tables = scan ? parts - 1 : parts;
  parallel::for_ranges(limit, tables, 1, [&](std::size_t k, std::size_t) {
    take(scan && k == 0 ? scan : add, k, k);
  });
  for (std::size_t k = 1; k < tables; ++k) carry(k);
  if (!scan) return;
  parallel::for_ranges(limit, tables, 1, [&](std::size_t k, std::size_t) { take(scan, k, k + 1); });
}

}  // namespace upsweep::detail
