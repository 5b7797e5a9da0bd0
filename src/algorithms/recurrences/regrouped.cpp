// Each thread claims a chunk of tiles and totals their runs, takes its turn to pass the carry on,
// and expands the runs from the cache while it totals its next chunk.
#include "algorithms/recurrences/regrouped.hpp"

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include <upsweep/parallel/relay.hpp>
#include <upsweep/scan/engine.hpp>
#include <upsweep/simd/prefetch.hpp>

#include "algorithms/recurrences/tile_writer.hpp"

namespace upsweep::detail::recurrence {
namespace {

// An output of this size would push itself and its input out of most caches.
constexpr std::size_t streamed_bytes = std::size_t{16} << 20;

// About 30 us of work, which repays waking a thread.
constexpr std::size_t tiles_per_thread = 16;

// Up to this many runs, scalar code is faster than padding them to fill the vectors.
constexpr std::size_t few_runs = 4;

/// Where regrouping whole runs ends: at the run with the handover, or after the last.
struct stop {
  std::size_t run;
  rule::state entering;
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
    for (std::size_t run = 0; run < runs_per_tile && runs >= runs_per_tile; ++run) {
      constant_tile_gain_ = then(constant_tile_gain_, constant_gain_);
    }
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
    staged_tile<T> staged;
    tile_totals<T> totals;
    rule::gain gains[runs_per_tile];  // unless they are constant
    rule::map total;
    bool calm = false;  // no coefficient exceeds one
    rule::state entering{};
    tile_buffer<T> rows_a;
    tile_buffer<T> rows_b;
  };

