// One rank's part in a collective, as data: what the checker proves and the executor runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace upsweep::collectives {

enum class collective : std::uint8_t;

/// A rank's three arrays. `input` is never written.
enum class buffer : std::uint8_t { input, output, scratch };

/// A position in a buffer. Offsets and counts are in elements, whatever those are.
struct place {
  buffer in = buffer::input;
  std::size_t offset = 0;

  friend constexpr place operator+(place at, std::size_t n) { return {at.in, at.offset + n}; }
  friend constexpr bool operator==(place, place) = default;
};

inline constexpr place input{buffer::input, 0};
inline constexpr place output{buffer::output, 0};

/// A send or a receive, named by the index of the step that starts it.
using message = std::size_t;

/// What an empty send or receive gives. Waiting for it does nothing.
inline constexpr message no_message = ~message{0};

enum class action : std::uint8_t {
  send,     ///< start to send `from` to `peer`
  receive,  ///< start to receive `to` from `peer`
  wait,     ///< wait until message `id` is complete
  copy,     ///< to = from
  combine,  ///< to = op(from, right), element by element; `to` may be either operand
};

struct step {
  action what = action::wait;
  /// The steps from this one on that amount to one blocking call: 2 for a start and its wait, and
  /// 4 for a send, a receive and their waits.
  std::uint8_t joined = 1;
  int peer = 0;
  message id = no_message;
  std::size_t count = 0;
  place to{}, from{}, right{};

  /// A copy of nothing may mark the start of the schedule's node_stage number `id`.
  [[nodiscard]] bool starts_stage() const { return what == action::copy && id != no_message; }
};

/// The steps from a mark up to step `end` amount to one collective among the ranks of this node.
/// Shared memory may do that in their place, on all of those ranks or on none.
struct node_stage {
  collective kind;
  place in, out;
  std::size_t count;
  /// Counted among the node's ranks.
  int root;
  std::size_t end = 0;
};

/// A list of steps. Messages from one rank to another match in the order in which they start. A
/// message owns its elements until it is waited for, and a send may last until its receive starts.
/// Steps on no elements, and copies of a place to itself, are left out.
class schedule {
 public:
  message send(int peer, place from, std::size_t count);
  message receive(int peer, place to, std::size_t count);

  /// A message with no elements, and its receive.
  message signal(int peer);
  message await_signal(int peer);

  /// Waits for one message, if that has not been done.
  void wait(message id);

  /// Waits for every open message.
  void wait();

  /// The same, the oldest first. Of many receives, the early ones are then dealt with while the
  /// late ones are still on their way.
  void wait_in_order();

  void copy(place to, place from, std::size_t count);
  void combine(place to, place left, place right, std::size_t count);

  /// Appends `part`, with its peer i as rank `ranks[i]`, its input at `in` and its output at `out`.
  void append(const schedule& part, std::span<const int> ranks, place in, place out);

  /// Calls `add_steps`, and marks what that adds as `stage`. Those steps must wait for the messages
  /// that they start, and for no others.
  template <class AddSteps>
  void on_node(node_stage stage, AddSteps add_steps) {
    steps_.push_back({.what = action::copy, .id = stages_.size(), .to = output});
    add_steps();
    stage.end = steps_.size();
    stages_.push_back(stage);
  }

  /// Sets aside `count` more elements of scratch.
  place scratch(std::size_t count);

  /// Empties the schedule, and keeps its memory. From here on a message of more than `longest`
  /// elements, unless that is 0, travels as several even ones. All ranks must agree on it.
  void clear(std::size_t longest = 0);

  /// Until the next clear(), messages to and from these ranks, in rising order, are never cut.
  void keep_whole(std::span<const int> peers) { whole_.assign(peers.begin(), peers.end()); }

  /// Makes room, so that a schedule of up to `steps` steps allocates nothing.
  void reserve(std::size_t steps) {
    steps_.reserve(steps);
    open_.reserve(steps);
  }

  [[nodiscard]] const std::vector<step>& steps() const { return steps_; }
  [[nodiscard]] const node_stage& stage_at(const step& mark) const { return stages_[mark.id]; }
  [[nodiscard]] std::size_t scratch_size() const { return scratch_size_; }

 private:
  /// The steps [first, last) start the pieces of one message.
  struct pieces {
    message first, last;
  };

  message start(step transfer);
  void finish(pieces started);

  std::vector<step> steps_;
  std::vector<node_stage> stages_;
  std::vector<pieces> open_;
  std::vector<int> whole_;
  std::size_t scratch_size_ = 0, longest_ = 0;
};

}  // namespace upsweep::collectives
