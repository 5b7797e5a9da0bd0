// Rows at any strides, as one array in which they lie end to end.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/scan/segments/compiled.hpp>

namespace upsweep::detail {

/// Rows of `length` at `places`. Elements are numbered along each row in turn.
struct flat_rows {
  row_places places;
  std::size_t length;

  [[nodiscard]] bool evenly_spaced() const {
    return places.across == static_cast<std::ptrdiff_t>(length) * places.step;
  }

  /// The rows as an array, if they are evenly spaced in `whole`, whose step is 1.
  [[nodiscard]] any_array within(const any_array& whole) const {
    return {whole.address(static_cast<std::size_t>(places.start)), whole.type, places.step};
  }

  /// Calls `f(distance, done, n)` on each part of a row among `count` elements from `first`.
  template <class F>
  void for_parts(std::size_t first, std::size_t count, const F& f) const {
    const std::size_t along = first % length;
    std::ptrdiff_t row = places.start + static_cast<std::ptrdiff_t>(first / length) * places.across;
    std::size_t done = std::min(count, length - along);
    f(row + static_cast<std::ptrdiff_t>(along) * places.step, 0, done);
    for (; done < count; done += length) {
      f(row += places.across, done, std::min(length, count - done));
    }
  }

  /// Copies `count` elements from `first` between `whole` and `packed`, as they are stored.
  void gather(const any_array& whole, std::size_t first, std::size_t count, void* packed) const;
  void scatter(const any_array& whole, std::size_t first, std::size_t count,
               const void* packed) const;

  /// source::copy() and sink::write(), by these numbers.
  template <class C>
  void fetch(const source<C>& from, std::size_t first, std::size_t count, C* to) const {
    if (from.array.data == nullptr) {
      return for_runs(first, count,
                      [&](auto at, auto done, auto n) { from.fetch(at, n, to + done); });
    }
    if (from.array.template as<C>() != nullptr) {
      gather(from.array, first, count, to);
    } else {
      scratch<C, piece> stored;
      for (std::size_t done = 0; done < count; done += piece) {
        const std::size_t n = std::min(piece, count - done);
        gather(from.array, first + done, n, stored.values);
        any_array(stored.values, from.array.type).load(0, n, to + done);
      }
    }
    if (from.lift != nullptr) from.lift(to, to, count);
  }

  template <class C>
  void deliver(const sink<C>& to, std::size_t first, std::size_t count, const C* from) const {
    if (to.array.data == nullptr) {
      return for_runs(first, count,
                      [&](auto at, auto done, auto n) { to.deliver(at, n, from + done); });
    }
    if (to.array.template as<C>() != nullptr) return scatter(to.array, first, count, from);
    scratch<C, piece> stored;
    for (std::size_t done = 0; done < count; done += piece) {
      const std::size_t n = std::min(piece, count - done);
      any_array(stored.values, to.array.type).store(0, n, from + done);
      scatter(to.array, first + done, n, stored.values);
    }
  }

 private:
  // Elements to convert at a time, which repay the call and take little stack.
  static constexpr std::size_t piece = 128;

  /// for_parts(), on the contiguous runs.
  void for_runs(std::size_t first, std::size_t count,
                function_ref<void(std::size_t, std::size_t, std::size_t)> f) const;
};

}  // namespace upsweep::detail
