// Long channels, cut into runs whose states are joined by a blocked_scan(): the up-sweep totals
// bundles of runs, the spine takes each channel's carry over its runs, and the down-sweep is the
// plain loop over each from the state that enters it.
//
// Beside what in_sequence.hpp asks of a Task, it has a `carry` type, the `total_rows()` of a
// bundle's totals, and these:
//   total(in, totals)               the up-sweep of a bundle;
//   set(carry, z), get(carry, z)    from and to the loop's states;
//   skip(carry, totals, slice)      over a lane's run, or false if only the loop can tell;
//   rest(last_input, carry)         what follows a run.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include <upsweep/detail/memory/page_allocator.hpp>
#include <upsweep/detail/parallel/blocked_scan.hpp>

#include "algorithms/filters/in_sequence.hpp"

namespace upsweep::detail::filters {

/// Whether a whole run lies between the head and the last run, which both go in sequence.
inline bool has_runs(std::size_t length, std::size_t head) { return length > head + run_size; }

/// Making one allocates all that it needs, and writes nothing.
template <class Task>
class run_scan {
  using T = typename Task::number;
  using R = part_t<T>;

 public:
  /// Requires has_runs(), and states in memory.
  run_scan(threads limit, const Task& task, std::size_t head)
      : task_(task),
        kernel_(task.kernel),
        slices_(task.data.slices),
        limit_(limit),
        head_(head),
        runs_((slices_.length - head - 1) / run_size),
        panels_in_sheet_(task.data.interleaved() ? parts_of(slices_.width, widest) : slices_.width),
        width_(parts_of(slices_.width, panels_in_sheet_)),
        depth_(runs_in_chunk()),
        chunks_in_panel_(parts_of(runs_, depth_)),
        carries_(width_),
        spaces_(
            team_for(limit, slices_.count * runs_ * run_size, samples_per_thread(task.states()) / 2)
                .count()) {
    const std::size_t bundles = parts_of(width_ * depth_, kernel_.lanes());
    for (workspace& own : spaces_) {
      own.inputs.resize(bundles * Task::inputs * bundle_size());
      own.states.resize(bundles * task.states() * kernel_.pitch());
      own.totals.resize(bundles * task.total_rows() * kernel_.pitch());
      own.left_to_loop.reserve(width_);
    }
  }

  /// The calling thread does `first` before it joins the scan, which waits for no absent thread.
  void run(function_ref<void()> first = {}) {
    run_in_sequence(limit_, task_, 0, head_);
    const std::size_t chunks = slices_.count / slices_.width * panels_in_sheet_ * chunks_in_panel_;
    blocked_scan(threads(static_cast<int>(spaces_.size())), {0, chunks}, 1, [&](scan_thread& own) {
      if (first && own.member() == 0) first();
      const simd::ieee_scope scope;
      workspace& space = spaces_[own.member()];
      chunk next{};
      own.run_pipelined(
          1, [&](index_range, std::size_t) { up_sweep(next, space); },
          [&](index_range) { spine(next, space); },
          [&](index_range at, std::size_t) { down_sweep(chunk_at(at.first), next, space); },
          [&](index_range at, std::size_t) { next = at.count > 0 ? chunk_at(at.first) : chunk{}; });
    });
    run_in_sequence(limit_, task_, head_ + runs_ * run_size, slices_.length);
  }

 private:
  // Interleaved channels go together, up to half a page of each row: shorter pieces defeat the
  // hardware's prefetching, and longer ones the level 2 cache.
  static constexpr std::size_t widest = 2048 / sizeof(T) / Task::inputs;

  /// Runs of neighbouring channels. Lane r * width + j has run r of channel j.
  struct chunk {
    std::size_t slice;
    distances start;
    std::size_t width;
    std::size_t first_run;
    std::size_t runs;

    [[nodiscard]] std::size_t lanes() const { return width * runs; }
  };

  struct alignas(128) workspace {
    std::vector<R, page_allocator<R>> inputs;
    std::vector<R> states;
    std::vector<double> totals;
    std::vector<std::size_t> left_to_loop;
  };

  static std::size_t parts_of(std::size_t whole, std::size_t part) {
    return (whole + part - 1) / part;
  }

