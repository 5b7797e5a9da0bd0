// A kernel on any source and sink. What it has no loop for is converted, a strip at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/copy.hpp>

#include "simd/kernel.hpp"

namespace upsweep::detail {

/// The array as a kernel may see it: with no data, if its values are still to be lifted.
template <class T>
const any_array& plain_array(const source<T>& in) {
  static constexpr any_array none;
  return in.lift == nullptr ? in.array : none;
}

inline any_array from_index(const any_array& array, std::size_t first) {
  return {array.address(first), array.type, array.step};
}

/// Takes the totals of runs of a source.
template <class Order>
class strip_folder {
 public:
  using T = typename Order::value_type;

  strip_folder(const simd::kernel<Order>& kernel, const source<T>& in)
      : kernel_(kernel), in_(in), loop_(kernel.fold_for(plain_array(in))) {}

  [[nodiscard]] bool converts() const { return loop_ == nullptr; }

  /// As kernel::fold_loop, for the elements from `first`.
  auto operator()(typename Order::tile& tile, std::size_t at, std::size_t first,
                  std::size_t n) const {
    return converts() ? by_strips(tile, at, first, n)
                      : loop_(tile, at, from_index(in_.array, first), n);
  }

  /// Takes `state` over the elements from `first` up to `last`.
  void advance(order::accumulator<Order>& state, std::size_t first, std::size_t last) const {
    if constexpr (Order::exact) {
      if (first == last) return;
      typename Order::tile run;
      if (state.last)
        run.run = *state.last;  // a copy of the whole would wait for its parts' stores
      state.jump((*this)(run, 0, first, last - first), last - first);
    } else {
      for (std::size_t n = 0; first < last; first += n) {
        n = simd::next_piece(state.position, last - first);
        simd::pass_over(state, (*this)(state.tile, state.position % order::tile_size, first, n), n);
      }
    }
  }

 private:
  [[gnu::noinline]] auto by_strips(typename Order::tile& tile, std::size_t at, std::size_t first,
                                   std::size_t n) const -> typename Order::partial_type {
    scratch<T, strip_size> room;
    const any_array strip(room.values);
    const auto loop = kernel_.fold_for(strip);
    for (std::size_t i = 0;; i += strip_size) {
      const std::size_t count = std::min(strip_size, n - i);
      in_.copy(first + i, count, room.values);
      const auto partial = loop(tile, at + i, strip, count);
      if (i + count == n) return partial;
    }
  }

  const simd::kernel<Order>& kernel_;
  const source<T>& in_;
  typename simd::kernel<Order>::fold_loop loop_;
};

/// Scans runs of a source into a sink, on one thread.
template <class Order>
class strip_scanner {
 public:
  using T = typename Order::value_type;
  using state_type = order::accumulator<Order>;

  /// `choose` is one of the kernel's. Element 0 of `out` has the position `origin`.
  strip_scanner(typename simd::kernel<Order>::scan_choice choose, const source<T>& in,
                const sink<T>& out, simd::scan_mode mode, std::uint64_t origin = 0)
      : in_(in), out_(out), mode_(mode) {
    bool writable = true;
    if (mode.bypass_cache) {
      const auto first = reinterpret_cast<std::uintptr_t>(out.array.data);
      const std::size_t size = out.array.type.size;
      line_start_ = (out.array.step > 0 ? -first : first + size) % simd::cache_line / size;
      writable = first % size == 0 && (origin + line_start_) * size % simd::stream_alignment == 0;
    }
    const any_array strip(room_.values);
    for (const bool converts_out : {false, true}) {
      for (const bool converts_in : {false, true}) {
        if (loop_ != nullptr || !(converts_out || writable)) continue;
        loop_ = choose(converts_in ? strip : plain_array(in), converts_out ? strip : out.array);
        converts_in_ = converts_in;
        converts_out_ = converts_out;
      }
    }
  }
  strip_scanner(const strip_scanner&) = delete;
  ~strip_scanner() {
    if (mode_.bypass_cache) simd::finish_streaming();
  }

  /// If the kernel streams by itself, the outputs from `first` up to the start of a cache line.
  [[nodiscard]] std::size_t until_line(std::size_t first) const {
    return mode_.bypass_cache && !converts_out_ ? (line_start_ - first) % line_multiple : 0;
  }

  void want_soon(const void* input) { mode_.wanted_soon = input; }

  /// Takes the `n` inputs from `from` to the outputs from `first`. Unless this run `ends`, the next
  /// must follow on.
  void scan(state_type& state, std::size_t from, std::size_t first, std::size_t n, bool ends) {
    T* const strip = room_.values + line_multiple;
    const std::size_t most = converts_in_ || converts_out_ ? strip_size : n;
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      count = n - i <= most ? n - i : most - state.position % order::block_size;
      if (converts_in_) in_.copy(from + i, count, strip);
      const any_array values = converts_in_ ? any_array(strip) : from_index(in_.array, from + i);
      if (converts_out_) {
        loop_(state, values, strip, count, {mode_.exclusive, false});
        write(first + i, count, ends && i + count == n);
      } else {
        loop_(state, values, from_index(out_.array, first + i), count, mode_);
      }
    }
  }

 private:
  // Elements in a cache line of any output that can bypass the cache.
  static constexpr std::size_t line_multiple = simd::cache_line / sizeof(float);

  /// Only whole lines can bypass the cache, so the rest of one is held, just before the strip.
  void write(std::size_t first, std::size_t count, bool ends) {
    const std::size_t ready = held_ + count;
    const bool holds = mode_.bypass_cache && !ends;
    const std::size_t left =
        holds ? std::min(ready, (first + count - line_start_) % line_multiple) : 0;
    out_.write(first - held_, ready - left, room_.values + line_multiple - held_,
               mode_.bypass_cache);
    held_ = left;
    if (holds) std::memmove(room_.values, room_.values + count, line_multiple * sizeof(T));
  }

  scratch<T, line_multiple + strip_size> room_;
  const source<T>& in_;
  const sink<T>& out_;
  typename simd::kernel<Order>::scan_loop loop_ = nullptr;
  std::size_t line_start_ = 0;  // an index whose output is the first written of its cache line
  std::size_t held_ = 0;
  simd::scan_mode mode_;
  bool converts_in_ = false;
  bool converts_out_ = false;
};

}  // namespace upsweep::detail
