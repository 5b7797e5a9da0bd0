// Takes the orders that round over a sheet, a span of rows at a time. It goes across the body in
// bands of a few rows, so that memory is read in order, and then down each edge.
// Included once for each instruction set, after operators-inl.hpp.

#include <upsweep/detail/parallel/interrupt.hpp>

#include "scan/columns/patches-inl.hpp"

#include "scan/columns/small_sheets-inl.hpp"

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

  HWY_INLINE band_scan(const column_job& job, void* state) : job_(job), cuts_(job), state_(state) {}

  /// The whole kernel, for an Algebra that is always sound.
  static void run(column_job& job) {
    band_scan scan(job, job.state);
    for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
      band_place at{job.first, 0};
      scan.start();
      scan.advance(sheet, at);
    }
  }

  /// Begins a sheet, and puts any `init` before it.
  HWY_INLINE void start() {
    algebra_ = Algebra();
    if (HWY_LIKELY(!has_init() || job_.first > 0)) return;
    for (std::size_t k = 0; k < cuts_.count; ++k) {
      steps::carry(steps::carries_of(job_, state_, k), steps::before) =
          algebra_.tidy(algebra_.lift(access::init_of(job_, k)));
    }
  }

  /// Scans a sheet from `at` on. Returns false, and where to go on from, once the algebra is not
  /// sound. The carries are then still exact, but not fit to be combined.
  HWY_INLINE bool advance(std::size_t sheet, band_place& at) {
    const std::size_t span_mask = span_rows(cuts_.body * access::size * sizeof(E)) - 1;
    while (at.row < job_.last) {
      const std::size_t top = std::max(at.row & ~span_mask, job_.first);
      const std::size_t end = std::min((at.row | span_mask) + 1, job_.last);
      if (HWY_UNLIKELY(job_.prefetches)) prefetch_span<E>(job_, sheet, end, end - top);
      if (at.stripe < cuts_.body) {
        if (!take_body(sheet, at, end)) return false;
        at = {top, cuts_.body};
      }
      for (; at.stripe < cuts_.count; at = {top, at.stripe + 1}) {
        if ((at.row = down(sheet, at.row, end, at.stripe)) < end) return false;
      }
      at = {end, 0};
      if (HWY_UNLIKELY(end % order::tile_size == 0 && end < job_.length)) end_tile(end - 1);
    }
    return job_.last == job_.length || algebra_.sound();
  }

 private:
  using plan = typename steps::plan;

  [[nodiscard]] HWY_INLINE bool has_init() const { return job_.init[0] != nullptr; }

  HWY_INLINE bool take_body(std::size_t sheet, band_place& at, std::size_t end) {
    for (; at.row < end; at = {at.row + band_rows, 0}) {
      at.stripe = Algebra::cheap && at.row == 0 && !has_init()
                      ? across<Algebra::cheap>(sheet, 0, at.stripe)
                      : across<false>(sheet, at.row, at.stripe);
      if (at.stripe < cuts_.body) return false;
    }
    return true;
  }

  /// Takes one band of the body from `stripe` on, and returns where it stopped. Few rows are all at
  /// the Top, which has no steps to choose.
  template <bool Top>
  HWY_NOINLINE std::size_t across(std::size_t sheet, std::size_t row, std::size_t stripe) {
    constexpr std::size_t count = Algebra::cheap ? 2 : 1;
    // No patch reads a carry that another of its band writes, so one check does for them all.
    if (!Top && !algebra_.sound()) return stripe;
    const plan band_steps =
        steps::plan_for(Top ? 0 : row, !Top && has_init(), row + band_rows < job_.length);
    const band<E> rows(job_, sheet, Top ? 0 : row, cuts_.first + stripe * access::size);
    const std::size_t patches = (cuts_.body - stripe) / count;
    Algebra algebra = algebra_;
    P* carries = steps::carries_of(job_, state_, stripe);
    const std::size_t per_pair = 2 * steps::levels_in(job_);
    const auto scan = [&](auto& patch) UPSWEEP_INLINE_LAMBDA {
      P* const own = carries;
      carries = count == 2 ? own + per_pair : steps::carries_of(job_, state_, ++stripe);
      return steps::template scan<true>(algebra, patch, own, band_steps);
    };
    const std::size_t left =
        take_across<count, band_rows, access>(rows, patches, Algebra::cheap ? job_.ahead : 0, scan);
    algebra_ = algebra;
    return cuts_.body - left * count;
  }

  /// Goes down one stripe from `row`, and returns where it stopped: short of `end` if unsound.
  HWY_NOINLINE std::size_t down(std::size_t sheet, std::size_t row, std::size_t end,
                                std::size_t stripe) {
    const auto edge = cuts_.edge_at(stripe);
    P* const carries = steps::carries_of(job_, state_, stripe);
    Algebra algebra = algebra_;
    for (band<E> rows(job_, sheet, row, edge.first);; rows.move_down(band_rows)) {
      typename access::values patch[1][band_rows];
      const auto load = [&](std::size_t count) UPSWEEP_INLINE_LAMBDA {
        band<E> from = rows;
        from.count = count;
        access::for_count(edge.count, [&](auto way) UPSWEEP_INLINE_LAMBDA {
#pragma GCC unroll 4
          for (std::size_t r = 0; r < band_rows; ++r)
            patch[0][r] = way.load(from.input(from.input_offset(r)));
        });
      };
      // A whole band's offsets are then constants of the loop.
      HWY_LIKELY(rows.count >= band_rows) ? load(band_rows) : load(rows.count);
      const plan band_steps = steps::plan_for(row, has_init(), row + band_rows < job_.length);
      if (HWY_UNLIKELY(!steps::template scan<false>(algebra, patch, carries, band_steps))) break;
      access::for_count(edge.count, [&](auto way) UPSWEEP_INLINE_LAMBDA {
        for_patch<1, band_rows>(rows.count, [&](std::size_t r, std::size_t) UPSWEEP_INLINE_LAMBDA {
          way.store(patch[0][r], rows.output(r));
        });
      });
      if ((row += band_rows) >= end) break;
    }
    algebra_ = algebra;
    return row;
  }

  HWY_NOINLINE void end_tile(std::size_t index) {
    for (std::size_t k = 0; k < cuts_.count; ++k) {
      steps::end_tile(algebra_, steps::carries_of(job_, state_, k), index, has_init());
    }
    parallel::interruption_point();
  }

  const column_job& job_;
  cuts cuts_;
  void* state_;
  Algebra algebra_;
};

template <class Algebra>
constexpr column_kernel column_kernel_of{band_scan<Algebra>::run, small_sheets<Algebra>::run,
                                         band_scan<Algebra>::state_per_column};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
