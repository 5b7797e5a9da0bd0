// A sparse matrix in compressed sparse row (CSR) form, times a vector.
//
// It is a segmented sum of products, with no set-up and no array of products. Threads share the
// work by entries plus rows. A row's result depends on that row alone, never on the thread count
// or the instruction set.
#pragma once

#include <algorithm>
#include <complex>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include <upsweep/detail/operators/values.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/scan/segments/array_of.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep {
namespace detail {

template <class T>
concept sparse_scalar = one_of<T, float, double, std::complex<float>, std::complex<double>> ||
    (any_integer<T> && sizeof(T) <= 8);

/// What alpha and beta are passed in.
template <class T>
using sparse_factor = std::conditional_t<any_integer<T>, T, common_t<T, double>>;

template <class T>
struct sparse_product {
  index_array row_starts;
  const void* row_lengths;  // as wide as the starts; null unless rows have unused room at the end
  index_array columns;
  const T* values;
  std::span<const T> x;
  T* y;
  sparse_factor<T> alpha;
  sparse_factor<T> beta;
  bool scratch_y;  // whether y may be left partly written after a fault

  /// Checks the offsets and the columns, but no size.
  void run(threads limit) const;
};

// Eigen's types are known by their members, so that upsweep needs none of its headers.
template <class M>
concept eigen_sparse_matrix = requires(const M& matrix) {
  matrix.outerIndexPtr();
  M::IsRowMajor;
};

template <class V>
concept dense_vector = eigen_contiguous_vector<V> || input_array<V>;

template <dense_vector V>
auto elements_of(V& vector) {
  if constexpr (eigen_contiguous_vector<V>) {
    return std::span(vector.data(), static_cast<std::size_t>(vector.size()));
  } else {
    return span_of(vector);
  }
}

template <class Starts, class Columns, class Values, class X, class Y, class Alpha, class Beta>
void multiply_sparse(threads limit, Starts& row_starts, const void* row_lengths, Columns& columns,
                     Values& values, X x, Y y, const Alpha& alpha, const Beta& beta,
                     bool scratch_y = false) {
  using T = std::ranges::range_value_t<Values>;
  static_assert(sparse_scalar<T>,
                "spmv takes float, double, std::complex of either, integers or bool");
  static_assert(std::same_as<std::ranges::range_value_t<X>, T> &&
                    std::same_as<std::ranges::range_value_t<Y>, T>,
                "spmv needs one element type for the matrix, x and y");
  static_assert(!std::same_as<T, bool> ||
                    (std::ranges::contiguous_range<Values> && std::ranges::contiguous_range<X> &&
                     std::ranges::contiguous_range<Y>),
                "spmv needs contiguous arrays of bool, which a std::vector<bool> is not");
  static_assert(output_array<Y>, "spmv cannot write to y");
  const indices_of<Starts> starts(row_starts);
  const indices_of<Columns> where(columns);
  const array_of<T> entries(values);
  const array_of<T> in(x);
  if (starts.size() != y.size() + 1) {
    refuse_size("the array of row offsets", starts.size(), y.size() + 1);
  }
  if (where.size() != entries.size()) {
    refuse_size("the array of columns", where.size(), entries.size());
  }
  check_apart(x, y, "y overlaps x; a sparse product cannot be computed in place");
  check_apart(values, y, "y overlaps the matrix");
  const auto multiply = [&](T* out) {
    // Integers wrap alike whatever their sign.
    using C = std::conditional_t<integer<T>, unsigned_of<std::min<std::size_t>(sizeof(T), 8)>, T>;
    sparse_product<C>{index_array::over(starts),
                      row_lengths,
                      index_array::over(where),
                      reinterpret_cast<const C*>(entries.data()),
                      {reinterpret_cast<const C*>(in.data()), in.size()},
                      reinterpret_cast<C*>(out),
                      static_cast<sparse_factor<C>>(exactly<sparse_factor<T>>(alpha, "alpha")),
                      static_cast<sparse_factor<C>>(exactly<sparse_factor<T>>(beta, "beta")),
                      scratch_y || !std::ranges::contiguous_range<Y>}
        .run(limit);
  };
  if constexpr (std::ranges::contiguous_range<Y>) {
    multiply(std::ranges::data(y));
  } else {
    std::vector<T> out(y.begin(), y.end());
    multiply(out.data());
    std::copy(out.begin(), out.end(), y.begin());
  }
}

}  // namespace detail