  /// What a thread keeps from tile to tile.
  struct workspace {
    errands<T> pending;
    map_maker<T> make_map;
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
    workspace own;
    errands<T>& pending = own.pending;
    pending.one_pass = is_dropped(out_);
    const bool streams = is_dense(out_) && !out_.in_place &&
                         runs_ * run_size * sizeof(T) >= streamed_bytes &&
                         reinterpret_cast<std::uintptr_t>(out_.data) % sizeof(T) == 0;
    tile_writer<T> to(out_, streams, pending);
    std::size_t staged = 0;
    do {
      const std::size_t chunk = stopped_ ? parallel::runner::none : runner.claim();
      const std::size_t first = chunk != parallel::runner::none ? chunk * chunk_tiles : tiles();
      const std::size_t count = std::min(chunk_tiles, tiles() - first);
      for (std::size_t i = 0; i < std::max(staged, count); ++i) {
        // Threads mostly claim in rotation, which tells this one where its next chunk starts.
        plan_fetch(pending, i + 1 < count ? first + i + 1 : first + members * chunk_tiles);
        // Two tiles of doubles overfill the level 1 cache, so a lone pass stays half a tile ahead.
        if (pending.one_pass && members == 1 && sizeof(T) == 8 && task_.b.step == 1) {
          pending.fetch_a -= tile_size / 2 * sizeof(T);
          pending.fetch_b -= tile_size / 2 * sizeof(T);
        }
        if (i < staged) expand(slots[i], to, pending);
        if (i < count) total(slots[i], first + i, own);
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

  void total(slot& at, std::size_t tile, workspace& own) const {
    const bool constant = is_constant(task_.a);
    at.tile = tile;
    at.staged = {constant ? nullptr : at.rows_a.get(),
                 constant && is_dropped(out_) ? nullptr : at.rows_b.get(),
                 constant ? *task_.a.data : 0,
                 std::min(runs_per_tile, runs_ - tile * runs_per_tile)};
    kernels_.total_runs(constant ? nullptr : view(task_.a, tile, own.room_a),
                        view(task_.b, tile, own.room_b), at.staged, at.totals, own.pending);
    constant ? fold_constant(at) : fold_varying(at, own.make_map);
  }

  [[gnu::flatten]] void fold_constant(slot& at) const {
    rule::run_totals<T> totals = constant_totals_;
    const rule::gain factor = constant_gain_;
    rule::state from_zero = rule::map().from_zero;
    for (std::size_t run = 0; run < at.staged.runs; ++run) {
      totals.offset = at.totals.offset[run];
      from_zero = rule::map{factor, totals.from_zero()}(from_zero);
    }
    at.total = {constant_tile_gain_, from_zero};
    at.calm = totals.peak == 1;
  }

  [[gnu::flatten]] static void fold_varying(slot& at, map_maker<T>& make_map) {
    rule::map total;
    T peak = 1;
    for (std::size_t run = 0; run < at.staged.runs; ++run) {
      const rule::map next = make_map(at.totals[run]);
      at.gains[run] = next.factor;
      total = then(total, next);
      peak = rule::larger(at.totals.peak[run], peak);
    }
    at.total = total;
    at.calm = peak == 1;
  }

  /// The states that enter the runs of a whole tile, if they are plainly trusted. Without growth
  /// that needs only their values, which are a third of the work.
  [[gnu::flatten]] bool start_calm_runs(const slot& at, T* starts) const {
    if (!at.calm || at.entering.growth > 1 || at.staged.runs < runs_per_tile) return false;
    double value = at.entering.value;
    for (std::size_t run = 0; run < runs_per_tile; ++run) {
      if (!(std::fabs(value) > 0 && std::fabs(value) <= rule::largest_state<T>)) return false;
      starts[run] = static_cast<T>(value);
      value = gain_of(at, run).apply(value, at.totals.offset[run]);
    }
    return true;
  }

  /// The states that enter a tile's runs, as far as they are trusted. Returns how far that is.
  [[gnu::flatten]] std::size_t start_runs(const slot& at, T* starts) {
    rule::state state = at.entering;
    rule::run_totals<T> totals = constant_totals_;
    std::size_t run = 0;
    for (; run < at.staged.runs; ++run) {
      if (at.staged.a != nullptr) totals = at.totals[run];
      totals.offset = at.totals.offset[run];
      if (totals.peak > rule::allowance<T>(state)) break;
      starts[run] = static_cast<T>(state.value);
      state = rule::map{gain_of(at, run), totals.from_zero()}(state);
    }
    if (run < runs_per_tile) stop_at({at.tile * runs_per_tile + run, state});
    return run;
  }

  const rule::gain& gain_of(const slot& at, std::size_t run) const {
    return at.staged.a != nullptr ? at.gains[run] : constant_gain_;
  }

  void expand(slot& at, tile_writer<T>& to, errands<T>& pending) {
    T starts[runs_per_tile] = {};
    if (!start_calm_runs(at, starts)) at.staged.runs = start_runs(at, starts);
    if (at.staged.runs == 0 || is_dropped(out_)) return;
    to.put(at.tile * tile_size, at.staged.runs * run_size,
           [&](T* out) { kernels_.expand_runs(at.staged, starts, out, pending); });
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
  rule::gain constant_tile_gain_;
  std::atomic<bool> stopped_ = false;
  alignas(2 * simd::cache_line) rule::carry carry_;
  std::mutex stop_mutex_;
  std::optional<stop> stop_;
};

/// The first `runs` <= few_runs runs in scalar code, with their outputs in `out`.
template <class T>
stop regroup_few(const problem<T>& task, std::size_t runs, T* out) {
  const bool constant = is_constant(task.a);
  const auto of_constant = constant ? constant_totals(*task.a.data) : rule::run_totals<T>();
  rule::state state = rule::start(task.initial);
  map_maker<T> make_map;
  scratch<T> room_a;
  scratch<T> room_b;
  for (std::size_t run = 0; run < runs; ++run) {
    const T* a = read(task.a, run * run_size, run_size, room_a.values);
    const T* b = read(task.b, run * run_size, run_size, room_b.values);
    const T allowed = rule::allowance<T>(state);
    if (allowed < 1) return {run, state};
    rule::run_totals<T> totals = constant ? of_constant : rule::run_totals<T>();
    auto y = static_cast<T>(state.value);
    for (std::size_t i = 0; i < run_size; ++i) {
      if (constant) {
        totals.offset = rule::step(a[i], totals.offset, b[i]);
      } else {
        totals.push(a[i], b[i]);
      }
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
