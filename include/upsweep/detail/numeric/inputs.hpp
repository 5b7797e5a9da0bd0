// The values that a call of upsweep::numeric combines. An input is read once, in sequence, by
// empty(), take() and pop(). One that is `indexable` is also a range: all().
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <type_traits>
#include <utility>

#include <upsweep/detail/operators/calculation.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep::detail::numeric {

/// As little as the standard's loops ask, which leaves out containers and numbers.
template <class It>
concept iterator = requires(It it) {
  *it;
  ++it;
};

/// Going through the elements runs none of the caller's code.
template <class It>
inline constexpr bool library_iterator = std::contiguous_iterator<It> || deque_iterator<It>;
template <class It>
inline constexpr bool library_iterator<std::reverse_iterator<It>> = library_iterator<It>;

/// Random access, and no element is volatile, which would need each access to be made in its turn.
template <class It>
concept any_order = std::random_access_iterator<It> &&
    !std::is_volatile_v<std::remove_reference_t<std::iter_reference_t<It>>>;

/// Any element can be read, and read again.
template <class It>
concept rereadable = any_order<It> &&(!std::is_rvalue_reference_v<std::iter_reference_t<It>> ||
                                      std::is_trivially_copyable_v<std::iter_value_t<It>>);

template <class It>
using read_t = decltype(*std::declval<It&>());

/// f(*it), for each `it` from `at` up to `last`.
template <class It, class F = std::identity>
struct input {
  static_assert(std::invocable<F&, read_t<It>>,
                "upsweep: the transform must take one element. It comes after the operator");

  using reference = std::invoke_result_t<F&, read_t<It>>;
  static constexpr bool as_given = std::same_as<F, std::identity>;
  using value_type =
      std::conditional_t<as_given, std::iter_value_t<It>, std::remove_cvref_t<reference>>;
  static constexpr bool indexable = rereadable<It> && std::invocable<const F&, read_t<It>>;
  static constexpr bool unseen = as_given && library_iterator<It>;

  It at;
  It last;
  F f = {};

  [[nodiscard]] constexpr bool empty() { return !(at != last); }
  constexpr void pop() { ++at; }

  /// Returns `use(value)`, so that a temporary behind the value lives long enough.
  template <class Use>
  constexpr auto take(const Use& use) {
    return use(std::invoke(f, *at));
  }

  /// The elements before their transform.
  [[nodiscard]] auto elements() const {
    return iterator_span<It>{at, static_cast<std::size_t>(last - at)};
  }

  [[nodiscard]] auto all() const {
    if constexpr (as_given) {
      return elements();
    } else {
      return upsweep::transformed(elements(), std::cref(f));
    }
  }
};

/// As much of a counting iterator as transform_iterator needs.
struct position {
  using difference_type = std::ptrdiff_t;
  std::ptrdiff_t index = 0;

  std::ptrdiff_t operator*() const { return index; }
  std::ptrdiff_t operator[](std::ptrdiff_t n) const { return index + n; }
  friend position operator+(position it, std::ptrdiff_t n) { return {it.index + n}; }
  friend std::ptrdiff_t operator-(position a, position b) { return a.index - b.index; }
  friend bool operator==(position, position) = default;
};

/// f(*it, *other), as the two go in step.
template <class It, class Other, class F>
struct paired_input {
  static_assert(iterator<Other>,
                "upsweep: the second range must be given by an iterator: pass y.begin(). With one "
                "range, pass the initial value, the operator and the transform");
  static_assert(std::invocable<F&, read_t<It>, read_t<Other>>,
                "upsweep: the transform must take an element of each range. It comes after the "
                "operator");

  using reference = std::invoke_result_t<F&, read_t<It>, read_t<Other>>;
  using value_type = std::remove_cvref_t<reference>;
  static constexpr bool indexable =
      rereadable<It> && rereadable<Other> && std::invocable<const F&, read_t<It>, read_t<Other>>;
  static constexpr bool unseen = library_iterator<It> && library_iterator<Other> &&
                                 scalar<std::iter_value_t<It>> &&
                                 scalar<std::iter_value_t<Other>> && builtin_on<F, value_type>;

  It at;
  It last;
  Other other;
  F f;

  [[nodiscard]] constexpr bool empty() { return !(at != last); }
  constexpr void pop() {
    ++at;
    ++other;
  }

  template <class Use>
  constexpr auto take(const Use& use) {
    return use(std::invoke(f, *at, *other));
  }

  [[nodiscard]] auto all() const {
    const auto value = [a = at, b = other, &of = f](std::ptrdiff_t i) -> value_type {
      return std::invoke(of, *advanced(a, i), *advanced(b, i));
    };
    return indexed_view<decltype(value)>{value, static_cast<std::size_t>(last - at)};
  }

 private:
  template <class Value>
  struct indexed_view {
    using iterator = transform_iterator<position, Value>;

    Value value;
    std::size_t count;

    [[nodiscard]] iterator begin() const { return {position{}, &value}; }
    [[nodiscard]] iterator end() const { return advanced(begin(), count); }
    [[nodiscard]] std::size_t size() const { return count; }
  };
};

}  // namespace upsweep::detail::numeric
