#include "mpi/shared/team.hpp"

#include "mpi/shared/fold.hpp"
#include "mpi/shared/large.hpp"
#include "mpi/shared/pair.hpp"
#include "mpi/shared/ring.hpp"

namespace upsweep::mpi::shared {
namespace {

// A probe this seldom costs the shortest calls a few percent.
constexpr unsigned calls_per_progress = 8;

// A rank folds all operands by itself while that means reading at most this much.
constexpr std::size_t longest_direct_read = 8192;

class through_ring : ring_pass {
 public:
  using ring_pass::ring_pass;

  void run(bool past_cache) {
    using enum collective;
    posts_past_cache_ = past_cache;
    switch (job_.kind) {
      case barrier:
        return void(holds_on_any_rank(false));
      case broadcast:
      case scatter:
        return spread();
      case gather:
      case allgather:
      case alltoall:
        return collect();
      default:
        return folds_alone() ? fold_alone() : fold_together();
    }
  }

 private:
  void spread() {
    const bool deals = job_.kind == collective::scatter;
    if (rank_ != job_.root) {
      return pipeline([](piece) {},
                      [&](piece p) { deliver(p.at, own_part(job_.root, p), p.bytes); });
    }
    pipeline([&](piece p) { post(p); },
             [&](piece p) {
               if (deals && has_output()) deliver(p.at, own_input(p), p.bytes);
             });
  }

  void collect() {
    const bool to_all = job_.kind != collective::gather, is_root = rank_ == job_.root;
    pipeline(
        [&](piece p) {
          if (to_all || !is_root) post(p);
        },
        [&](piece p) {
          if (!to_all && !is_root) return;
          deliver(rank_ * job_.bytes + p.at, own_input(p), p.bytes);
          for_others([&](int r) { deliver(r * job_.bytes + p.at, own_part(r, p), p.bytes); });
        });
  }

  [[nodiscard]] bool scans() const { return is_scan(job_.kind); }
  [[nodiscard]] int covered() const { return ranks_covered(job_, rank_, size_); }

  [[nodiscard]] bool folds_alone() const {
    if (job_.kind == collective::reduce_scatter) return true;  // its blocks are the shares
    // Between two ranks, only an allreduce has work that sharing would save.
    if (size_ == 2 && job_.kind != collective::allreduce) return true;
    return job_.bytes * (size_ - 1) <= longest_direct_read;
  }

  void fold_alone() {
    const bool is_read =
        scans() ? rank_ + 1 < size_ : job_.kind != collective::reduce || rank_ != job_.root;
    const int ranks = covered();
    pipeline(
        [&](piece p) {
          if (is_read) post(p);
        },
        [&](piece p) {
          if (ranks > 0) fold_output(p, ranks);
        });
  }

  void fold_output(piece p, int ranks) {
    const auto operand = [&](int r) { return r == rank_ ? own_input(p) : own_part(r, p); };
    std::byte* to = result_room(p.at);
    guarded([&] {
      if (ranks == 1) return deliver(p.at, operand(0), p.bytes);
      folder{*job_.op, p.bytes, scratch_, operand}.fold(to, ranks, scans());
      deliver(p.at, to, p.bytes);
    });
  }

  /// Each rank combines its share of every slot, and leaves the results in the slots.
  void fold_together() {
    const bool wants = covered() > 0;
    pipeline(
        [&](piece p) {
          if (scans()) return post(p);
          const piece own = share(p, rank_);
          std::byte* slot = data(rank_, claim(p));
          const std::size_t end = own.at + own.bytes;
          put_input(slot, p.at, own.at);
          put_input(slot + end, p.at + end, p.bytes - end);
          announce(p);
        },
        [&](piece p) {
          for_others([&](int r) { posted(r, p); });
          const piece own = share(p, rank_);
          if (own.bytes != 0) {
            guarded([&] { scans() ? scan_share(own) : reduce_share(own, p.at, wants); });
          }
          slabs_.of(rank_).combined.store(2 * p.step + (failure_ ? 1 : 0),
                                          std::memory_order_release);
        },
        [&](piece p) {
          if (!wants) return;
          for_others([&](int r) {
            await_share(r, p);
            if (scans()) return;
            const piece theirs = share(p, r);
            deliver(p.at + theirs.at, data(next(r), p) + theirs.at, theirs.bytes);
          });
          if (scans()) deliver(p.at, data(covered() - 1, p), p.bytes);
        });
  }

