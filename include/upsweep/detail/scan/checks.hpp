// What is checked about an input and an output before anything is written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>

#include <upsweep/parallel/threads.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep::detail {

/// Throws std::invalid_argument, with "upsweep: " before `cause`.
[[noreturn]] void refuse(const char* cause);
/// Throws std::invalid_argument, saying that `what` has `size` elements and needs `needed`.
[[noreturn]] void refuse_size(const char* what, std::size_t size, std::size_t needed);
[[noreturn]] void refuse_overlap();

/// The contiguous memory behind an iterator: element i is `step * i` bytes after `first`.
struct footprint {
  std::uintptr_t first;
  std::ptrdiff_t step;

  [[nodiscard]] std::uintptr_t low(std::size_t n) const {
    return step > 0 ? first : first + step * (n - 1);
  }
  [[nodiscard]] std::uintptr_t high(std::size_t n) const {
    return step > 0 ? first + step * n : first - step;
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

/// Throws unless `n` inputs and `n` outputs are apart, or the same elements in the same sequence.
template <class In, class Out>
void check_overlap(In in, Out out, std::size_t n) {
  if (n == 0) return;
  const auto a = footprint_of(in);
  const auto b = footprint_of(out);
  if constexpr (std::is_class_v<decltype(a)> && std::is_class_v<decltype(b)>) {
    const bool meet = a.low(n) < b.high(n) && b.low(n) < a.high(n);
    if (meet && (a.first != b.first || (a.step != b.step && n > 1))) refuse_overlap();
  } else if constexpr (std::is_lvalue_reference_v<std::iter_reference_t<In>> &&
                       std::is_lvalue_reference_v<std::iter_reference_t<Out>> &&
                       std::is_same_v<std::iter_value_t<In>, std::iter_value_t<Out>>) {
    // Parts of one deque, say: if they overlap, one holds the other's first or last element.
    const auto* in_first = std::addressof(*in);
    const auto* out_first = std::addressof(*out);
    const auto* out_last = std::addressof(out[static_cast<std::iter_difference_t<Out>>(n - 1)]);
    for (std::size_t i = 0; i < n; ++i, ++in, ++out) {
      const auto* at = std::addressof(*in);
      const auto* to = std::addressof(*out);
      if (at != to && (at == out_first || at == out_last || to == in_first)) refuse_overlap();
    }
  }
}

/// Checks that `out` can take the scan of `in`, and returns their size.
template <input_array In, output_array Out>
std::size_t checked_size(In& in, Out& out) {
  const auto n = static_cast<std::size_t>(std::ranges::size(in));
  const auto room = static_cast<std::size_t>(std::ranges::size(out));
  if (room != n) refuse_size("the output", room, n);
  check_overlap(std::ranges::begin(in), std::ranges::begin(out), n);
  return n;
}

/// `limit`, or one thread where elements may share storage, as those of std::vector<bool> do.
template <class Out>
threads writers_of(threads limit) {
  return std::is_lvalue_reference_v<std::iter_reference_t<Out>> ? limit : threads(1);
}

/// `it` advanced by an unsigned count.
template <class It>
It advanced(It it, std::size_t count) {
  return it + static_cast<std::iter_difference_t<It>>(count);
}

}  // namespace upsweep::detail
