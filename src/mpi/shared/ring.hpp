// How one call's data passes through the slabs, whatever the collective.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "collectives/copy.hpp"
#include "mpi/failures.hpp"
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

/// A call in one word: its length in the low bits, and then its root and its kind.
inline constexpr int length_bits = 44;
constexpr std::uint64_t signature_of(const job& work) {
  constexpr int roots_told_apart = 1 << (62 - length_bits - 4);
  const std::uint64_t root = has_root(work.kind) ? work.root % roots_told_apart : 0;
  return work.bytes | (root * 16 + static_cast<unsigned>(work.kind)) << length_bits;
}
static_assert(collectives::all_collectives.size() <= 16);

/// Bytes [at, at + bytes) of each block.
struct piece {
  std::uint64_t step;
  std::size_t at, bytes;
};

/// A rank posts each piece in its own slot, and then reads the slots that it needs.
class ring_pass {
 public:
  ring_pass(const slab_set& slabs, ring_position& place, const job& work, std::byte* scratch)
      : scratch_(scratch),
        place_(place),
        slabs_(slabs),
        job_(work),
        rank_(slabs_.rank()),
        size_(slabs_.size()),
        parts_(is_dealt(work.kind) ? size_ : 1),
        unit_(work.unit()),
        in_cell_(work.bytes * parts_ <= sizeof(cell::data)),
        signature_(signature_of(work)) {}

  /// One step with no data, in which every rank hears from every other.
  bool holds_on_any_rank(bool holds) {
    offer(holds);
    for_others([&](int r) { holds |= offer_of<bool>(r); });
    ++place_.step;
    return holds;
  }

 protected:
  /// In the top bits of a signature, the sender of two ranks says how the data goes.
  static constexpr int way_shift = 62;
  static constexpr std::uint64_t way_mask = std::uint64_t{3} << way_shift;

