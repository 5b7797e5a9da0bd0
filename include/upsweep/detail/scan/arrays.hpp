// How compiled code sees any range: as a source or a sink of its compute type C. An array of
// numbers is an any_array, which the library converts. Any other range goes through a callback, a
// strip at a time, which is how every container and view gets the same bits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>

#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/operators/catalogue.hpp>

namespace upsweep::detail {

/// Room for values, left uninitialised, which an array of std::complex would not be.
template <class T, std::size_t Size>
union scratch {
  scratch() {}  // NOLINT(modernize-use-equals-default)
  alignas(simd::cache_line) T values[Size];
};

/// Where values come from: the array, or without one `fetch(first, count, to)`.
template <class C>
struct source {
  any_array array;
  function_ref<void(std::size_t, std::size_t, C*)> fetch = {};
  void (*lift)(const C* from, C* to, std::size_t n) = nullptr;  // still due, unless null

  /// The values, if a kernel can read them where they are; otherwise null.
  [[nodiscard]] const C* packed() const {
    return array.step == 1 && lift == nullptr ? array.as<C>() : nullptr;
  }

  void copy(std::size_t first, std::size_t count, C* to) const {
    if (count == 0) return;
    if (lift != nullptr && array.step == 1 && array.as<C>() != nullptr) {
      return lift(static_cast<const C*>(array.address(first)), to, count);
    }
    array.data != nullptr ? array.load(first, count, to) : fetch(first, count, to);
    if (lift != nullptr) lift(to, to, count);
  }

  /// `count` values from `first` on: where they are, or else in `room`.
  const C* read(std::size_t first, std::size_t count, C* room) const {
    if (const C* values = packed()) return values + first;
    copy(first, count, room);
    return room;
  }
};

/// Where they go: the array, or else `deliver(first, count, from)`. With neither, they are dropped.
template <class C>
struct sink {
  any_array array;
  function_ref<void(std::size_t, std::size_t, const C*)> deliver = {};
  bool in_place = false;  // whether writing an element may change the same one of an input

  [[nodiscard]] C* packed() const { return array.step == 1 ? array.as<C>() : nullptr; }
  [[nodiscard]] bool drops() const { return array.data == nullptr && !deliver; }

  void write(std::size_t first, std::size_t count, const C* from, bool bypass_cache = false) const {
    if (count == 0 || drops()) return;
    array.data != nullptr ? array.store(first, count, from, bypass_cache)
                          : deliver(first, count, from);
  }
};

/// The array that an iterator walks through. An iterator with a stride says so by `it.array()`.
template <class It>
requires std::same_as<decltype(std::declval<It>().array()), any_array> any_array array_at(It it) {
  return it.array();
}

template <std::contiguous_iterator It>
any_array array_at(It it) {
  return {std::to_address(it)};
}

template <std::contiguous_iterator It>
any_array array_at(std::reverse_iterator<It> it) {
  // In integers, since an empty range may have no element before its base.
  const auto end = reinterpret_cast<std::uintptr_t>(std::to_address(it.base()));
  using E = std::iter_value_t<It>;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<const E*>(end != 0 ? end - sizeof(E) : end), -1};
}

template <std::contiguous_iterator It>
any_array array_at(std::reverse_iterator<std::reverse_iterator<It>> it) {
  return detail::array_at(it.base().base());
}

template <class It>
concept array_iterator = catalogued<std::iter_value_t<It>> && requires(It it) {
  detail::array_at(it);
};

/// lift() of the element at `it`, which may give it by a proxy.
template <class T, class Op, class It>
T lift_at(const It& it, [[maybe_unused]] std::uint64_t index) {
  if constexpr (lifts<Op, std::iter_value_t<It>>) {
    return detail::lift<T, Op>(static_cast<const std::iter_value_t<It>&>(*it), index);
  } else {
    return static_cast<T>(*it);  // NOLINT(bugprone-signed-char-misuse): a number
  }
}

