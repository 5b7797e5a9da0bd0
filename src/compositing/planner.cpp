// A software pipeline: at tick t, band b runs its phase t - b. Every wait is for a message that
// both ends started at an earlier tick, so there is no deadlock.
#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include <upsweep/compositing/planner.hpp>

#include "compositing/band.hpp"

namespace upsweep::compositing {
namespace {

/// Repeats a band's steps for every band, and reuses each block of scratch once it is dead.
class pipeline {
 public:
  void reserve(const band_limits& most, std::size_t bands) {
    const std::size_t in_flight = std::min(bands, most.phases);
    writer_.reserve(most.scratch);
    last_use_.reserve(most.steps);
    copies_.reserve(in_flight * most.steps);
    free_.reserve(in_flight * most.steps);
  }

  void unroll(const phased_schedule& band, std::size_t bands, std::size_t pieces,
              collectives::schedule& out) {
    steps_ = band.steps.steps();
    find_last_uses(band.steps.scratch_size());
    const std::size_t phases = band.starts.size() - 1, in_flight = std::min(bands, phases);
    copies_.resize(in_flight * steps_.size());
    free_.clear();
    out.clear();
    for (std::size_t tick = 0; tick < bands + phases - 1; ++tick) {
      // The earliest phase first, so that its messages travel while the later ones blend.
      for (std::size_t phase = 0; phase < phases && phase <= tick; ++phase) {
        if (tick - phase >= bands) continue;
        shift_ = (tick - phase) * pieces;
        copy_ = copies_.data() + (tick - phase) % in_flight * steps_.size();
        for (std::size_t i = band.starts[phase]; i < band.starts[phase + 1]; ++i) emit(i, out);
      }
    }
  }

 private:
  using action = collectives::action;
  using buffer = collectives::buffer;
  using place = collectives::place;
  using step = collectives::step;

  /// What a step of the band became, in one of the bands in flight.
  struct step_copy {
    place to;
    collectives::message id = collectives::no_message;
  };

  struct block {
    place at;
    std::size_t count = 0;
  };

  /// Calls `visit` with the step that wrote each block that step i uses. A message uses its block
  /// until its wait.
  template <class Visit>
  void for_each_block(std::size_t i, Visit visit) const {
    const step& s = steps_[i].what == action::wait ? steps_[steps_[i].id] : steps_[i];
    for (const place at : {s.to, s.from, s.right}) {
      if (at.in == buffer::scratch) visit(writer_[at.offset]);
    }
  }

  void find_last_uses(std::size_t scratch) {
    writer_.resize(scratch);
    last_use_.resize(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const step& s = steps_[i];
      if (s.to.in == buffer::scratch) std::fill_n(&writer_[s.to.offset], s.count, i);
      for_each_block(i, [&](std::size_t writer) { last_use_[writer] = i; });
    }
  }

  /// The block that was freed last is the likeliest to be in cache.
  place take_block(std::size_t count, collectives::schedule& out) {
    const auto found = std::find_if(free_.rbegin(), free_.rend(),
                                    [count](const block& b) { return b.count == count; });
    if (found == free_.rend()) return out.scratch(count);
    const place at = found->at;
    free_.erase(std::prev(found.base()));
    return at;
  }

  [[nodiscard]] place moved(place at) const {
    if (at.in != buffer::scratch) return at + shift_;
    const std::size_t writer = writer_[at.offset];
    return copy_[writer].to + (at.offset - steps_[writer].to.offset);
  }

  void emit(std::size_t i, collectives::schedule& out) {
    const step& s = steps_[i];
    if (s.to.in == buffer::scratch) copy_[i].to = take_block(s.count, out);
    switch (s.what) {
      case action::send:
        copy_[i].id = out.send(s.peer, moved(s.from), s.count);
        break;
      case action::receive:
        copy_[i].id = out.receive(s.peer, moved(s.to), s.count);
        break;
      case action::wait:
        out.wait(copy_[s.id].id);
        break;
      case action::copy:
        out.copy(moved(s.to), moved(s.from), s.count);
        break;
      case action::combine:
        out.combine(moved(s.to), moved(s.from), moved(s.right), s.count);
        break;
    }
    for_each_block(i, [&](std::size_t writer) {
      if (last_use_[writer] == i) free_.push_back({copy_[writer].to, steps_[writer].count});
    });
  }

  std::span<const step> steps_;
  std::vector<std::size_t> writer_;    // by cell of the band's scratch
  std::vector<std::size_t> last_use_;  // by writer
  std::vector<step_copy> copies_;
  std::vector<block> free_;

  // Of the band that is being written.
  step_copy* copy_ = nullptr;
  std::size_t shift_ = 0;
};

}  // namespace

struct planner::state {
  explicit state(method chosen) : how(std::move(chosen)) {}

  method how;
  band_limits most = limits_of(how);
  phased_schedule band;
  pipeline stages;
  collectives::schedule frame;
  std::optional<role> planned;
};

planner::planner(method how) : state_(std::make_unique<state>(std::move(how))) {}
planner::planner(planner&&) noexcept = default;
planner& planner::operator=(planner&&) noexcept = default;
planner::~planner() = default;

std::size_t planner::most_steps(std::size_t bands) const { return bands * state_->most.steps; }

std::size_t planner::most_scratch(std::size_t bands) const {
  return std::min(bands, state_->most.phases) * state_->most.scratch;
}

void planner::reserve(std::size_t bands) {
  state& s = *state_;
  s.band.steps.reserve(s.most.steps);
  s.band.starts.reserve(s.most.phases + 1);
  s.stages.reserve(s.most, bands);
  s.frame.reserve(most_steps(bands));
}

const collectives::schedule& planner::plan(const role& mine) {
  state& s = *state_;
  if (s.planned != mine) {
    s.planned.reset();
    plan_band(s.how, mine, s.band);
    s.stages.unroll(s.band, mine.bands, s.how.pieces(), s.frame);
    s.planned = mine;
  }
  return s.frame;
}

collectives::contract planner::contract_of(const role& mine) const {
  const method& how = state_->how;
  const std::size_t cells = mine.bands * how.pieces();
  collectives::contract terms{
      cells, cells, {{collectives::input, cells, 0, mine.position, mine.position + 1}}};
  const std::optional<int> survivor = how.survivor_at(mine.position);
  if (mine.root == mine.position) {
    terms.after.push_back({collectives::output, cells, 0, 0, how.ranks()});
  } else if (mine.root == no_root && survivor) {
    for (std::size_t cell = how.piece_of(*survivor); cell < cells; cell += how.pieces()) {
      terms.after.push_back({collectives::output + cell, 1, cell, 0, how.ranks()});
    }
  }
  return terms;
}

}  // namespace upsweep::compositing
