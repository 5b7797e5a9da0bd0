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

  static constexpr std::size_t width = 16;  // blocks at a time: enough to hide exp's latency
  static constexpr std::size_t fewest = 8;  // below which one block at a time fills more lanes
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

  static void scan_each_block(stepped<const double> in, std::size_t blocks, row* rows) {
    for (std::size_t j = 0; j <= end; ++j) {
      for (std::size_t k = 0; k < blocks; ++k) {
        rows[j].set(k, Order::lift(in[k * order::block_size + j]));
      }
    }
    // Apart from the loop above, since a vector load would wait for the scalar stores before it.
    for (std::size_t j = 1; j <= end; ++j) combine(&rows[j - 1], &rows[j], blocks);
  }

  /// Turns the first `n` of `values` into running totals from `last`, which it advances, and sets
  /// `before` to what precedes each. The peaks come first, so the weights are found side by side.
  static HWY_FLATTEN HWY_NOINLINE void run_over(std::optional<partial_type>& last, row& values,
                                                row& before, std::size_t n) {
    partial_type run = last.value_or(partial_type{detail::lowest<double>, 0});
    double peak = run.peak;
    for (std::size_t k = 0; k < n; ++k) {
      before.peak[k] = std::exchange(peak, std::max(peak, values.peak[k]));
    }
    double weights[width];
    for (std::size_t k = 0; k < n; ++k) weights[k] = algebra::weigh(before.peak[k], values.peak[k]);
    for (std::size_t k = 0; k < n; ++k) {
      before.rest[k] = run.rest;
      run = k > 0 || last ? algebra::merge(run, values.get(k), weights[k]) : values.get(0);
      values.set(k, run);
    }
    last = run;
  }

  /// Turns the totals of blocks from `position` into the tile's partials.
  static void fold_totals(Order::tile& tile, std::uint64_t position, row& totals, row& before,
                          std::size_t blocks) {
    run_over(tile.run, totals, before, blocks);
    if ((position + blocks * order::block_size) % order::tile_size == 0) tile.run.reset();
  }

  static void put_before(const std::optional<partial_type>& carry, row& values, std::size_t n) {
    if (!carry) return;
    row before;
    for (std::size_t k = 0; k < n; ++k) before.set(k, *carry);
    combine(&before, &values, n);
  }

  /// The partials of `n` elements of one block, from `position`, with an element in each lane.
  static void take_block(Order::tile& tile, std::uint64_t position, stepped<const double> in,
                         std::size_t n, row& partials) {
    row before;
    for (std::size_t k = 0; k < n; ++k) partials.set(k, Order::lift(in[k]));
    if (position % order::block_size == 0) tile.block.prefix.reset();
    run_over(tile.block.prefix, partials, before, n);
    put_before(tile.run, partials, n);
    if ((position + n) % order::block_size == 0) tile.run = partials.get(n - 1);
    if ((position + n) % order::tile_size == 0) tile.run.reset();
  }

  static HWY_FLATTEN HWY_NOINLINE void lower(row& partials, std::size_t n) {
    for (std::size_t k = 0; k < n; ++k) partials.peak[k] = algebra::lower(partials.get(k));
  }

  static void scan_block(state_type& state, stepped<const double> in, stepped<double> out,
                         std::size_t n, bool exclusive) {
    row values;
    take_block(state.tile, state.position, in, n, values);
    const partial_type last = values.get(n - 1);
    put_before(state.carry.run, values, n);
    put_before(state.carry.before_group, values, n);
    lower(values, n);
    if (exclusive) out[0] = *state.last;
    for (std::size_t late = exclusive ? 1 : 0, k = late; k < n; ++k) out[k] = values.peak[k - late];
    pass_over(state, last, n);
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

  static void scan_blocks(state_type& state, stepped<const double> in, stepped<double> out,
                          std::size_t n, bool exclusive) {
    row rows[order::block_size];
    row before;
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      count = std::min(width * order::block_size, n - i);
      const std::size_t blocks = count / order::block_size;
      scan_each_block(in + i, blocks, rows);
      fold_totals(state.tile, state.position, rows[end], before, blocks);
      const partial_type last = rows[end].get(blocks - 1);
      for (std::size_t j = 0; j < end; ++j) combine(&before, &rows[j], blocks);
      if (state.carry.run) carry_in(*state.carry.run, rows, blocks);
      if (state.carry.before_group) carry_in(*state.carry.before_group, rows, blocks);
      const std::size_t late = exclusive ? 1 : 0;
      if (exclusive) out[i] = *state.last;
      for (std::size_t j = 0; j <= end; ++j) {
        row& outputs = rows[j];
        lower(outputs, blocks);
        for (std::size_t k = 0, at = j + late; k < blocks && at < count;
             ++k, at += order::block_size)
          out[i + at] = outputs.peak[k];
      }
      pass_over(state, last, count);
    }
  }

  static partial_type fold_blocks(Order::tile& tile, std::size_t at, stepped<const double> in,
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

  static void scan(state_type& state, const any_array& from, const any_array& to, std::size_t n,
                   scan_mode mode) {
    const stepped<const double> in = from;
    const stepped<double> out = to;
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      count = next_piece(state.position, n - i);
      if (count < fewest * order::block_size) count = std::min(count, order::block_size);
      (count > order::block_size ? scan_blocks : scan_block)(state, in + i, out + i, count,
                                                             mode.exclusive);
    }
  }

  static partial_type fold(Order::tile& tile, std::size_t at, const any_array& in, std::size_t n) {
    if (n >= fewest * order::block_size) return fold_blocks(tile, at, in, n);
    row partials;
    for (std::size_t i = 0; i < n; i += order::block_size) {
      take_block(tile, at + i, stepped<const double>(in) + i, std::min(n, order::block_size),
                 partials);
    }
    return partials.get((n - 1) % order::block_size);
  }

  static kernel<Order>::scan_loop scan_for(const any_array& in, const any_array& out) {
    return both_of<double>(in, out) ? scan : nullptr;
  }

  static kernel<Order>::fold_loop fold_for(const any_array& in) {
    return in.as<double>() != nullptr ? fold : nullptr;
  }
};

constexpr auto log_sum_table = kernel_of<order::log_sum, log_sum_kernel>();

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

const kernel<order::log_sum>& kernel_for(order::log_sum) {
  return *UPSWEEP_DISPATCH(log_sum_table);
}

}  // namespace upsweep::simd
#endif
