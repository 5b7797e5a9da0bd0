// One rank's part in a collective, as data: what the checker proves and the executor runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace upsweep::collectives {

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

  /// Sets aside `count` more elements of scratch.
  place scratch(std::size_t count);

  /// Empties the schedule, and keeps its memory. From here on a message of more than `longest`
  /// elements, unless that is 0, travels as several even ones. All ranks must agree on it.
  void clear(std::size_t longest = 0);

  /// Makes room, so that a schedule of up to `steps` steps allocates nothing.
  void reserve(std::size_t steps) {
    steps_.reserve(steps);
    open_.reserve(steps);
  }

  [[nodiscard]] const std::vector<step>& steps() const { return steps_; }
  [[nodiscard]] std::size_t scratch_size() const { return scratch_size_; }

 private:
  /// The steps [first, last) start the pieces of one message.
  struct pieces {
    message first, last;
  };

  message start(step transfer);
  void finish(pieces started);

  std::vector<step> steps_;
  std::vector<pieces> open_;
  std::size_t scratch_size_ = 0, longest_ = 0;
};

}  // namespace upsweep::collectives
