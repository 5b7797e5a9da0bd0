#include <algorithm>

#include <upsweep/collectives/schedule.hpp>

namespace upsweep::collectives {

message schedule::start(step transfer) {
  const message first = steps_.size();
  std::size_t left = transfer.count;
  const bool is_whole =
      longest_ == 0 || left == 0 || std::ranges::binary_search(whole_, transfer.peer);
  for (std::size_t parts = is_whole ? 1 : (left - 1) / longest_ + 1; parts > 0; --parts) {
    transfer.id = steps_.size();
    transfer.count = left / parts;
    steps_.push_back(transfer);
    (transfer.what == action::send ? transfer.from : transfer.to).offset += transfer.count;
    left -= transfer.count;
  }
  open_.push_back({first, steps_.size()});
  return first;
}

// The latest first: a start that is followed by its own wait runs as one blocking call.
void schedule::finish(pieces started) {
  for (message id = started.last; id-- > started.first;) {
    step* first = &steps_[id];
    if (steps_.size() == id + 1) first->joined = 2;
    if (steps_.size() == id + 3 && first->what == action::send &&
        first[1].what == action::receive && first[1].joined == 2) {
      first->joined = 4;
    }
    steps_.push_back({.what = action::wait, .id = id});
  }
}

message schedule::send(int peer, place from, std::size_t count) {
  if (count == 0) return no_message;
  return start({.what = action::send, .peer = peer, .count = count, .from = from});
}

message schedule::receive(int peer, place to, std::size_t count) {
  if (count == 0) return no_message;
  return start({.what = action::receive, .peer = peer, .count = count, .to = to});
}

message schedule::signal(int peer) { return start({.what = action::send, .peer = peer}); }

message schedule::await_signal(int peer) {
  return start({.what = action::receive, .peer = peer, .to = output});
}

void schedule::wait(message id) {
  const auto started = std::ranges::find(open_, id, &pieces::first);
  if (started == open_.end()) return;
  finish(*started);
  open_.erase(started);
}

void schedule::wait() {
  for (; !open_.empty(); open_.pop_back()) finish(open_.back());
}

void schedule::wait_in_order() {
  for (const pieces started : open_) finish(started);
  open_.clear();
}

void schedule::copy(place to, place from, std::size_t count) {
  if (count == 0 || to == from) return;
  steps_.push_back({.what = action::copy, .count = count, .to = to, .from = from});
}

void schedule::combine(place to, place left, place right, std::size_t count) {
  if (count == 0) return;
  steps_.push_back(
      {.what = action::combine, .count = count, .to = to, .from = left, .right = right});
}

void schedule::append(const schedule& part, std::span<const int> ranks, place in, place out) {
  const place starts[] = {in, out, scratch(part.scratch_size())};
  const auto moved = [&](place at) { return starts[static_cast<int>(at.in)] + at.offset; };
  std::vector<message> ids(part.steps().size());
  for (step s : part.steps()) {
    if (s.what == action::wait) wait(ids[s.id]);
    if (s.what == action::copy) copy(moved(s.to), moved(s.from), s.count);
    if (s.what == action::combine) combine(moved(s.to), moved(s.from), moved(s.right), s.count);
    if (s.what != action::send && s.what != action::receive) continue;
    place& data = s.what == action::send ? s.from : s.to;
    if (s.count != 0) data = moved(data);
    s.peer = ranks[s.peer];
    s.joined = 1;
    ids[s.id] = start(s);
  }
}

place schedule::scratch(std::size_t count) {
  scratch_size_ += count;
  return {buffer::scratch, scratch_size_ - count};
}

void schedule::clear(std::size_t longest) {
  longest_ = longest;
  steps_.clear();
  stages_.clear();
  whole_.clear();
  open_.clear();
  scratch_size_ = 0;
}

}  // namespace upsweep::collectives
