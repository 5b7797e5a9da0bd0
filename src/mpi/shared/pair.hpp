// Long blocks between two ranks: copied once, with only addresses in the slabs.
#pragma once

#include <cerrno>
#include <system_error>

#include "mpi/shared/direct.hpp"
#include "mpi/shared/ring.hpp"
#include "mpi/shared/trials.hpp"

namespace upsweep::mpi::shared {

// Up to this length the ring beats a system call, wherever the cores are.
inline constexpr std::size_t longest_copied_twice = 8192;

// The root must fetch what the sender copied for it from that one's cache, so help pays only once
// the block overflows a second-level cache.
inline constexpr std::size_t shortest_shared_reduce = 512 << 10;

/// Whether each of two ranks has a block for the other.
constexpr bool is_exchange(collective kind) {
  using enum collective;
  return kind == allgather || kind == alltoall || kind == reduce_scatter;
}

inline bool may_go_directly(const slab_set& slabs, const job& work) {
  if (work.bytes <= longest_copied_twice || slabs.size() != 2 || slabs.next_process() == 0) {
    return false;
  }
  return has_root(work.kind) || is_scan(work.kind) || is_exchange(work.kind);
}

/// The other rank cannot reach a packed array, nor read a block that this one is replacing.
inline bool needs_ring(const job& work) {
  return work.packed_in != nullptr || work.packed_out != nullptr ||
         (is_exchange(work.kind) && is_dealt(work.kind) && work.in == work.out);
}

/// The sender alone chooses the way, so the ranks need not have the same history. In an exchange
/// that is rank 0.
class pair_pass : ring_pass {
 public:
  pair_pass(const slab_set& slabs, ring_position& place, const job& work, std::byte* scratch)
      : ring_pass(slabs, place, work, scratch), sender_(sender_of(work)) {}

  /// Copies directly, or calls `through_ring(past_cache)`.
  template <class Ring>
  void run(trials& record, Ring through_ring) {
    if (rank_ != sender_) return follow(record, through_ring);
    const auto go = [&](transport way) {
      if (way == transport::direct) return go_directly(greet(way), through_ring);
      if (is_exchange(job_.kind)) greet(way);
      through_ring(way == transport::ring_past_cache);
    };
    const auto swap_times = [&](trials::duration own) {
      choose(trial);
      return swap(greeting{nullptr, own}).time;
    };
    record.lead(job_.bytes, swap_times, go);
  }

 private:
  /// No way yet: the ranks first swap their times.
  static constexpr auto trial = static_cast<transport>(way_mask >> way_shift);

  void choose(transport way) {
    signature_ = (signature_ & ~way_mask) | static_cast<std::uint64_t>(way) << way_shift;
  }

  struct greeting {
    /// Of the block that the other rank may read or write. Null if this one needs_ring().
    std::byte* address;
    trials::duration time;
    bool in_place = false;
  };

  [[nodiscard]] greeting own_greeting(trials::duration time) const {
    using enum collective;
    if (needs_ring(job_)) return {nullptr, time};
    const std::size_t others = (1 - rank_) * job_.bytes;
    if (job_.kind == broadcast) return {job_.out, time};
    if (rank_ == sender_ || is_exchange(job_.kind)) {
      return {const_cast<std::byte*>(job_.in) + (is_dealt(job_.kind) ? others : 0), time};
    }
    return {job_.out + (job_.kind == gather ? others : 0), time, job_.in == job_.out};
  }

  greeting greet(transport way) {
    choose(way);
    return swap(own_greeting(0));
  }

  static int sender_of(const job& work) {
    if (!has_root(work.kind)) return 0;
    const bool from_root = work.kind == collective::broadcast || work.kind == collective::scatter;
    return from_root ? work.root : 1 - work.root;
  }

  /// The greeting is posted before the way is known, which saves a round trip. The ring has no use
  /// for a receiver's cell, but in an exchange it needs a step of its own.
  template <class Ring>
  void follow(trials& record, Ring through_ring) {
    const auto ask = [&] {
      offer(own_greeting(record.followed()));
      return static_cast<transport>(announced(sender_, next_step()).call >> way_shift);
    };
    const auto go = [&](transport way) {
      if (way == transport::direct) return go_directly(take<greeting>(), through_ring);
      if (is_exchange(job_.kind)) ++place_.step;
      through_ring(way == transport::ring_past_cache);
    };
    const transport way = ask();
    if (way != trial) return go(way);
    ++place_.step;
    record.follow(job_.bytes, [&] { go(ask()); });
  }

