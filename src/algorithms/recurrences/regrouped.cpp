// The pipelined blocked scan of a recurrence. The up-sweep composes the maps of each tile's runs,
// the spine passes the state through the tiles' maps, and the down-sweep loops over each run.
#include <hwy/aligned_allocator.h>

#include <memory>
#include <mutex>
#include <new>
#include <optional>

#include <upsweep/detail/parallel/blocked_scan.hpp>
#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

#include "algorithms/recurrences/runs.hpp"
#include "algorithms/recurrences/tile_writer.hpp"

namespace upsweep::detail::recurrence {
namespace {

// From 30 to 90 us of work, which repays waking a thread.
constexpr std::size_t tiles_per_thread = 16;

// With longer strides, the runs of a vector compete for one cache set, and a copy is faster.
constexpr std::ptrdiff_t most_unstaged_step = 4;

/// Where regrouping whole runs ends: at the run with the handover, or after the last.
template <class T>
struct stop {
  std::size_t run;
  rule::state<T> entering;
};

/// Passes over whole runs. All their memory is allocated before anything is written.
///
/// They compute in T, from `initial`, and with `*a` if the coefficient is constant. The arrays are
/// those of `rows`, which may be floats under a constant of `double`.
template <class T, class Stored>
class tile_passes {
 public:
  tile_passes(threads limit, const equations<Stored>& rows, const T* a, T initial)
      : rows_(rows),
        task_(rows.task),
        arrays_(rows.diagonal != nullptr ? 3
                : is_constant(task_.a)   ? 1
                                         : 2),
        stages_(!is_cheaper_unstaged()),
        members_(team_for(limit, task_.size, tiles_per_thread * tile_size).count()),
        chunk_tiles_(members_ == 1 ? 1 : tiles_per_chunk(arrays_ * sizeof(Stored))),
        slots_(new (std::nothrow) slot[members_ * chunk_tiles_]),
        buffers_(hwy::AllocateAligned<Stored>(members_ * buffers_each() * buffer_stride)),
        initial_(initial),
        carry_(initial) {
    if (arrays_ == 1) kernels_.prepare_constant(*a, constant_);
  }

  [[nodiscard]] threads team() const { return threads(static_cast<int>(members_)); }
  [[nodiscard]] bool has_memory() const { return slots_ && buffers_; }

  /// Goes over the first `runs` runs, and writes every output from the head up to its stop.
  /// Keeps the state that enters each in `starts`, unless that is null.
  stop<T> run(const sink<Stored>& out, std::size_t runs, T* starts = nullptr) {
    kept_starts_ = starts;
    runs_ = runs;
    carry_ = rule::tile_chain<T>(initial_);
    stop_.reset();
    blocked_scan(team(), {0, (runs + runs_per_tile - 1) / runs_per_tile}, chunk_tiles_,
                 [&](scan_thread& thread) { work(thread, out); });
    return stop_ ? *stop_ : stop<T>{runs_, carry_.entering()};
  }

 private:
  // A few lines more than a tile, so that buffers start in different cache sets.
  static constexpr std::size_t buffer_stride = tile_size + 5 * simd::cache_line / sizeof(Stored);

  struct alignas(2 * simd::cache_line) slot : staged_tile<T, Stored> {
    rule::state<T> entering;
  };

  /// A thread's: the writer's, and for each array one to read into and one in each slot.
  [[nodiscard]] std::size_t buffers_each() const {
    return writers_buffers() + arrays_ * (1 + chunk_tiles_);
  }
  [[nodiscard]] std::size_t writers_buffers() const { return is_long(task_.size) ? 2 : 1; }

  static bool is_long(std::size_t size) {
    return bypasses_cache(size * sizeof(Stored), tile_size * sizeof(Stored));
  }

  /// Staging would first copy the two inputs, which the slice kernels can read where they lie.
  [[nodiscard]] bool is_cheaper_unstaged() const {
    return std::same_as<T, Stored> && arrays_ == 2 && lies_in_arrays(rows_, task_.y.array) &&
           task_.b.packed() == nullptr && std::abs(task_.b.array.step) <= most_unstaged_step;
  }

  static bool is_dense(const any_array& array) {
    return array.as<Stored>() != nullptr && (array.step == 1 || array.step == -1);
  }