// A shorter range may well be in the caches, where prefetching costs a tenth.
inline constexpr std::size_t prefetched_from = std::size_t{1} << 18;

/// Asks for the memory some way beyond the `n` > 0 elements from `it`, if it is known where they
/// are. A processor's own prefetching stops while a strip is worked on in cache, and memory idles.
template <class It>
[[gnu::always_inline]] inline void prefetch_beyond([[maybe_unused]] const It& it,
                                                   [[maybe_unused]] std::size_t n) {
  if constexpr (has_footprint<It>) {
    const footprint memory = footprint_of(it);
    const std::ptrdiff_t sign = memory.step < 0 ? -1 : 1, size = sign * memory.step;
    const std::ptrdiff_t stride = std::max<std::ptrdiff_t>(size, simd::cache_line);
#pragma GCC unroll 4
    for (std::ptrdiff_t at = 0; at < size * static_cast<std::ptrdiff_t>(n); at += stride) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      simd::prefetch_ahead(reinterpret_cast<const void*>(memory.first),
                           sign * (at + 2 * simd::prefetch_distance));
    }
  }
}

/// The library has Op's lift on floats, by its vector form if it has one.
template <class Op, class E>
concept lift_is_compiled = builtin_operator<Op> && std::floating_point<widened_t<E>> &&
                           lifts<Op, E> && !lifts_by_index<Op, E> &&
                           std::same_as<partial_t<Op, E>, widened_t<E>>;

template <class Op, class C>
void lift_values(const C* from, C* to, std::size_t n);

/// The elements from an iterator on, each lifted by Op to a T, as a source of C, which borrows
/// this. `index` is that of the first.
template <class T, class C, class It, class Op = plus>
struct reader {
  using E = std::iter_value_t<It>;

  It first;
  std::uint64_t index = 0;

  operator source<C>() const {
    // Going through T changes no value of these.
    constexpr bool as_it_is =
        array_iterator<It> && convertible<E, C> &&
        (std::same_as<widened_t<E>, T> || (sizeof(E) <= sizeof(T) && sizeof(T) >= 4));
    if constexpr (as_it_is && !lifts<Op, E>) {
      return {detail::array_at(first)};
    } else if constexpr (as_it_is && lift_is_compiled<Op, E> && one_of<C, float, double>) {
      return {detail::array_at(first), {}, lift_values<Op, C>};
    } else {
      return {{}, *this};
    }
  }

  void operator()(std::size_t at, std::size_t count, C* to) const {
    for_each_run(advanced(first, at), count, [&](auto from, std::size_t done, std::size_t n) {
      if (at >= prefetched_from) detail::prefetch_beyond(from, n);
      for (std::size_t i = done; i < done + n; ++i, ++from) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
        to[i] = static_cast<C>(detail::lift_at<T, Op>(from, index + at + i));
      }
    });
  }
};

/// The same as a sink: each C is taken as a T, and lowered by Op.
template <class T, class C, class It, class Op = plus>
struct writer {
  using E = std::iter_value_t<It>;

  It first;
  bool in_place = false;

  operator sink<C>() const {
    // Going through T rounds these no more often.
    constexpr bool as_it_is =
        array_iterator<It> && convertible<E, C> && !lowers<Op, T> &&
        (integer<E> ? sizeof(E) <= sizeof(T)
                    : std::same_as<widened_t<E>, T> || std::same_as<E, float>);
    if constexpr (as_it_is) {
      return {detail::array_at(first), {}, in_place};
    } else {
      return {{}, *this, in_place};
    }
  }

  void operator()(std::size_t at, std::size_t count, const C* from) const {
    for_each_run(advanced(first, at), count, [&](auto to, std::size_t done, std::size_t n) {
      if (at >= prefetched_from) detail::prefetch_beyond(to, n);
      for (std::size_t i = done; i < done + n; ++i, ++to) {
        *to = detail::lower<E, Op>(static_cast<T>(from[i]));
      }
    });
  }
};

}  // namespace upsweep::detail
