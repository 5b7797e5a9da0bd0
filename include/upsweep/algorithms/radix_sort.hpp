// Stable sorts by integer, enum and floating-point keys: of keys alone, of keys with values, and of
// records. Also the permutation alone.
//
// The order is that of std::stable_sort: -0.0 and 0.0 are equal. NaNs are greatest, and keep their
// order. Each call takes O(n log n) time at worst. If memory runs out, nothing has moved.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <utility>

#include <upsweep/algorithms/sort_types.hpp>
#include <upsweep/detail/algorithms/sort_steps.hpp>
#include <upsweep/detail/mistakes/sorts.hpp>
#include <upsweep/detail/operators/values.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep {

/// Sorts `keys`, with at most a buffer as large as they are.
template <output_array Keys>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_sort(threads limit, Keys&& keys, sort_order order = ascending) {
  const auto [first, n] = detail::span_of(keys);
  if (n > 1)
    detail::sort_keys(limit, detail::forwards(first, n), {}, n, detail::falls<Keys>(order));
}

/// The same, and moves each value with its key. Values may be of any movable type. Throws
/// std::invalid_argument if the ranges differ in size or overlap.
template <output_array Keys, output_array Values>
requires radix_key<std::ranges::range_value_t<Keys>> && reversed_alike<Keys, Values>
void radix_sort(threads limit, Keys&& keys, Values&& values, sort_order order = ascending) {
  const auto n = static_cast<std::size_t>(std::ranges::size(keys));
  const auto [first, count] = detail::span_of(values);
  if (count != n) detail::refuse_size("the array of values", count, n);
  detail::check_apart(keys, values, "the values overlap the keys");
  if (n < 2) return;
  detail::sort_along(limit, detail::forwards(first, n), n, [&](const detail::sort_values& along) {
    detail::sort_keys(limit, detail::forwards(detail::begin_of(keys), n), along, n,
                      detail::falls<Keys>(order));
  });
}

/// Sorts `records`, of any movable type, by their keys. `key_of` is called at most once for each,
/// from several threads at once. If it throws, nothing has moved.
template <output_array Records, key_projection<Records> Projection>
void radix_sort(threads limit, Records&& records, Projection key_of, sort_order order = ascending) {
  const auto n = static_cast<std::size_t>(std::ranges::size(records));
  if (n < 2) return;
  const auto first = detail::forwards(detail::begin_of(records), n);
  detail::key_copy<detail::projected_t<Records, Projection>> keys(limit, first, n, key_of);
  detail::sort_along(limit, first, n, [&](const detail::sort_values& along) {
    keys.sort(limit, along, detail::falls<Records>(order));
  });
}

/// Writes the permutation that would sort `x`: x[indices[0]] would come first. Throws
/// std::invalid_argument if the ranges differ in size, or an index would not fit.
template <input_array In, detail::index_output Indices, key_projection<In> Projection>
void radix_argsort(threads limit, In&& x, Indices&& indices, Projection key_of,
                   sort_order order = ascending) {
  using index = std::ranges::range_value_t<Indices>;
  const auto n = static_cast<std::size_t>(std::ranges::size(x));
  const auto room = static_cast<std::size_t>(std::ranges::size(indices));
  if (room != n) detail::refuse_size("the array of indices", room, n);
  if (n == 0) return;
  if (!detail::fits<index>(n - 1)) detail::refuse_inexact<index>("the last index");
  detail::key_copy<detail::projected_t<In, Projection>> keys(limit, detail::begin_of(x), n, key_of);
  const auto sort = [&](const detail::sort_values& along) {
    if (n > 1) keys.sort(limit, along, order == descending);
  };
  detail::sort_indices(limit, n, sort, [&](const auto* origins) {
    detail::for_key_runs(detail::writers_of<detail::begin_t<Indices>>(limit), n,
                         [&](auto first, auto last) {
                           std::transform(origins + first, origins + last,
                                          detail::advanced(detail::begin_of(indices), first),
                                          [](auto origin) { return static_cast<index>(origin); });
                         });
  });
}

/// The same for a range of keys.
template <input_array Keys, detail::index_output Indices>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_argsort(threads limit, Keys&& keys, Indices&& indices, sort_order order = ascending) {
  upsweep::radix_argsort(
      limit, keys, indices, [](std::ranges::range_value_t<Keys> key) { return key; }, order);
}

// The same calls, on the default number of threads.

template <output_array Keys>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_sort(Keys&& keys, sort_order order = ascending) {
  upsweep::radix_sort(threads(), keys, order);
}

template <output_array Keys, output_array Values>
requires radix_key<std::ranges::range_value_t<Keys>> && reversed_alike<Keys, Values>
void radix_sort(Keys&& keys, Values&& values, sort_order order = ascending) {
  upsweep::radix_sort(threads(), keys, values, order);
}

template <output_array Records, key_projection<Records> Projection>
void radix_sort(Records&& records, Projection key_of, sort_order order = ascending) {
  upsweep::radix_sort(threads(), records, std::move(key_of), order);
}

template <input_array In, detail::index_output Indices, key_projection<In> Projection>
void radix_argsort(In&& x, Indices&& indices, Projection key_of, sort_order order = ascending) {
  upsweep::radix_argsort(threads(), x, indices, std::move(key_of), order);
}

template <input_array Keys, detail::index_output Indices>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_argsort(Keys&& keys, Indices&& indices, sort_order order = ascending) {
  upsweep::radix_argsort(threads(), keys, indices, order);
}

UPSWEEP_EXPLAIN_SORT(radix_sort, sort_call)
UPSWEEP_EXPLAIN(radix_sort, sort_call, const_keys,
                "a range to be sorted is const or read-only. radix_argsort gives the order, and "
                "moves nothing")
UPSWEEP_EXPLAIN(radix_sort, sort_call, reversed_alone,
                "reverse both the keys and the values, or neither. For the reverse order, pass "
                "upsweep::descending")
UPSWEEP_EXPLAIN_SORT(radix_argsort, argsort_call)
UPSWEEP_EXPLAIN(radix_argsort, argsort_call, index_type,
                "the second argument receives the indices, so it must be a writable range of "
                "integers")

}  // namespace upsweep
