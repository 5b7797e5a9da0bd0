// The input and output of one thread's run of segments.
//
// Kernels load and store whole blocks from each segment's start, so they reach past its end. The
// ports give them that room, while the caller's arrays are touched only within the run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <upsweep/detail/scan/segments/compiled.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {

// Values pass through the ports in strips of this many, so that reads and writes overlap.
inline constexpr std::size_t port_strip = 256;

template <class T>
class input_port {
 public:
  input_port(const source<T>& from, std::size_t first, std::size_t last)
      : source_(from), last_(last) {
    const T* values = from.packed();
    next = values != nullptr ? values + first : room_.values;
    end = values != nullptr ? values + last : room_.values;
    end_index_ = values != nullptr ? last : first;
  }

  /// Makes a strip readable from the element at `at`, with zeros after the run, and returns its
  /// new place.
  [[gnu::noinline]] const T* refill(const T* at) {
    const std::size_t first = end_index_ - static_cast<std::size_t>(end - at);
    std::size_t count = std::min(capacity, last_ - first);
    source_.copy(first, count, room_.values);
    if (first + count == last_) {
      std::fill_n(room_.values + count, order::block_size, T());
      count += order::block_size;
    }
    end = room_.values + count;
    end_index_ = first + count;
    return room_.values;
  }

  const T* next;
  const T* end;  // of what may be read

 private:
  // Ports are on the stack, of which a thread may have as little as 32 KiB.
  static constexpr std::size_t capacity = (sizeof(T) <= 8 ? 4 : 1) * port_strip;

  const source<T>& source_;
  std::size_t last_;
  std::size_t end_index_;
  scratch<T, capacity + order::block_size> room_;
};

template <class T>
class output_port {
 public:
  output_port(const sink<T>& to, std::size_t first, bool bypass_cache)
      : sink_(to), index_(first), bypass_cache_(bypass_cache) {
    next = room_.values;
  }

  /// Once `next` is here, flush() is due. Before that, a strip and one more value may be stored.
  [[nodiscard]] const T* full() const { return room_.values + port_strip + 2 * line; }

  /// Writes whole cache lines of the values before `at`, and returns the new place of `at`, whose
  /// value is kept. The newest values stay, since loading them would wait for their stores.
  [[gnu::noinline]] T* flush(T* at) {
    const auto held = static_cast<std::size_t>(at - room_.values);
    const auto address =
        reinterpret_cast<std::uintptr_t>(sink_.packed()) / sizeof(T) + index_ + held;
    const std::size_t count = held - line - address % line;
    write(count);
    std::memcpy(static_cast<void*>(room_.values), room_.values + count, 2 * line * sizeof(T));
    return at - count;
  }

  void finish() {
    if (next != room_.values) write(static_cast<std::size_t>(next - room_.values));
  }

  T* next;

 private:
  static constexpr std::size_t line = simd::cache_line / sizeof(T);

  void write(std::size_t count) {
    sink_.write(index_, count, room_.values, bypass_cache_);
    index_ += count;
  }

  const sink<T>& sink_;
  std::size_t index_;  // of the first value held
  bool bypass_cache_;
  scratch<T, 2 * port_strip + 4 * line> room_;
};

template <class T>
struct ports {
  const segment_job<T>& job;
  input_port<T> in;
  output_port<T> out;
};

}  // namespace upsweep::detail
