// Runs the vector kernels: directly on one thread, and through the tile engine on several.
#include <upsweep/detail/scan/compiled.hpp>

#include <algorithm>
#include <cstdlib>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/trial.hpp>
#include <upsweep/detail/scan/engine.hpp>

#include "scan/stages.hpp"
#include "simd/kernel.hpp"

namespace upsweep::detail {
namespace {

template <class Op, class T>
struct compiled_job {
  using Order = order::order_of<T, Op>;
  using state_type = order::accumulator<Order>;
  using tile_type = typename Order::tile;
  using scope = arithmetic_scope<T>;

  // A costly operator repays a thread within a few tiles, which must then be several chunks.
  static constexpr std::size_t chunk_size = costly<Op, T> ? order::tile_size : chunk_of<T>;

  // A product's totals take half as long as its scan, so rescanning is 1.5 times the work. Two
  // threads then gain at most a third, and lose as much whenever they share a core.
  static constexpr int least_scanning_team = simd::stages<Order> || costly<Op, T> ? 2 : 3;

  // Enough of a scan to time: some 15 us.
  static constexpr std::size_t trial_size = 8 * order::tile_size;

  /// The threads that `n` elements repay. Waking one takes 15 us, so each needs some 100 us of
  /// work. Sums and exact operators run as fast as the caches, if they work on arrays whose
  /// elements have `bytes` on average; that is 0 for other ranges.
  static threads team_of(threads limit, std::size_t n, std::size_t bytes) {
    const bool light = Order::exact || simd::stages<Order>;
    const threads team = team_for(limit, n, (costly<Op, T> ? 4 : 48) * order::tile_size);
    return light && bytes > 0 ? team_in_cache(team, n * bytes) : team;
  }

  [[gnu::noinline]] static void scan_alone(state_type& state, const source<T>& in,
                                           const sink<T>& out, simd::scan_mode mode,
                                           std::size_t first, std::size_t last) {
    if (first == last) return;
    strip_scanner<Order> scanner(simd::kernel_for(Order{}).scan_for, in, out, mode,
                                 state.position - first);
    for (;; parallel::interruption_point()) {
      const std::size_t n = std::min(last - first, order::group_size);
      scanner.scan(state, first, first, n, first + n == last);
      if ((first += n) == last) return;
    }
  }

  [[gnu::noinline]] static void scan(threads limit, state_type& state, const source<T>& in,
                                     const sink<T>& out, std::size_t n, bool exclusive,
                                     std::size_t whole) {
    const std::size_t size = out.array.type.size;
    const bool dense = out.array.data != nullptr && std::abs(out.array.step) == 1;
    const bool bypass_cache = !costly<Op, T> && dense && !out.in_place &&
                              bypasses_cache(std::max(n, whole) * size, n * size);
    const simd::scan_mode mode{exclusive, bypass_cache};
    index_range tiles = whole_tiles(state.position, n);
    const bool plain = plain_array(in).data != nullptr && out.array.data != nullptr;
    threads team = team_of(limit, tiles.count, plain ? (in.array.type.size + size) / 2 : 0);
    if (team.count() < least_scanning_team) return scan_alone(state, in, out, mode, 0, n);
    const std::uint64_t origin = state.position;
    scan_alone(state, in, out, mode, 0, tiles.first);
    if (simd::stages<Order> && !plain && team_of(limit, tiles.count, sizeof(T)).count() == 1) {
      // An array of this size would repay no thread, but an iterator may cost anything.
      const team_work work =
          begin_alone(team, tiles.count, 2 * sizeof(T), trial_size, [&](index_range run) {
            scan_alone(state, in, out, mode, tiles.first + run.first, tiles.first + run.end());
          });
      tiles = {tiles.first + work.rest.first, work.rest.count};
      team = work.team;
    }
    if (tiles.count > 0) {
      scan_tiles<scope>(
          team, state, tiles, chunk_size, [&] { return stage_for<Order>(in, out, mode, origin); },
          nullptr, strip_of<Order>);
    }
    scan_alone(state, in, out, mode, tiles.end(), n);
  }

  [[gnu::noinline]] static void fold(threads limit, state_type& state,
                                     const strip_folder<Order>& fold, std::size_t n,
                                     std::vector<typename Order::partial_type>* totals) {
    const index_range tiles = whole_tiles(state.position, n);
    const threads team = team_of(limit, tiles.count, fold.converts() ? 0 : sizeof(T));
    if (team.count() == 1 && totals == nullptr) {
      for (std::size_t first = 0; first < n; first += order::group_size) {
        if (first > 0) parallel::interruption_point();
        fold.advance(state, first, std::min(n, first + order::group_size));
      }
      return;
    }
    const auto up_sweep = [&fold](tile_type&, std::size_t first, std::size_t) {
      tile_type tile;
      return fold(tile, 0, first, order::tile_size);
    };
    fold.advance(state, 0, tiles.first);
    scan_tiles<scope>(
        team, state, tiles, chunk_size, [&] { return folding_stage<decltype(up_sweep)>{up_sweep}; },
        totals, order::tile_size);
    fold.advance(state, tiles.end(), n);
  }
};

}  // namespace

template <class Op, class T>
[[gnu::flatten]] auto compiled<Op, T, true>::start(const T* init) -> state_type {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  return state_type({}, init);
}

template <class Op, class T>
void compiled<Op, T, true>::scan(threads limit, state_type& state, const source<T>& in,
                                 const sink<T>& out, std::size_t n, bool exclusive,
                                 std::size_t whole) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  if (n <= short_call && (whole <= short_call || n < strip_size)) {
    if (const auto loop = simd::kernel_for(state.order).scan_for(plain_array(in), out.array)) {
      return loop(state, in.array, out.array, n, {exclusive});
    }
  }
  compiled_job<Op, T>::scan(limit, state, in, out, n, exclusive, whole);
}

template <class Op, class T>
void compiled<Op, T, true>::fold(threads limit, state_type& state, const source<T>& in,
                                 std::size_t n, std::vector<partial_type>* totals) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  const strip_folder folder(simd::kernel_for(state.order), in);
  if (n <= short_call && totals == nullptr) {
    return folder.advance(state, 0, n);
  }
  compiled_job<Op, T>::fold(limit, state, folder, n, totals);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template struct compiled<Op, T>;
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
