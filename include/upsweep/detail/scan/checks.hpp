// What is checked about an input and an output before anything is written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>

#include <upsweep/detail/memory/overlap.hpp>
#include <upsweep/detail/memory/runs.hpp>
#include <upsweep/parallel/threads.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep::detail {

/// Throws std::invalid_argument, with "upsweep: " before `cause`.
[[noreturn]] void refuse(const char* cause);
/// Throws std::invalid_argument, saying that `what` has `size` elements and needs `needed`.
[[noreturn]] void refuse_size(const char* what, std::size_t size, std::size_t needed);
[[noreturn]] void refuse_overlap();

/// `it` advanced by an unsigned count.
template <class It>
It advanced(It it, std::size_t count) {
  return it + static_cast<std::iter_difference_t<It>>(count);
}

/// The contiguous memory behind an iterator: element i is `step * i` bytes after `first`.
struct footprint {
  std::uintptr_t first;
  std::ptrdiff_t step;

  /// The bytes of the first `n` elements, for n > 0.
  [[nodiscard]] byte_range bytes(std::size_t n) const {
    return step > 0 ? byte_range{first, step * n} : byte_range{first + step * (n - 1), -step * n};
  }
};

template <class It>
inline constexpr bool is_reverse_iterator = false;
template <class It>
inline constexpr bool is_reverse_iterator<std::reverse_iterator<It>> = true;

template <class It>
inline constexpr bool is_transform_iterator = false;
template <class It, class F>
inline constexpr bool is_transform_iterator<transform_iterator<It, F>> = true;

/// The footprint of a dereferenceable iterator, or nullptr if it has none.
template <class It>
auto footprint_of(It it) {
  if constexpr (std::contiguous_iterator<It>) {
    return footprint{reinterpret_cast<std::uintptr_t>(std::to_address(it)),
                     sizeof(std::iter_value_t<It>)};
  } else if constexpr (is_reverse_iterator<It>) {
    auto memory = footprint_of(it.base() - 1);
    if constexpr (std::is_class_v<decltype(memory)>) memory.step = -memory.step;
    return memory;
  } else if constexpr (is_transform_iterator<It>) {
    return footprint_of(it.base());
  } else {
    return nullptr;
  }
}

template <class It>
concept has_footprint = std::is_class_v<decltype(footprint_of(std::declval<It>()))>;

template <class It>
std::uintptr_t address_of(const It& it) {
  return reinterpret_cast<std::uintptr_t>(std::addressof(*it));
}

/// Whether one of the `n` > 0 elements from `it` is at `p` or `q`. Only a range of no known form is
/// walked.
template <class It>
bool holds_either(It it, std::size_t n, std::uintptr_t p, std::uintptr_t q) {
  bool found = false;
  if constexpr (std::contiguous_iterator<It>) {
    constexpr std::size_t size = sizeof(std::iter_value_t<It>);
    for (const std::uintptr_t offset : {p - address_of(it), q - address_of(it)}) {
      found = found || (offset < n * size && offset % size == 0);
    }
  } else if constexpr (is_reverse_iterator<It>) {
    found = holds_either(advanced(it, n).base(), n, p, q);
  } else if constexpr (deque_iterator<It>) {
    for_each_run(it, n, [&](auto first, std::size_t, std::size_t count) {
      found |= holds_either(first, count, p, q);
    });
  } else {
    if constexpr (requires {
                    requires std::contiguous_iterator<std::decay_t<decltype(it.base())>>;
                  }) {
      // A view of one member of each element of an array.
      const auto offset = [](It at) {
        return address_of(at) - reinterpret_cast<std::uintptr_t>(std::to_address(at.base()));
      };
      const It last = advanced(it, n - 1);
      const std::uintptr_t member = offset(it);
      if (member < sizeof(*it.base()) && offset(last) == member &&
          last.base() - it.base() == last - it) {
        return holds_either(it.base(), n, p - member, q - member);
      }
    }
    std::uintptr_t matches = 0;  // no branch, so that the loop vectorises
    for (; n > 0; --n, ++it) matches += (address_of(it) == p) + (address_of(it) == q);
    found = matches > 0;
  }
  return found;
}

/// How two ranges of any sizes overlap. With `same_start`, they hold the same element at each index
/// that both have.
template <input_array First, input_array Second>
[[gnu::flatten]] overlap overlap_of(First& first, Second& second) {
  using A = begin_t<First>;
  using B = begin_t<Second>;
  using T = std::iter_value_t<A>;
  using U = std::iter_value_t<B>;
  const auto [a, n] = span_of(first);
  const auto [b, m] = span_of(second);
  if (n == 0 || m == 0) return overlap::apart;
  if constexpr (has_footprint<A> && has_footprint<B>) {
    const footprint p = footprint_of(a);
    const footprint q = footprint_of(b);
    if (apart(p.bytes(n), q.bytes(m))) return overlap::apart;
    const bool in_step = p.step == q.step || (n == 1 && m == 1);
    return p.first == q.first && in_step ? overlap::same_start : overlap::partial;
  } else if constexpr (!std::is_lvalue_reference_v<std::iter_reference_t<A>> ||
                       !std::is_lvalue_reference_v<std::iter_reference_t<B>>) {
    return overlap::unknown;
  } else {
    const auto at = [](auto it, std::size_t i) { return address_of(advanced(it, i)); };
    if (at(a, 0) == at(b, 0)) {
      const std::size_t last = std::min(n, m) - 1;
      return at(a, last) == at(b, last) ? overlap::same_start : overlap::partial;
    }
    // Numbers of two types are different objects, which spares the walk.
    if (std::is_arithmetic_v<T> && std::is_arithmetic_v<U> && !std::is_same_v<T, U>) {
      return overlap::apart;
    }
    // Parts of one deque, say: if they overlap, one holds an end of the other.
    const bool meet =
        holds_either(a, n, at(b, 0), at(b, m - 1)) || holds_either(b, m, at(a, 0), at(a, n - 1));
    return meet ? overlap::partial : overlap::apart;
  }
}

/// Throws std::invalid_argument with `cause` if the ranges are seen to share an element.
template <class A, class B>
void check_apart(A& a, B& b, const char* cause) {
  const overlap found = detail::overlap_of(a, b);
  if (found == overlap::same_start || found == overlap::partial) refuse(cause);
}

/// Whether `out` may be `in` itself. Throws std::invalid_argument if they overlap in part.
template <class In, class Out>
bool check_same_start_or_apart(In& in, Out& out) {
  const overlap found = detail::overlap_of(in, out);
  if (found == overlap::partial) refuse_overlap();
  return found != overlap::apart;
}

/// Checks that `out` can take the scan of `in`, and returns their size.
template <input_array In, output_array Out>
std::size_t checked_size(In& in, Out& out) {
  const auto n = static_cast<std::size_t>(std::ranges::size(in));
  const auto room = static_cast<std::size_t>(std::ranges::size(out));
  if (room != n) refuse_size("the output", room, n);
  check_same_start_or_apart(in, out);
  return n;
}

/// `limit`, or one thread where elements may share storage, as those of std::vector<bool> do.
template <class Out>
threads writers_of(threads limit) {
  return std::is_lvalue_reference_v<std::iter_reference_t<Out>> ? limit : threads(1);
}

}  // namespace upsweep::detail
