// The plain loop down a call's channels, side by side, on the panels of the axis planner.
//
// A Task is a filter or a complex recurrence. It has its `data`, its `kernel`, how many `inputs`
// and `states()` a channel has, and these:
//   states_of(slice, start)        a state_view from that channel on;
//   run(in, rows, states, out)     the plain loop on a bundle;
//   run_alone(part, states)        the same on one channel, where it lies;
//   rest(last_input, states)       what follows a run, in one lane of a bundle.
// It may offer run_in_place(part, states), which returns whether it took channels where they lie.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/parallel/interrupt.hpp>

#include "algorithms/filters/channels.hpp"

namespace upsweep::detail::filters {

// What passes through the level 1 cache at a time. Three such strips fit a small stack.
inline constexpr std::size_t strip_bytes = 4096;

// The samples between two looks for an interruption: some hundred microseconds.
inline constexpr std::size_t samples_between_polls = std::size_t{1} << 16;

/// The samples that repay waking a thread: about 100 us of work.
inline std::size_t samples_per_thread(std::size_t states) {
  return (std::size_t{1} << 21) / (states + 8);
}

template <class T>
std::size_t strip_rows(const kernels<T>& kernel) {
  return std::min(run_size, strip_bytes / sizeof(part_t<T>) / kernel.pitch());
}

/// Takes `part`, whose channels' states fit in `z`, a strip of each bundle in turn.
template <class Task, class T, class R>
[[gnu::noinline]] void run_bundles(const Task& task, const piece& part, const state_view<T>& states,
                                   R* z) {
  const kernels<T>& kernel = task.kernel;
  const std::size_t lanes = kernel.lanes(), pitch = kernel.pitch(), count = task.states();
  const auto for_states = [&](const auto& move) {
    for (std::size_t j = 0; states.data != nullptr && j < part.lanes; ++j) {
      R* const lane = z + j / lanes * count * pitch + j % lanes;
      states.for_each(j, count, [&](std::size_t k, T& state) { move(lane, k, state); });
    }
  };
  std::fill_n(z, (part.lanes + lanes - 1) / lanes * count * pitch, R(0));
  for_states([&](R* lane, std::size_t k, T& state) { kernel.put(lane, k, state); });

  scratch<R, strip_bytes / sizeof(R)> strips[Task::inputs + 1];
  const R* const in[] = {strips[0].values, strips[Task::inputs - 1].values};
  R* const out = strips[Task::inputs].values;
  const std::size_t height = strip_rows(kernel), end = part.first + part.rows;
  for (std::size_t first = part.first, since_poll = 0; first < end; first += height) {
    const std::size_t rows = std::min(height, end - first);
    for (std::size_t j = 0; j < part.lanes; j += lanes) {
      const piece strip{part.start.after(j, task.data.slices.across), first, rows,
                        std::min(lanes, part.lanes - j)};
      for (std::size_t k = 0; k < Task::inputs; ++k) {
        if (strip.lanes < lanes && (first == part.first || j > 0)) {
          std::fill_n(strips[k].values, rows * pitch, R(0));
        }
        task.data.gather(kernel, k, strip, strips[k].values);
      }
      if (task.data.far()) {
        piece next = strip;
        next.first += height;
        task.data.prefetch_output(strip);
        task.data.prefetch_inputs(next);
      }
      R* const own = z + j / lanes * count * pitch;
      task.run(in, rows, own, out);
      task.data.scatter(kernel, out, strip);
      if (first + rows == end || (first + rows) % run_size == 0) {
        for (std::size_t lane = 0; lane < strip.lanes; ++lane) {
          task.rest(in[0] + (rows - 1) * pitch + lane, own + lane);
        }
      }
    }
    if ((since_poll += rows * part.lanes) >= samples_between_polls) {
      since_poll = 0;
      parallel::interruption_point();
    }
  }
  for_states([&](R* lane, std::size_t k, T& state) { state = kernel.get(lane, k); });
}

template <class Task, class T = typename Task::number>
void run_panel(const Task& task, const panel& whole, std::size_t first, std::size_t last) {
  const slice_set& slices = task.data.slices;
  // Fewer channels than this are as quick one by one.
  constexpr std::size_t least_lanes = complex_number<T> ? 2 : 3;
  for (std::size_t sheet = 0; sheet < whole.sheets; ++sheet) {
    for (std::size_t j = 0, taken = 0; j < whole.width; j += taken) {
      piece part{whole.start.after(sheet, slices.between).after(j, slices.across), first,
                 last - first, taken = 1};
      const state_view<T> states =
          task.states_of(whole.slice + sheet * whole.width + j, part.start);
      if constexpr (requires { &Task::run_in_place; }) {
        if (task.run_in_place({part.start, first, part.rows, whole.width - j}, states)) break;
      }
      if constexpr (has_kernels<T>) {
        if (whole.width - j >= least_lanes && task.states() <= most_states) {
          // Interleaved channels go together, so that a row's cache lines are fetched in order.
          constexpr std::size_t room = Task::inputs == 1 ? 6144 : 2048;
          scratch<part_t<T>, room / sizeof(part_t<T>)> z;
          const std::size_t bundles =
              task.data.interleaved() ? std::size(z.values) / (task.states() * task.kernel.pitch())
                                      : 1;
          part.lanes = taken = std::min(bundles * task.kernel.lanes(), whole.width - j);
          run_bundles(task, part, states, z.values);
          continue;
        }
      }
      task.run_alone(part, states);
    }
  }
}

/// Takes every channel through the samples [first, last), where `first` starts a run.
template <class Task, class T = typename Task::number>
void run_in_sequence(threads limit, const Task& task, std::size_t first, std::size_t last) {
  const auto run = [&](const panel& part) { run_panel(task, part, first, last); };
  // The planner counts whole slices.
  const std::size_t share = samples_per_thread(task.states()) *
                            std::max<std::size_t>(task.data.slices.length / (last - first), 1);
  constexpr std::size_t unit = widest_row_bytes / sizeof(T);
  axis_kernels offered{
      .by_slice = {.run = run,
                   .share = share,
                   .in_ieee_mode = true,
                   .unit = unit,
                   .most_width = std::max(unit, share / task.data.slices.length / unit * unit),
                   .takes_sheets = true}};
  offered.interleaved = offered.by_slice;
  offered.interleaved.most_width = std::max(offered.by_slice.most_width, 4096 / sizeof(T));
  run_along_axis(limit, task.data.slices, offered);
}

}  // namespace upsweep::detail::filters
