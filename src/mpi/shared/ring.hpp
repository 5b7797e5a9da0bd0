// How one call's data passes through the slabs, whatever the collective.
#pragma once

#include <algorithm>
#include <bit>
#include <exception>
#include <limits>
#include <string>

#include <upsweep/mpi/executor.hpp>

#include "collectives/copy.hpp"
#include "mpi/shared/team.hpp"

namespace upsweep::mpi::shared {

// A block is cut in about this many pieces, so that one is read while the next is written.
// Shorter pieces than this cost more in flags than they gain.
inline constexpr std::size_t pieces_wanted = 8, shortest_piece = 4096;

// Each stage works this many pieces behind the one before, so that it seldom waits.
inline constexpr std::size_t stage_lag = 2;
static_assert(2 * stage_lag < slot_count);

/// Whether a slot holds a part for every rank.
constexpr bool is_dealt(collective kind) {
  using enum collective;
  return kind == scatter || kind == alltoall || kind == reduce_scatter;
}

inline void put(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (to != from) collectives::copy_bytes(to, from, bytes);
}

/// Bytes [at, at + bytes) of each block.
struct piece {
  std::uint64_t step;
  std::size_t at, bytes;
};

/// A rank posts each piece in its own slot, and then reads the slots that it needs.
class ring_pass {
 public:
  ring_pass(const lease& slabs, ring_position& place, const job& work)
      : place_(place),
        slabs_(slabs),
        job_(work),
        rank_(slabs_.rank()),
        size_(slabs_.size()),
        parts_(is_dealt(work.kind) ? size_ : 1),
        unit_(has_operator(work.kind) ? work.op->element_bytes : 1),
        in_cell_(work.bytes * parts_ <= sizeof(cell::data)) {}

 protected:
  /// Passes each piece through the stages in turn.
  template <class... Stages>
  void pipeline(Stages... stages) {
    const std::uint64_t first = place_.step + 1;
    counter& done = slabs_.of(rank_).done;
    if (job_.bytes * parts_ <= shortest_piece) {
      place_.step = first;
      (stages(piece{first, 0, job_.bytes}), ...);
      done.store(first, std::memory_order_release);
    } else {
      const std::size_t longest = piece_bytes(), count = (job_.bytes + longest - 1) / longest;
      constexpr std::size_t last_lag = (sizeof...(stages) - 1) * stage_lag;
      place_.step += count;
      for (std::size_t turn = 0; turn < count + last_lag; ++turn) {
        std::size_t i = turn;  // wraps around before a stage's first piece
        const auto advance = [&](auto& stage) {
          const std::size_t at = i * longest;
          if (i < count) stage(piece{first + i, at, std::min(longest, job_.bytes - at)});
          i -= stage_lag;
        };
        (advance(stages), ...);
        if (turn >= last_lag) done.store(first + turn - last_lag, std::memory_order_release);
      }
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  [[nodiscard]] std::size_t piece_bytes() const {
    const std::size_t even = std::bit_floor(job_.bytes * parts_ / pieces_wanted);
    const std::size_t bytes = std::min(std::max(even, shortest_piece * (size_ / 2)), slot_bytes);
    return std::max<std::size_t>(1, bytes / parts_ / unit_) * unit_;
  }

  /// Waits until nobody needs what this rank posted a ring ago.
  piece claim(piece p) {
    const std::uint64_t depth = in_cell_ ? cell_count : slot_count;
    if (p.step > place_.all_done + depth) {
      std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
      for_others(
          [&](int r) { least = std::min(least, slabs_.await(slabs_.of(r).done, p.step - depth)); });
      place_.all_done = least;
    }
    return p;
  }

  void announce(piece p) {
    cell& own = cell_of(rank_, p);
    own.call_bytes = job_.bytes;
    own.step.store(p.step, std::memory_order_release);
  }

  void post(piece p, const std::byte* blocks) {
    std::byte* to = data(rank_, claim(p));
    if (parts_ == 1) {
      put(to, blocks + p.at, p.bytes);
    } else {
      for_others([&](int r) { put(to + r * p.bytes, blocks + r * job_.bytes + p.at, p.bytes); });
    }
    announce(p);
  }

  const std::byte* posted(int r, piece p) {
    const cell& theirs = cell_of(r, p);
    slabs_.await(theirs.step, p.step);
    if (theirs.call_bytes != job_.bytes) refuse(theirs.call_bytes);
    return data(r, p);
  }

  /// What rank r posted for this one.
  const std::byte* own_part(int r, piece p) {
    return posted(r, p) + (parts_ == 1 ? 0 : rank_ * p.bytes);
  }

  [[nodiscard]] const std::byte* own_input(piece p) const {
    return job_.in + (parts_ == 1 ? 0 : rank_ * job_.bytes) + p.at;
  }

  /// An array that is combined in place is in the cache already.
  [[nodiscard]] bool bypasses_cache() const {
    return job_.bytes >= collectives::bypass_bytes &&
           (job_.in != job_.out || !has_operator(job_.kind));
  }

  /// Writes to the caller's output.
  void deliver(std::size_t at, const std::byte* from, std::size_t bytes) const {
    if (job_.out + at == from) return;
    collectives::copy_bytes(job_.out + at, from, bytes, bypasses_cache() ? job_.bytes : 0);
  }

  void note_failure_of(int rank) {
    if (failure_) return;
    failure_ =
        std::make_exception_ptr(error("upsweep: the call failed on rank " + std::to_string(rank) +
                                      ", or on a rank that it depends on"));
  }

  /// Gives up at once, since the other rank may have no more pieces to post.
  [[noreturn, gnu::noinline]] void refuse(std::size_t theirs) {
    slabs_.of(rank_).done.store(place_.step, std::memory_order_release);
    refused_ = true;
    throw error("upsweep: the ranks disagree on the call or its count: " + std::to_string(theirs) +
                    " bytes arrived in place of " + std::to_string(job_.bytes),
                theirs > job_.bytes ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
  }

  /// After its operator has thrown, a rank still takes every step, so that none waits for it.
  template <class Body>
  void guarded(Body body) {
    if (failure_) return;
    try {
      body();
    } catch (...) {
      if (refused_) throw;
      failure_ = std::current_exception();
    }
  }

  /// From the next rank on, so that the ranks do not all read one slot at once.
  template <class Body>
  void for_others(Body body) const {
    for (int r = next(rank_); r != rank_; r = next(r)) body(r);
  }

  [[nodiscard]] int next(int r) const { return r + 1 == size_ ? 0 : r + 1; }
  [[nodiscard]] cell& cell_of(int r, piece p) const {
    return slabs_.of(r).cells[p.step % cell_count];
  }
  [[nodiscard]] std::byte* data(int r, piece p) const {
    return in_cell_ ? cell_of(r, p).data : slabs_.of(r).slots[p.step % slot_count];
  }

  ring_position& place_;
  const lease& slabs_;
  const job& job_;
  const int rank_, size_;
  const std::size_t parts_, unit_;
  const bool in_cell_;
  bool refused_ = false;
  std::exception_ptr failure_;
};

}  // namespace upsweep::mpi::shared