  template <class Ring>
  void go_directly(greeting other, Ring through_ring) {
    if (needs_ring(job_) || other.address == nullptr) return through_ring(false);
    if (is_exchange(job_.kind)) return exchange(other.address);
    rank_ == sender_ ? send(other) : receive(other.address);
  }

  void exchange(const std::byte* from) {
    const std::size_t n = job_.bytes;
    const bool combines = has_operator(job_.kind);
    guarded([&] {
      if (combines) return pull_and_combine(from, 0);
      verify(pull(slabs_.next_process(), job_.out + (1 - rank_) * n, from, n));
    });
    offer(false);  // early, since the other rank's result does not depend on this one's copies
    if (!combines) copy_own_block(job_.out + rank_ * n, own_input({}));
    take<bool>();
    failure_.rethrow_if_any();
  }

  /// While the blocks may fit in the last cache and their lines correspond, nothing beats
  /// `rep movsb`, which glibc uses only up to the size of a second-level cache.
  void copy_own_block(std::byte* to, const std::byte* from) const {
    constexpr std::size_t part = 128 << 10;
    const std::size_t n = job_.bytes;
    const auto distance =
        reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
    if (distance == 0 || distance % 64 != 0 || n >= 2 * collectives::bypass_bytes)
      return put(to, from, n);
    for (std::size_t at = 0; at < n; at += part)
      std::memcpy(to + at, from + at, std::min(part, n - at));
  }

  void send(greeting receiver) {
    using enum collective;
    const std::byte* from = own_greeting(0).address;
    const std::size_t bytes = pushed_bytes(receiver.in_place);
    guarded([&] { verify(push(slabs_.next_process(), receiver.address, from, bytes)); });
    if (job_.kind == scatter || job_.kind == scan) deliver(0, own_input({}), job_.bytes);
    finish();
  }

  void receive(const std::byte* from) {
    using enum collective;
    const greeting own = own_greeting(0);
    const std::size_t n = job_.bytes, pushed = pushed_bytes(own.in_place);
    const bool combines = job_.kind == reduce || job_.kind == scan;
    if (job_.kind == gather) deliver(rank_ * n, job_.in, n);
    guarded([&] {
      if (combines) return pull_and_combine(from, pushed);
      verify(pull(slabs_.next_process(), own.address + pushed, from + pushed, n - pushed));
    });
    finish();
    if (combines && pushed != 0) combine(0, job_.out, pushed);
  }

  void finish() {
    const bool other_failed = swap(static_cast<bool>(failure_));
    if (other_failed && rank_ != sender_) note_failure_of(sender_);
    failure_.rethrow_if_any();
  }

  /// Takes the next step, and gives the other rank's offer for it.
  template <class T>
  T take() {
    const T value = offer_of<T>(1 - rank_);
    ++place_.step;
    return value;
  }

  template <class T>
  T swap(T value) {
    offer(value);
    return take<T>();
  }

  /// How much the sender copies. A rank with a block of its own to copy has no help to give, and a
  /// reduction in place has no room for it.
  [[nodiscard]] std::size_t pushed_bytes(bool in_place) const {
    using enum collective;
    if (job_.kind == gather) return job_.bytes;
    if (job_.kind == reduce) {
      return in_place || job_.bytes < shortest_shared_reduce ? 0 : job_.bytes / 2 / unit_ * unit_;
    }
    return job_.kind == broadcast || job_.kind == exclusive_scan ? job_.bytes / 2 : 0;
  }

  void pull_and_combine(const std::byte* from, std::size_t start) {
    const std::size_t longest = input_at / unit_ * unit_;
    for (std::size_t at = start; at < job_.bytes; at += longest) {
      const std::size_t bytes = std::min(longest, job_.bytes - at);
      std::byte* theirs = job_.in == job_.out ? scratch_ : job_.out + at;
      verify(pull(slabs_.next_process(), theirs, from + at, bytes));
      combine(at, theirs, bytes);
    }
  }

  void combine(std::size_t at, const std::byte* theirs, std::size_t bytes) const {
    const std::byte* own = own_input({0, at, bytes});
    job_.op->apply(job_.op->context, job_.out + at, rank_ == 0 ? own : theirs,
                   rank_ == 0 ? theirs : own, bytes / unit_);
  }

  static void verify(bool copied) {
    if (copied) return;
    throw error(
        "upsweep: a copy between two ranks failed: " + std::generic_category().message(errno) +
            " (UPSWEEP_SHARED_MEMORY=0 leaves it to MPI)",
        MPI_ERR_BUFFER);
  }

  const int sender_;
};

}  // namespace upsweep::mpi::shared
