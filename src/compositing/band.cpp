#include "compositing/band.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace upsweep::compositing {
namespace {

using collectives::message;
using collectives::place;

// The phases between a send and its wait. With one, ranks would move in lockstep.
constexpr std::size_t send_lag = 2;

/// The steps of `members` that start together, in one phase.
int steps_at_once(const group& members) {
  return members.kind == exchange::direct ? members.size - 1 : 1;
}

/// A subimage that is blended from members [first, last).
struct partial {
  place at;
  int first = 0, last = 0;
};

class band_writer {
 public:
  band_writer(const method& how, const role& mine, phased_schedule& band)
      : how_(how),
        mine_(mine),
        out_(band.steps),
        starts_(band.starts),
        survivor_(how.survivor_at(mine.position)),
        cells_(how.pieces()) {}

  void write() {
    out_.clear();
    starts_.assign(1, 0);
    if (how_.pieces() != how_.ranks()) fold();
    for (std::size_t round = 0; round < how_.factors().size(); ++round) {
      members_ = how_.group_in(round, mine_.commutes);
      cells_ /= members_.size;
      if (survivor_) {
        trade();
      } else {
        for (int s = 1; s < members_.size; s += steps_at_once(members_)) next_phase();
      }
      stride_ *= members_.size;
    }
    deliver();
    for (std::size_t i = 1; i < send_lag; ++i) next_phase();
    starts_.push_back(out_.steps().size());
  }

 private:
  void next_phase() {
    starts_.push_back(out_.steps().size());
    if (starts_.size() <= send_lag) return;
    const std::size_t phase = starts_.size() - 1 - send_lag;
    for (message id = starts_[phase]; id < starts_[phase + 1]; ++id) {
      if (out_.steps()[id].what == collectives::action::send) out_.wait(id);
    }
  }

  void send(int position, place from) {
    if (from.in == collectives::buffer::input) {
      const place packed = out_.scratch(cells_);
      out_.copy(packed, from, cells_);
      from = packed;
    }
    out_.send(position, from, cells_);
  }

  message receive(int position) { return out_.receive(position, out_.scratch(cells_), cells_); }

  place await(message id) {
    out_.wait(id);
    return out_.steps()[id].to;
  }

  place blend(place front, place back, bool finishes = false) {
    const place to = finishes ? result_of(*survivor_) : out_.scratch(cells_);
    out_.combine(to, front, back, cells_);
    return to;
  }

  [[nodiscard]] place result_of(int survivor) const {
    return collectives::output + how_.piece_of(survivor);
  }
  [[nodiscard]] bool keeps_result() const {
    return mine_.root == no_root || mine_.root == mine_.position;
  }

  /// The farther of each pair of neighbours hands its whole layer to the nearer.
  void fold() {
    const int behind = mine_.position + 1;
    const bool takes = behind < how_.ranks() && !how_.survivor_at(behind);
    if (!survivor_) send(mine_.position - 1, held_);
    const message layer = takes ? receive(behind) : collectives::no_message;
    next_phase();
    if (takes) held_ = blend(held_, await(layer));
  }

  [[nodiscard]] int me() const { return *survivor_ / stride_ % members_.size; }
  [[nodiscard]] int position_of(int member) const {
    return how_.position_of(*survivor_ + (member - me()) * stride_);
  }
  [[nodiscard]] place subimage_for(int owner) const {
    return held_ + members_.subimage_of(owner) * cells_;
  }

  /// One round, in this rank's group.
  void trade() {
    kept_ = {subimage_for(me()), me(), me() + 1};
    const int batch = steps_at_once(members_);
    for (int first = 0; first < members_.size - 1; first += batch) {
      message next = out_.steps().size();
      for (int step = first; step < first + batch; ++step) {
        for (const int sender : members_.senders_to(me(), step)) {
          if (sender >= 0) receive(position_of(sender));
        }
      }
      for (int step = first; step < first + batch; ++step) {
        const transfer subimage = members_.sent_by(me(), step);
        send(position_of(subimage.to),
             subimage.first == me() ? subimage_for(subimage.owner) : passing_);
      }
      next_phase();
      for (int step = first; step < first + batch; ++step) {
        for (const int sender : members_.senders_to(me(), step)) {
          if (sender >= 0) absorb(members_.sent_by(sender, step), await(next++));
        }
      }
    }
    held_ = kept_.at;
  }

  void absorb(const transfer& subimage, place arrived) {
    if (subimage.owner != me()) {
      passing_ = blend(arrived, subimage_for(subimage.owner));
      return;
    }
    partial fresh{arrived, subimage.first, subimage.last};
    if (apart_.first != apart_.last && touch(apart_, fresh))
      fresh = join(std::exchange(apart_, {}), fresh);
    if (touch(kept_, fresh)) {
      kept_ = join(kept_, fresh);
    } else {
      apart_ = fresh;
    }
  }

  [[nodiscard]] bool touch(const partial& a, const partial& b) const {
    return a.last == b.first || b.last == a.first || members_.kind == exchange::plain_ring;
  }

  partial join(const partial& a, const partial& b) {
    const partial &front = a.first < b.first ? a : b, &back = a.first < b.first ? b : a;
    const int layers = a.last - a.first + b.last - b.first;
    const bool finishes = layers == members_.size && cells_ == 1 && keeps_result();
    return {blend(front.at, back.at, finishes), front.first, front.first + layers};
  }

  /// Brings each finished piece to where it is wanted.
  void deliver() {
    if (survivor_ && keeps_result()) out_.copy(result_of(*survivor_), held_, cells_);
    if (survivor_ && !keeps_result()) send(mine_.root, held_);
    const int senders = mine_.root == mine_.position ? how_.pieces() : 0;
    message next = out_.steps().size();
    for (int other = 0; other < senders; ++other) {
      if (other != survivor_) receive(how_.position_of(other));
    }
    next_phase();
    for (int other = 0; other < senders; ++other) {
      if (other != survivor_) out_.copy(result_of(other), await(next++), cells_);
    }
  }

  const method& how_;
  const role& mine_;
  collectives::schedule& out_;
  std::vector<std::size_t>& starts_;
  const std::optional<int> survivor_;

  place held_ = collectives::input;  // what this rank brings to the round
  std::size_t cells_;                // in a subimage of the round
  group members_;
  int stride_ = 1;  // between the members, in survivors

  place passing_;  // another member's subimage, on its way round the ring
  partial kept_;   // this member's subimage
  partial apart_;  // a part of that whose depths do not touch it yet; it may have no layers
};

}  // namespace

band_limits limits_of(const method& how) {
  // A message takes three steps at each end: to pack or blend, to start and to wait.
  const std::size_t pieces = how.pieces();
  const bool folds = how.pieces() != how.ranks();
  band_limits most{.steps = 3 * (pieces + 2),
                   .scratch = (folds ? 3 : 2) * pieces,  // to pack or to fold, and to gather
                   .phases = send_lag + (folds ? 2 : 1)};
  std::size_t held = pieces;
  for (std::size_t round = 0; round < how.factors().size(); ++round) {
    const group members = how.group_in(round);
    most.steps += 6 * static_cast<std::size_t>(members.size);
    most.scratch += 2 * held;  // each subimage may arrive once, and be blended once
    most.phases += (members.size - 1) / steps_at_once(members);
    held /= members.size;
  }
  return most;
}

void plan_band(const method& how, const role& mine, phased_schedule& band) {
  band_writer(how, mine, band).write();
}

}  // namespace upsweep::compositing