  /// Passes each piece through the stages in turn.
  template <class... Stages>
  void pipeline(Stages... stages) {
    const std::uint64_t first = place_.step + 1;
    if (job_.bytes * parts_ <= shortest_piece) {
      place_.step = first;
      (stages(piece{first, 0, job_.bytes}), ...);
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
        if (turn >= last_lag) release_through(first + turn - last_lag);
      }
    }
    failure_.rethrow_if_any();
  }

  /// This rank needs nothing more from any rank's steps up to `step`.
  void release_through(std::uint64_t step) const {
    slabs_.of(rank_).done.store(step, std::memory_order_release);
  }

  [[nodiscard]] std::size_t piece_bytes() const {
    const std::size_t even = std::bit_floor(job_.bytes * parts_ / pieces_wanted);
    const std::size_t bytes = std::min(std::max(even, shortest_piece * (size_ / 2)), slot_bytes);
    return std::max<std::size_t>(1, bytes / parts_ / unit_) * unit_;
  }

  /// Gives the places of `p` to its step, and returns the last step that had one of them.
  [[gnu::always_inline]] std::uint64_t replace(piece p, bool with_slot) {
    std::uint64_t previous = std::exchange(place_.cell_steps[p.step % cell_count], p.step);
    if (with_slot) {
      previous = std::max(previous, std::exchange(place_.slot_steps[p.step % slot_count], p.step));
    }
    return previous;
  }

  /// Waits until nobody needs what this rank last posted in the places of `p`.
  [[gnu::always_inline]] piece claim(piece p, bool with_slot) {
    const std::uint64_t previous = replace(p, with_slot);
    if (previous > place_.all_done) await_readers(previous);
    return p;
  }
  piece claim(piece p) { return claim(p, !in_cell_); }

  [[gnu::noinline]] void await_readers(std::uint64_t step) {
    std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
    for_others(
        [&](int r) { least = std::min(least, slabs_.await(r, slabs_.of(r).done, step, step)); });
    place_.all_done = least;
  }

  void announce(piece p) {
    cell& own = cell_of(rank_, p);
    own.call = signature_;
    own.step.store(p.step, std::memory_order_release);
  }

  [[nodiscard]] piece next_step() const { return {place_.step + 1, 0, 0}; }

  /// Posts a value for the next step, and does not take that step.
  template <class T>
  void offer(T value) {
    static_assert(sizeof value <= sizeof(cell::data));
    std::memcpy(cell_of(rank_, claim(next_step(), false)).data, &value, sizeof value);
    announce(next_step());
  }

  template <class T>
  T offer_of(int r) {
    T value;
    std::memcpy(&value, announced(r, next_step()).data, sizeof value);
    return value;
  }

  /// Reads from the caller's input, which in a broadcast is its only array.
  void put_input(std::byte* to, std::size_t at, std::size_t bytes) const {
    const bool packs = job_.packed_in != nullptr;
    if (packs && !posts_past_cache_) return job_.packed_in->read(to, at, bytes);
    const std::byte* from =
        job_.kind == collective::broadcast && !packs ? job_.out + at : input(at, bytes);
    collectives::copy_bytes(to, from, bytes, posts_past_cache_ ? collectives::bypass_bytes : 0);
  }

  /// At most a slot of the input, which stays there until the next call of this.
  [[nodiscard]] const std::byte* input(std::size_t at, std::size_t bytes) const {
    if (job_.packed_in == nullptr) return job_.in + at;
    job_.packed_in->read(scratch_ + input_at, at, bytes);
    return scratch_ + input_at;
  }

  void post(piece p) {
    std::byte* to = data(rank_, claim(p));
    if (parts_ == 1) {
      put_input(to, p.at, p.bytes);
    } else {
      for_others([&](int r) { put_input(to + r * p.bytes, r * job_.bytes + p.at, p.bytes); });
    }
    announce(p);
  }

  [[gnu::always_inline]] const cell& announced(int r, piece p) {
    const cell& theirs = cell_of(r, p);
    if (slabs_.await(r, theirs.step, p.step, place_.last_of_call) != p.step) give_up_on(r);
    if ((theirs.call & ~way_mask) != (signature_ & ~way_mask)) refuse(theirs.call);
    return theirs;
  }

  [[gnu::always_inline]] const std::byte* posted(int r, piece p) {
    announced(r, p);
    return data(r, p);
  }

  /// What rank r posted for this one.
  const std::byte* own_part(int r, piece p) {
    return posted(r, p) + (parts_ == 1 ? 0 : rank_ * p.bytes);
  }

  [[nodiscard]] const std::byte* own_input(piece p) const {
    return input((parts_ == 1 ? 0 : rank_ * job_.bytes) + p.at, p.bytes);
  }

  /// An array that is combined in place is in the cache already.
  [[nodiscard]] bool bypasses_cache() const {
    return job_.bytes >= collectives::bypass_bytes &&
           (job_.in != job_.out || !has_operator(job_.kind));
  }

  /// Where to combine what is then delivered at `at`. The kernels write through the cache.
  [[nodiscard]] std::byte* result_room(std::size_t at) const {
    return job_.packed_out != nullptr || bypasses_cache() ? scratch_ + result_at : job_.out + at;
  }

  /// False for a scatter's root that leaves its own block where it is.
  [[nodiscard]] bool has_output() const {
    return job_.out != nullptr || job_.packed_out != nullptr;
  }

  /// Writes to the caller's output.
  void deliver(std::size_t at, const std::byte* from, std::size_t bytes) const {
    if (job_.packed_out != nullptr) return job_.packed_out->write(at, from, bytes);
    if (job_.out + at == from) return;
    collectives::copy_bytes(job_.out + at, from, bytes, bypasses_cache() ? job_.bytes : 0);
  }

  void note_failure_of(int rank) {
    failure_.guard([rank] { throw failure_of(rank); });
  }

  /// Rank r has left the call without taking a step that this one needs, or is in another.
  [[noreturn, gnu::noinline]] void give_up_on(int r) {
    if (const auto theirs = slabs_.rival_call(r)) refuse(*theirs);
    refused_ = true;
    throw failure_of(r);
  }

  /// Gives up at once, since the other rank may have no more pieces to post.
  [[noreturn, gnu::noinline]] void refuse(std::uint64_t theirs) {
    refused_ = true;
    constexpr std::uint64_t lengths = std::uint64_t{1} << length_bits;
    throw disagreement(theirs % lengths, signature_ % lengths);
  }

  /// After its operator has thrown, a rank still takes every step, so that none waits for it.
  template <class Body>
  void guarded(Body body) {
    if (failure_) return;
    failure_.guard(body);
    if (refused_) failure_.rethrow_if_any();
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

  std::byte* const scratch_;
  ring_position& place_;
  const slab_set& slabs_;
  const job& job_;
  const int rank_, size_;
  const std::size_t parts_, unit_;
  const bool in_cell_;
  std::uint64_t signature_;
  bool refused_ = false, posts_past_cache_ = false;
  held_failure failure_;
};

}  // namespace upsweep::mpi::shared
