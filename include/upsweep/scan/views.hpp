// Views that make any scan a reverse scan, or a scan of transformed input.
#pragma once

#include <compare>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

namespace upsweep {

/// What upsweep reads: a sized random-access range.
template <class R>
concept input_array = std::ranges::random_access_range<R> && std::ranges::sized_range<R>;

/// What upsweep writes: a sized random-access range whose elements can be assigned.
template <class R>
concept output_array = input_array<R> &&
    requires(std::ranges::iterator_t<R> it, std::ranges::range_value_t<R> value) {
  *it = std::move(value);
  requires !std::same_as<decltype(*it), decltype(value)>;  // not a temporary
};

namespace detail {

template <std::random_access_iterator It>
struct iterator_span {
  It first;
  std::size_t count;

  [[nodiscard]] It begin() const { return first; }
  [[nodiscard]] It end() const { return first + static_cast<std::iter_difference_t<It>>(count); }
  [[nodiscard]] std::size_t size() const { return count; }
};

template <class It, class F>
class transform_iterator {
 public:
  using value_type = std::remove_cvref_t<std::invoke_result_t<const F&, std::iter_reference_t<It>>>;
  using difference_type = std::iter_difference_t<It>;
  using iterator_concept = std::random_access_iterator_tag;
  using self = transform_iterator;

  transform_iterator() = default;
  transform_iterator(It base, const F* f) : base_(base), f_(f) {}

  [[nodiscard]] It base() const { return base_; }
  value_type operator*() const { return std::invoke(*f_, *base_); }
  value_type operator[](difference_type n) const { return std::invoke(*f_, base_[n]); }

  self& operator+=(difference_type n) { return *this = *this + n; }
  self& operator-=(difference_type n) { return *this += -n; }
  self& operator++() { return *this += 1; }
  self& operator--() { return *this -= 1; }
  self operator++(int) { return std::exchange(*this, *this + 1); }
  self operator--(int) { return std::exchange(*this, *this - 1); }
  friend self operator+(self it, difference_type n) { return {it.base_ + n, it.f_}; }
  friend self operator+(difference_type n, self it) { return it + n; }
  friend self operator-(self it, difference_type n) { return it + -n; }
  friend difference_type operator-(self a, self b) { return a.base_ - b.base_; }
  friend bool operator==(self a, self b) { return a.base_ == b.base_; }
  friend std::strong_ordering operator<=>(self a, self b) { return a - b <=> difference_type{}; }

 private:
  It base_{};
  const F* f_ = nullptr;
};

template <class Base, class F>
struct transform_view {
  using iterator = transform_iterator<std::ranges::iterator_t<const Base>, F>;

  Base base;
  F f;

  [[nodiscard]] iterator begin() const { return {base.begin(), std::addressof(f)}; }
  [[nodiscard]] iterator end() const { return {base.end(), std::addressof(f)}; }
  [[nodiscard]] std::size_t size() const { return base.size(); }
};

/// A vector of Eigen's with no gaps, whose iterators do not say so.
template <class V>
concept eigen_contiguous_vector = std::remove_cvref_t<V>::IsVectorAtCompileTime != 0 &&
                                  std::remove_cvref_t<V>::InnerStrideAtCompileTime == 1 &&
                                  requires(V& vector) {
  vector.data();
};

/// The iterator by which upsweep goes through `range`.
template <class R>
auto begin_of(R& range) {
  if constexpr (eigen_contiguous_vector<R>) {
    return range.data();
  } else {
    return std::ranges::begin(range);
  }
}

template <class R>
using begin_t = decltype(detail::begin_of(std::declval<R&>()));

template <class R>
auto span_of(R& range) {
  return iterator_span<begin_t<R>>{detail::begin_of(range),
                                   static_cast<std::size_t>(std::ranges::size(range))};
}

}  // namespace detail
}  // namespace upsweep

template <class It>
inline constexpr bool std::ranges::enable_borrowed_range<upsweep::detail::iterator_span<It>> = true;

namespace upsweep {

/// `range` from its last element to its first. `inclusive_scan(reversed(x), reversed(y))` is a
/// reverse scan: y[i] combines x[n-1], x[n-2], ..., x[i], in that order.
template <input_array R>
requires std::ranges::borrowed_range<R>
auto reversed(R&& range) {
  const auto forwards = detail::span_of(range);
  const auto first = std::make_reverse_iterator(forwards.end());
  return detail::iterator_span<std::remove_const_t<decltype(first)>>{first, forwards.size()};
}

/// `f` of each element of `range`, computed as it is read. `f` may be called from several threads
/// at once, and more than once for an element.
template <input_array R, std::invocable<std::ranges::range_reference_t<R>> F>
requires std::ranges::borrowed_range<R>
auto transformed(R&& range, F f) {
  return detail::transform_view<decltype(detail::span_of(range)), F>{detail::span_of(range),
                                                                     std::move(f)};
}

// A transformed view holds its function, so these take it along.

template <class Base, class G, class F>
auto transformed(detail::transform_view<Base, G>&& view, F f) {
  return detail::transform_view<detail::transform_view<Base, G>, F>{std::move(view), std::move(f)};
}

template <class Base, class F>
auto reversed(detail::transform_view<Base, F>&& view) {
  return transformed(reversed(std::move(view.base)), std::move(view.f));
}

}  // namespace upsweep
