// Connects any input and output iterators to the compiled scans.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <vector>

#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

namespace upsweep::detail {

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

  /// Whether the kernels can work on the iterator's memory as it is.
  template <class It, class E = std::iter_value_t<It>>
  static constexpr bool direct = std::contiguous_iterator<It> &&
                                 sizeof(T) == sizeof(compute_type) && !lifts<Op, E> &&
                                 !lowers<Op, T> &&
                                 (std::same_as<E, T> ||
                                  (integer<E> && integer<T> && sizeof(E) == sizeof(T)));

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
  static void scan_array(threads limit, In in, Out out, std::size_t n, const T* init,
                         bool exclusive) requires(direct<In>&& direct<Out>) {
    library::scan_array(limit, reinterpret_cast<const compute_type*>(std::to_address(in)),
                        reinterpret_cast<compute_type*>(std::to_address(out)), n,
                        reinterpret_cast<const compute_type*>(init), exclusive);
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
