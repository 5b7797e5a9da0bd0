// The radix sort. All threads split the items by their highest digit that varies: they count it,
// scan the counts, and move each item to its place. Each bucket then fits a cache, where one thread
// finishes it, or is split again. Evenly spread keys cross memory twice.
#include <atomic>
#include <span>
#include <utility>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/memory.hpp>

#include "algorithms/sorting/cached_sort.hpp"
#include "algorithms/sorting/methods.hpp"

namespace upsweep::sorting {
namespace {

// Items for a thread to count or move at a time: 100 us or so, and many for each count.
constexpr std::size_t least_block = std::size_t{1} << 15;
constexpr std::size_t blocks_per_thread = 4;

/// How a split divides the items into blocks, and where each block's part of each bucket goes.
/// None of this depends on the type of the items.
struct split_plan {
  /// Its counts go in `room`, and those of its buckets' plans after them, from rest().
  split_plan(int team, std::size_t n, std::size_t* room)
      : blocks(blocks_for(team, n)), block_size((n - 1) / blocks + 1), places(room, room) {}

  static std::size_t blocks_for(int team, std::size_t n) {
    return team == 1 ? 1 : std::clamp<std::size_t>(n / least_block, 1, team * blocks_per_thread);
  }

  /// The room that a plan needs, with all those below it. Their digits share the bits of one key.
  static std::size_t room_for(int team, std::size_t n, int key_bits) {
    const std::size_t buckets = std::size_t{1} << widest_digit;
    return (blocks_for(team, n) + 1) * buckets * (key_bits / widest_digit + 1) + key_bits;
  }

  [[nodiscard]] std::size_t* rest() const { return starts.data() + starts.size(); }

  [[nodiscard]] std::size_t* places_of(std::size_t first) {
    return &places[first / block_size * by.values()];
  }

  /// The highest bits of `varying`, enough for buckets of about `target` items.
  void choose_digit(std::uint64_t varying, std::size_t n, std::size_t target) {
    const auto top = static_cast<int>(std::bit_width(varying));
    const int span = top - std::countr_zero(varying);
    const auto enough = static_cast<int>(std::bit_width((n - 1) / target));
    const int width = span <= widest_digit ? span : std::clamp(enough, 4, widest_digit);
    by = {top - width, width};
    places = {places.data(), blocks * by.values()};
    starts = {places.data() + places.size(), by.values() + 1};
    std::ranges::fill(places, 0);
  }

  /// The exclusive scan of the counts, bucket by bucket.
  void counts_to_places() {
    starts[0] = 0;
    for (std::size_t bucket = 0, total = 0; bucket < by.values(); ++bucket) {
      for (std::size_t i = bucket; i < places.size(); i += by.values()) {
        total += std::exchange(places[i], total);
      }
      starts[bucket + 1] = total;
    }
  }

  /// Calls `sort(team, member, first, count)` on each bucket. One with more than a fair share of
  /// the items gets the whole team; the others, a member each.
  void share_buckets(int team,
                     detail::function_ref<void(int, int, std::size_t, std::size_t)> sort) const {
    const std::size_t fair = std::max(starts.back() / (team * blocks_per_thread), 4 * least_block);
    std::atomic<std::size_t> next = 0;
    parallel::run_team(team, [&](int member) {
      for (std::size_t bucket; (bucket = next++) < by.values();) {
        const std::size_t count = starts[bucket + 1] - starts[bucket];
        if (count <= fair) sort(1, member, starts[bucket], count);
      }
    });
    for (std::size_t bucket = 0; bucket < by.values(); ++bucket) {
      const std::size_t count = starts[bucket + 1] - starts[bucket];
      if (count > fair) sort(team, 0, starts[bucket], count);
    }
  }

  std::size_t blocks;
  std::size_t block_size;
  digit by{};
  std::span<std::size_t> places;
  std::span<std::size_t> starts;
};

template <class Rank, std::size_t ValueBytes>
class sorter {
 public:
  using small_sort = cached_sort<Rank, ValueBytes>;
  using bits = typename Rank::bits;
  using array = items<bits, ValueBytes>;

