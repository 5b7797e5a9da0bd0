// Each thread claims a chunk of tiles and totals their runs, takes its turn to pass the carry on,
// and expands the runs from the cache while it totals its next chunk.
#include "algorithms/recurrences/regrouped.hpp"

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include <atomic>
#include <mutex>
#include <new>
#include <optional>
#include <vector>

#include <upsweep/parallel/relay.hpp>
#include <upsweep/scan/engine.hpp>
#include <upsweep/simd/prefetch.hpp>

#include "algorithms/recurrences/kernels.hpp"

namespace upsweep::detail::recurrence {
namespace {

using order::tile_size;

// An output of this size would push itself and its input out of most caches.
constexpr std::size_t streamed_bytes = std::size_t{16} << 20;

// About 30 us of work, which repays waking a thread.
constexpr std::size_t tiles_per_thread = 16;

// Up to this many runs, scalar code is faster than padding them to fill the vectors.
constexpr std::size_t few_runs = 3;

/// Where regrouping whole runs ends: at the run with the handover, or after the last.
struct stop {
  std::size_t run;
  rule::state entering;
};

/// Room for one tile, allocated on first use.
template <class T>
class tile_buffer {
 public:
  T* get() {
    if (!values_) values_ = hwy::AllocateAligned<T>(tile_size);
    if (!values_) throw std::bad_alloc();
    return values_.get();
  }

 private:
  hwy::AlignedFreeUniquePtr<T[]> values_;
};

/// One thread's way of getting tiles to the output.
template <class T>
class tile_writer {
 public:
  tile_writer(const output<T>& out, bool streams, errands<T>& pending)
      : out_(out), streams_(streams), pending_(pending) {}
  tile_writer(const tile_writer&) = delete;
  ~tile_writer() {
    if (!streams_) return;
    active_kernels<T>().finish_errands(pending_);
    hwy::FlushStream();
  }

  /// Calls `fill(to)` for a whole tile, of which `count` values go to the output from `first` on.
  template <class Fill>
  void put(std::size_t first, std::size_t count, const Fill& fill) {
    if (!streams_ && count == tile_size && out_.data != nullptr && out_.step == 1) {
      return fill(out_.data + first);
    }
    if (!streams_ || count < tile_size) {
      fill(free_.get());
      return write(out_, first, count, free_.get());
    }
    T* const lowest = element(out_.data, out_.step, out_.step > 0 ? first : first + count - 1);
    simd::prefetch_ahead(lowest, 0);  // lines shared with other tiles are written the usual way
    simd::prefetch_ahead(lowest + count - 1, 0);
    fill(free_.get());
    active_kernels<T>().finish_errands(pending_);
    if (out_.step > 0) {
      std::swap(free_, leaving_);
    } else {
      simd::load_converted(free_.get() + count - 1, leaving_.get(), count, true);
    }
    start_streaming(leaving_.get(), lowest);
  }

 private:
  void start_streaming(const T* from, T* to) {
    constexpr std::size_t line = simd::cache_line / sizeof(T);
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % simd::cache_line / sizeof(T);
    pending_.from = from + head;
    pending_.to = to + head;
    pending_.lines = (tile_size - head) / line;
    const std::size_t tail = head + pending_.lines * line;
    std::copy(from, from + head, to);
    std::copy(from + tail, from + tile_size, to + tail);
  }

  const output<T>& out_;
  bool streams_;
  errands<T>& pending_;
  tile_buffer<T> free_;
  tile_buffer<T> leaving_;
};

/// One pass over the first `runs` runs, which writes every output before its stop.
template <class T>
class tile_pass {
 public:
  tile_pass(const problem<T>& task, const output<T>& out, std::size_t runs)
      : task_(task), out_(out), runs_(runs), carry_(task.initial) {
    if (!is_constant(task.a)) return;
    constant_totals_ = constant_totals(*task.a.data);
    constant_gain_ = constant_totals_.factor();
  }

  stop run(threads limit) {
    const threads team = team_for(limit, tiles(), tiles_per_thread);
    const std::size_t members = team.count();
    const std::size_t inputs = is_constant(task_.a) ? 1 : 2;
    const std::size_t chunk = members == 1 ? 1 : tiles_per_chunk(inputs * sizeof(T));
    parallel::run_relay(team, (tiles() + chunk - 1) / chunk,
                        [&](parallel::runner& runner) { work(runner, chunk, members); });
    return stop_ ? *stop_ : stop{runs_, carry_.entering()};
  }