  void work(scan_thread& thread, const sink<Stored>& out) {
    [[maybe_unused]] const simd::ieee_scope scope;
    Stored* const own = buffers_.get() + thread.member() * buffers_each() * buffer_stride;
    Stored* const rooms = own + writers_buffers() * buffer_stride;
    slot* const slots = slots_.get() + thread.member() * chunk_tiles_;
    for (std::size_t i = 0; i < chunk_tiles_; ++i) {
      slots[i].arrays = arrays_;
      slots[i].constant = &constant_;
      for (std::size_t k = 0; k < most_arrays; ++k) {
        slots[i].rows[k] = k < arrays_ ? rooms + ((1 + i) * arrays_ + k) * buffer_stride : nullptr;
      }
    }
    traffic<Stored> pending;
    pending.one_pass = out.drops();
    const bool streams = is_dense(out.array) && !out.in_place && is_long(runs_ * run_size) &&
                         reinterpret_cast<std::uintptr_t>(out.array.data) % sizeof(Stored) == 0;
    tile_writer<Stored> to(out, streams, pending, own, own + buffer_stride);

    const auto up_sweep = [&](index_range chunk, std::size_t i) {
      const std::size_t tile = chunk.first + i;
      slots[i].runs = std::min(runs_per_tile, runs_ - tile * runs_per_tile);
      if constexpr (std::same_as<T, Stored>) {
        if (!stages_) {
          active_slice_kernels<T>().total_tile(slice_of(task_, task_.y.array, 0, task_.size),
                                               tile * runs_per_tile, slots[i]);
          return kernels_.pair_runs(slots[i]);
        }
      }
      const Stored* from[most_arrays] = {};
      for (std::size_t k = 0; k < arrays_; ++k) from[k] = view(k, tile, rooms + k * buffer_stride);
      sweeps_.up_sweep(from, slots[i], pending);
    };
    const auto spine = [&](index_range chunk) {
      for (slot* at = slots; at != slots + chunk.count; ++at) {
        at->entering = carry_.entering();
        if (at->runs == runs_per_tile) carry_.skip(at->blocks[runs_per_tile - 1]);
      }
    };
    const auto down_sweep = [&](index_range chunk, std::size_t i) {
      const std::size_t tile = chunk.first + i;
      slot& at = slots[i];
      T starts[runs_per_tile] = {};
      at.runs = kernels_.enter_runs(at, at.entering, starts);
      if (at.runs < runs_per_tile) stop_at({tile * runs_per_tile + at.runs, at.entering}, thread);
      if (kept_starts_ != nullptr)
        std::copy_n(starts, at.runs, kept_starts_ + tile * runs_per_tile);
      if (pending.one_pass) return;
      if constexpr (std::same_as<T, Stored>) {
        if (!stages_)
          return loop_runs(task_, tile * runs_per_tile, tile * runs_per_tile + at.runs, starts);
      }
      to.put(tile * tile_size, at.runs * run_size,
             [&](Stored* values) { sweeps_.down_sweep(at, starts, values, pending); });
    };
    // Threads mostly claim in rotation, which tells this one where its next chunk starts.
    const auto prefetch = [&](index_range chunk, std::size_t i) {
      plan_fetch(pending, chunk.first + (i + 1 < chunk.count ? i + 1 : members_ * chunk_tiles_));
    };
    thread.run_pipelined(1, up_sweep, spine, down_sweep, prefetch);
  }

  void plan_fetch(traffic<Stored>& pending, std::size_t tile) const {
    const bool wanted = (tile + 1) * tile_size < task_.size && is_dense(task_.b.array);
    pending.fetch_bytes = wanted ? tile_size * sizeof(Stored) : 0;
    // Two tiles of doubles overfill the level 1 cache, so a lone pass stays half a tile ahead.
    const bool near =
        pending.one_pass && members_ == 1 && sizeof(Stored) == 8 && task_.b.array.step == 1;
    for (std::size_t k = 0; wanted && k < arrays_; ++k) {
      const any_array& in = is_dense(rows_.array(k).array) ? rows_.array(k).array : task_.b.array;
      const std::size_t lowest = tile * tile_size + (in.step > 0 ? 0 : tile_size - 1);
      pending.fetch[k] = reinterpret_cast<std::uintptr_t>(in.address(lowest)) -
                         (near ? tile_size / 2 * sizeof(Stored) : 0);
    }
  }

  /// A whole tile of array `k`, padded with zeros past its end.
  const Stored* view(std::size_t k, std::size_t tile, Stored* room) const {
    const std::size_t count = std::min(tile_size, task_.size - tile * tile_size);
    const Stored* values = rows_.read_rows(k, tile * tile_size, count, room);
    if (count == tile_size) return values;
    if (values != room) std::copy_n(values, count, room);
    std::fill(room + count, room + tile_size, Stored(0));
    return room;
  }

  void stop_at(const stop<T>& where, scan_thread& thread) {
    const std::lock_guard lock(stop_mutex_);
    if (!stop_ || where.run < stop_->run) stop_ = where;
    thread.stop();
  }

