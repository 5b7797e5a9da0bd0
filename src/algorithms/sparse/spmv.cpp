// The sparse product. It is bound by memory and by the gather from x, so the code is scalar, and
// the same on every instruction set.
#include <upsweep/algorithms/spmv.hpp>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>

#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/detail/scan/segments/table.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>
#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/operators/catalogue.hpp>

#include "algorithms/sparse/backup.hpp"

namespace upsweep::detail {
namespace {

// These two fix the order of a row's sum. A short row is the plain loop, whose latency the next
// rows hide. Others are cut into pieces, whose quarters are summed side by side: four
// streams read memory a tenth faster than one. A power of two would put them in one cache set.
constexpr std::size_t short_row = 32;
constexpr std::size_t row_piece = 30000;

// The processor itself prefetches a stream of this many entries.
constexpr std::size_t followed_stream = 1024;

// Rows to sum before scaling them, which repay a call.
constexpr std::size_t scaled_rows = 64;

// Entries plus rows: some 20 us of work, which repays waking a thread.
constexpr std::size_t sparse_grain = 16384;

template <class T>
void add(T& sum, T term) {
  sum = plus{}(sum, term);
}

template <class T>
T product_of(T a, T b) {
  return multiplies{}(a, b);
}

/// A byte of NumPy's may be true without being 1, so these are read as bytes.
inline bool product_of(const bool& a, const bool& b) {
  const auto byte = [](const bool& value) {
    return *reinterpret_cast<const unsigned char*>(&value);
  };
  return byte(a) * byte(b) != 0;
}

inline void add(bool& sum, bool term) { sum |= term; }

// The textbook formula, as in BLAS, without the standard's slow recovery of infinities.
template <class T>
std::complex<T> product_of(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

[[noreturn, gnu::cold]] void refuse_column(const index_array& columns, std::size_t entry,
                                           std::size_t width) {
  refuse(("entry " + std::to_string(entry) + " of the matrix is in column " + columns.text(entry) +
          ", but x has " + std::to_string(width) + " elements")
             .c_str());
}

/// Sums of products over runs of entries. Columns are read as unsigned.
template <class T, class Column>
class entry_sums {
 public:
  entry_sums(const sparse_product<T>& job, const Column* columns) : job_(job), columns_(columns) {}

  /// y[k] is the sum of the entries from starts[k] up to starts[k + 1], for k < `count`.
  template <class Offset>
  [[gnu::noinline]] void rows(const Offset* starts, std::size_t count, T* y) const {
    const entry_sums own = *this;  // which stays in registers
    std::size_t first = *starts;
    for (T* const end = y + count; y != end; ++y) {
      const std::size_t last = *++starts;
      *y = last - first <= short_row ? own.plain_sum(first, last - first) : long_row(first, last);
      first = last;
    }
  }

  [[nodiscard]] T row(std::size_t first, std::size_t last) const {
    const std::size_t ends[] = {first, last};
    T sum;
    rows(ends, 1, &sum);
    return sum;
  }

  /// `room` has an element for each piece.
  [[nodiscard]] T row_in_parallel(threads limit, std::size_t first, std::size_t last,
                                  T* room) const {
    if (last - first <= short_row) return row(first, last);
    const std::size_t pieces = (last - first + row_piece - 1) / row_piece;
    parallel::for_ranges(limit, pieces, 1, [&](std::size_t k, std::size_t) {
      room[k] = long_row(first + k * row_piece, std::min(last, first + (k + 1) * row_piece));
    });
    return std::accumulate(room, room + pieces, T(0), plus{});
  }

 private:
  static constexpr std::size_t first_negative = std::numeric_limits<Column>::max() / 2 + 1;

  [[nodiscard, gnu::always_inline]] T term(std::size_t entry) const {
    const std::size_t column = columns_[entry];
    if (column >= width_) [[unlikely]]
      refuse_column(job_.columns, entry, job_.x.size());
    return product_of(values_[entry], x_[column]);
  }

  [[gnu::always_inline]] void prefetch(std::size_t entry) const {
    simd::prefetch_ahead(values_ + entry);
    simd::prefetch_ahead(columns_ + entry);
  }

  /// Of `n` entries, or a short row's if that is fewer. Unrolled, since taking a branch for each
  /// entry would cost as much as the entry.
  [[nodiscard, gnu::always_inline]] T plain_sum(std::size_t first, std::size_t n) const {
    prefetch(first);
    T sum = 0;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < short_row; ++i) {
      if (i == n) break;
      add(sum, term(first + i));
    }
    return sum;
  }

  [[nodiscard, gnu::always_inline]] T piece(std::size_t first, std::size_t row_end) const {
    const std::size_t last = std::min(row_end, first + row_piece);
    T a = 0, b = 0, c = 0, d = 0;
    const std::size_t quarter = (last - first) / 4;
    for (std::size_t i = 0; i < quarter; ++i) {
      if (quarter < followed_stream) prefetch(first + 4 * i);
      add(a, term(first + i));
      add(b, term(first + i + quarter));
      add(c, term(first + i + 2 * quarter));
      add(d, term(first + i + 3 * quarter));
    }
    for (first += 4 * quarter; first < last; ++first) add(d, term(first));
    return plus{}(plus{}(a, b), plus{}(c, d));
  }

  [[nodiscard, gnu::noinline]] T long_row(std::size_t first, std::size_t last) const {
    const entry_sums own = *this;
    T sum = 0;
    if constexpr (any_integer<T>) {  // any order will do, and an addition has no latency to hide
      for (; first < last; first += short_row) add(sum, own.plain_sum(first, last - first));
    } else {
      for (; first < last; first += row_piece) add(sum, own.piece(first, last));
    }
    return sum;
  }

  const sparse_product<T>& job_;
  const Column* columns_;
  const T* values_ = job_.values;
  const T* x_ = job_.x.data();
  // The first column, read as unsigned, that is outside x.
  std::size_t width_ =
      job_.columns.type.kind == 'i' ? std::min(job_.x.size(), first_negative) : job_.x.size();
};

/// Turns a row's sum into its element of y: in T, unless alpha or beta needs more.
template <class T>
struct row_scaling {
  sparse_factor<T> alpha;
  sparse_factor<T> beta;
  bool in_t = fits<T>(alpha) && fits<T>(beta);