  /// About even, since threads that take turns would each get all the long chunks or all the short.
  [[nodiscard]] std::size_t runs_in_chunk() const {
    const std::size_t most = chunk_bytes / (Task::inputs * run_size * sizeof(T) * width_);
    const std::size_t even = parts_of(runs_, parts_of(runs_, std::max<std::size_t>(most, 1)));
    const std::size_t unit = width_ == 1 ? kernel_.lanes() : 1;  // which fills whole bundles
    return std::min(runs_, parts_of(even, unit) * unit);
  }

  /// With a row more, which keeps bundles in different cache sets.
  [[nodiscard]] std::size_t bundle_size() const { return (run_size + 1) * kernel_.pitch(); }

  [[nodiscard]] chunk chunk_at(std::size_t index) const {
    const std::size_t panel = index / chunks_in_panel_, first = index % chunks_in_panel_ * depth_;
    const std::size_t column = panel % panels_in_sheet_ * width_;
    const std::size_t slice = panel / panels_in_sheet_ * slices_.width + column;
    return {slice, slices_.start(slice), std::min(width_, slices_.width - column), first,
            std::min(depth_, runs_ - first)};
  }

  /// The place of a lane, among bundles of `size`.
  template <class Values>
  [[nodiscard]] auto* lane_in(Values& values, std::size_t size, std::size_t lane) const {
    return values.data() + (lane >> lane_bits_) * size + (lane & (kernel_.lanes() - 1));
  }
  [[nodiscard]] R* input(workspace& own, std::size_t k, std::size_t lane, std::size_t row) const {
    return lane_in(own.inputs, Task::inputs * bundle_size(), lane) + k * bundle_size() +
           row * kernel_.pitch();
  }
  [[nodiscard]] R* states(workspace& own, std::size_t lane) const {
    return lane_in(own.states, task_.states() * kernel_.pitch(), lane);
  }
  [[nodiscard]] double* totals(workspace& own, std::size_t lane) const {
    return lane_in(own.totals, task_.total_rows() * kernel_.pitch(), lane);
  }

  /// Calls visit(piece, offset) on `rows` from `row` of the bundle that starts at `lane`.
  template <class Visit>
  void for_pieces(const chunk& at, std::size_t lane, std::size_t row, std::size_t rows,
                  const Visit& visit) const {
    const std::size_t end = std::min(lane + kernel_.lanes(), at.lanes());
    std::size_t first = head_ + (at.first_run + lane / at.width) * run_size + row;
    if (at.width == 1) return visit(piece{at.start, first, rows, end - lane, true}, 0);
    for (std::size_t next = lane, j = lane % at.width; next < end; j = 0, first += run_size) {
      const std::size_t count = std::min(at.width - j, end - next);
      visit(piece{at.start.after(j, slices_.across), first, rows, count}, next - lane);
      next += count;
    }
  }

  /// Calls visit(lane, row) on each strip of each bundle, in the order of memory.
  template <class Visit>
  void for_strips(const chunk& at, std::size_t rows, const Visit& visit) const {
    const std::size_t together = parts_of(at.width, kernel_.lanes()) * kernel_.lanes();
    for (std::size_t first = 0; first < at.lanes(); first += together) {
      for (std::size_t row = 0; row < run_size; row += rows) {
        for (std::size_t lane = first; lane < std::min(first + together, at.lanes());
             lane += kernel_.lanes()) {
          visit(lane, row);
        }
      }
    }
  }

  void up_sweep(const chunk& at, workspace& own) const {
    if (const std::size_t used = at.lanes() % kernel_.lanes()) {
      std::fill_n(input(own, 0, at.lanes() - used, 0), Task::inputs * bundle_size(), R(0));
    }
    const std::size_t rows = at.width == 1 ? run_size : strip_rows(kernel_);
    for_strips(at, rows, [&](std::size_t lane, std::size_t row) {
      for_pieces(at, lane, row, rows, [&](const piece& part, std::size_t offset) {
        for (std::size_t k = 0; k < Task::inputs; ++k) {
          task_.data.gather(kernel_, k, part, input(own, k, lane + offset, row));
        }
      });
      if (row + rows < run_size) return;
      const R* const in[] = {input(own, 0, lane, 0), input(own, Task::inputs - 1, lane, 0)};
      task_.total(in, totals(own, lane));
    });
  }

