// The orders that round, on columns side by side: one in each lane, so that an order's own steps
// run on vectors. Included once for each instruction set, after operators-inl.hpp.

#include "scan/columns/stripes-inl.hpp"

// At -O2, GCC would leave some as calls, which pass vectors through memory.
#define UPSWEEP_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// The orders, by what happens to a band.
enum class grouping : std::uint8_t {
  serial_blocks,    // order::nested
  sklansky_blocks,  // order::nested
  compensated,      // order::sum
};

/// An Algebra is that of an order, on vectors of T that are stored as E. It derives from this, and
/// adds `groups` and `combine`. Its steps are exact for as long as it is sound().
template <class E, class T = E>
struct lane_algebra {
  using element = E;
  using access = vector_access<E, tag<T>>;
  using V = vector<T>;
  using partial = V;

  /// Whether its steps are so few that branches and memory set the pace.
  static constexpr bool cheap = true;

  static HWY_INLINE V lift(V v) { return v; }
  static HWY_INLINE V tidy(V v) { return v; }
  static HWY_INLINE V lower(V v) { return v; }
  static constexpr bool sound() { return true; }
};

/// The order's steps on a patch of Rows by Count stripes, and the carries that join the patches.
template <class Algebra>
struct patch_order {
  using P = typename Algebra::partial;

  static constexpr bool compensated = Algebra::groups == grouping::compensated;

  /// A serial block keeps its prefix as `left_quarter`.
  enum level : std::size_t { left_quarter, left_half, blocks, tiles, before, left_pair, lost };
  static constexpr std::size_t levels = compensated ? lost + 1 : before + 1;

  /// A pair of stripes has its carries together, so that each level is a line of the cache.
  static HWY_INLINE P* carries_of(void* state, std::size_t stripe) {
    return static_cast<P*>(state) + stripe / 2 * 2 * levels + stripe % 2;
  }
  static HWY_INLINE P& carry(P* carries, level which, std::size_t stripe = 0) {
    return carries[stripe / 2 * 2 * levels + stripe % 2 + 2 * which];
  }

  struct place {
    std::size_t index;  // of the first row
    bool has_init;
    bool goes_on;  // whether rows follow
  };

  /// Turns elements into their outputs' partials. A level with nothing in it is skipped.
  template <std::size_t Count, std::size_t Rows>
  static HWY_INLINE void scan(Algebra& algebra, P (&patch)[Count][Rows], P* carries, place at) {
    const auto join = [&](level which) UPSWEEP_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Count; ++k) {
        const P left = carry(carries, which, k);
#pragma GCC unroll 4
        for (P& right : patch[k]) right = algebra.combine(left, right);
      }
    };
    const auto keep = [&](level which) UPSWEEP_INLINE_LAMBDA {
      if (!at.goes_on) return;
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Count; ++k) {
        carry(carries, which, k) = algebra.tidy(patch[k][Rows - 1]);
      }
    };
    const auto sklansky_level = [&](std::size_t half, level which) UPSWEEP_INLINE_LAMBDA {
      if ((at.index & half) != 0) {
        join(which);
      } else if ((~at.index & (half - Rows)) == 0) {
        keep(which);
      }
    };

    static_assert(order::block_size == 16 && (Rows == 2 || Rows == 4));
    if constexpr (Algebra::groups == grouping::serial_blocks) {
      static_assert(Count == 1);
      P* const v = patch[0];
      if (at.index % order::block_size != 0) v[0] = algebra.combine(*carries, v[0]);
#pragma GCC unroll 4
      for (std::size_t r = 1; r < Rows; ++r) v[r] = algebra.combine(v[r - 1], v[r]);
      keep(left_quarter);
    } else {
#pragma GCC unroll 4
      for (auto& v : patch) {
        v[1] = algebra.combine(v[0], v[1]);
        if constexpr (Rows == 4) {
          v[3] = algebra.combine(v[1], algebra.combine(v[2], v[3]));
          v[2] = algebra.combine(v[1], v[2]);
        }
      }
      if constexpr (Rows == 2) sklansky_level(2, left_pair);
      sklansky_level(4, left_quarter);
      sklansky_level(8, left_half);
    }
    if (at.index % order::tile_size >= order::block_size) join(blocks);
    if (at.index % order::block_size == order::block_size - Rows) keep(blocks);
    if (HWY_LIKELY(at.index < order::tile_size && !at.has_init)) return;
    if (at.index % order::group_size >= order::tile_size) join(tiles);
    if (compensated && at.index >= order::group_size) join(lost);
    if (at.index >= order::group_size || at.has_init) join(before);
  }

  /// Passes the tile that ends at row `index` to the levels above.
  static HWY_INLINE void end_tile(Algebra& algebra, P* carries, std::size_t index, bool has_init) {
    P total = carry(carries, blocks);
    if (index % order::group_size >= order::tile_size) {
      total = algebra.combine(carry(carries, tiles), total);
    }
    carry(carries, tiles) = algebra.tidy(total);
    if (!order::ends(order::group_size, index)) return;
    const bool has_before = index >= order::group_size || has_init;
    if constexpr (compensated) {
      if (index >= order::group_size) total = algebra.combine(carry(carries, lost), total);
      carry(carries, lost) =
          algebra.error(has_before ? carry(carries, before) : algebra.zero(), total);
    }
    if (has_before) total = algebra.combine(carry(carries, before), total);
    carry(carries, before) = algebra.tidy(total);
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
