// Runs the vector kernels: directly on short arrays, and through the tile engine on long ones.
#include <upsweep/detail/scan/compiled.hpp>

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstring>
#include <new>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/copy.hpp>

#include "simd/kernel.hpp"

namespace upsweep::detail {
namespace {

// A kernel that runs at memory speed needs this many chunks to repay waking a thread.
constexpr std::size_t chunks_per_thread = 4;

/// One call's kernel, input and output.
template <class Order>
class scan_job {
 public:
  using T = typename Order::value_type;
  using state_type = order::accumulator<Order>;
  using tile_type = typename Order::tile;
  using scope = arithmetic_scope<T>;

  static constexpr std::size_t chunk_size = tiles_per_chunk(sizeof(T)) * order::tile_size;

  scan_job(const source<T>& in, const sink<T>& out, bool exclusive)
      : kernel_(simd::kernel_for(Order{})),
        in_(in),
        out_(out),
        packed_(out.packed()),
        exclusive_(exclusive) {}

  void scan(threads limit, state_type& state, std::size_t n, std::size_t whole) {
    const index_range tiles = whole_tiles(state.position, n);
    const threads team = team_for(limit, tiles.count, share());
    bypass_cache_ = kernel_.memory_bound && !out_.in_place &&
                    bypasses_cache(std::max(n, whole) * sizeof(T), n * sizeof(T));
    if (bypass_cache_ && out_.array.data != nullptr) {
      const auto first = reinterpret_cast<std::uintptr_t>(out_.array.data);
      const std::size_t size = out_.array.type.size;
      line_start_ = (out_.array.step > 0 ? -first : first + size) % simd::cache_line / size;
    }
    // Even one thread streams faster from a staged chunk than from a strip it has just written.
    if (n < share() || (team.count() == 1 && !bypass_cache_)) return scan_serially(state, 0, n);
    scan_serially(state, 0, tiles.first);
    scan_tiles<scope>(team, state, tiles, chunk_size, [this] { return stage(*this); });
    scan_serially(state, tiles.first + tiles.count, n);
  }

  void fold(threads limit, state_type& state, std::size_t n,
            std::vector<typename Order::partial_type>* totals) const {
    const index_range tiles = whole_tiles(state.position, n);
    scan_serially(state, 0, tiles.first);
    const auto up_sweep = [this](tile_type& tile, std::size_t first, std::size_t at) {
      strip_room strip;
      return kernel_.stage(tile, at % order::tile_size, in_.read(first, strip_size, strip.values),
                           nullptr, strip_size);
    };
    if (tiles.count > 0) {
      scan_tiles<scope>(
          team_for(limit, tiles.count, share()), state, tiles, chunk_size,
          [&] { return folding_stage<decltype(up_sweep)>{up_sweep}; }, totals);
    }
    scan_serially(state, tiles.first + tiles.count, n);
  }

 private:
  // Elements in a cache line of any output that can bypass the cache.
  static constexpr std::size_t line_multiple = simd::cache_line / sizeof(float);

  using strip_room = scratch<T, line_multiple + strip_size>;

  /// One thread's buffer. See scan_tiles().
  class stage {
   public:
    explicit stage(const scan_job& job)
        : job_(job), buffer_(hwy::AllocateAligned<char>(chunk_size * sizeof(T))) {
      if (!buffer_) throw std::bad_alloc();
    }
    stage(const stage&) = delete;
    ~stage() { simd::finish_streaming(); }

    auto up_sweep(tile_type& tile, std::size_t first, std::size_t at) {
      T* staged = values() + at;
      return job_.kernel_.stage(tile, at % order::tile_size,
                                job_.in_.read(first, strip_size, staged), staged, strip_size);
    }

    void down_sweep(state_type& state, index_range chunk, std::size_t to) {
      const std::size_t shift = job_.exclusive_ ? 1 : 0;
      if (to == strip_size) {
        drained_ = 0;
        if (job_.exclusive_) job_.write(chunk.first, 1, &*state.last);
      }
      const std::size_t first = chunk.first + shift;
      if (job_.bypass_cache_) {
        // Stop at the end of a cache line, since only whole ones can bypass the cache. One that
        // two tiles share is written the usual way, so fetch it now.
        to += (job_.line_start_ - (first + to)) % line_multiple;
        const std::size_t tile_end = (to / order::tile_size + 1) * order::tile_size;
        if (job_.packed_ != nullptr && tile_end - to <= 2 * strip_size) {
          __builtin_prefetch(job_.packed_ + chunk.first + std::min(tile_end, chunk.count) - 1);
        }
      }
      for (to = std::min(to, chunk.count - shift); drained_ < to;) {
        const std::size_t count =
            std::min(to - drained_, order::tile_size - drained_ % order::tile_size);
        job_.finish(state, values() + drained_, first + drained_, count);
        drained_ += count;
      }
    }

   private:
    T* values() { return reinterpret_cast<T*>(buffer_.get()); }

    const scan_job& job_;
    hwy::AlignedFreeUniquePtr<char[]> buffer_;
    std::size_t drained_ = 0;
  };

  [[nodiscard]] std::size_t share() const {
    return kernel_.memory_bound ? chunks_per_thread * chunk_size : chunk_size;
  }

  void write(std::size_t first, std::size_t count, const T* values) const {
    out_.write(first, count, values, bypass_cache_);
  }

