// The kernel for log-sum-exp, in order::log_sum. Neighbouring blocks go in neighbouring lanes, and
// the compiler vectorises the order's own branch-free arithmetic for each instruction set.
#include "simd/targets.hpp"

#include <utility>

#include "simd/kernel.hpp"

#include "simd/each_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

struct log_sum_kernel {
  using Order = order::log_sum;
  using algebra = Order::algebra;
  using state_type = order::accumulator<Order>;
  using partial_type = Order::partial_type;
  using reference = reference_kernel<Order>;

  static constexpr std::size_t width = 16;  // blocks at a time: enough to hide exp's latency
  static constexpr std::size_t end = order::block_size - 1;

  /// One partial from each of `width` blocks.
  struct row {
    double peak[width] = {};
    double rest[width] = {};

    [[nodiscard]] partial_type get(std::size_t k) const { return {peak[k], rest[k]}; }
    void set(std::size_t k, partial_type partial) {
      peak[k] = partial.peak;
      rest[k] = partial.rest;
    }
  };

  /// right = left combined with right, in the first `blocks` lanes.
  static HWY_FLATTEN HWY_NOINLINE void combine(const row* HWY_RESTRICT left,
                                               row* HWY_RESTRICT right, std::size_t blocks) {
    for (std::size_t k = 0; k < blocks; ++k) {
      const partial_type joined = algebra::combine(left->get(k), right->get(k));
      right->peak[k] = joined.peak;
      right->rest[k] = joined.rest;
    }
  }

  static void scan_each_block(const double* in, std::size_t blocks, row* rows) {
    for (std::size_t j = 0; j <= end; ++j) {
      for (std::size_t k = 0; k < blocks; ++k) {
        rows[j].set(k, Order::lift(in[k * order::block_size + j]));
      }
    }
    // Apart from the loop above, since a vector load would wait for the scalar stores before it.
    for (std::size_t j = 1; j <= end; ++j) combine(&rows[j - 1], &rows[j], blocks);
  }

  /// Turns the totals of blocks from `position` into the tile's partials, and sets `before` to what
  /// precedes each. The peaks come first, so that the weights can be found side by side.
  static void fold_totals(Order::tile& tile, std::uint64_t position, row& totals, row& before,
                          std::size_t blocks) {
    partial_type run = tile.run.value_or(partial_type{detail::lowest<double>, 0});
    double peak = run.peak;
    for (std::size_t k = 0; k < blocks; ++k) {
      before.peak[k] = std::exchange(peak, std::max(peak, totals.peak[k]));
    }
    double weights[width];
    for (std::size_t k = 0; k < blocks; ++k) {
      weights[k] = algebra::weigh(before.peak[k], totals.peak[k]);
    }
    for (std::size_t k = 0; k < blocks; ++k) {
      before.rest[k] = run.rest;
      run = k > 0 || tile.run ? algebra::merge(run, totals.get(k), weights[k]) : totals.get(0);
      totals.set(k, run);
    }
    tile.run = run;
    if ((position + blocks * order::block_size) % order::tile_size == 0) tile.run.reset();
  }

  /// Puts one level's carry before every partial. Peaks never fall, and seldom rise far into a
  /// tile, so one weight usually serves them all.
  static HWY_FLATTEN HWY_NOINLINE void carry_in(partial_type carry, row* rows, std::size_t blocks) {
    const double peak = rows[0].peak[0];
    if (peak == rows[end].peak[blocks - 1]) {
      const double weight = algebra::weigh(carry.peak, peak);
      for (std::size_t j = 0; j <= end; ++j) {
        for (std::size_t k = 0; k < blocks; ++k) {
          const partial_type joined = algebra::merge(carry, {peak, rows[j].rest[k]}, weight);
          rows[j].peak[k] = joined.peak;
          rows[j].rest[k] = joined.rest;
        }
      }
    } else {
      row before;
      for (std::size_t k = 0; k < blocks; ++k) before.set(k, carry);
      for (std::size_t j = 0; j <= end; ++j) combine(&before, &rows[j], blocks);
    }
  }

  static HWY_FLATTEN void scan_blocks(state_type& state, const double* in, double* out,
                                      std::size_t n) {
    row rows[order::block_size];
    row before;
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      count = std::min(
          {width * order::block_size, n - i, order::tile_size - state.position % order::tile_size});
      const std::size_t blocks = count / order::block_size;
      scan_each_block(in + i, blocks, rows);
      const bool alone = blocks == 1 && !state.tile.run;
      fold_totals(state.tile, state.position, rows[end], before, blocks);
      const partial_type last = rows[end].get(blocks - 1);
      for (std::size_t j = 0; j < end && !alone; ++j) combine(&before, &rows[j], blocks);
      if (state.carry.run) carry_in(*state.carry.run, rows, blocks);
      if (state.carry.before_group) carry_in(*state.carry.before_group, rows, blocks);
      for (std::size_t j = 0; j <= end; ++j) {
        row& outputs = rows[j];
        for (std::size_t k = 0; k < blocks; ++k) outputs.peak[k] = algebra::lower(outputs.get(k));
        for (std::size_t k = 0; k < blocks; ++k)
          out[i + k * order::block_size + j] = outputs.peak[k];
      }
      pass_staged(state, last, count);
    }
  }

  static HWY_FLATTEN partial_type stage(Order::tile& tile, std::size_t at, const double* in,
                                        std::size_t n) {
    partial_type partial{};
    row rows[order::block_size];
    row before;
    for (std::size_t i = 0; i < n; i += width * order::block_size) {
      const std::size_t blocks = std::min(width, (n - i) / order::block_size);
      scan_each_block(in + i, blocks, rows);
      fold_totals(tile, at + i, rows[end], before, blocks);
      partial = rows[end].get(blocks - 1);
    }
    return partial;
  }
};

constexpr auto log_sum_table =
    rescanning_kernel<log_sum_kernel::Order,
                      log_sum_kernel::reference::scan_by_blocks<log_sum_kernel::scan_blocks>,
                      log_sum_kernel::stage>;

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

const kernel<order::log_sum>& kernel_for(order::log_sum) {
  return *UPSWEEP_DISPATCH(log_sum_table);
}

}  // namespace upsweep::simd
#endif
