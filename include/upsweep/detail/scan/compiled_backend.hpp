// Connects any input and output iterators to the compiled scans.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <vector>

#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

namespace upsweep::detail {

/// 1 or -1 for an iterator that walks through an array, and otherwise 0.
template <class It>
inline constexpr std::ptrdiff_t step_of = std::contiguous_iterator<It> ? 1 : 0;
template <class It>
inline constexpr std::ptrdiff_t step_of<std::reverse_iterator<It>> = -step_of<It>;

/// The calls are those of generic_backend.
template <class T, class Op>
struct compiled_backend {
  using compute_type = compute_t<Op, T>;
  using library = compiled<canonical_t<Op, T>, compute_type>;
  using state_type = typename library::state_type;
  using partial_type = typename library::partial_type;

  template <class It>
  using reader = detail::reader<T, compute_type, It, Op>;
  template <class It>
  using writer = detail::writer<T, compute_type, It, Op>;

  /// Whether the iterator walks through an array of T, forwards or backwards, with nothing to lift.
  template <class It, class E = std::iter_value_t<It>>
  static constexpr bool direct = step_of<It> != 0 && array_iterator<It> && sizeof(T) >= 4 &&
                                 !lifts<Op, E> && !lowers<Op, T> &&
                                 (std::same_as<E, T> ||
                                  (integer<E> && integer<T> && sizeof(E) == sizeof(T)));

  using lane_type = std::conditional_t<integer<T>, compute_type, T>;
  using at_once = whole_array<canonical_t<Op, T>, lane_type>;

  static state_type start(const auto& /*op*/, const T* init) {
    if (init == nullptr) return state_type();
    const auto first = converted<compute_type>(*init);
    return library::start(&first);
  }

  static T total(const state_type& state) { return converted<T>(*state.last); }

  template <class In, class Out>
  static void scan(threads limit, state_type& state, In in, Out out, std::size_t n, bool exclusive,
                   std::size_t whole = 0) {
    if (n == 0) return;
    if (exclusive && !state.last)
      state.last = converted<compute_type>(traits_of<Op, T>::identity());
    writer<Out> to{out};
    if constexpr (has_footprint<In> && has_footprint<Out>) {
      to.in_place = footprint_of(in).first == footprint_of(out).first;
    } else if constexpr (array_iterator<In> && array_iterator<Out>) {
      to.in_place = detail::array_at(in).data == detail::array_at(out).data;
    }
    library::scan(writers_of<Out>(limit), state, reader<In>{in, state.position}, to, n, exclusive,
                  whole);
  }

  template <class In>
  static void fold(threads limit, state_type& state, In in, std::size_t n,
                   std::vector<partial_type>* totals = nullptr) {
    if (n > 0) library::fold(limit, state, reader<In>{in, state.position}, n, totals);
  }

  template <class In, class Out>
  static constexpr bool alike = (direct<In> && direct<Out> && step_of<In> == step_of<Out>);

  template <class In, class Out>
  static void scan_array(threads limit, In in, Out out, std::size_t n, const T* init,
                         bool exclusive) requires alike<In, Out> {
    at_once::scan(limit, static_cast<const lane_type*>(detail::array_at(in).data),
                  static_cast<lane_type*>(detail::array_at(out).data), n,
                  reinterpret_cast<const lane_type*>(init), step_of<In>, exclusive);
  }

  /// For `n` > 0.
  template <class In>
  static T reduce_array(threads limit, In in, std::size_t n, const T* init) requires direct<In> {
    lane_type total;
    at_once::reduce(limit, static_cast<const lane_type*>(detail::array_at(in).data), total, n,
                    reinterpret_cast<const lane_type*>(init), step_of<In>);
    return static_cast<T>(total);
  }

  /// Between T and the compute type, whatever the caller's floating-point mode.
  template <class To, class From>
  static To converted(From value) {
    if constexpr (integer<T> || std::same_as<To, From>) {
      return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
    } else {
      const simd::ieee_scope scope;
      asm volatile("" : "+m"(value));  // the barriers keep the conversion inside the scope
      auto result = static_cast<To>(value);
      asm volatile("" : "+m"(result));
      return result;
    }
  }
};

}  // namespace upsweep::detail