  void finish(state_type& state, T* staged, std::size_t first, std::size_t count) const {
    if (packed_ != nullptr) {
      return kernel_.finish(state, staged, packed_ + first, count, bypass_cache_);
    }
    kernel_.finish(state, staged, staged, count, false);
    write(first, count, staged);
  }

  void scan_serially(state_type& state, std::size_t first, std::size_t last) const {
    // Interruption points are a group apart, so that short arrays have none.
    for (; last - first >= order::group_size; first += order::group_size) {
      scan_piece(state, first, first + order::group_size);
      parallel::interruption_point();
    }
    if (first < last) scan_piece(state, first, last);
  }

  void scan_piece(state_type& state, std::size_t first, std::size_t last) const {
    const bool direct = packed_ != nullptr && !exclusive_ && !bypass_cache_;
    if (const T* in = in_.packed(); direct && in != nullptr) {
      return kernel_.scan(state, in + first, packed_ + first, last - first);
    }
    // Outputs not yet written are held just before the strip: the one that an exclusive scan
    // delays, and any that do not fill a cache line.
    strip_room room;
    T* const strip = room.values + line_multiple;
    std::size_t written = first;
    if (exclusive_) strip[-1] = *state.last;
    for (std::size_t count = 0; first < last; first += count) {
      count = std::min(last - first, strip_size - state.position % strip_size);
      kernel_.scan(state, in_.read(first, count, strip), direct ? packed_ + first : strip, count);
      if (direct) continue;
      std::size_t end = first + count;
      if (bypass_cache_ && end < last) {
        end -= std::min(end - written, (end - line_start_) % line_multiple);
      }
      write(written, end - written, strip - (first - written) - (exclusive_ ? 1 : 0));
      written = end;
      std::memmove(room.values, room.values + count, line_multiple * sizeof(T));
    }
    if (bypass_cache_) simd::finish_streaming();
  }

  const simd::kernel<Order>& kernel_;
  const source<T>& in_;
  const sink<T>& out_;
  T* packed_;
  bool exclusive_;
  bool bypass_cache_ = false;
  std::size_t line_start_ = 0;  // an index whose output is the first written of its cache line
};

/// Scans a short array without an accumulator, which would cost more than the scan, if the order
/// allows that. Returns whether it did.
template <class Order, class T>
[[gnu::flatten]] bool scan_short(const T* in, T* out, std::size_t n, const T* init) {
  if constexpr (Order::exact) {
    if (n >= order::block_size) return false;
    T total = init != nullptr ? Order{}.combine(*init, in[0]) : in[0];
    out[0] = total;
    for (std::size_t i = 1; i < n; ++i) out[i] = total = Order{}.combine(total, in[i]);
    return true;
  } else if constexpr (std::same_as<Order, order::sum<T>> && std::floating_point<T>) {
    // Within the first block, or if it is zero, `init` may as well start the tile's run.
    T run = init != nullptr ? *init : -T(0);
    const std::size_t whole = n / order::block_size * order::block_size;
    if (whole > 0) {
      if (n > order::tile_size || run != 0) return false;
      typename Order::tile tile{{}, run};
      run = simd::kernel_for(Order{}).stage(tile, 0, in, out, whole);
    }
    order::sklansky_block<T> block;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < order::block_size - 1; ++i) {
      if (whole + i == n) break;
      out[whole + i] = run + block.push(Order{}, in[whole + i], i);
    }
    return true;
  } else {
    return false;
  }
}

template <class Op, class T>
[[gnu::noinline]] void scan_long(threads limit, const T* in, T* out, std::size_t n, const T* init,
                                 bool exclusive) {
  auto state = compiled<Op, T>::start(init);
  compiled<Op, T>::scan(limit, state, {in}, {out, {}, in == out}, n, exclusive, 0);
}

template <class Op, class T>
using job_for = scan_job<order::order_of<T, Op>>;

}  // namespace

template <class Op, class T>
[[gnu::flatten]] auto compiled<Op, T, true>::start(const T* init) -> state_type {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  return state_type({}, init);
}

template <class Op, class T>
[[gnu::noinline]] void compiled<Op, T, true>::scan(threads limit, state_type& state,
                                                   const source<T>& in, const sink<T>& out,
                                                   std::size_t n, bool exclusive,
                                                   std::size_t whole) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  job_for<Op, T>(in, out, exclusive).scan(limit, state, n, whole);
}

template <class Op, class T>
void compiled<Op, T, true>::fold(threads limit, state_type& state, const source<T>& in,
                                 std::size_t n, std::vector<partial_type>* totals) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  const sink<T> nowhere;
  job_for<Op, T>(in, nowhere, false).fold(limit, state, n, totals);
}

template <class Op, class T>
void compiled<Op, T, true>::scan_array(threads limit, const T* in, T* out, std::size_t n,
                                       const T* init, bool exclusive) {
  using job = job_for<Op, T>;
  if (n > job::chunk_size || (exclusive && in == out)) {
    return scan_long<Op>(limit, in, out, n, init, exclusive);
  }
  if (exclusive && n > 0) {
    *out++ = *init;
    --n;
  }
  if (n == 0) return;
  // One element needs no arithmetic, and so no scope.
  if (std::floating_point<T> && n == 1 && init == nullptr) {
    *out = *in;
    return;
  }
  [[maybe_unused]] const arithmetic_scope<T> scope;
  if (scan_short<order::order_of<T, Op>>(in, out, n, init)) return;
  state_type state({}, init);
  simd::kernel_for(state.order).scan(state, in, out, n);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template struct compiled<Op, T>;
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
