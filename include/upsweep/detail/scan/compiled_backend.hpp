// Connects any input and output iterators to the compiled scans, so that every container and
// view gets the same bits.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <vector>

#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {

template <class It>
concept backwards_array =
    is_reverse_iterator<It> && std::contiguous_iterator<typename It::iterator_type>;

template <class It>
concept array_iterator = std::contiguous_iterator<It> || backwards_array<It>;

/// Between `float` and `double`, real or complex, whatever the caller's floating-point mode.
template <class To, class From>
To change_precision(From value);

template <class T, class Op>
struct compiled_backend {
  using lane = lane_t<Op, T>;
  using library = compiled<Op, lane>;
  using state_type = typename library::state_type;
  using partial_type = typename library::partial_type;

  /// Whether the kernels can work on the iterator's memory as it is.
  template <class It, class E = std::iter_value_t<It>>
  static constexpr bool direct = std::contiguous_iterator<It> && sizeof(T) == sizeof(lane) &&
                                 (std::same_as<E, T> ||
                                  (integer<E> && integer<T> && sizeof(E) == sizeof(T)));

  static state_type start(Op, const T* init) {
    if (init == nullptr) return library::start(nullptr);
    const lane first = converted<lane>(*init);
    return library::start(&first);
  }

  static T total(const state_type& state) { return converted<T>(*state.last); }

  /// `whole` is the size of the array, if this is one lane of many.
  template <class In, class Out>
  static void scan(threads limit, state_type& state, In in, Out out, std::size_t n, bool exclusive,
                   std::size_t whole = 0) {
    if (n == 0) return;
    const auto read = reader(in);
    const auto write = writer(out);
    sink<lane> to{memory_of<lane>(out), write};
    to.whole = whole;
    if constexpr (array_iterator<Out>) {
      const footprint memory = footprint_of(out);
      const std::size_t gap = memory.step > 0 ? -memory.first : memory.first - memory.step;
      to.line_start = gap % simd::cache_line / sizeof(std::iter_value_t<Out>);
      if constexpr (std::is_class_v<decltype(footprint_of(in))>) {
        to.in_place = footprint_of(in).first == memory.first;
      }
    }
    library::scan(writers_of<Out>(limit), state, {memory_of<const lane>(in), read}, to, n,
                  exclusive);
  }

  template <class In>
  static void fold(threads limit, state_type& state, In in, std::size_t n,
                   std::vector<partial_type>* totals = nullptr) {
    if (n == 0) return;
    const auto read = reader(in);
    library::fold(limit, state, {memory_of<const lane>(in), read}, n, totals);
  }

  template <class In, class Out>
  static void scan_array(threads limit, In in, Out out, std::size_t n, const T* init,
                         bool exclusive) requires(direct<In>&& direct<Out>) {
    library::scan_array(limit, memory_of<const lane>(in), memory_of<lane>(out), n,
                        reinterpret_cast<const lane*>(init), exclusive);
  }

  // What the conversion kernels call a lane.
  using raw = std::conditional_t<integer<T>, simd::unsigned_of<sizeof(lane)>, lane>;

  // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
  static lane to_lane(const T& value) { return static_cast<lane>(value); }

  template <class To, class From>
  static To converted(const From& value) {
    if constexpr (integer<T> || std::same_as<To, From>) {
      return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
    } else {
      return change_precision<To>(value);
    }
  }

  template <class Lane, class It>
  static Lane* memory_of(It it) {
    if constexpr (direct<It>) {
      return reinterpret_cast<Lane*>(std::to_address(it));
    } else {
      return nullptr;
    }
  }

  template <class In>
  static auto reader(In in) {
    return [in](std::size_t first, std::size_t count, lane* to) {
      using E = std::iter_value_t<In>;
      In from = advanced(in, first);
      if constexpr (array_iterator<In> && simd::convertible<E, raw> &&
                    (std::same_as<E, T> || (sizeof(E) <= sizeof(T) && sizeof(T) >= 4))) {
        simd::load_converted(reinterpret_cast<const simd::fixed_t<E>*>(std::addressof(*from)),
                             reinterpret_cast<raw*>(to), count, backwards_array<In>);
      } else {
        for (std::size_t i = 0; i < count; ++i, ++from) to[i] = to_lane(static_cast<T>(*from));
      }
    };
  }

  template <class Out>
  static auto writer(Out out) {
    return [out](std::size_t first, std::size_t count, const lane* from,
                 [[maybe_unused]] bool bypass_cache) {
      using E = std::iter_value_t<Out>;
      Out to = advanced(out, first);
      if constexpr (array_iterator<Out> && simd::convertible<E, raw> && sizeof(E) >= 4 &&
                    (sizeof(E) == sizeof(T) || std::same_as<T, double>)) {
        using stored = std::conditional_t<integer<E>, raw, E>;
        simd::store_converted(reinterpret_cast<const raw*>(from),
                              reinterpret_cast<stored*>(std::addressof(*to)), count,
                              backwards_array<Out>, bypass_cache);
      } else {
        for (std::size_t i = 0; i < count; ++i, ++to) *to = static_cast<E>(static_cast<T>(from[i]));
      }
    };
  }
};

}  // namespace upsweep::detail