/// y = alpha A x + beta y, where row i of A has `values[k]` in `columns[k]` for each k from
/// `row_starts[i]` up to `row_starts[i + 1]`. Where beta is 0, what y held has no effect.
///
/// The elements are all float, double, std::complex of either, integers, which wrap, or
/// bool, whose sum is `or`. The indices are any integers. An alpha or beta that `float` cannot hold
/// is applied in `double`. A wrong size, bad offsets, an overlap or a column outside x throws
/// std::invalid_argument, and leaves y as it was. That takes a buffer the size of y. One of 2 MiB
/// or more is kept for the next call.
template <detail::integer_array Starts, detail::integer_array Columns, input_array Values,
          detail::dense_vector X, detail::dense_vector Y,
          class T = std::ranges::range_value_t<Values>, detail::given_as<T> Alpha = T,
          detail::given_as<T> Beta = T>
void spmv(threads limit, Starts&& row_starts, Columns&& columns, Values&& values, X&& x, Y&& y,
          const Alpha& alpha = 1, const Beta& beta = 0) {
  detail::multiply_sparse(limit, row_starts, nullptr, columns, values, detail::elements_of(x),
                          detail::elements_of(y), alpha, beta);
}

/// The same for a row-major Eigen::SparseMatrix, compressed or not, or a Map, Ref or block of rows
/// of one. Its entries are not copied.
template <detail::eigen_sparse_matrix Matrix, detail::dense_vector X, detail::dense_vector Y,
          class T = typename Matrix::Scalar, detail::given_as<T> Alpha = T,
          detail::given_as<T> Beta = T>
void spmv(threads limit, const Matrix& matrix, X&& x, Y&& y, const Alpha& alpha = 1,
          const Beta& beta = 0) {
  static_assert(Matrix::IsRowMajor != 0, "spmv needs an Eigen::SparseMatrix<T, Eigen::RowMajor>");
  using index = typename Matrix::StorageIndex;
  static_assert(sizeof(index) >= 4, "spmv needs an Eigen matrix with 32-bit or 64-bit indices");
  const auto in = detail::elements_of(x);
  const auto out = detail::elements_of(y);
  const auto rows = static_cast<std::size_t>(matrix.rows());
  const auto width = static_cast<std::size_t>(matrix.cols());
  if (in.size() != width) detail::refuse_size("x", in.size(), width);
  if (out.size() != rows) detail::refuse_size("y", out.size(), rows);
  if (rows == 0) return;

  // A SparseVector has no offsets.
  const index* outer = matrix.outerIndexPtr();
  const index one_row[] = {0, outer == nullptr ? static_cast<index>(matrix.nonZeros()) : 0};
  std::span<const index> starts(outer != nullptr ? outer : one_row, rows + 1);
  const index base = starts.front();
  const auto entries = static_cast<std::size_t>(starts.back() - base);
  std::vector<index> from_zero;
  if (base != 0) {
    for (const index start : starts) from_zero.push_back(start - base);
    starts = from_zero;
  }
  const std::span columns(matrix.innerIndexPtr() + base, entries);
  const std::span values(matrix.valuePtr() + base, entries);
  detail::multiply_sparse(limit, starts, matrix.innerNonZeroPtr(), columns, values, in, out, alpha,
                          beta);
}

// The same calls, on the default number of threads.

template <detail::integer_array Starts, detail::integer_array Columns, input_array Values,
          detail::dense_vector X, detail::dense_vector Y,
          class T = std::ranges::range_value_t<Values>, detail::given_as<T> Alpha = T,
          detail::given_as<T> Beta = T>
void spmv(Starts&& row_starts, Columns&& columns, Values&& values, X&& x, Y&& y,
          const Alpha& alpha = 1, const Beta& beta = 0) {
  upsweep::spmv(threads(), row_starts, columns, values, x, y, alpha, beta);
}

template <detail::eigen_sparse_matrix Matrix, detail::dense_vector X, detail::dense_vector Y,
          class T = typename Matrix::Scalar, detail::given_as<T> Alpha = T,
          detail::given_as<T> Beta = T>
void spmv(const Matrix& matrix, X&& x, Y&& y, const Alpha& alpha = 1, const Beta& beta = 0) {
  upsweep::spmv(threads(), matrix, x, y, alpha, beta);
}

}  // namespace upsweep
