// Long blocks that go one way between two ranks: copied once, with only addresses in the slabs.
#pragma once

#include <cerrno>
#include <cstring>
#include <span>
#include <system_error>

#include "mpi/shared/direct.hpp"
#include "mpi/shared/ring.hpp"

namespace upsweep::mpi::shared {

// Up to this length the ring beats a system call, wherever the cores are.
inline constexpr std::size_t longest_copied_twice = 8192;

inline bool may_go_directly(const lease& slabs, const job& work) {
  if (work.bytes <= longest_copied_twice || slabs.size() != 2 || slabs.next_process() == 0) {
    return false;
  }
  return has_root(work.kind) || is_scan(work.kind);
}

class pair_pass : ring_pass {
 public:
  using ring_pass::ring_pass;

  void run(std::span<std::byte> scratch) {
    using enum collective;
    const collective kind = job_.kind;
    const bool from_root = kind == broadcast || kind == scatter;
    const int sender = is_scan(kind) ? 0 : from_root ? job_.root : 1 - job_.root;
    const std::size_t n = job_.bytes;
    if (rank_ == sender) {
      const std::byte* from =
          kind == broadcast ? job_.out : job_.in + (kind == scatter ? (1 - rank_) * n : 0);
      std::byte* to = swap(const_cast<std::byte*>(from));
      guarded([&] { verify(push(slabs_.next_process(), to, from, pushed_bytes())); });
      if (kind == scatter || kind == scan) deliver(0, own_input({}), n);
    } else {
      std::byte* to = job_.out + (kind == gather ? sender * n : 0);
      const std::byte* from = swap(to);
      if (kind == gather) deliver(rank_ * n, job_.in, n);
      guarded([&] {
        if (kind == reduce || kind == scan) return pull_and_combine(from, scratch);
        const std::size_t at = pushed_bytes();
        verify(pull(slabs_.next_process(), to + at, from + at, n - at));
      });
    }
    const bool other_failed = swap(failure_ != nullptr);
    if (other_failed && rank_ != sender) note_failure_of(sender);
    if (failure_) std::rethrow_exception(failure_);
  }

  /// One step, in which each rank learns the other's `value`.
  template <class T>
  T swap(T value) {
    const piece p = claim({++place_.step, 0, 0});
    std::memcpy(cell_of(rank_, p).data, &value, sizeof value);
    announce(p);
    posted(1 - rank_, p);
    std::memcpy(&value, cell_of(1 - rank_, p).data, sizeof value);
    slabs_.of(rank_).done.store(p.step, std::memory_order_release);
    return value;
  }

 private:
  /// How much the sender copies. A rank with a block of its own to copy, or to combine, has no help
  /// to give.
  [[nodiscard]] std::size_t pushed_bytes() const {
    using enum collective;
    if (job_.kind == gather) return job_.bytes;
    return job_.kind == broadcast || job_.kind == exclusive_scan ? job_.bytes / 2 : 0;
  }

  void pull_and_combine(const std::byte* from, std::span<std::byte> scratch) {
    const std::size_t longest = scratch.size() / unit_ * unit_;
    for (std::size_t at = 0; at < job_.bytes; at += longest) {
      const std::size_t bytes = std::min(longest, job_.bytes - at);
      std::byte* theirs = job_.in == job_.out ? scratch.data() : job_.out + at;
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
};

}  // namespace upsweep::mpi::shared
