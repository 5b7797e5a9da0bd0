// The loop that takes a band of a few rows from left to right, a patch of vectors at a time. A
// patch is loaded whole before any of it is stored, since a load waits for an earlier store whose
// address looks the same in a 4 KiB page. Included once for each instruction set, after
// operators-inl.hpp.

#include "scan/columns/job.hpp"

// At -O2, GCC would leave some as calls, which pass vectors through memory.
#define UPSWEEP_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Calls `f(r, k)` for each of Count vectors in each of Rows, or in the first `rows` if fewer.
template <std::size_t Count, std::size_t Rows, class F>
HWY_INLINE void for_patch(std::size_t rows, const F& f) {
#pragma GCC unroll 4
  for (std::size_t r = 0; r < Rows; ++r) {
    if (HWY_UNLIKELY(r > 0 && r >= rows)) break;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Count; ++k) f(r, k);
  }
}

/// The rows of a body that are taken before their edges, given the bytes in each. Edges repay their
/// start over several bands, unless the body has pushed them out of the level 1 cache by then.
constexpr std::size_t span_rows(std::size_t body_bytes) {
  constexpr std::size_t long_body = 3072;  // the two ways were level near this, with a 32 KiB cache
  return body_bytes == 0 ? 16 * band_rows : body_bytes < long_body ? 4 * band_rows : band_rows;
}

/// Asks for the `rows` rows of E from `row` on, in both arrays. They need not exist.
template <class E>
HWY_NOINLINE void prefetch_span(const column_job& job, std::size_t sheet, std::size_t row,
                                std::size_t rows) {
  const auto bytes = static_cast<std::ptrdiff_t>(job.width * sizeof(E));
  const auto down = static_cast<std::ptrdiff_t>(row - job.first);
  const char *const in = job.in.row(sheet, 0), *const out = job.out.row(sheet, 0);
  for (std::ptrdiff_t r = down; r < down + static_cast<std::ptrdiff_t>(rows); ++r) {
    for (std::ptrdiff_t at = 0; at < bytes; at += cache_line) {
      prefetch_ahead(in, r * job.in.step + at);
      prefetch_ahead(out, r * job.out.step + at);
    }
  }
  asm volatile("");  // or GCC finds that the call has no effect
}

/// Hides where `row` came from. GCC would keep an offset for each vector of a patch, on the stack.
template <class T>
HWY_INLINE T* opaque(T* row) {
  asm("" : "+r"(row));
  return row;
}

/// Where some rows are, from some column on.
template <class E>
struct band {
  const char* in;
  char* out;
  std::ptrdiff_t in_step;
  std::ptrdiff_t out_step;
  std::size_t count;  // of rows from here to the job's last

  HWY_INLINE band(const column_job& job, std::size_t sheet, std::size_t row, std::size_t column)
      : in(job.in.row(sheet, row - job.first) + column * sizeof(E)),
        out(job.out.row(sheet, row - job.first) + column * sizeof(E)),
        in_step(job.in.step),
        out_step(job.out.step),
        count(job.last - row) {}

  /// The bytes down to input row `r`. A patch with too few rows reads the last again.
  [[nodiscard]] HWY_INLINE std::ptrdiff_t input_offset(std::size_t r) const {
    return static_cast<std::ptrdiff_t>(r == 0 || r < count ? r : count - 1) * in_step;
  }
  [[nodiscard]] HWY_INLINE const E* input(std::ptrdiff_t offset = 0) const {
    return reinterpret_cast<const E*>(in + offset);
  }
  [[nodiscard]] HWY_INLINE E* output(std::size_t r) const {
    return reinterpret_cast<E*>(out + static_cast<std::ptrdiff_t>(r) * out_step);
  }

  HWY_INLINE void move_right(std::size_t columns) {
    in += columns * sizeof(E);
    out += columns * sizeof(E);
  }
  HWY_INLINE void move_down(std::size_t rows) {
    in += static_cast<std::ptrdiff_t>(rows) * in_step;
    out += static_cast<std::ptrdiff_t>(rows) * out_step;
    count -= rows;
  }
};

/// Takes `patches` of Rows by Count vectors. `scan(patch)` turns inputs into outputs, or returns
/// false to stop. Returns how many are left. See column_job for `ahead`.
template <std::size_t Count, std::size_t Rows, class Access, class E, class Scan>
HWY_INLINE std::size_t take_across(band<E> rows, std::size_t patches, std::ptrdiff_t ahead,
                                   const Scan& scan) {
  constexpr std::size_t size = Access::size;
  std::ptrdiff_t offsets[Rows];
#pragma GCC unroll 4
  for (std::size_t r = 0; r < Rows; ++r) offsets[r] = rows.input_offset(r);
  for (; patches > 0; --patches, rows.move_right(Count * size)) {
    typename Access::values patch[Count][Rows];
    for_patch<Count, Rows>(Rows, [&](std::size_t r, std::size_t k) UPSWEEP_INLINE_LAMBDA {
      patch[k][r] = Access::load(opaque(rows.input(offsets[r])) + k * size);
    });
    if (HWY_UNLIKELY(!scan(patch))) break;
    if (HWY_UNLIKELY(ahead != 0)) {
      for_patch<Count, Rows>(rows.count, [&](std::size_t r, std::size_t k) UPSWEEP_INLINE_LAMBDA {
        if (k * size * sizeof(E) % cache_line == 0)
          prefetch_ahead(opaque(rows.input()) + k * size, offsets[r] + ahead);
        Access::store_past_cache(patch[k][r], opaque(rows.output(r)) + k * size);
      });
    } else {
      for_patch<Count, Rows>(rows.count, [&](std::size_t r, std::size_t k) UPSWEEP_INLINE_LAMBDA {
        Access::store(patch[k][r], opaque(rows.output(r)) + k * size);
      });
    }
  }
  return patches;
}

/// One kernel of two. `Wide` has the widest vectors, of `Lanes`, and takes the rows that overflow
/// one of the others. Those of a small sheet must fill one of its own.
template <const column_kernel& Usual, const column_kernel& Wide, std::size_t Lanes>
constexpr column_kernel by_width =
    widest_bytes == usual_bytes
        ? Usual
        : column_kernel{
              [](column_job& job) { job.width <= Lanes / 2 ? Usual.run(job) : Wide.run(job); },
              [](const column_job& job) {
                return job.width < Lanes ? Usual.run_small(job) : Wide.run_small(job);
              },
              Usual.state_per_column};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