 private:
  /// A tile between its two passes.
  struct slot {
    slot() {}  // NOLINT(modernize-use-equals-default): so that a vector does not zero the totals
    std::size_t tile = 0;
    tile_input<T> in;
    tile_totals<T> totals;
    rule::map maps[runs_per_tile];
    rule::map total;
    rule::state entering{};
    tile_buffer<T> room_a;
    tile_buffer<T> room_b;
  };

  [[nodiscard]] std::size_t tiles() const { return (runs_ + runs_per_tile - 1) / runs_per_tile; }

  template <class Array>
  static bool is_dense(const Array& array) {
    return array.data != nullptr && (array.step == 1 || array.step == -1);
  }

  void work(parallel::runner& runner, std::size_t chunk_tiles, std::size_t members) {
    std::vector<slot> slots(chunk_tiles);
    errands<T> pending;
    pending.one_pass = is_dropped(out_);
    const bool streams = is_dense(out_) && !out_.in_place &&
                         runs_ * run_size * sizeof(T) >= streamed_bytes &&
                         reinterpret_cast<std::uintptr_t>(out_.data) % sizeof(T) == 0;
    tile_writer<T> to(out_, streams, pending);
    map_maker<T> make_map;
    std::size_t staged = 0;
    do {
      const std::size_t chunk = stopped_ ? parallel::runner::none : runner.claim();
      const std::size_t first = chunk != parallel::runner::none ? chunk * chunk_tiles : tiles();
      const std::size_t count = std::min(chunk_tiles, tiles() - first);
      for (std::size_t i = 0; i < std::max(staged, count); ++i) {
        // Threads mostly claim in rotation, which tells this one where its next chunk starts.
        plan_fetch(pending, i + 1 < count ? first + i + 1 : first + members * chunk_tiles);
        if (i < staged) expand(slots[i], to, pending);
        if (i < count) total(slots[i], first + i, make_map, pending);
      }
      if (count > 0) {
        runner.take_turn([&] {
          for (std::size_t i = 0; i < count; ++i) {
            slots[i].entering = carry_.entering();
            carry_.skip(slots[i].total);
          }
        });
      }
      staged = count;
    } while (staged > 0);
  }

  void plan_fetch(errands<T>& pending, std::size_t tile) const {
    const bool wanted = (tile + 1) * tile_size <= task_.size && is_dense(task_.b);
    pending.fetch_bytes = wanted ? tile_size * sizeof(T) : 0;
    if (!wanted) return;
    const auto lowest = [tile](const input<T>& in) {
      const std::size_t index = tile * tile_size + (in.step > 0 ? 0 : tile_size - 1);
      return reinterpret_cast<std::uintptr_t>(element(in.data, in.step, index));
    };
    pending.fetch_b = lowest(task_.b);
    pending.fetch_a = is_dense(task_.a) ? lowest(task_.a) : pending.fetch_b;
  }

  /// A whole tile of an input, padded with zeros past its end.
  const T* view(const input<T>& in, std::size_t tile, tile_buffer<T>& room) const {
    const std::size_t first = tile * tile_size;
    const std::size_t count = std::min(tile_size, task_.size - first);
    if (count == tile_size && in.data != nullptr && in.step == 1) return in.data + first;
    copy_in(in, first, count, room.get());
    std::fill(room.get() + count, room.get() + tile_size, T(0));
    return room.get();
  }

  [[gnu::flatten]] void total(slot& at, std::size_t tile, map_maker<T>& make_map,
                              errands<T>& pending) const {
    const bool constant = is_constant(task_.a);
    at.tile = tile;
    at.in.runs = std::min(runs_per_tile, runs_ - tile * runs_per_tile);
    at.in.a = constant ? nullptr : view(task_.a, tile, at.room_a);
    at.in.constant = constant ? *task_.a.data : 0;
    at.in.b = view(task_.b, tile, at.room_b);
    kernels_.total_runs(at.in, at.totals, pending);
    rule::map total;
    rule::run_totals<T> totals = constant_totals_;
    for (std::size_t run = 0; run < at.in.runs; ++run) {
      totals.offset = at.totals.offset[run];
      const rule::map next =
          constant ? rule::map{constant_gain_, totals.from_zero()} : make_map(at.totals[run]);
      at.maps[run] = next;
      total = then(total, next);
    }
    at.total = total;
  }