  static void run(threads limit, Rank rank, void* keys, void* values, std::size_t n) {
    const bool splits = n > small_sort::capacity;
    const int team =
        splits ? static_cast<int>(std::min<std::size_t>(limit.count(), n / least_block + 1)) : 1;
    const std::size_t room = n + (splits ? team * small_sort::capacity : 0);
    // The counts too: once items have moved, running out of memory would lose some.
    const std::size_t own = splits ? team * split_plan::room_for(1, n, key_bits) : 0;
    const std::size_t shared = team > 1 ? split_plan::room_for(team, n, key_bits) : 0;
    const std::size_t item_bytes = (room * array::bytes / simd::cache_line + 1) * simd::cache_line;
    const simd::scratch_buffer memory(item_bytes + (own + shared) * sizeof(std::size_t));
    const array spare{reinterpret_cast<bits*>(memory.data()), memory.data() + room * sizeof(bits)};
    const array home{static_cast<bits*>(keys), static_cast<std::byte*>(values)};
    auto* const counts = reinterpret_cast<std::size_t*>(memory.data() + item_bytes);
    sorter(rank).sort(team, {splits ? spare + n : spare, counts, counts + own}, home, spare, home,
                      n);
  }

 private:
  // Buckets of half this size or twice it sorted no faster.
  static constexpr std::size_t bucket_target = small_sort::capacity / 3;

  static constexpr int key_bits = std::numeric_limits<bits>::digits;

  /// `scratch` and `own_counts` have room for each member, one after another.
  struct workspace {
    array scratch;
    std::size_t* own_counts;
    std::size_t* team_counts;
  };

  explicit sorter(Rank rank) : rank_(rank) {}

  /// Sorts `from` into `home`, which is `from` or `spare`.
  void sort(int team, workspace room, array from, array spare, array home, std::size_t n) const {
    if (n <= small_sort::capacity) return small_sort(rank_, room.scratch)(from, home, n);
    std::size_t*& counts = team == 1 ? room.own_counts : room.team_counts;
    split_plan plan(team, n, counts);
    const std::uint64_t varying = count(threads(team), plan, from, n);
    if (varying != 0) {
      plan.counts_to_places();
      parallel::for_ranges(threads(team), n, plan.block_size, [&](auto first, auto last) {
        scatter<false>(rank_, plan.by, plan.places_of(first), from + first, last - first, spare);
      });
      std::swap(from, spare);
    }
    if (!plan.by.leaves(varying)) {
      return parallel::for_ranges(threads(team), n, plan.block_size, [&](auto first, auto last) {
        (home + first).copy(from + first, last - first);
      });
    }
    counts = plan.rest();
    plan.share_buckets(team, [&](int size, int member, std::size_t first, std::size_t items) {
      const workspace part{room.scratch + member * small_sort::capacity,
                           room.own_counts + member * split_plan::room_for(1, n, key_bits),
                           room.team_counts};
      sort(size, part, from + first, spare + first, home + first, items);
    });
  }

  /// Chooses the digit, counts it, and returns the bits that vary. A sample almost always shows
  /// the highest of them; if not, the count is made again.
  std::uint64_t count(threads team, split_plan& plan, array from, std::size_t n) const {
    constexpr std::size_t samples = 61;
    const bits reference = rank_(from.keys[0]);
    std::uint64_t guess = 1;
    for (std::size_t i = 0; i < n; i += n / samples) guess |= rank_(from.keys[i]) ^ reference;
    for (;;) {
      plan.choose_digit(guess, n, bucket_target);
      std::atomic<std::uint64_t> varying = 0;
      parallel::for_ranges(team, n, plan.block_size, [&](auto first, auto last) {
        varying |=
            count_block(plan.by, plan.places_of(first), from + first, last - first, reference);
      });
      if (std::bit_width(varying.load()) <= std::bit_width(guess)) return varying;
      guess = varying;
    }
  }

  [[gnu::noinline]] bits count_block(digit by, std::size_t* counts, array from, std::size_t n,
                                     bits reference) const {
    const Rank rank = rank_;
    bits varying = 0;
    for (std::size_t i = 0; i < n;) {
      simd::prefetch_ahead(from.keys + i);
#pragma GCC unroll 2
      for (const std::size_t end = std::min(n, i + 16); i < end; ++i) {
        const bits order = rank(from.keys[i]);
        varying |= order ^ reference;
        ++counts[by.of(order)];
      }
    }
    return varying;
  }

  Rank rank_;
};

}  // namespace

template <class Rank>
void sort_by_digits(threads limit, Rank rank, typename Rank::bits* keys, void* values,
                    std::size_t value_bytes, std::size_t n) {
  const auto run = value_bytes == 0   ? sorter<Rank, 0>::run
                   : value_bytes == 4 ? sorter<Rank, 4>::run
                                      : sorter<Rank, 8>::run;
  run(limit, rank, keys, values, n);
}

#define UPSWEEP_INSTANTIATE(Rank) \
  template void sort_by_digits(threads, Rank, Rank::bits*, void*, std::size_t, std::size_t);
UPSWEEP_FOR_EACH_RANK(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::sorting
