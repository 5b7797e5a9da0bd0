#include <upsweep/detail/scan/segments/table.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <string>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {
namespace {

constexpr std::size_t word_bits = 64;
constexpr std::size_t batch_words = segment_table::head_batch / word_bits;

// Offsets or heads for a thread to check at a time: some 30 us of work.
constexpr std::size_t check_grain = std::size_t{1} << 17;

// With this many tasks each, threads finish within about 2% of one another.
constexpr std::size_t tasks_per_thread = 32;

// At most some 50 ms of work between interruption points.
constexpr std::size_t longest_task_size = std::size_t{1} << 21;

// A segment of fewer grains than this is not worth starting threads on.
constexpr std::size_t least_split_grains = 4;

/// Whether any of `n` offsets exceeds the one after it.
template <class U>
bool falls(const U* offsets, std::size_t n) {
  // A fixed count and no comparison, so that any compiler vectorises it for any baseline. Among
  // offsets whose top bit is clear, a difference has that bit only for a fall.
  constexpr std::size_t line = simd::cache_line / sizeof(U), vector = 16 / sizeof(U);
  U bits[vector] = {};
  std::size_t i = 0;
  for (; i + line <= n; i += line) {
    simd::prefetch_ahead(offsets + i);
#pragma GCC unroll 16
    for (std::size_t k = 0; k < line; ++k) {
      bits[k % vector] |= offsets[i + k] | (offsets[i + k + 1] - offsets[i + k]);
    }
  }
  if (std::ranges::any_of(bits, [](U any) { return std::countl_one(any) > 0; })) i = 0;
  return !std::is_sorted(offsets + i, offsets + n + 1);
}

[[noreturn]] void refuse_offsets(const index_array& offsets, std::size_t elements,
                                 const char* name) {
  const auto entry = [&](std::size_t i) {
    return "entry " + std::to_string(i) + " is " + offsets.text(i);
  };
  const auto fault = [&]() -> std::string {
    if (offsets.size == 0) return "there are none";
    if (offsets.at(0) != 0) return entry(0);
    for (std::size_t i = 1; i < offsets.size; ++i) {
      if (static_cast<std::uint64_t>(offsets.at(i)) > elements) return entry(i);
      if (offsets.at(i) < offsets.at(i - 1)) return entry(i - 1) + " and " + entry(i);
    }
    return "the last " + entry(offsets.size - 1);
  };
  refuse(
      (name + (" must rise from 0 to " + std::to_string(elements)) + ", but " + fault()).c_str());
}

/// A bit for each of 64 bytes, set where the byte is not zero.
std::uint64_t pack_heads(const unsigned char* bytes) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  constexpr std::uint64_t gather = 0x0002040810204081;  // moves each byte's top bit to the top byte
  std::uint64_t word = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < word_bits; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, bytes + i, sizeof eight);
    if constexpr (std::endian::native == std::endian::big) eight = __builtin_bswap64(eight);
    word |= ((((eight & low_bits) + low_bits) | eight) & ~low_bits) * gather >> 56 << i;
  }
  return word;
}

}  // namespace

std::string index_array::text(std::size_t i) const {
  const std::int64_t value = at(i);
  return type.kind == 'i' ? std::to_string(value)
                          : std::to_string(static_cast<std::uint64_t>(value));
}

void segment_table::check(threads limit, const char* name) const {
  std::atomic<bool> bad = starts_.size == 0 || starts_.at(0) != 0 ||
                          static_cast<std::uint64_t>(starts_.at(size_)) != elements_;
  // With both ends right, a negative offset is a fall when read as unsigned.
  parallel::for_ranges(limit, bad ? 0 : size_, check_grain, [&](auto first, auto last) {
    if (starts_.visit([&](const auto* data) { return falls(data + first, last - first); })) {
      bad = true;
    }
  });
  if (bad) refuse_offsets(starts_, elements_, name);
}

segment_table::segment_table(threads limit, std::size_t elements, head_reader heads)
    : heads_(new std::uint64_t[elements / word_bits + 1]),
      ranks_(elements / head_batch + 2),
      elements_(elements) {
  const auto mark_batch = [&](std::size_t first, std::size_t count) {
    unsigned char room[head_batch];
    const unsigned char* bytes = heads(first, count, room);
    std::size_t found = 0;
    for (std::size_t i = 0; i < count; i += word_bits) {
      std::uint64_t word = first + i == 0 ? 1 : 0;
      if (i + word_bits <= count) {
        simd::prefetch_ahead(bytes + i);
        word |= pack_heads(bytes + i);
      } else {
        for (std::size_t k = 0; i + k < count; ++k) word |= std::uint64_t{bytes[i + k] != 0} << k;
      }
      heads_[(first + i) / word_bits] = word;
      found += static_cast<std::size_t>(std::popcount(word));
    }
    ranks_[first / head_batch + 1] = found;
  };
  heads_[elements / word_bits] = 0;
  parallel::for_ranges(limit, elements, check_grain, [&](std::size_t first, std::size_t last) {
    for (; first < last; first += head_batch) mark_batch(first, std::min(head_batch, last - first));
  });
  std::partial_sum(ranks_.begin(), ranks_.end(), ranks_.begin());
  size_ = ranks_.back();
  // One more head marks the end.
  heads_[elements / word_bits] |= std::uint64_t{1} << elements % word_bits;
  ++ranks_.back();
}

void segment_table::read_heads(std::size_t first, std::size_t count, std::size_t* to) const {
  const auto rank = std::ranges::upper_bound(ranks_, first) - 1;
  std::size_t at = static_cast<std::size_t>(rank - ranks_.begin()) * batch_words;
  std::size_t earlier = first - *rank;
  for (std::size_t here; (here = std::popcount(heads_[at])) <= earlier; ++at) earlier -= here;
  std::uint64_t word = heads_[at];
  for (; earlier > 0; --earlier) word &= word - 1;
  for (std::size_t k = 0; k < count; ++k, word &= word - 1) {
    while (word == 0) word = heads_[++at];
    to[k] = at * word_bits + static_cast<std::size_t>(std::countr_zero(word));
  }
}

// Each task is a part of the merge path of segments and elements (Merrill and Garland), moved
// to the next start of a segment. Only a task's last segment can be longer than that part.
void segment_table::share_tasks(threads limit, std::size_t grain,
                                function_ref<void(std::size_t, std::size_t)> run,
                                function_ref<void(std::size_t)> split) const {
  const std::size_t path = elements_ + size_;
  const std::size_t team = limit.count();
  if (team == 1 && path <= longest_task_size) {
    if (size_ > 0) run(0, size_);
    return;
  }
  const std::size_t task_size =
      std::max(grain, std::min(longest_task_size, path / (team * tasks_per_thread) + 1));
  const std::size_t longest = std::max(task_size, least_split_grains * grain);
  const auto first_from = [this](std::size_t distance) {
    std::size_t low = 0;
    for (std::size_t high = size_; low < high;) {
      const std::size_t middle = std::midpoint(low, high);
      if (middle + start(middle) < distance) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
  std::vector<std::size_t> postponed(path / task_size + 1, size_);
  parallel::for_ranges(limit, path, task_size, [&](std::size_t from, std::size_t to) {
    const std::size_t first = first_from(from);
    std::size_t last = first_from(to);
    if (first < last && start(last) - start(last - 1) > longest)
      postponed[from / task_size] = --last;
    if (first < last) run(first, last);
  });
  for (const std::size_t segment : postponed) {
    if (segment < size_) split(segment);
  }
}

}  // namespace upsweep::detail