  void expand(slot& at, tile_writer<T>& to, errands<T>& pending) {
    T starts[runs_per_tile] = {};
    rule::state state = at.entering;
    std::size_t run = 0;
    for (; run < at.in.runs; ++run) {
      const T peak = at.in.a != nullptr ? at.totals.peak[run] : constant_totals_.peak;
      if (peak > rule::allowance<T>(state)) break;
      starts[run] = static_cast<T>(state.value);
      state = at.maps[run](state);
    }
    if (run < runs_per_tile) stop_at({at.tile * runs_per_tile + run, state});
    if (run == 0 || is_dropped(out_)) return;
    at.in.runs = run;
    to.put(at.tile * tile_size, run * run_size,
           [&](T* out) { kernels_.expand_runs(at.in, starts, out, pending); });
  }

  void stop_at(stop where) {
    const std::lock_guard lock(stop_mutex_);
    if (!stop_ || where.run < stop_->run) stop_ = where;
    stopped_ = true;
  }

  const kernels<T>& kernels_ = active_kernels<T>();
  const problem<T>& task_;
  const output<T>& out_;
  std::size_t runs_;
  rule::run_totals<T> constant_totals_;
  rule::gain constant_gain_;
  std::atomic<bool> stopped_ = false;
  alignas(2 * simd::cache_line) rule::carry carry_;
  std::mutex stop_mutex_;
  std::optional<stop> stop_;
};

/// The first `runs` <= few_runs runs in scalar code, with their outputs in `out`.
template <class T>
stop regroup_few(const problem<T>& task, std::size_t runs, T* out) {
  rule::state state = rule::start(task.initial);
  map_maker<T> make_map;
  scratch<T> room_a;
  scratch<T> room_b;
  for (std::size_t run = 0; run < runs; ++run) {
    const T* a = read(task.a, run * run_size, run_size, room_a.values);
    const T* b = read(task.b, run * run_size, run_size, room_b.values);
    const T allowed = rule::allowance<T>(state);
    if (allowed < 1) return {run, state};
    rule::run_totals<T> totals;
    auto y = static_cast<T>(state.value);
    for (std::size_t i = 0; i < run_size; ++i) {
      totals.push(a[i], b[i]);
      out[run * run_size + i] = y = rule::step(a[i], y, b[i]);
    }
    if (totals.peak > allowed) return {run, state};
    state = make_map(totals)(state);
  }
  return {runs, state};
}

/// Writes every output from the stop on, while the inputs before it are still intact.
template <class T>
T finish_from(const stop& at, const problem<T>& task, handover<T> loop) {
  const std::size_t first = at.run * run_size;
  const std::size_t count = std::min(run_size, task.size - first);
  scratch<T> room_a;
  scratch<T> room_b;
  const T* a = read(task.a, first, count, room_a.values);
  const T* b = read(task.b, first, count, room_b.values);
  const T allowed = rule::allowance<T>(at.entering);
  T y = allowed < 1 ? 0 : static_cast<T>(at.entering.value);
  rule::run_totals<T> totals;
  std::size_t trusted = 0;
  for (; trusted < count; ++trusted) {
    totals.push(a[trusted], b[trusted]);
    if (totals.peak > allowed) break;
    room_b.values[trusted] = y = rule::step(a[trusted], y, b[trusted]);
  }
  if (trusted < count) y = loop(first + trusted);
  write(task.y, first, trusted, room_b.values);
  return y;
}

}  // namespace

template <class T>
T solve_regrouped(threads limit, const problem<T>& task, handover<T> loop) {
  if (task.size == 0) return task.initial;
  // The last value is an output of the last run, not the state that is regrouped after it.
  const std::size_t runs = (task.size - (is_dropped(task.y) ? 1 : 0)) / run_size;
  if (runs <= few_runs) {
    scratch<T, few_runs * run_size> outputs;
    const stop at = regroup_few(task, runs, outputs.values);
    const T last = finish_from(at, task, loop);
    write(task.y, 0, at.run * run_size, outputs.values);
    return last;
  }
  // A handover needs the inputs from element 0, so in place it is looked for before any write.
  const output<T> nowhere;
  const stop at = tile_pass<T>(task, task.y.in_place ? nowhere : task.y, runs).run(limit);
  const T last = finish_from(at, task, loop);
  if (task.y.in_place && at.run > 0) tile_pass<T>(task, task.y, at.run).run(limit);
  return last;
}

template float solve_regrouped(threads, const problem<float>&, handover<float>);
template double solve_regrouped(threads, const problem<double>&, handover<double>);

}  // namespace upsweep::detail::recurrence
