// A table's column as the kernels read it, and their result. Both lie in the caller's memory.
//
// A kernel works a strip at a time, in `double`, `std::int64_t` or `std::uint64_t`. So it is
// compiled for three types at most, and no column is ever converted whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <upsweep/detail/elements/any_array.hpp>

namespace upsweep::tables {

/// Says which of a run of values are missing, in any of the ways that tables have.
struct gaps {
  const std::uint8_t* validity = nullptr;  // Arrow's: a bit for each value, clear if it is missing
  std::size_t first_bit = 0;
  const std::uint8_t* mask = nullptr;  // pandas' and NumPy's: a byte for each, not 0 if missing
  bool least_is_missing = false;       // NaT, the least 64-bit integer

  [[nodiscard]] bool any() const {
    return validity != nullptr || mask != nullptr || least_is_missing;
  }

  /// Whether the bitmap or the mask says that value i is missing.
  [[nodiscard]] bool marks(std::size_t i) const {
    const std::size_t bit = first_bit + i;
    return (validity != nullptr && (validity[bit / 8] >> bit % 8 & 1) == 0) ||
           (mask != nullptr && mask[i] != 0);
  }
};

/// A run of a column's rows. With `packed`, the values are Arrow's bits, from `missing.first_bit`.
struct chunk {
  detail::any_array values;
  std::size_t size = 0;
  gaps missing{};
  bool packed = false;
};

/// Cuts rows [first, first + n) where runs of rows end, which is at `ends`. Calls
/// `f(run, first row in it, count, rows done before)` for each part.
template <class F>
void for_each_run(const std::vector<std::size_t>& ends, std::size_t first, std::size_t n,
                  const F& f) {
  auto k = static_cast<std::size_t>(std::ranges::upper_bound(ends, first) - ends.begin());
  for (std::size_t done = 0; done < n; ++k) {
    const std::size_t count = std::min(ends[k] - (first + done), n - done);
    if (count > 0) f(k, first + done - (k == 0 ? 0 : ends[k - 1]), count, done);
    done += count;
  }
}

/// Booleans, integers, or reals of up to 64 bits. Dates and durations are 64-bit integers. A NaN is
/// missing, as in pandas. Any number of threads may read at once.
class column {
 public:
  explicit column(detail::element_type type) : type_(type) {}
  template <detail::catalogued E>
  column(const E* values, std::size_t size, gaps missing = {}) : type_(detail::element_of<E>) {
    append({values, size, missing});
  }

  void append(const chunk& next);

  [[nodiscard]] std::size_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  [[nodiscard]] detail::element_type type() const { return type_; }

  /// Whether a value other than a NaN may be missing.
  [[nodiscard]] bool has_gaps() const { return has_gaps_; }

  /// The values from `row` on, for a prefetch: they end with its chunk. Empty past the last row,
  /// and for packed bits.
  [[nodiscard]] detail::any_array values_from(std::size_t row) const;

  /// Rows [first, first + n) of any column, with NaN for those that are missing. Returns the
  /// column's own memory if it holds just that, and else `buffer`, which has room for n.
  const double* read(std::size_t first, std::size_t n, double* buffer) const;

  /// The same for integers and booleans, extended to 64 bits. Unless `present` is null, each of its
  /// n bytes is set to 1, or to 0 if the row is missing. Such a row's value may be anything.
  const std::int64_t* read(std::size_t first, std::size_t n, std::int64_t* buffer,
                           std::uint8_t* present) const;
  const std::uint64_t* read(std::size_t first, std::size_t n, std::uint64_t* buffer,
                            std::uint8_t* present) const {
    return reinterpret_cast<const std::uint64_t*>(
        read(first, n, reinterpret_cast<std::int64_t*>(buffer), present));
  }

 private:
  detail::element_type type_;
  std::vector<chunk> chunks_;
  std::vector<std::size_t> ends_;
  bool has_gaps_ = false;
};

/// A new dense array, with a row for each of the input's, that overlaps no input. Threads may write
/// different rows at once. A missing real is a NaN. Integers that may be missing, and Arrow's
/// reals, have a `validity` bitmap, which starts with every bit set.
struct result {
  detail::any_array values;
  std::uint8_t* validity = nullptr;

  /// Where to compute rows from `first`: in place if they are stored as T, and else in `buffer`.
  template <class T>
  [[nodiscard]] T* place(std::size_t first, T* buffer) const {
    T* const own = values.as<T>();
    return own != nullptr ? own + first : buffer;
  }

  /// Finishes the n rows that were computed at place(), by narrowing them if they are not in place.
  void write(std::size_t first, std::size_t n, const double* from) const;

  /// The same for integers and booleans. `present` is null, or has a 0 for each missing row.
  /// Throws std::overflow_error if the value of any other row does not fit the type.
  void write(std::size_t first, std::size_t n, const std::int64_t* from,
             const std::uint8_t* present) const;
  void write(std::size_t first, std::size_t n, const std::uint64_t* from,
             const std::uint8_t* present) const {
    write(first, n, reinterpret_cast<const std::int64_t*>(from), present);
  }

  /// Clears the bits of those finished rows that are NaN, if the result is real and has a bitmap.
  void mark_nans(std::size_t first, std::size_t n) const;
};

}  // namespace upsweep::tables
