// Each group's running total under a fold, and how threads share the rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/groups/planner.hpp>
#include <upsweep/order/folds.hpp>

namespace upsweep::detail {

/// Rows at a time. Their ids and values, if they must be converted, fit a small stack.
inline constexpr std::size_t group_strip = 512;

/// Takes the table of a part over `count` <= group_strip rows from `first`.
using group_pass = function_ref<void(std::size_t part, std::size_t first, std::size_t count)>;

/// Into how many parts, each with a table of its own, to cut `n` rows of an exact operator.
std::size_t group_parts(threads limit, std::size_t n, std::size_t table_bytes, bool scans);

/// Reduce-then-scan, with a table in place of a total. `add` reduces the parts; `carry(k)` makes
/// table k take in table k - 1 before its own rows; and `scan`, unless it is empty, scans part 0
/// from table 0 and then part k from table k - 1. The last table in use ends with every row.
void run_group_parts(threads limit, std::size_t n, std::size_t parts, group_pass add,
                     group_pass scan, function_ref<void(std::size_t)> carry);

UPSWEEP_BEGIN_OPTIONALS
template <class Fold>
class group_totals {
 public:
  using value_type = typename Fold::value_type;
  using state = typename Fold::state;
  using pass = function_ref<void(group_totals&, std::size_t first, std::size_t count)>;

  /// `init`, unless it is null, comes before each group.
  group_totals(Fold fold, const value_type* init)
      : fold_(std::move(fold)), table_(fold_.start(init)) {}

  void grow(std::size_t count) { table_.grow(count); }
  [[nodiscard]] std::size_t size() const { return table_.size(); }

  [[nodiscard]] bool has_total(std::size_t id) const { return has_total_in(table_[id]); }
  [[nodiscard]] value_type total(std::size_t id) const { return fold_.total(table_[id]); }

  /// Takes `read(i)` into the group ids[i], for each i in [0, n).
  template <class Read>
  void add(const group_id* ids, std::size_t n, Read read) {
    table_.visit(ids, n, false,
                 [&fold = fold_, read](state& group, std::size_t i) { fold.add(group, read(i)); });
  }

  /// The same, and calls `write(i, total)` with the group's total after the row.
  template <class Read, class Write>
  void inclusive(const group_id* ids, std::size_t n, Read read, Write write) {
    table_.visit(ids, n, false, [&fold = fold_, read, write](state& group, std::size_t i) {
      fold.add(group, read(i));
      write(i, fold.total(group));
    });
  }

  /// The same with the total before the row, or `none` if there is no such total.
  template <class Read, class Write>
  void exclusive(const group_id* ids, std::size_t n, Read read, Write write,
                 const value_type& none) {
    table_.visit(ids, n, false, [&fold = fold_, &none, read, write](state& group, std::size_t i) {
      value_type before = has_total_in(group) ? fold.total(group) : none;
      fold.add(group, read(i));
      write(i, std::move(before));
    });
  }

  /// Takes `n` rows, a strip at a time, by `scan_strip` or, if that is empty, by `add_strip`.
  void run(threads limit, std::size_t n, pass add_strip, pass scan_strip) {
    const bool scans = static_cast<bool>(scan_strip);
    const std::size_t parts =
        Fold::exact ? group_parts(limit, n, size() * sizeof(state), scans) : 1;
    std::vector<group_totals> later;
    const auto part = [&](std::size_t k) -> group_totals& { return k == 0 ? *this : later[k - 1]; };
    if constexpr (Fold::exact) {
      for (std::size_t k = scans ? 2 : 1; k < parts; ++k) later.emplace_back(fold_, nullptr);
      for (group_totals& totals : later) totals.grow(size());
    }
    const auto add_part = [&](std::size_t k, std::size_t first, std::size_t count) {
      add_strip(part(k), first, count);
    };
    const auto scan_part = [&](std::size_t k, std::size_t first, std::size_t count) {
      scan_strip(part(k), first, count);
    };
    run_group_parts(limit, n, parts, add_part, scans ? scan_part : group_pass(),
                    [&](std::size_t k) { part(k).follow(part(k - 1)); });
    if (!later.empty()) table_.swap_states(later.back().table_);
  }

 private:
  static bool has_total_in([[maybe_unused]] const state& group) {
    if constexpr (requires { group.has_value(); }) return group.has_value();
    return true;
  }

  void follow([[maybe_unused]] const group_totals& earlier) {
    if constexpr (Fold::exact) {
      for (std::size_t id = 0; id < size(); ++id) {
        state joined = earlier.table_[id];
        if (has_total(id)) fold_.add(joined, total(id));
        table_[id] = std::move(joined);
      }
    }
  }

  Fold fold_;
  group_table<state> table_;
};
UPSWEEP_END_OPTIONALS

}  // namespace upsweep::detail
