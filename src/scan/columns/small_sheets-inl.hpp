// The orders that round, on a sheet that fits the level 1 cache. Memory may then be read in any
// order, so two stripes go down the whole sheet with their carries in registers.
// Included once for each instruction set, after patches-inl.hpp.

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Algebra>
class small_sheets {
  using E = typename Algebra::element;
  using V = typename Algebra::V;
  using access = typename Algebra::access;
  static constexpr std::size_t size = access::size;

 public:
  /// column_kernel::run_small. Soundness is known only after a sheet is written.
  static std::size_t run(const column_job& job) {
    if constexpr (Algebra::cheap && size > 1) {
      if (job.width < size || (!Algebra::always_sound && job.in.data == job.out.data)) return 0;
      // A whole band wastes no work in band_scan, which aligns its stores.
      if (job.length == band_rows && job.width * sizeof(E) >= wide_row_bytes) return 0;
      for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
        if (!take_sheet(job, sheet)) return sheet;
      }
      return job.sheets;
    }
    return 0;
  }

 private:
  static HWY_INLINE bool take_sheet(const column_job& job, std::size_t sheet) {
    Algebra algebra;
    const bool has_init = job.init[0] != nullptr;
    const V before = has_init ? algebra.tidy(algebra.lift(access::init_of(job, 0))) : V();
    band<E> rows(job, sheet, 0, 0);
    for (std::size_t left = job.width, count = 0; left > 0; left -= count, rows.move_right(count)) {
      // The last columns need a whole vector too.
      count = HWY_LIKELY(left >= 3 * size) ? 2 * size : left > 2 * size ? size : left;
      down(algebra, rows, count - size, has_init, before);
      if (left == job.width && !algebra.sound()) return false;  // as the others may well be
    }
    return algebra.sound();
  }

  /// Two stripes, of which one starts `second` columns after the other. They may overlap, since a
  /// row is read before any of it is written. It tidies the carries that patch_order does.
  static HWY_INLINE void down(Algebra& algebra, band<E> rows, std::size_t second, bool has_init,
                              V before) {
    V blocks[2] = {before, before};
    for (bool has_blocks = false; !has_blocks || algebra.sound(); has_blocks = true) {
      V left_half[order::block_levels][2];
#pragma GCC unroll 16
      for (unsigned r = 0; r < order::block_size; ++r) {
        V v[] = {algebra.lift(access::load(rows.input())),
                 algebra.lift(access::load(rows.input() + second))};
        const auto join = [&](const V(&left)[2]) UPSWEEP_INLINE_LAMBDA {
          v[0] = algebra.combine(left[0], v[0]);
          v[1] = algebra.combine(left[1], v[1]);
        };
        const unsigned ended = std::countr_one(r);
        V* const kept = ended < order::block_levels ? left_half[ended] : blocks;
#pragma GCC unroll 5
        for (unsigned level = 0; level <= order::block_levels; ++level) {
          if (level < order::block_levels && (r >> level) % 2 == 1) join(left_half[level]);
          if (level == order::block_levels && HWY_UNLIKELY(has_blocks)) join(blocks);
          if (level == ended) {
            kept[0] = v[0];
            kept[1] = v[1];
          }
        }
        if (HWY_UNLIKELY(has_init)) join({before, before});
        access::store(v[0], rows.output(0));
        access::store(v[1], rows.output(0) + second);
        if (HWY_UNLIKELY(rows.count == 1)) return;
        if (order::ends(band_rows, r)) {
          algebra.tidy(kept[0]);
          algebra.tidy(kept[1]);
        }
        rows.move_down(1);
      }
    }
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
