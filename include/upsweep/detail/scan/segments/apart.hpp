// Overlap checks for two ranges of any sizes.
#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <type_traits>

#include <upsweep/detail/scan/checks.hpp>

namespace upsweep::detail {

enum class overlap { none, same_start, partial, unknown };

template <class A, class B>
overlap overlap_of(A& first_range, B& second_range) {
  const auto a = span_of(first_range);
  const auto b = span_of(second_range);
  if (a.size() == 0 || b.size() == 0) return overlap::none;
  const auto p = footprint_of(a.begin());
  const auto q = footprint_of(b.begin());
  if constexpr (std::is_class_v<decltype(p)> && std::is_class_v<decltype(q)>) {
    if (p.low(a.size()) >= q.high(b.size()) || q.low(b.size()) >= p.high(a.size())) {
      return overlap::none;
    }
    return p.first == q.first && p.step == q.step ? overlap::same_start : overlap::partial;
  } else if constexpr (std::is_lvalue_reference_v<decltype(*a.begin())> &&
                       std::is_lvalue_reference_v<decltype(*b.begin())>) {
    // Parts of one deque, say: if they overlap, one holds an end of the other.
    const auto at = [](const auto& range, std::size_t i) -> const void* {
      return std::addressof(*advanced(range.begin(), i));
    };
    const auto holds_an_end = [&](const auto& outer, const auto& inner) {
      const void* front = at(inner, 0);
      const void* back = at(inner, inner.size() - 1);
      for (const auto& value : outer) {
        if (std::addressof(value) == front || std::addressof(value) == back) return true;
      }
      return false;
    };
    if (at(a, 0) == at(b, 0)) return overlap::same_start;
    return holds_an_end(a, b) || holds_an_end(b, a) ? overlap::partial : overlap::none;
  } else {
    return overlap::unknown;
  }
}

/// Throws std::invalid_argument with `cause` if the ranges are seen to share an element.
template <class A, class B>
void check_apart(A& a, B& b, const char* cause) {
  const overlap found = overlap_of(a, b);
  if (found == overlap::same_start || found == overlap::partial) refuse(cause);
}

/// Whether `out` may be `in` itself. Throws std::invalid_argument if they overlap in part.
template <class In, class Out>
bool check_same_start_or_apart(In& in, Out& out) {
  const overlap found = overlap_of(in, out);
  if (found == overlap::partial) refuse_overlap();
  return found != overlap::none;
}

}  // namespace upsweep::detail
