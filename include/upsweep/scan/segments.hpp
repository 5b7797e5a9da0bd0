// The three ways to say where segments start. Each borrows a named range, and keeps a temporary.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/scan/segments/table.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep {
namespace detail {

template <class R>
struct by_offsets {
  R starts;
};

template <class R>
struct by_flags {
  R marks;

  const unsigned char* heads(std::size_t first, std::size_t count, unsigned char* room) const {
    using flag = std::ranges::range_value_t<R>;
    const auto from = advanced(std::ranges::begin(marks), first);
    if constexpr (std::contiguous_iterator<std::remove_const_t<decltype(from)>> &&
                  std::integral<flag> && sizeof(flag) == 1) {
      return reinterpret_cast<const unsigned char*>(std::to_address(from));
    } else {
      for (std::size_t i = 0; i < count; ++i) room[i] = static_cast<bool>(*advanced(from, i));
      return room;
    }
  }
};

template <class R, class Equal>
struct by_keys {
  R marks;
  Equal equal;

  const unsigned char* heads(std::size_t first, std::size_t count, unsigned char* room) const {
    const auto keys = std::ranges::begin(marks);
    const auto differs = [&](std::size_t i) {
      return !std::invoke(equal, *advanced(keys, first + i - 1), *advanced(keys, first + i));
    };
    room[0] = first == 0 || differs(0);
    std::size_t i = 1;
    // Prefetching and unrolling save a third of the time on numbers.
    if constexpr (std::ranges::contiguous_range<const R> &&
                  std::is_arithmetic_v<std::ranges::range_value_t<R>>) {
      for (constexpr std::size_t group = 8; i + group <= count; i += group) {
        simd::prefetch_ahead(std::to_address(keys) + first + i);
#pragma GCC unroll 8
        for (std::size_t k = 0; k < group; ++k) room[i + k] = differs(i + k);
      }
    }
    for (; i < count; ++i) room[i] = differs(i);
    return room;
  }
};

template <class S>
concept marked_segments = requires(const S& segments) {
  segments.heads(0, 0, nullptr);
};

template <class S>
inline constexpr bool offset_segments = false;
template <class R>
inline constexpr bool offset_segments<by_offsets<R>> = true;

template <marked_segments S>
segment_table table_of(threads limit, const S& segments) {
  return {limit, static_cast<std::size_t>(std::ranges::size(segments.marks)),
          [&](std::size_t first, std::size_t count, unsigned char* room) {
            return segments.heads(first, count, room);
          }};
}

}  // namespace detail

/// What offsets(), head_flags() and equal_keys() return.
template <class S>
concept segments_description = detail::offset_segments<S> || detail::marked_segments<S>;

/// Segment k is the elements from starts[k] up to starts[k + 1], and may be empty. The starts must
/// rise from 0 to the number of elements.
template <detail::integer_array R>
detail::by_offsets<R> offsets(R&& starts) {
  return {std::forward<R>(starts)};
}

/// A segment starts at the first element, and at each whose flag is true or not zero.
template <input_array R>
requires std::constructible_from<bool, std::ranges::range_reference_t<R>>
auto head_flags(R&& flags) { return detail::by_flags<R>{std::forward<R>(flags)}; }

/// A segment is a run of elements whose neighbouring keys are `equal`, which may be called from
/// several threads at once.
template <input_array R, class Equal = std::equal_to<>>
requires std::indirect_binary_predicate<Equal, std::ranges::iterator_t<R>,
                                        std::ranges::iterator_t<R>>
auto equal_keys(R&& keys, Equal equal = {}) {
  return detail::by_keys<R, Equal>{std::forward<R>(keys), std::move(equal)};
}

/// The offsets that head flags or keys describe: one for each segment, and then the number of
/// elements. Reads them once.
template <detail::marked_segments S>
[[nodiscard]] std::vector<std::size_t> segment_starts(threads limit, const S& segments) {
  const detail::segment_table table = detail::table_of(limit, segments);
  std::vector<std::size_t> starts(table.size() + 1);
  table.read(0, starts.size(), starts.data());
  return starts;
}

template <detail::marked_segments S>
[[nodiscard]] std::vector<std::size_t> segment_starts(const S& segments) {
  return upsweep::segment_starts(threads(), segments);
}

}  // namespace upsweep
