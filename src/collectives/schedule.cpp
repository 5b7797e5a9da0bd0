#include <upsweep/collectives/schedule.hpp>

namespace upsweep::collectives {

message schedule::start(step transfer) {
  transfer.id = steps_.size();
  steps_.push_back(transfer);
  open_.push_back(transfer.id);
  return transfer.id;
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
  if (std::erase(open_, id) != 0) steps_.push_back({.what = action::wait, .id = id});
}

void schedule::wait() {
  // The latest first: a start that is followed by its own wait runs as one blocking call.
  for (; !open_.empty(); open_.pop_back()) {
    steps_.push_back({.what = action::wait, .id = open_.back()});
  }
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

place schedule::scratch(std::size_t count) {
  scratch_size_ += count;
  return {buffer::scratch, scratch_size_ - count};
}

void schedule::clear() {
  steps_.clear();
  open_.clear();
  scratch_size_ = 0;
}

}  // namespace upsweep::collectives