  const kernels<T>& kernels_ = active_kernels<T>();
  const tile_sweeps<T, Stored>& sweeps_ =
      std::get<(std::same_as<T, Stored> ? 0 : 1)>(kernels_.sweeps);
  const equations<Stored>& rows_;
  const problem<Stored>& task_;
  std::size_t arrays_;
  bool stages_;
  std::size_t members_;
  std::size_t chunk_tiles_;
  std::unique_ptr<slot[]> slots_;
  hwy::AlignedFreeUniquePtr<Stored[]> buffers_;
  T initial_;
  constant_runs<T> constant_;
  std::size_t runs_ = 0;
  T* kept_starts_ = nullptr;
  alignas(2 * simd::cache_line) rule::tile_chain<T> carry_;
  std::mutex stop_mutex_;
  std::optional<stop<T>> stop_;
};

/// The row of the handover, which is in the run at the stop, or the size if there is none.
template <class T>
std::size_t handover_row(const equations<T>& rows, const stop<T>& at) {
  std::size_t row = at.run * run_size;
  const std::size_t last = std::min(row + run_size, rows.task.size);
  rule::gauges<T> watched;
  rows.transform({}, row, last, [&](const auto& next) {
    watched.push(next);
    return T(0);
  });
  if (!watched.call_for_handover(at.entering)) return last;
  watched = {};
  rows.transform({}, row, last, [&](const auto& next) {
    watched.push(next);
    if (!watched.call_for_handover(at.entering)) ++row;
    return T(0);
  });
  return row;
}

/// The scalar order, which needs no memory.
template <class T>
[[gnu::noinline]] T solve_by_elements(const equations<T>& rows) {
  rule::accumulator<T> running(rows.task.initial);
  T last = rows.task.initial;
  rows.transform(rows.task.y, 0, rows.task.size,
                 [&](const auto& row) { return last = running.push(row); });
  return last;
}

// Outputs are written from the back, since each part may need the inputs before it: the loop after
// the handover, the run in which that lies, the whole runs, and the head.
template <class T, class Stored>
T solve_by_tiles(threads limit, const equations<T>& rows, const equations<Stored>& stored) {
  const problem<T>& task = rows.task;
  tile_passes<T, Stored> passes(limit, stored, task.a.array.template as<T>(), task.initial);
  if (!passes.has_memory()) return solve_by_elements(rows);
  // The last value is an output of the last run, not the state that is regrouped after it.
  const std::size_t runs = (task.size - (task.y.drops() ? 1 : 0)) / run_size;
  // In place, the first pass writes nothing. What it keeps spares the second its up-sweep.
  const std::unique_ptr<T[]> starts(
      task.y.in_place && lies_in_arrays(rows, task.y.array) ? new (std::nothrow) T[runs] : nullptr);
  const stop<T> at =
      passes.run(task.y.in_place ? sink<Stored>() : stored.task.y, runs, starts.get());
  const std::size_t handover = handover_row(rows, at);
  if (handover <= rule::head_size) return run_loop(rows, task.y, 0, task.size, task.initial);
  std::optional<T> looped;
  if (handover < task.size) {
    const T before = run_loop<T>(rows, {}, 0, handover, task.initial);
    looped = run_loop(rows, task.y, handover, task.size, before);
  }
  const T regrouped = run_loop(rows, task.y, at.run * run_size, handover, at.entering.narrow());
  if (starts) {
    parallel::for_ranges(passes.team(), at.run, steps_between_polls / run_size,
                         [&](std::size_t first, std::size_t last) {
                           [[maybe_unused]] const simd::ieee_scope scope;
                           loop_runs(task, first, last, starts.get() + first);
                         });
  } else if (task.y.in_place) {
    passes.run(stored.task.y, at.run);
  }
  if (!task.y.drops()) run_loop(rows, task.y, 0, rule::head_size, task.initial);
  return looped.value_or(regrouped);
}

}  // namespace

template <class T>
T solve_regrouped(threads limit, const equations<T>& rows) {
  if (solve_by_runs(rows)) return {};
  if constexpr (std::same_as<T, double>) {
    const auto& [a, b, y, size, initial] = rows.task;
    if (among_floats(rows, y.drops() ? b.array : y.array)) {
      const float unused = 0;
      const problem<float> stored{
          {{&unused, 0}}, {b.array}, {y.array, {}, y.in_place}, size, unused};
      return solve_by_tiles<T, float>(limit, rows, {stored});
    }
  }
  return solve_by_tiles(limit, rows, rows);
}

template float solve_regrouped(threads, const equations<float>&);
template double solve_regrouped(threads, const equations<double>&);

}  // namespace upsweep::detail::recurrence
