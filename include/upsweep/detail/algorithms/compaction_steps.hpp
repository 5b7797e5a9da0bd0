// What one thread does to one chunk, for the calls of compaction.hpp.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/parallel/blocked_scan.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/simd/copy.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {

/// Elements that a thread takes at a time. With its buffer, they fit a level 2 cache.
template <class T>
inline constexpr std::size_t moving_chunk = std::clamp<std::size_t>(chunk_bytes / sizeof(T), 64,
                                                                    32768);

/// Whether to copy every element, kept or not, in place of a branch that may be mispredicted.
template <class T>
concept cheap_to_copy = std::is_trivially_copyable_v<T> && sizeof(T) <= 32 &&
                        std::is_default_constructible_v<T>&& std::is_copy_assignable_v<T>;

// Twice the size at which a scan bypasses the cache, since only a part is kept.
inline constexpr std::size_t least_streamed_input = std::size_t{32} << 20;

/// Calls `visit(it, passes)` on each of `n` elements, a cache line at a time.
template <class In, class Predicate, class Visit>
void test_each(In in, std::size_t n, const Predicate& predicate, Visit visit) {
  constexpr std::size_t line =
      std::clamp<std::size_t>(simd::cache_line / sizeof(std::iter_value_t<In>), 1, 16);
  for (; n >= line; n -= line) {
    if constexpr (std::contiguous_iterator<In>) simd::prefetch_ahead(std::to_address(in));
#ifndef __CUDACC__  // nvcc warns of it
#pragma GCC unroll 16
#endif
    for (std::size_t i = 0; i < line; ++i, ++in) {
      visit(in, static_cast<bool>(std::invoke(predicate, *in)));
    }
  }
  for (; n > 0; --n, ++in) visit(in, static_cast<bool>(std::invoke(predicate, *in)));
}

/// One thread's buffer of the elements that passed.
template <class T>
class kept_elements {
 public:
  explicit kept_elements(std::size_t most) {
    if constexpr (cheap_to_copy<T>) values_.reset(new T[most]);
  }

  template <class In, class Predicate>
  std::size_t select(In in, std::size_t n, const Predicate& predicate) {
    if constexpr (cheap_to_copy<T>) {
      T* to = values_.get();
      test_each(in, n, predicate, [&to](const In& it, bool passes) {
        *to = *it;
        to += passes ? 1 : 0;
      });
      return static_cast<std::size_t>(to - values_.get());
    } else {
      values_.clear();
      test_each(in, n, predicate, [this](const In& it, bool passes) {
        if (passes) values_.push_back(*it);
      });
      return values_.size();
    }
  }

  template <class Out>
  void write(Out out, std::size_t count, bool bypass_cache) {
    if (count == 0) return;
    if constexpr (cheap_to_copy<T> && std::contiguous_iterator<Out> &&
                  std::same_as<std::iter_value_t<Out>, T>) {
      if (bypass_cache) {
        simd::copy_lines(std::to_address(out), values_.get(), count * sizeof(T), true);
        return simd::finish_streaming();
      }
      std::copy_n(values_.get(), count, std::to_address(out));
    } else {
      for (std::size_t i = 0; i < count; ++i, ++out) *out = std::move(values_[i]);
    }
  }

 private:
  std::conditional_t<cheap_to_copy<T>, std::unique_ptr<T[]>, std::vector<T>> values_;
};

/// copy_if() into an output that may be too short. Each chunk that keeps anything notes a bit for
/// each of its elements, until the total is known to fit.
template <class In, class Out, class Predicate>
std::size_t copy_if_room(threads limit, iterator_span<In> in, iterator_span<Out> out, bool in_place,
                         const Predicate& predicate) {
  constexpr std::size_t chunk = moving_chunk<std::iter_value_t<In>>;
  static constexpr std::size_t word_bits = 64;
  std::vector<std::vector<std::uint64_t>> masks(in.size() / chunk + 1);
  std::vector<std::size_t> places(masks.size() + 1);
  parallel::for_ranges(limit, in.size(), chunk, [&](std::size_t first, std::size_t last) {
    std::vector<std::uint64_t> words((last - first + word_bits - 1) / word_bits);
    std::size_t count = 0;
    for (std::size_t k = 0, at = first; at < last; ++k, at += word_bits) {
      const std::size_t n = std::min(word_bits, last - at);
      std::uint64_t word = 0;
      test_each(advanced(in.begin(), at), n, predicate, [&word](const In&, bool passes) {
        word = word >> 1 | std::uint64_t{passes} << (word_bits - 1);
      });
      words[k] = word >> (word_bits - n);
      count += static_cast<std::size_t>(std::popcount(word));
    }
    places[first / chunk + 1] = count;
    if (count > 0) masks[first / chunk] = std::move(words);
  });
  std::partial_sum(places.begin(), places.end(), places.begin());
  if (places.back() > out.size()) refuse_size("the output", out.size(), places.back());

  limit = in_place ? threads(1) : writers_of<Out>(limit);
  parallel::for_ranges(limit, masks.size(), 1, [&](std::size_t k, std::size_t) {
    Out to = advanced(out.begin(), places[k]);
    std::size_t at = k * chunk;
    for (std::uint64_t word : masks[k]) {
      for (; word != 0; word &= word - 1, ++to)
        *to = *advanced(in.begin(), at + std::countr_zero(word));
      at += word_bits;
    }
  });
  return places.back();
}

/// Each element's result, and where each chunk's two parts go.
struct partition_plan {
  template <class In, class Predicate>
  partition_plan(threads limit, In in, std::size_t n, const Predicate& predicate)
      : chunk(moving_chunk<std::iter_value_t<In>>),
        passes(new bool[n]),
        passed_before((n + chunk - 1) / chunk + 1) {
    parallel::for_ranges(limit, n, chunk, [&](std::size_t first, std::size_t last) {
      bool* const results = passes.get();
      std::size_t i = first;
      std::size_t count = 0;
      test_each(advanced(in, first), last - first, predicate, [&](const In&, bool result) {
        results[i++] = result;
        count += result ? 1 : 0;
      });
      passed_before[first / chunk + 1] = count;
    });
    std::partial_sum(passed_before.begin(), passed_before.end(), passed_before.begin());
  }

  /// Assigns the elements of the chunk [first, last), which `from` points to, to their places.
  template <class In, class Out>
  void place(In from, std::size_t first, std::size_t last, Out out) const {
    std::size_t front = passed_before[first / chunk];
    std::size_t back = passed_before.back() + (first - front);
    for (const bool *it = &passes[first], *end = it + (last - first); it != end; ++it, ++from) {
      const std::size_t passed = *it ? 1 : 0;
      *advanced(out, back + ((front - back) & -passed)) = *from;  // no branch to mispredict
      front += passed;
      back += 1 - passed;
    }
  }

  std::size_t chunk;
  std::unique_ptr<bool[]> passes;
  std::vector<std::size_t> passed_before;
};

}  // namespace upsweep::detail
