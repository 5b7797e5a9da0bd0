// Where segments start, however they were described, and how threads share them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/scan/segments/array_of.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail {

class segment_table {
 public:
  /// The most heads that are asked for, or starts that for_batches() reads, at a time.
  static constexpr std::size_t head_batch = 4096;
  static constexpr std::size_t start_batch = 256;

  /// `heads(first, count, room)` returns a byte for each of these elements, in `room` or
  /// elsewhere. It is not zero where a segment starts.
  using head_reader = function_ref<const unsigned char*(std::size_t, std::size_t, unsigned char*)>;

  /// Borrows `starts`. Throws std::invalid_argument, calling them `name`, unless they rise from 0
  /// to `elements`.
  segment_table(threads limit, index_array starts, std::size_t elements, const char* name)
      : starts_(starts), size_(starts.size - 1), elements_(elements) {
    const bool passes = size_ < few_offsets && starts.visit([&](const auto* data) {
      return data[0] == 0 && data[size_] == elements && elements <= INT32_MAX &&
             std::is_sorted(data, data + size_ + 1);
    });
    if (!passes) check(limit, name);
  }

  /// Keeps a bit for each element. The first is always a head.
  segment_table(threads limit, std::size_t elements, head_reader heads);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t elements() const { return elements_; }

  /// All size() + 1 starts, if they were given in this type; otherwise null.
  [[nodiscard]] const std::size_t* starts() const {
    return heads_ ? nullptr : starts_.as<std::size_t>();
  }

  /// The starts of `count` > 0 segments from `first`. Segment size() starts at elements().
  void read(std::size_t first, std::size_t count, std::size_t* to) const {
    if (heads_) return read_heads(first, count, to);
    starts_.visit([=](const auto* data) { std::copy_n(data + first, count, to); });
  }

  [[nodiscard]] std::size_t start(std::size_t segment) const {
    if (!heads_)
      return starts_.visit([=](const auto* data) -> std::size_t { return data[segment]; });
    std::size_t position = 0;
    read_heads(segment, 1, &position);
    return position;
  }

  /// Calls `body(segment, starts, count)` on successive batches of the segments in [first, last).
  /// `starts` has count + 1 entries.
  template <class Body>
  void for_batches(std::size_t first, std::size_t last, const Body& body) const {
    const std::size_t* const given = starts();
    std::size_t room[start_batch + 1];
    for (; first < last; first += start_batch) {
      const std::size_t count = std::min(start_batch, last - first);
      if (given == nullptr) read(first, count + 1, room);
      body(first, given != nullptr ? given + first : room, count);
    }
  }

  /// Shares the work by elements plus segments, at least `grain` to a thread. `run(first, last)`
  /// takes consecutive whole segments, on any thread. A segment too long for a fair share goes to
  /// `split(segment)` instead, on the calling thread, which should use every thread on it.
  template <class Run, class Split>
  void share(threads limit, std::size_t grain, const Run& run, const Split& split) const {
    if (elements_ + size_ >= 2 * grain) return share_tasks(limit, grain, run, split);
    if (size_ > 0) run(0, size_);
  }

 private:
  // Fewer than this are checked sooner one by one than by vectors.
  static constexpr std::size_t few_offsets = 32;

  void check(threads limit, const char* name) const;
  void read_heads(std::size_t first, std::size_t count, std::size_t* to) const;
  void share_tasks(threads limit, std::size_t grain,
                   function_ref<void(std::size_t, std::size_t)> run,
                   function_ref<void(std::size_t)> split) const;

  index_array starts_;
  std::unique_ptr<std::uint64_t[]> heads_;  // null where starts_ is in use
  std::vector<std::size_t> ranks_;          // the heads before each head_batch of elements
  std::size_t size_;
  std::size_t elements_;
};

}  // namespace upsweep::detail
