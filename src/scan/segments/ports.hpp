// The input and output of one thread's run of slices, where a kernel cannot work in the caller's
// arrays: they convert, keep the two apart, and write whole cache lines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <upsweep/detail/parallel/blocked_scan.hpp>
#include <upsweep/detail/scan/segments/compiled.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {

// Values pass through the ports in strips of this many, so that reads and writes overlap.
// Ports are on the stack, of which a thread may have as little as 32 KiB.
template <class T>
inline constexpr std::size_t port_strip = sizeof(T) <= 8 ? 256 : 128;

template <class T>
class input_port {
 public:
  input_port(const source<T>& from, index_range run) : source_(from), last_(run.first + run.count) {
    const T* values = from.packed();
    next = values != nullptr ? values + run.first : room_.values;
    end_ = values != nullptr ? values + last_ : room_.values;
    end_index_ = values != nullptr ? last_ : run.first;
  }

  /// Makes `count` more of the run readable at `next`, up to a strip, and returns how many are.
  std::size_t want(std::size_t count) {
    if (static_cast<std::size_t>(end_ - next) < count) refill();
    return static_cast<std::size_t>(end_ - next);
  }

  const T* next;

 private:
  static constexpr std::size_t capacity = 4096 / sizeof(T);
  static_assert(capacity >= port_strip<T>);

  [[gnu::noinline]] void refill() {
    const auto kept = static_cast<std::size_t>(end_ - next);
    const std::size_t count = std::min(capacity - kept, last_ - end_index_);
    std::memmove(static_cast<void*>(room_.values), next, kept * sizeof(T));
    source_.copy(end_index_, count, room_.values + kept);
    next = room_.values;
    end_ = next + kept + count;
    end_index_ += count;
  }

  const source<T>& source_;
  std::size_t last_;
  const T* end_;  // of what may be read
  std::size_t end_index_;
  scratch<T, capacity> room_;
};

template <class T>
class output_port {
 public:
  output_port(const sink<T>& to, std::size_t first, bool bypass_cache)
      : sink_(to), index_(first), bypass_cache_(bypass_cache) {
    next = room_.values;
  }

  /// Takes `count` values at `next`, where a strip, a block and one more may always be stored.
  void advance(std::size_t count) {
    next += count;
    if (next >= room_.values + port_strip<T> + 2 * line) flush();
  }

  void finish() {
    if (next != room_.values) write(static_cast<std::size_t>(next - room_.values));
  }

  T* next;

 private:
  static constexpr std::size_t line = simd::cache_line / sizeof(T);

  /// Writes whole cache lines. The newest values stay, since loading them would wait for their
  /// stores.
  [[gnu::noinline]] void flush() {
    const auto held = static_cast<std::size_t>(next - room_.values);
    const auto address =
        reinterpret_cast<std::uintptr_t>(sink_.packed()) / sizeof(T) + index_ + held;
    const std::size_t count = held - line - address % line;
    write(count);
    std::memcpy(static_cast<void*>(room_.values), room_.values + count, 2 * line * sizeof(T));
    next -= count;
  }

  void write(std::size_t count) {
    sink_.write(index_, count, room_.values, bypass_cache_);
    index_ += count;
  }

  const sink<T>& sink_;
  std::size_t index_;  // of the first value held
  bool bypass_cache_;
  scratch<T, 2 * port_strip<T> + 4 * line + order::block_size> room_;
};

template <class T>
struct ports {
  const segment_job<T>& job;
  input_port<T> in;
  output_port<T> out;
};

}  // namespace upsweep::detail
