// A grouped scan of a stream of rows, between any iterators. The catalogue's operators run in the
// compiled library, out of reach of the caller's compiler flags.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/scan/groups/totals.hpp>
#include <upsweep/scan/scanner.hpp>

namespace upsweep::detail {

/// Groups are compiled for the widest type of each kind, since a loop that cannot use vectors gains
/// nothing from a narrower one.
template <class Op, class T>
auto group_compute_type() {
  if constexpr (integer<T>) {
    return std::type_identity<integer_of<8, std::is_signed_v<compute_t<Op, T>>>>();
  } else {
    return std::type_identity<at_least_double_t<T>>();
  }
}

template <class Op, class C>
concept has_group_kernel = has_kernel<Op, C> && sizeof(part_t<C>) == 8;

template <class Op, class C, bool = has_group_kernel<Op, C>>
class compiled_groups {};

template <class Op, class C>
class compiled_groups<Op, C, true> {
 public:
  explicit compiled_groups(const C* init);

  /// Only reduces, if `out` drops its values.
  void take(threads limit, std::size_t groups, const source<group_id>& ids, const source<C>& in,
            const sink<C>& out, std::size_t n, bool exclusive);
  void write_totals(const sink<C>& out) const;

 private:
  group_totals<order::fold_of<C, Op>> totals_;
};

/// Ids that are known to be in range, as a source, which borrows this.
template <class It>
using id_reader = reader<group_id, group_id, It>;

/// Accumulates in T. Each call takes `n` more rows, whose ids are below `groups`.
template <class T, class Op>
class compiled_group_scanner {
  using C = typename decltype(group_compute_type<Op, T>())::type;

 public:
  compiled_group_scanner(const Op& /*op*/, const T* init) : library_(start(init)) {}

  template <class Ids, class In, class Out>
  void scan(threads limit, std::size_t groups, Ids ids, In in, Out out, std::size_t n,
            bool exclusive) {
    library_.take(writers_of<Out>(limit), groups, id_reader<Ids>{ids}, reader<T, C, In, Op>{in},
                  writer<T, C, Out, Op>{out}, n, exclusive);
  }

  /// Then writes the total of every group.
  template <class Ids, class In, class Out>
  void reduce(threads limit, std::size_t groups, Ids ids, In in, Out totals, std::size_t n) {
    library_.take(limit, groups, id_reader<Ids>{ids}, reader<T, C, In, Op>{in}, {}, n, false);
    library_.write_totals(writer<T, C, Out, Op>{totals});
  }

 private:
  using library = compiled_groups<canonical_t<Op, T>, C>;

  static library start(const T* init) {
    // The identity of a narrow integer is not that of C.
    if (init == nullptr && !integer<T>) return library(nullptr);
    const C first = compiled_backend<T, Op>::template converted<C>(
        init != nullptr ? *init : traits_of<Op, T>::identity());
    return library(&first);
  }

  library library_;
};

/// The same calls, compiled with the caller's code.
template <class T, class Op>
class generic_group_scanner {
  using totals_type = group_totals<order::fold_of<T, Op>>;
  using value_type = typename totals_type::value_type;

 public:
  generic_group_scanner(Op op, const T* init)
      : none_(init != nullptr ? std::optional<value_type>(*init) : identity()),
        totals_(order::choose_fold<T>(canonical<T>(std::move(op))),
                init != nullptr ? std::addressof(*none_) : nullptr) {}

  template <class Ids, class In, class Out>
  void scan(threads limit, std::size_t groups, Ids ids, In in, Out out, std::size_t n,
            bool exclusive) {
    const auto scan_strip = [&](totals_type& part, std::size_t first, std::size_t count) {
      const auto write = [to = advanced(out, first)](std::size_t i, value_type total) {
        *advanced(to, i) = lowered<Out>(std::move(total));
      };
      with_strip(ids, in, first, count, [&](const group_id* strip, auto read) {
        exclusive ? part.exclusive(strip, count, read, write, *none_)
                  : part.inclusive(strip, count, read, write);
      });
    };
    run<shares_rows<In>>(writers_of<Out>(limit), groups, ids, in, n, scan_strip);
  }

  template <class Ids, class In, class Out>
  void reduce(threads limit, std::size_t groups, Ids ids, In in, Out totals, std::size_t n) {
    run<true>(limit, groups, ids, in, n, {});
    for (std::size_t id = 0; id < groups && !none_; ++id) {
      if (!totals_.has_total(id)) {
        refuse("an empty group has no total, unless there is an init or an identity");
      }
    }
    [[maybe_unused]] const scope_for<Op, T> scope;
    for (std::size_t id = 0; id < groups; ++id, ++totals) {
      *totals = lowered<Out>(totals_.has_total(id) ? totals_.total(id) : *none_);
    }
  }

 private:
  /// A later part of the rows could not know their indices in their groups.
  template <class In>
  static constexpr bool shares_rows = exact_on<Op, T> && !lifts_by_index<Op, std::iter_value_t<In>>;

  static std::optional<value_type> identity() {
    if constexpr (has_identity<Op, T>) return traits_of<Op, T>::identity();
    return std::nullopt;
  }

  template <class Out>
  static std::iter_value_t<Out> lowered(value_type total) {
    return detail::lower<std::iter_value_t<Out>, Op>(static_cast<T>(std::move(total)));
  }

  /// Calls `body` with the ids of these rows, and a function that lifts the i-th of them.
  template <class Ids, class In, class Body>
  void with_strip(Ids ids, In in, std::size_t first, std::size_t count, const Body& body) {
    [[maybe_unused]] const scope_for<Op, T> scope;
    scratch<group_id, group_strip> room;
    const group_id* const strip =
        source<group_id>(id_reader<Ids>{ids}).read(first, count, room.values);
    const In from = advanced(in, first);
    if constexpr (lifts_by_index<Op, std::iter_value_t<In>>) {
      body(strip, [from, strip, &rows = rows_](std::size_t i) {
        return detail::lift_at<T, Op>(advanced(from, i), rows[strip[i]]++);
      });
    } else {
      body(strip, [from](std::size_t i) { return detail::lift_at<T, Op>(advanced(from, i), 0); });
    }
  }

  /// Unless it `Adds`, the loop that only reduces is not compiled.
  template <bool Adds, class Ids, class In>
  void run(threads limit, std::size_t groups, Ids ids, In in, std::size_t n,
           typename totals_type::pass scan_strip) {
    totals_.grow(groups);
    if constexpr (lifts_by_index<Op, std::iter_value_t<In>>) rows_.grow(groups);
    const auto add_strip = [&](totals_type& part, std::size_t first, std::size_t count) {
      if constexpr (Adds) {
        with_strip(ids, in, first, count,
                   [&](const group_id* strip, auto read) { part.add(strip, count, read); });
      }
    };
    totals_.run(shares_rows<In> ? limit : threads(1), n, add_strip, scan_strip);
  }

  std::optional<value_type> none_;  // the total of no rows
  totals_type totals_;
  group_table<std::uint64_t> rows_{0};  // of each group so far, if the lift asks
};

/// For elements of E. An exclusive scan needs an `init` or an identity.
template <class T, class Op, class E>
using group_scanner =
    std::conditional_t<compiled_on<Op, T> && !lifts_by_index<Op, E>, compiled_group_scanner<T, Op>,
                       generic_group_scanner<T, Op>>;

}  // namespace upsweep::detail
