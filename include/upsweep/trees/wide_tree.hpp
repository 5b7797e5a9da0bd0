// The fastest structure for sums: a shallow tree whose nodes are whole cache lines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <utility>

#include <upsweep/detail/trees/batches.hpp>
#include <upsweep/detail/trees/wide_rows.hpp>

namespace upsweep {

/// The types that wide_tree has kernels for: 32- and 64-bit integers, float and double.
template <class T>
concept wide_number = detail::one_of<T, int, unsigned, long, unsigned long, long long,
                                     unsigned long long, float, double>;

/// The calls of fenwick_tree, for sums of a fixed number of values. Each is O(log n), in base 16
/// for integers and 8 for floats. Float sums never drift, and never decrease along non-negative
/// values. A bad index throws std::out_of_range.
template <wide_number T>
class wide_tree : public detail::batched_calls<wide_tree<T>, T> {
 public:
  using value_type = T;

  wide_tree() = default;

  /// `n` zeros.
  explicit wide_tree(std::size_t n) {
    kernels::build(threads(), rows_, n, [](std::size_t first, std::size_t last, T* out) {
      std::fill_n(out, last - first, T(0));
    });
  }

  /// O(n), in parallel.
  template <values_of<T> Values>
  wide_tree(threads limit, const Values& values) {
    kernels::build(limit, rows_, std::ranges::size(values),
                   [&](std::size_t first, std::size_t last, T* out) {
                     detail::load_values(values, first, last, out);
                   });
  }
  template <values_of<T> Values>
  explicit wide_tree(const Values& values) : wide_tree(threads(), values) {}
  wide_tree(std::initializer_list<T> values) : wide_tree(threads(), values) {}

  // Not the queue, which other readers may be touching.
  wide_tree(const wide_tree& other) : calls(other) {
    const detail::wide_rows<T>& from = other.rows();
    std::ranges::copy(from.sums, rows_.sums);
    rows_.totals = from.totals;
    rows_.height = from.height;
    rows_.size = rows_.current = from.size;
  }
  wide_tree(wide_tree&& other) noexcept : rows_(std::exchange(other.rows_, {})) {
    other.note_loss();
  }
  wide_tree& operator=(wide_tree other) noexcept {
    std::swap(rows_, other.rows_);
    this->note_loss();
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return rows_.size; }

  void add(std::size_t i, detail::delta_for<T> delta) {
    detail::check_index(i, size());
    this->note_add(i, delta);
    kernels::add(rows_, i, delta);
  }

  void set(std::size_t i, detail::value_for<T> value) {
    detail::check_index(i, size());
    this->note_set(i, value);
    kernels::set(rows(), i, value);
  }

  /// Value i. O(1).
  [[nodiscard]] T get(std::size_t i) const {
    detail::check_index(i, size());
    return kernels::get(rows(), i);
  }

  /// The sum of the first k values.
  [[nodiscard]] T prefix(std::size_t k) const {
    if (k - 1 >= rows_.readable()) [[unlikely]] {
      detail::check_range(0, k, size());
      if (k == 0) return T(0);
      kernels::drain(rows_);
    }
    // Floats are summed in the library, where a caller's -ffast-math cannot regroup them.
    if constexpr (std::floating_point<T>) {
      return kernels::sum_through(rows_, k - 1);
    } else {
      return rows_.sum_through(k - 1);
    }
  }

  /// The sum of values [first, last).
  [[nodiscard]] T range(std::size_t first, std::size_t last) const {
    detail::check_range(first, last, size());
    return first == 0 ? prefix(last) : kernels::range(rows(), first, last);
  }

  /// The least i with prefix(i + 1) > mass, or size(). Values must not be negative.
  [[nodiscard]] std::size_t upper_bound(detail::mass_for<T> mass) const {
    return mass.below_all ? 0 : kernels::search(rows(), mass);
  }

 private:
  using kernels = detail::wide_kernels<T>;
  using calls = detail::batched_calls<wide_tree, T>;
  friend calls;

  detail::wide_rows<T>& rows() const {
    if (rows_.readable() != size()) kernels::drain(rows_);
    return rows_;
  }

  void prefix_run(const std::size_t* counts, std::size_t n, T* out) const {
    kernels::prefixes(rows(), counts, n, out);
  }
  void search_run(const T* masses, std::size_t n, std::size_t* out) const {
    kernels::searches(rows(), masses, n, out);
  }

  mutable detail::wide_rows<T> rows_;
};

template <std::ranges::range Values>
wide_tree(const Values&) -> wide_tree<std::ranges::range_value_t<Values>>;
template <std::ranges::range Values>
wide_tree(threads, const Values&) -> wide_tree<std::ranges::range_value_t<Values>>;

}  // namespace upsweep
