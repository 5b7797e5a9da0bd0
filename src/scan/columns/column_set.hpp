// A panel of columns, and the jobs that a kernel is given for it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <upsweep/detail/memory/room.hpp>

#include "scan/columns/job.hpp"

namespace upsweep::detail::column_driver {

using simd::band_rows;
using simd::cache_line;
using simd::column_job;
using simd::column_kernel;
using simd::row_array;

template <class C>
inline constexpr std::size_t parts_in = sizeof(C) / sizeof(part_t<C>);

struct alignas(cache_line) line {
  char bytes[cache_line];
};
using line_room = room<line, stack_room>;

constexpr std::size_t lines_for(std::size_t bytes) { return (bytes + cache_line - 1) / cache_line; }

/// Rows of a panel's elements, by their distances from the start of some array.
struct panel_places {
  std::ptrdiff_t start;
  std::ptrdiff_t step;
  std::ptrdiff_t between;
  std::ptrdiff_t across = 1;

  [[nodiscard]] panel_places from(std::size_t sheet, std::size_t row,
                                  std::size_t column = 0) const {
    const auto as_signed = [](std::size_t n) { return static_cast<std::ptrdiff_t>(n); };
    return {start + as_signed(sheet) * between + as_signed(row) * step + as_signed(column) * across,
            step, between, across};
  }

  template <class E>
  [[nodiscard]] row_array in(const E* array) const {
    constexpr std::ptrdiff_t size = sizeof(E);
    return {reinterpret_cast<char*>(const_cast<E*>(array + start)), step * size, between * size};
  }
};

/// As column_job::init. It is of the compute type, whatever the elements are.
struct column_init {
  template <class C>
  explicit column_init(const C* value)
      : even(value),
        odd(value != nullptr ? reinterpret_cast<const part_t<C>*>(value) + parts_in<C> - 1
                             : nullptr) {}

  const void* even;
  const void* odd;
};

/// What a kernel is to scan.
struct column_set {
  panel_places inputs;
  panel_places outputs;
  std::size_t sheets;
  std::size_t length;
  std::size_t width;
  column_init init;
  bool exclusive;
  bool streams = false;     // whether the output should bypass the cache
  bool prefetches = false;  // as in column_job

  /// An exclusive scan is the inclusive one of all rows but the last, written a row further on.
  [[nodiscard]] std::size_t shift() const { return exclusive ? 1 : 0; }

  /// Whether a kernel can stream outputs of E by itself, as they are wide rows that all start at
  /// the same place in a cache line. Otherwise they must be streamed from a buffer.
  template <class E>
  [[nodiscard]] bool has_whole_lines() const {
    const auto drift = static_cast<std::size_t>(outputs.step | outputs.between) * sizeof(E);
    return width * sizeof(E) >= simd::wide_row_bytes && drift % cache_line == 0;
  }

  /// For elements of E. A complex number is two columns.
  template <class E>
  [[nodiscard]] column_job job(row_array in, row_array out) const {
    const std::size_t rows = length - shift();
    return {in, out, width * parts_in<E>, sheets, 0, rows, rows, {init.even, init.odd}, nullptr};
  }
};

/// Has a job align its stores to elements of E, and stream them, as far as it can and should.
template <class E>
void align(column_job& job, bool streams) {
  if (job.width * sizeof(part_t<E>) < simd::wide_row_bytes) return;
  if (reinterpret_cast<std::uintptr_t>(job.out.data) % sizeof(E) != 0)
    return;  // a complex number may not be
  const std::size_t drift = static_cast<std::size_t>(job.out.step | job.out.between) % cache_line;
  if (drift % (cache_line / 2) != 0) return;
  job.head = simd::elements_to_line(reinterpret_cast<const E*>(job.out.data)) * parts_in<E>;
  if (!streams || drift != 0) return;
  job.ahead = job.length <= band_rows ? simd::prefetch_distance / 2
                                      : std::ptrdiff_t{band_rows} * job.in.step;
}

template <class E, class C>
void fill_first_rows(E* array, panel_places rows, std::size_t sheets, std::size_t width,
                     const C* value) {
  for (std::size_t s = 0; s < sheets; ++s) {
    std::fill_n(array + rows.from(s, 0).start, width, static_cast<E>(*value));
  }
}

/// Runs a kernel for elements of C on arrays that it cannot read or write where they lie. `first`
/// is as in column_call.
template <class C>
void scan_through_buffers(const column_kernel& kernel, const column_set& set, const source<C>& in,
                          const sink<C>& out, const C* first);

}  // namespace upsweep::detail::column_driver
