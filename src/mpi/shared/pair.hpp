// Long blocks that go one way between two ranks: copied once, with only addresses in the slabs.
#pragma once

#include <cerrno>
#include <span>
#include <system_error>

#include "mpi/shared/direct.hpp"
#include "mpi/shared/ring.hpp"
#include "mpi/shared/trials.hpp"

namespace upsweep::mpi::shared {

// Up to this length the ring beats a system call, wherever the cores are.
inline constexpr std::size_t longest_copied_twice = 8192;

inline bool may_go_directly(const slab_set& slabs, const job& work) {
  if (work.bytes <= longest_copied_twice || slabs.size() != 2 || slabs.next_process() == 0) {
    return false;
  }
  return has_root(work.kind) || is_scan(work.kind);
}

/// The sender alone chooses the way, so the ranks need not have the same history.
class pair_pass : ring_pass {
 public:
  pair_pass(const slab_set& slabs, ring_position& place, const job& work,
            std::span<std::byte> scratch)
      : ring_pass(slabs, place, work), scratch_(scratch), sender_(sender_of(work)) {}

  /// Copies directly, or calls `through_ring()`.
  template <class Ring>
  void run(trials& record, Ring through_ring) {
    if (rank_ != sender_) return follow(record, through_ring);
    const auto swap_times = [&](trials::duration own) {
      choose(transport::trial);
      return swap(greeting{nullptr, own}).time;
    };
    record.lead(job_.bytes, swap_times, [&](bool direct) { direct ? send() : through_ring(); });
  }

 private:
  enum class transport : std::uint64_t {
    ring = 0,
    direct = way_mask & way_mask >> 1,
    trial = way_mask
  };

  void choose(transport way) {
    signature_ = (signature_ & ~way_mask) | static_cast<std::uint64_t>(way);
  }

  struct greeting {
    std::byte* address;
    trials::duration time;
  };

  static int sender_of(const job& work) {
    if (is_scan(work.kind)) return 0;
    const bool from_root = work.kind == collective::broadcast || work.kind == collective::scatter;
    return from_root ? work.root : 1 - work.root;
  }

  /// The greeting is posted before the way is known, which saves a round trip. The ring has no use
  /// for a receiver's cell.
  template <class Ring>
  void follow(trials& record, Ring through_ring) {
    std::byte* to = job_.out + (job_.kind == collective::gather ? sender_ * job_.bytes : 0);
    const auto greet = [&] {
      offer(greeting{to, record.followed()});
      return static_cast<transport>(announced(sender_, next_step()).call & way_mask);
    };
    const auto go = [&](transport way) { way == transport::direct ? receive(to) : through_ring(); };
    const transport way = greet();
    if (way != transport::trial) return go(way);
    ++place_.step;
    record.follow(job_.bytes, [&] { go(greet()); });
  }

  void send() {
    using enum collective;
    const collective kind = job_.kind;
    const std::byte* from =
        kind == broadcast ? job_.out : job_.in + (kind == scatter ? (1 - rank_) * job_.bytes : 0);
    choose(transport::direct);
    std::byte* to = swap(greeting{const_cast<std::byte*>(from), 0}).address;
    guarded([&] { verify(push(slabs_.next_process(), to, from, pushed_bytes())); });
    if (kind == scatter || kind == scan) deliver(0, own_input({}), job_.bytes);
    finish();
  }

  void receive(std::byte* to) {
    using enum collective;
    const std::size_t n = job_.bytes;
    const std::byte* from = take<greeting>().address;
    if (job_.kind == gather) deliver(rank_ * n, job_.in, n);
    guarded([&] {
      if (job_.kind == reduce || job_.kind == scan) return pull_and_combine(from);
      const std::size_t at = pushed_bytes();
      verify(pull(slabs_.next_process(), to + at, from + at, n - at));
    });
    finish();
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

  /// How much the sender copies. A rank with a block of its own to copy, or to combine, has no help
  /// to give.
  [[nodiscard]] std::size_t pushed_bytes() const {
    using enum collective;
    if (job_.kind == gather) return job_.bytes;
    return job_.kind == broadcast || job_.kind == exclusive_scan ? job_.bytes / 2 : 0;
  }

  void pull_and_combine(const std::byte* from) {
    const std::size_t longest = scratch_.size() / unit_ * unit_;
    for (std::size_t at = 0; at < job_.bytes; at += longest) {
      const std::size_t bytes = std::min(longest, job_.bytes - at);
      std::byte* theirs = job_.in == job_.out ? scratch_.data() : job_.out + at;
      const std::byte* own = job_.in + at;
      verify(pull(slabs_.next_process(), theirs, from + at, bytes));
      job_.op->apply(job_.op->context, job_.out + at, rank_ == 0 ? own : theirs,
                     rank_ == 0 ? theirs : own, bytes / unit_);
    }
  }

  static void verify(bool copied) {
    if (copied) return;
    throw error(
        "upsweep: a copy between two ranks failed: " + std::generic_category().message(errno) +
            " (UPSWEEP_SHARED_MEMORY=0 leaves it to MPI)",
        MPI_ERR_BUFFER);
  }

  std::span<std::byte> scratch_;
  const int sender_;
};

}  // namespace upsweep::mpi::shared