  void spine(const chunk& at, workspace& own) {
    const std::size_t count = task_.states();
    const state_view<T> outside = task_.states_of(at.slice, at.start);
    T z[most_states];
    for (std::size_t j = 0; at.first_run == 0 && j < at.width; ++j) {
      outside.for_each(j, count, [&](std::size_t k, const T& state) { z[k] = state; });
      task_.set(carries_[j], z);
    }
    for (std::size_t first = 0; first < at.lanes(); first += at.width) {
      for (std::size_t j = 0; j < at.width; ++j) {
        task_.get(carries_[j], z);
        R* const entering = states(own, first + j);
        for (std::size_t k = 0; k < count; ++k) kernel_.put(entering, k, z[k]);
        if (!task_.skip(carries_[j], totals(own, first + j), at.slice + j)) {
          own.left_to_loop.push_back(first + j);
        }
      }
      if (!own.left_to_loop.empty()) follow_loop(first, own);
      for (std::size_t j = 0; j < at.width; ++j) {
        task_.rest(input(own, 0, first + j, run_size - 1), carries_[j]);
      }
    }
    for (std::size_t j = 0; at.first_run + at.runs == runs_ && j < at.width; ++j) {
      task_.get(carries_[j], z);
      outside.for_each(j, count, [&](std::size_t k, T& state) { state = z[k]; });
    }
  }

  /// Takes the lanes that were left to the loop over their runs. Lane `first` has channel 0.
  [[gnu::noinline]] void follow_loop(std::size_t first, workspace& own) {
    scratch<R, strip_bytes / sizeof(R)> unused;
    scratch<R, most_states * widest_row_bytes / sizeof(R)> ends;
    const std::size_t rows = strip_rows(kernel_);
    std::size_t followed = -1;
    for (const std::size_t lane : own.left_to_loop) {
      const std::size_t bundle = lane - lane % kernel_.lanes();
      if (std::exchange(followed, bundle) != bundle) {
        std::copy_n(states(own, bundle), task_.states() * kernel_.pitch(), ends.values);
        for (std::size_t row = 0; row < run_size; row += rows) {
          run_strip(own, bundle, row, rows, ends.values, unused.values);
        }
      }
      T z[most_states];
      for (std::size_t k = 0; k < task_.states(); ++k) {
        z[k] = kernel_.get(ends.values + (lane - bundle), k);
      }
      task_.set(carries_[lane - first], z);
    }
    own.left_to_loop.clear();
  }

  void run_strip(workspace& own, std::size_t lane, std::size_t row, std::size_t rows, R* z,
                 R* out) const {
    const R* const in[] = {input(own, 0, lane, row), input(own, Task::inputs - 1, lane, row)};
    task_.run(in, rows, z, out);
  }

  /// Meanwhile it fetches the `next` chunk, which may be empty.
  void down_sweep(const chunk& at, const chunk& next, workspace& own) const {
    scratch<R, strip_bytes / sizeof(R)> out;
    const std::size_t rows = strip_rows(kernel_);
    for_strips(at, rows, [&](std::size_t lane, std::size_t row) {
      if (task_.data.far()) {
        for_pieces(at, lane, row, rows,
                   [&](const piece& part, std::size_t) { task_.data.prefetch_output(part); });
      }
      if (task_.data.far() && lane < next.lanes()) {
        for_pieces(next, lane, row, rows, [&](const piece& part, std::size_t) {
          // Runs of one channel are fetched in the order of memory.
          const piece line{part.start, part.first + row * (part.lanes - 1), rows * part.lanes, 1};
          task_.data.prefetch_inputs(part.along ? line : part);
        });
      }
      run_strip(own, lane, row, rows, states(own, lane), out.values);
      for_pieces(at, lane, row, rows, [&](const piece& part, std::size_t offset) {
        task_.data.scatter(kernel_, out.values + offset, part);
      });
    });
  }

  const Task& task_;
  const kernels<T>& kernel_;
  const slice_set& slices_;
  const int lane_bits_ = std::countr_zero(kernel_.lanes());
  threads limit_;
  std::size_t head_;
  std::size_t runs_;  // of each channel, between the head and the last
  std::size_t panels_in_sheet_;
  std::size_t width_;  // the most channels of a chunk
  std::size_t depth_;  // and its most runs of each
  std::size_t chunks_in_panel_;
  std::vector<typename Task::carry> carries_;
  std::vector<workspace> spaces_;
};

}  // namespace upsweep::detail::filters
