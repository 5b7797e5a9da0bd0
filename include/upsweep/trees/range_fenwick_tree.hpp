// Adding to a whole range, and summing a range, both in O(log n).
#pragma once

#include <cstddef>
#include <initializer_list>

#include <upsweep/detail/trees/fenwick_array.hpp>
#include <upsweep/operators/small_matrix.hpp>

namespace upsweep {

/// Adding d to every value from i on raises prefix(k) by d * (k - i), a line in k, so this is a
/// Fenwick tree of lines. Those terms cancel exactly only in wrapping arithmetic, so it takes
/// integers alone. Each call is O(log n). A bad index throws std::out_of_range.
template <detail::integer T>
class range_fenwick_tree {
 public:
  using value_type = T;

  range_fenwick_tree() = default;

  /// `n` zeros.
  explicit range_fenwick_tree(std::size_t n) : lines_(n, plus{}, line{}) {}

  /// O(n), in parallel.
  template <values_of<T> Values>
  range_fenwick_tree(threads limit, const Values& values)
      : lines_(limit,
               transformed(values,
                           [](const auto& value) {
                             return line{0, detail::stored<T>(value)};
                           }),
               plus{}) {}
  template <values_of<T> Values>
  explicit range_fenwick_tree(const Values& values) : range_fenwick_tree(threads(), values) {}
  range_fenwick_tree(std::initializer_list<T> values) : range_fenwick_tree(threads(), values) {}

  [[nodiscard]] std::size_t size() const { return lines_.size(); }

  /// Adds `delta` to each of values [first, last).
  void add(std::size_t first, std::size_t last, detail::delta_for<T> delta) {
    detail::check_range(first, last, size());
    add_from(first, delta);
    add_from(last, detail::difference<T>(0, delta));
  }

  void add(std::size_t i, detail::delta_for<T> delta) {
    detail::check_index(i, size());
    lines_.add(i, {0, delta});
  }
  void set(std::size_t i, detail::value_for<T> value) {
    add(i, detail::difference<T>(value, get(i)));
  }

  [[nodiscard]] T get(std::size_t i) const {
    detail::check_index(i, size());
    return range(i, i + 1);
  }

  /// The sum of the first k values.
  [[nodiscard]] T prefix(std::size_t k) const {
    detail::check_range(0, k, size());
    if (k == 0) return 0;
    const line sum = lines_.prefix(k);
    return plus{}(times(sum(0), k), sum(1));
  }

  [[nodiscard]] T total() const { return prefix(size()); }

  /// The sum of values [first, last).
  [[nodiscard]] T range(std::size_t first, std::size_t last) const {
    detail::check_range(first, last, size());
    return detail::difference(prefix(last), prefix(first));
  }

 private:
  using line = small_vector<T, 2>;  // k -> line(0) * k + line(1)

  static T times(T value, std::size_t k) { return multiplies{}(value, static_cast<T>(k)); }

  void add_from(std::size_t i, T delta) {
    if (i < size()) lines_.add(i, {delta, detail::difference(T(0), times(delta, i))});
  }

  detail::fenwick_array<line, plus> lines_{plus{}};
};

template <std::ranges::range Values>
range_fenwick_tree(const Values&) -> range_fenwick_tree<std::ranges::range_value_t<Values>>;
template <std::ranges::range Values>
range_fenwick_tree(threads, const Values&)
    -> range_fenwick_tree<std::ranges::range_value_t<Values>>;

}  // namespace upsweep