  [[nodiscard]] bool keeps_sums() const { return alpha == 1.0 && beta == 0.0; }

  void store(T sum, T& y) const {
    y = in_t ? scaled<T>(sum, y) : T(scaled<sparse_factor<T>>(sum, y));
  }

  template <class U>
  U scaled(U sum, const T& y) const {
    if (alpha != 1.0) sum = product_of(U(alpha), sum);
    if (beta != 0.0) add(sum, beta == 1.0 ? U(y) : product_of(U(beta), U(y)));
    return sum;
  }
};

// Columns are checked as they are met: a pass of their own would take up to 30%
// longer, which is more than a backup of y costs.
template <class T, class Offset, class Column>
void multiply_rows(threads limit, const segment_table& rows, const sparse_product<T>& job,
                   const Offset* starts, const Column* columns) {
  const auto* lengths = static_cast<const Offset*>(job.row_lengths);
  const auto end_of = [=](std::size_t row) -> std::size_t {
    return lengths != nullptr ? starts[row] + lengths[row] : starts[row + 1];
  };
  for (std::size_t row = 0; lengths != nullptr && row < rows.size(); ++row) {
    if (lengths[row] > starts[row + 1] - starts[row]) refuse("a row is longer than its room");
  }
  const row_scaling<T> scaling{job.alpha, job.beta};
  room<T> pieces(rows.elements() > short_row ? rows.elements() / row_piece + 1 : 0);
  const entry_sums<T, Column> sums(job, columns);
  const auto whole_rows = [&](std::size_t row, std::size_t last) {
    if (lengths != nullptr) {
      for (; row < last; ++row) scaling.store(sums.row(starts[row], end_of(row)), job.y[row]);
    } else if (scaling.keeps_sums()) {
      sums.rows(starts + row, last - row, job.y + row);
    } else {
      const row_scaling<T> own = scaling;  // which no store can alias
      scratch<T, scaled_rows> room;
      for (std::size_t count = 0; row < last; row += count) {
        sums.rows(starts + row, count = std::min(scaled_rows, last - row), room.values);
        for (std::size_t k = 0; k < count; ++k) own.store(room.values[k], job.y[row + k]);
      }
    }
  };
  const auto shared_row = [&](std::size_t row, std::size_t) {
    scaling.store(sums.row_in_parallel(limit, starts[row], end_of(row), pieces.data()), job.y[row]);
  };
  if (job.scratch_y) {
    return rows.share(limit, sparse_grain, whole_rows,
                      [&](std::size_t row) { shared_row(row, row + 1); });
  }
  backup<T> old({job.y, rows.size()});
  rows.share(
      limit, sparse_grain,
      [&](std::size_t row, std::size_t last) { old.overwrite(row, last, whole_rows); },
      [&](std::size_t row) { old.overwrite(row, row + 1, shared_row); });
  old.undo_if_failed();
}

}  // namespace

template <class T>
void sparse_product<T>::run(threads limit) const {
  const simd::ieee_scope scope;
  const segment_table rows(limit, row_starts, columns.size, "the row offsets");
  row_starts.visit([&](const auto* starts) {
    columns.visit([&](const auto* where) { multiply_rows(limit, rows, *this, starts, where); });
  });
}

template struct sparse_product<bool>;
template struct sparse_product<std::uint8_t>;
template struct sparse_product<std::uint16_t>;
template struct sparse_product<std::uint32_t>;
template struct sparse_product<std::uint64_t>;
template struct sparse_product<float>;
template struct sparse_product<double>;
template struct sparse_product<std::complex<float>>;
template struct sparse_product<std::complex<double>>;

}  // namespace upsweep::detail
