// Takes the orders that round over a sheet, a block of rows at a time. It goes across the body in
// bands of a few rows, so that memory is read in order, and then down each edge.
// Included once for each instruction set, after operators-inl.hpp.

#include <upsweep/detail/parallel/interrupt.hpp>

#include "scan/columns/patches-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// The patch at which a sheet goes on.
struct band_place {
  std::size_t row;
  std::size_t stripe;
};

template <class Algebra>
class band_scan {
 public:
  using E = typename Algebra::element;
  using access = typename Algebra::access;
  using P = typename Algebra::partial;
  using steps = patch_order<Algebra>;
  using cuts = stripes<E, access::size>;

  static constexpr std::size_t state_per_column = steps::levels * sizeof(P) / access::size;

  HWY_INLINE band_scan(const column_job& job, const cuts& row, void* state)
      : job_(job), cuts_(row), state_(state) {}

  /// The whole kernel, for an Algebra that is always sound.
  static void run(column_job& job) {
    band_scan scan(job, cuts(job), job.state);
    for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
      band_place at{job.first, 0};
      scan.start();
      scan.advance(sheet, at);
    }
  }

  /// Puts any `init` before a sheet.
  HWY_INLINE void start() {
    if (HWY_LIKELY(!has_init() || job_.first > 0)) return;
    using lane = typename access::lane;
    const lane even = *static_cast<const lane*>(job_.init[0]);
    const lane odd = *static_cast<const lane*>(job_.init[1]);
    for (std::size_t k = 0; k < cuts_.count; ++k) {
      steps::carry(steps::carries_of(state_, k), steps::before) =
          algebra_.tidy(algebra_.lift(access::alternate(even, odd, k)));
    }
  }

  /// Scans a sheet from `at` on. Returns false, and where to go on from, once the algebra is not
  /// sound. The carries are then still exact, but not fit to be combined.
  HWY_INLINE bool advance(std::size_t sheet, band_place& at) {
    // With no body to keep up with, edges may as well run further.
    const std::size_t span_mask = (cuts_.body > 0 ? 1 : 4) * order::block_size - 1;
    while (at.row < job_.last) {
      const std::size_t top = std::max(at.row & ~span_mask, job_.first);
      const std::size_t end = std::min((at.row | span_mask) + 1, job_.last);
      if (at.stripe < cuts_.body) {
        if (!take_body(sheet, at, end)) return false;
        at = {top, cuts_.body};
      }
      for (; at.stripe < cuts_.count; at = {top, at.stripe + 1}) {
        if (!take_edge(sheet, at, end)) return false;
      }
      at = {end, 0};
      if (HWY_UNLIKELY(end % order::tile_size == 0 && end < job_.length)) end_tile(end - 1);
    }
    return algebra_.sound() || job_.last == job_.length;
  }

 private:
  using place = typename steps::place;

  /// The rows of a patch. One that has too few reads its last again, and writes it once.
  struct band {
    const char* in;
    char* out;
    std::ptrdiff_t in_step;
    std::ptrdiff_t out_step;
    std::size_t count;

    [[nodiscard]] HWY_INLINE const E* input(std::size_t r) const {
      const auto down = static_cast<std::ptrdiff_t>(std::min(r, count - 1));
      return reinterpret_cast<const E*>(in + down * in_step);
    }
    [[nodiscard]] HWY_INLINE E* output(std::size_t r) const {
      return reinterpret_cast<E*>(out + static_cast<std::ptrdiff_t>(r) * out_step);
    }
  };

  [[nodiscard]] HWY_INLINE bool has_init() const { return job_.init[0] != nullptr; }

  [[nodiscard]] HWY_INLINE band band_at(std::size_t sheet, std::size_t row,
                                        std::size_t column) const {
    return {job_.in.row(sheet, row - job_.first) + column * sizeof(E),
            job_.out.row(sheet, row - job_.first) + column * sizeof(E), job_.in.step, job_.out.step,
            job_.last - row};
  }

  /// Calls `f(r, k)` for each row that a patch has, and each of its stripes.
  template <std::size_t Count, std::size_t Rows, class F>
  static HWY_INLINE void for_patch(std::size_t rows, const F& f) {
#pragma GCC unroll 4
    for (std::size_t r = 0; r < Rows; ++r) {
      if (HWY_UNLIKELY(r > 0 && r >= rows)) break;
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Count; ++k) f(r, k);
    }
  }

  HWY_INLINE bool take_body(std::size_t sheet, band_place& at, std::size_t end) {
    for (; at.row < end; at = {at.row + band_rows, 0}) {
      const band rows = band_at(sheet, at.row, cuts_.first);
      const place here{at.row, has_init(), at.row + band_rows < job_.length};
      if constexpr (Algebra::cheap) {
        // For few rows this is all there is, so it is compiled with no steps to choose.
        if (at.row == 0 && !here.has_init && job_.ahead == 0) {
          if (!across<2, 4>(rows, {0, false, here.goes_on}, at.stripe, 0)) return false;
          continue;
        }
      }
      if constexpr (steps::compensated) {
        if (cuts_.body * sizeof(P) >= wide_row_bytes && job_.length > band_rows) {
          for (std::size_t row = at.row; row < std::min(at.row + band_rows, end); row += 2) {
            at.stripe = 0;
            across<4, 2>(band_at(sheet, row, cuts_.first),
                         {row, here.has_init, row + 2 < job_.length}, at.stripe, job_.ahead);
          }
        }
      }
      if (!across < Algebra::cheap ? 2 : 1, 4 > (rows, here, at.stripe, job_.ahead)) return false;
    }
    return true;
  }

  /// Takes the body's patches in one band, from `stripe` on, and advances that.
  template <std::size_t Count, std::size_t Rows>
  HWY_INLINE bool across(const band& rows, place at, std::size_t& stripe, std::ptrdiff_t ahead) {
    for (; stripe + Count <= cuts_.body; stripe += Count) {
      const auto column = [&](std::size_t k) { return (stripe + k) * access::size; };
      P patch[Count][Rows];
      for_patch<Count, Rows>(Rows, [&](std::size_t r, std::size_t k) UPSWEEP_INLINE_LAMBDA {
        patch[k][r] = algebra_.lift(access::whole::load(rows.input(r) + column(k)));
      });
      if (HWY_UNLIKELY(!algebra_.sound())) return false;
      P* const carries = Count == 1 ? steps::carries_of(state_, stripe)
                                    : static_cast<P*>(state_) + stripe * steps::levels;
      steps::scan(algebra_, patch, carries, at);
      if (Algebra::cheap && HWY_UNLIKELY(ahead != 0)) {
        for_patch<Count, Rows>(rows.count, [&](std::size_t r, std::size_t k) UPSWEEP_INLINE_LAMBDA {
          if (k % 2 == 0) prefetch_ahead(rows.input(r) + column(k), ahead);
          access::streamed::store(algebra_.lower(patch[k][r]), rows.output(r) + column(k));
        });
      } else {
        for_patch<Count, Rows>(rows.count, [&](std::size_t r, std::size_t k) UPSWEEP_INLINE_LAMBDA {
          access::whole::store(algebra_.lower(patch[k][r]), rows.output(r) + column(k));
        });
      }
    }
    return true;
  }

  /// Goes down one stripe, to row `end`.
  HWY_INLINE bool take_edge(std::size_t sheet, band_place& at, std::size_t end) {
    const auto edge = cuts_.edge_at(at.stripe);
    P* const carries = steps::carries_of(state_, at.stripe);
    const std::size_t length = job_.length;
    const bool with_init = has_init();
    for (band rows = band_at(sheet, at.row, edge.first);;) {
      typename access::values v[band_rows];
      const auto load = [&](std::size_t count) UPSWEEP_INLINE_LAMBDA {
        const band read{rows.in, nullptr, rows.in_step, 0, count};
        access::for_count(edge.count, [&](auto way) UPSWEEP_INLINE_LAMBDA {
#pragma GCC unroll 4
          for (std::size_t r = 0; r < band_rows; ++r) v[r] = way.load(read.input(r));
        });
      };
      HWY_LIKELY(rows.count >= band_rows) ? load(band_rows) : load(rows.count);
      P patch[1][band_rows];
#pragma GCC unroll 4
      for (std::size_t r = 0; r < band_rows; ++r) patch[0][r] = algebra_.lift(v[r]);
      if (HWY_UNLIKELY(!algebra_.sound())) return false;
      steps::scan(algebra_, patch, carries, {at.row, with_init, at.row + band_rows < length});
#pragma GCC unroll 4
      for (std::size_t r = 0; r < band_rows; ++r) v[r] = algebra_.lower(patch[0][r]);
      access::for_count(edge.count, [&](auto way) UPSWEEP_INLINE_LAMBDA {
        for_patch<1, band_rows>(rows.count, [&](std::size_t r, std::size_t) UPSWEEP_INLINE_LAMBDA {
          way.store(v[r], rows.output(r));
        });
      });
      if ((at.row += band_rows) >= end) return true;
      rows.in += std::ptrdiff_t{band_rows} * rows.in_step;
      rows.out += std::ptrdiff_t{band_rows} * rows.out_step;
      rows.count -= band_rows;
    }
  }

  HWY_INLINE void end_tile(std::size_t index) {
    for (std::size_t k = 0; k < cuts_.count; ++k) {
      steps::end_tile(algebra_, steps::carries_of(state_, k), index, has_init());
    }
    parallel::interruption_point();
  }

  const column_job& job_;
  cuts cuts_;
  void* state_;
  Algebra algebra_;
};

template <class Algebra>
constexpr column_kernel column_kernel_of{band_scan<Algebra>::run,
                                         band_scan<Algebra>::state_per_column};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
