// Square-root chunking: the values, and one sum for each run of about sqrt(n) of them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include <upsweep/detail/trees/batches.hpp>

namespace upsweep {

/// The calls of fenwick_tree, with O(sqrt n) queries and, for integers, O(1) updates. A float
/// update sums its chunk afresh, so it leaves no drift. A bad index throws std::out_of_range.
template <class T>
requires detail::integer<T> || std::floating_point<T>
class chunked_sums : public detail::batched_calls<chunked_sums<T>, T> {
 public:
  using value_type = T;

  chunked_sums() = default;

  /// `n` zeros.
  explicit chunked_sums(std::size_t n) : values_(n, T(0)) { rechunk(threads()); }

  /// O(n), in parallel.
  template <values_of<T> Values>
  chunked_sums(threads limit, const Values& values) : values_(detail::loaded<T>(limit, values)) {
    rechunk(limit);
  }
  template <values_of<T> Values>
  explicit chunked_sums(const Values& values) : chunked_sums(threads(), values) {}
  chunked_sums(std::initializer_list<T> values) : chunked_sums(threads(), values) {}

  // An assignment copies first, so that running out of memory changes nothing.
  chunked_sums(const chunked_sums&) = default;
  chunked_sums(chunked_sums&&) noexcept = default;
  chunked_sums& operator=(const chunked_sums& other) { return *this = chunked_sums(other); }
  chunked_sums& operator=(chunked_sums&&) noexcept = default;

  [[nodiscard]] std::size_t size() const { return values_.size(); }

  [[nodiscard]] T get(std::size_t i) const {
    detail::check_index(i, size());
    return values_[i];
  }

  [[nodiscard]] std::vector<T> values() const { return {values_.begin(), values_.end()}; }

  void add(std::size_t i, detail::delta_for<T> delta) { set(i, plus{}(get(i), T(delta))); }

  void set(std::size_t i, detail::value_for<T> given) {
    const T value = given;
    const T old = get(i);
    this->note_set(i, value);
    values_[i] = value;
    const std::size_t chunk = i >> shift_;
    sums_[chunk] = detail::integer<T>
                       ? plus{}(sums_[chunk], sum_type(detail::difference(value, old)))
                       : sum_of_chunk(chunk);
  }

  /// The sum of the first k values.
  [[nodiscard]] T prefix(std::size_t k) const { return range(0, k); }

  /// The sum of values [first, last).
  [[nodiscard]] T range(std::size_t first, std::size_t last) const {
    detail::check_range(first, last, size());
    const std::size_t from = chunks_before(first);
    const std::size_t to = last >> shift_;
    if (from > to) return static_cast<T>(sum(values_, first, last));
    const sum_type head = plus{}(sum(values_, first, start(from)), sum(sums_, from, to));
    return static_cast<T>(plus{}(head, sum(values_, start(to), last)));
  }

  /// The least i with prefix(i + 1) > mass, or size(). Values must not be negative.
  [[nodiscard]] std::size_t upper_bound(detail::mass_for<T> bound) const {
    if (bound.below_all) return 0;
    const T mass = bound;
    // The very additions that prefix() makes, so the two agree to the bit.
    sum_type passed = 0;
    const auto exceeds = [&](sum_type more) { return static_cast<T>(plus{}(passed, more)) > mass; };
    std::size_t chunk = 0;
    for (; chunk < sums_.size() && !exceeds(sums_[chunk]); ++chunk) {
      passed = plus{}(passed, sums_[chunk]);
    }
    sum_type within = 0;
    for (std::size_t i = start(chunk); i < size(); ++i) {
      within = plus{}(within, sum_type(values_[i]));
      if (exceeds(within)) return i;
    }
    return size();
  }

 private:
  // A run of sqrt(n) float additions would lose several digits.
  using sum_type = std::conditional_t<std::same_as<T, float>, double, T>;

  template <class Terms>
  static sum_type sum(const Terms& terms, std::size_t first, std::size_t last) {
    return detail::sum_in_order(terms.data() + first, last - first);
  }

  std::size_t start(std::size_t chunk) const { return chunk << shift_; }
  std::size_t chunks_before(std::size_t i) const { return (i + start(1) - 1) >> shift_; }

  sum_type sum_of_chunk(std::size_t chunk) const {
    return sum(values_, start(chunk), std::min(size(), start(chunk + 1)));
  }

  void rechunk(threads limit) {
    shift_ = std::bit_width(size()) / 2;
    sums_.resize(chunks_before(size()));
    const std::size_t grain = chunks_before(detail::sweep_grain);
    parallel::for_ranges(limit, sums_.size(), grain, [&](std::size_t first, std::size_t last) {
      for (; first < last; ++first) sums_[first] = sum_of_chunk(first);
    });
  }

  detail::node_vector<T> values_;
  std::vector<sum_type> sums_;
  std::size_t shift_ = 0;
};

template <std::ranges::range Values>
chunked_sums(const Values&) -> chunked_sums<std::ranges::range_value_t<Values>>;
template <std::ranges::range Values>
chunked_sums(threads, const Values&) -> chunked_sums<std::ranges::range_value_t<Values>>;

}  // namespace upsweep
