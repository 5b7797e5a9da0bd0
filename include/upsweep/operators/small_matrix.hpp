// Just enough of a matrix to be the coefficient or the state of an affine map.
#pragma once

#include <cstddef>

#include <upsweep/operators/catalogue.hpp>

namespace upsweep {

/// An aggregate, row by row: small_matrix<int, 2>{1, 1, 1, 0}. Signed integers wrap.
template <class T, std::size_t Rows, std::size_t Columns = Rows>
struct small_matrix {
  T values[Rows * Columns];

  UPSWEEP_HOST_DEVICE constexpr T& operator()(std::size_t row, std::size_t column = 0) {
    return values[row * Columns + column];
  }
  UPSWEEP_HOST_DEVICE constexpr const T& operator()(std::size_t row, std::size_t column = 0) const {
    return values[row * Columns + column];
  }

  friend bool operator==(const small_matrix&, const small_matrix&) = default;

  UPSWEEP_HOST_DEVICE friend constexpr small_matrix operator+(small_matrix a,
                                                              const small_matrix& b) {
    for (std::size_t i = 0; i < Rows * Columns; ++i) a.values[i] = plus{}(a.values[i], b.values[i]);
    return a;
  }

  template <std::size_t Width>
  UPSWEEP_HOST_DEVICE constexpr small_matrix<T, Rows, Width> operator*(
      const small_matrix<T, Columns, Width>& right) const {
    small_matrix<T, Rows, Width> product{};
    for (std::size_t i = 0; i < Rows; ++i) {
      for (std::size_t k = 0; k < Columns; ++k) {
        for (std::size_t j = 0; j < Width; ++j) {
          product(i, j) = plus{}(product(i, j), multiplies{}((*this)(i, k), right(k, j)));
        }
      }
    }
    return product;
  }
};

template <class T, std::size_t Size>
using small_vector = small_matrix<T, Size, 1>;

}  // namespace upsweep
