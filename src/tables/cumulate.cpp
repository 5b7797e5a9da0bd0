// Running totals and counts. With groups they are the grouped scans' folds, and without, the scans
// of whole arrays.
#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <limits>

#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/order/folds.hpp>

#include "tables/running.hpp"
#include "tables/strips.hpp"

namespace upsweep::tables {
namespace {

/// What stands in for a missing value. Adding 0.0 would change a sum of -0.0.
template <class T, class Op>
T neutral() {
  return std::same_as<Op, plus> ? -T(0) : traits_of<Op, T>::identity();
}

template <class T, class Op>
void cumulate_groups(const column& x, grouping& by, bool reverse, const result& y, threads limit) {
  using fold = order::fold_of<T, Op>;
  const auto kernel = [](strip<T> rows, const batch&) {
    return [rows](typename fold::state& group, std::size_t i) {
      if constexpr (std::integral<T>) {
        fold().add(group, either(rows.has(i), rows.x[i], neutral<T, Op>()));
      } else {
        if (!rows.has(i)) return rows.put_missing(i);
        fold().add(group, rows.x[i]);
      }
      rows.y[i] = fold::total(group);
    };
  };
  scan_by_group<T>(x, by, reverse, y, limit, fold::start(nullptr), kernel, neutral<T, Op>());
}

/// A column and its result as a scan sees them: a missing value reads as `neutral`, and its total
/// is written as missing.
template <class T>
struct gapless_column {
  const column& x;
  const result& y;
  bool reverse;
  T neutral;

  void read(std::size_t first, std::size_t n, T* to) const {
    with_strips(first, n, [&](strip<T> rows, std::size_t at, std::size_t count, std::size_t) {
      const T stand_in = neutral;
      T* const values = to + at;
      for (std::size_t i = 0; i < count; ++i) {
        const T value = rows.x[i];
        values[i] = has(rows, i) ? value : stand_in;
      }
      if (reverse) std::reverse(values, values + count);
    });
  }

  void write(std::size_t first, std::size_t n, const T* from) const {
    with_strips(first, n, [&](strip<T> rows, std::size_t at, std::size_t count, std::size_t row) {
      const auto mask = [&](auto totals) {
        for (std::size_t i = 0; i < count; ++i) {
          const T total = totals[static_cast<std::ptrdiff_t>(i)];
          rows.y[i] = has(rows, i) ? total : std::numeric_limits<T>::quiet_NaN();  // or 0
        }
      };
      reverse ? mask(std::reverse_iterator(from + at + count)) : mask(from + at);
      strip_buffer<T>::write(y, row, count, rows);
    });
  }

 private:
  /// A form of rows.has(i) that vectorises.
  static bool has(const strip<T>& rows, std::size_t i) {
    if constexpr (std::integral<T>) return rows.has(i);
    return !std::isnan(rows.x[i]);
  }

  /// Calls `f(rows, offset, count, first row)` for the `n` places from `first` in the scan.
  template <class F>
  void with_strips(std::size_t first, std::size_t n, const F& f) const {
    strip_buffer<T> buffer;
    for_each_strip(n, false, [&](std::size_t at, std::size_t count) {
      const std::size_t row = reverse ? x.size() - (first + at + count) : first + at;
      f(buffer.read(x, y, row, count), at, count, row);
    });
  }
};

template <class T, class Op>
void cumulate_as(const column& x, grouping* by, bool reverse, const result& y, threads limit) {
  if (by != nullptr) return cumulate_groups<T, Op>(x, *by, reverse, y, limit);
  const gapless_column<T> rows{x, y, reverse, neutral<T, Op>()};
  const auto read = [&](std::size_t first, std::size_t n, T* to) { rows.read(first, n, to); };
  const auto write = [&](std::size_t first, std::size_t n, const T* from) {
    rows.write(first, n, from);
  };
  using library = detail::compiled<Op, T>;
  auto state = library::start(nullptr);
  library::scan(limit, state, {{}, read}, {{}, write}, x.size(), false, 0);
}

template <class Op>
void cumulate_with(const column& x, grouping* by, bool reverse, const result& y, threads limit) {
  if (x.type().kind == 'f') return cumulate_as<double, Op>(x, by, reverse, y, limit);
  if constexpr (!detail::wraps<Op, std::int64_t>) {
    if (x.type().kind == 'i') return cumulate_as<std::int64_t, Op>(x, by, reverse, y, limit);
  }
  cumulate_as<std::uint64_t, Op>(x, by, reverse, y, limit);
}

}  // namespace

void cumulate(running_op op, const column& x, grouping* by, bool reverse, const result& y,
              threads limit) {
  if (x.size() == 0) return;
  switch (op) {
    case running_op::sum:
      return cumulate_with<plus>(x, by, reverse, y, limit);
    case running_op::product:
      return cumulate_with<multiplies>(x, by, reverse, y, limit);
    case running_op::max:
      return cumulate_with<maximum>(x, by, reverse, y, limit);
    case running_op::min:
      return cumulate_with<minimum>(x, by, reverse, y, limit);
  }
}

void cumcount(grouping& by, bool reverse, const result& y, threads limit) {
  static constexpr std::int64_t unread = 0;
  column rows(detail::element_of<std::int64_t>);
  rows.append({{&unread, 0}, by.size()});
  scan_by_group<std::int64_t>(
      rows, by, reverse, y, limit, std::int64_t{0}, [](strip<std::int64_t> counts, const batch&) {
        return [counts](std::int64_t& earlier, std::size_t i) { counts.y[i] = earlier++; };
      });
}

}  // namespace upsweep::tables
