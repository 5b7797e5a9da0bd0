// Point updates and box sums on a grid of any number of dimensions.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <upsweep/detail/trees/common.hpp>

namespace upsweep {

/// A tree along every axis. Updates and sums cost the product of the logarithms of its sides.
/// Integers take one node a cell. Floats take 2^Rank, so that each node can be recomputed from
/// its children and a box summed from nodes inside it: no drift and no cancellation.
/// A bad index throws std::out_of_range.
template <class T, std::size_t Rank>
requires(Rank > 0 && (detail::integer<T> || std::floating_point<T>)) class fenwick_grid {
 public:
  using value_type = T;
  using point = std::array<std::size_t, Rank>;

  /// A grid of zeros.
  explicit fenwick_grid(const point& shape)
      : shape_(shape), nodes_(detail::grid_cells(shape, scale), T(0)) {
    std::size_t stride = 1;
    for (std::size_t axis = Rank; axis-- > 0; stride *= scale * shape[axis])
      strides_[axis] = stride;
  }

  /// From one value a cell, the last axis varying fastest; any other number of them throws
  /// std::invalid_argument. O(Rank) for each node.
  template <values_of<T> Values>
  fenwick_grid(const point& shape, const Values& values) : fenwick_grid(checked(shape, values)) {
    if (nodes_.empty()) return;
    const std::size_t length = shape.back();
    point at{};
    for (std::size_t first = 0; first < std::ranges::size(values); first += length) {
      detail::load_values(values, first, first + length, &nodes_[leaf(at)]);
      for (std::size_t axis = Rank - 1; axis-- > 0 && ++at[axis] == shape[axis];) at[axis] = 0;
    }
    for (std::size_t axis = 0; axis < Rank; ++axis) sweep_up(axis);
  }

  fenwick_grid(const fenwick_grid&) = default;
  fenwick_grid(fenwick_grid&& other) noexcept { *this = std::move(other); }
  fenwick_grid& operator=(const fenwick_grid& other) { return *this = fenwick_grid(other); }
  fenwick_grid& operator=(fenwick_grid&& other) noexcept {
    shape_ = std::exchange(other.shape_, {});
    strides_ = other.strides_;
    nodes_ = std::exchange(other.nodes_, {});
    return *this;
  }

  [[nodiscard]] const point& shape() const { return shape_; }

  [[nodiscard]] T get(const point& at) const {
    check(at);
    if constexpr (rounds) return nodes_[leaf(at)];
    point next = at;
    for (std::size_t& i : next) ++i;
    return sum<0>(0, at, next);
  }

  void add(const point& at, detail::delta_for<T> delta) {
    if constexpr (rounds) {
      set(at, get(at) + T(delta));
    } else {
      check(at);
      add_along<0>(0, at, delta);
    }
  }

  void set(const point& at, detail::value_for<T> value) {
    if constexpr (rounds) {
      check(at);
      nodes_[leaf(at)] = value;
      recompute_along<0>(0, at, 0, 0);
    } else {
      add(at, detail::difference<T>(value, get(at)));
    }
  }

  /// The sum over the box from `first` to `last`, half-open on every axis.
  [[nodiscard]] T range(const point& first, const point& last) const {
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      detail::check_range(first[axis], last[axis], shape_[axis]);
    }
    return sum<0>(0, first, last);
  }

  /// The sum over the box from the origin to `last`.
  [[nodiscard]] T prefix(const point& last) const { return range({}, last); }

  [[nodiscard]] T total() const { return prefix(shape_); }

 private:
  // Along an axis of n cells, integers form a Fenwick array. Floats form a heap: cell i is node
  // n + i, and node j sums 2j and 2j + 1 along the last axis on which it is not a cell.
  static constexpr bool rounds = std::floating_point<T>;
  static constexpr std::size_t scale = rounds ? 2 : 1;

  template <class Values>
  static const point& checked(const point& shape, const Values& values) {
    detail::check_grid_values(std::ranges::size(values), detail::grid_cells(shape, 1));
    return shape;
  }

  void check(const point& at) const {
    for (std::size_t axis = 0; axis < Rank; ++axis) detail::check_index(at[axis], shape_[axis]);
  }

  std::size_t leaf(const point& at) const {
    std::size_t node = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      node += (at[axis] + (rounds ? shape_[axis] : 0)) * strides_[axis];
    }
    return node;
  }

  void sweep_up(std::size_t axis) {
    const std::size_t n = shape_[axis];
    const std::size_t stride = strides_[axis];
    for (std::size_t slab = 0; slab < nodes_.size(); slab += scale * n * stride) {
      const auto combine = [&](std::size_t into, std::size_t left, std::size_t right) {
        for (std::size_t j = slab; j < slab + stride; ++j) {
          nodes_[j + into * stride] = plus{}(nodes_[j + left * stride], nodes_[j + right * stride]);
        }
      };
      if constexpr (rounds) {
        for (std::size_t i = n - 1; i > 0; --i) combine(i, 2 * i, 2 * i + 1);
      } else {
        for (std::size_t i = 0; i < n; ++i) {
          if (const std::size_t parent = i | (i + 1); parent < n) combine(parent, i, parent);
        }
      }
    }
  }

  template <std::size_t Axis>
  void add_along(std::size_t node, const point& at, T delta) {
    if constexpr (Axis == Rank) {
      nodes_[node] = plus{}(nodes_[node], delta);
    } else {
      for (std::size_t i = at[Axis]; i < shape_[Axis]; i |= i + 1) {
        add_along<Axis + 1>(node + i * strides_[Axis], at, delta);
      }
    }
  }

  // The children of `node` lie `to_left` and `to_right` past it; a cell has none.
  template <std::size_t Axis>
  void recompute_along(std::size_t node, const point& at, std::size_t to_left,
                       std::size_t to_right) {
    if constexpr (Axis == Rank) {
      if (to_right != 0) nodes_[node] = nodes_[node + to_left] + nodes_[node + to_right];
    } else {
      const std::size_t stride = strides_[Axis];
      std::size_t i = shape_[Axis] + at[Axis];
      recompute_along<Axis + 1>(node + i * stride, at, to_left, to_right);
      while ((i /= 2) > 0) {
        recompute_along<Axis + 1>(node + i * stride, at, i * stride, (i + 1) * stride);
      }
    }
  }

  template <std::size_t Axis>
  T sum(std::size_t node, const point& first, const point& last) const {
    if constexpr (Axis == Rank) {
      return nodes_[node];
    } else {
      const auto part = [&](std::size_t i) {
        return sum<Axis + 1>(node + i * strides_[Axis], first, last);
      };
      T result = 0;
      std::size_t low = first[Axis];
      std::size_t high = last[Axis];
      if constexpr (rounds) {
        for (low += shape_[Axis], high += shape_[Axis]; low < high; low /= 2, high /= 2) {
          if (low % 2 == 1) result += part(low++);
          if (high % 2 == 1) result += part(--high);
        }
      } else {
        for (; high > low; high &= high - 1) result = plus{}(result, part(high - 1));
        for (; low > high; low &= low - 1) result = detail::difference(result, part(low - 1));
      }
      return result;
    }
  }

  point shape_{};
  point strides_{};
  detail::node_vector<T> nodes_;
};

}  // namespace upsweep