  /// Rank r's share of a piece, counted from the start of that.
  [[nodiscard]] piece share(piece p, int r) const {
    const std::size_t count = p.bytes / unit_;
    const std::size_t first = count * r / size_, last = count * (r + 1) / size_;
    return {p.step, first * unit_, (last - first) * unit_};
  }

  /// The result replaces the next rank's operand, whose cache lines have just come to this core.
  void reduce_share(piece own, std::size_t start, bool wants) {
    const auto operand = [&](int r) -> const std::byte* {
      return r == rank_ ? input(start + own.at, own.bytes) : data(r, own) + own.at;
    };
    std::byte* result = data(next(rank_), own) + own.at;
    folder{*job_.op, own.bytes, scratch_, operand}.fold(result, size_, false);
    if (wants) deliver(start + own.at, result, own.bytes);
  }

  /// Kogge-Stone across the slots, or a plain loop where the grouping cannot show.
  void scan_share(piece own) {
    const collectives::combiner& op = *job_.op;
    const int ranks = job_.kind == collective::scan ? size_ : size_ - 1;
    const auto join = [&](int left, int right) {
      std::byte* to = data(right, own) + own.at;
      op.apply(op.context, to, data(left, own) + own.at, to, own.bytes / unit_);
    };
    if (op.kind.exact) {
      for (int r = 1; r < ranks; ++r) join(r - 1, r);
      return;
    }
    for (int d = 1; d < ranks; d *= 2) {
      for (int r = ranks - 1; r >= d; --r) join(r - d, r);
    }
  }

  void await_share(int r, piece p) {
    const auto seen = slabs_.await(r, slabs_.of(r).combined, 2 * p.step, place_.last_of_call);
    if (seen < 2 * p.step) give_up_on(r);
    if (seen % 2 != 0) note_failure_of(r);
  }
};

bool fits_flat_ring(const job& work, int ranks) {
  const std::size_t parts = is_dealt(work.kind) ? ranks : 1;
  return work.bytes * parts <= most_call_bytes && work.unit() * parts <= slot_bytes;
}

}  // namespace

team::team(std::unique_ptr<slab_set> slabs, team_shape shape)
    : slabs_(std::move(slabs)), scratch_(std::make_unique_for_overwrite<scratch>()) {
  if (slabs_->size() > shape.flat_ranks) {
    large_ = std::make_unique<large_team>(slabs_->rank(), slabs_->size(), shape.fan_out);
  }
}

bool team::suits_longer(const job& work) const {
  if (large_ ? !suits_large_team(work, slabs_->size()) : !fits_flat_ring(work, slabs_->size())) {
    return false;
  }
  if (has_operator(work.kind)) return true;
  // MPI copies a long message once, if the kernel allows that, and the ring copies it twice.
  return work.bytes <= longest_copied_twice || slabs_->next_process() == 0 ||
         work.kind == collective::broadcast || may_go_directly(*slabs_, work);
}

void team::run(const job& work) {
  if (work.bytes == 0 && work.kind != collective::barrier) return;
  const auto by_ring = [&](bool past_cache) {
    through_ring(*slabs_, place_, work, scratch_->bytes).run(past_cache);
  };
  if (large_) {
    run_in_large_team({*slabs_, place_, *large_, scratch_->bytes}, work);
  } else if (may_go_directly(*slabs_, work)) {
    const std::size_t doublings = std::bit_width(work.bytes / longest_copied_twice) - 1;
    const std::size_t length_class = std::min(doublings / 2, trials_[0].size() - 1);
    pair_pass(*slabs_, place_, work, scratch_->bytes)
        .run(trials_[static_cast<int>(work.kind)][length_class][needs_ring(work)], by_ring);
  } else {
    by_ring(false);
  }
  end_pass();
  // A rank that always comes last never waits, yet another may be polling for its message.
  if (++calls_ % calls_per_progress == 0) slabs_->drive_progress();
}

bool team::meet(const job& work, bool holds) {
  holds = large_ ? meet_in_large_team({*slabs_, place_, *large_, scratch_->bytes}, work, holds)
                 : ring_pass(*slabs_, place_, work, nullptr).holds_on_any_rank(holds);
  end_pass();
  return holds;
}

/// One call may make any number of passes, so the others cannot wait for its end.
void team::end_pass() {
  slabs_->of(slabs_->rank()).done.store(place_.step, std::memory_order_release);
}

}  // namespace upsweep::mpi::shared
