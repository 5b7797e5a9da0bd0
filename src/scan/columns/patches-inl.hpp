// The orders that round, on columns side by side: one in each lane, so that an order's own steps
// run on vectors. Included once for each instruction set, after operators-inl.hpp.

#include <bit>

#include "scan/columns/stripes-inl.hpp"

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

  /// In the order in which they join an element. A serial block keeps its prefix as `left_quarter`.
  /// Only a sum has `lost`, and patches of two rows.
  static constexpr unsigned left_pair = 0, left_quarter = 1, left_half = 2, blocks = 3, tiles = 4,
                            lost = 5, before = compensated ? 6 : 5;
  static constexpr unsigned lowest = compensated ? left_pair : left_quarter;
  static constexpr std::size_t levels = before + 1 - lowest;

  /// A pair of stripes has its carries together, so that each level is a line of the cache.
  static HWY_INLINE P* carries_of(void* state, std::size_t stripe) {
    return static_cast<P*>(state) + stripe / 2 * 2 * levels + stripe % 2;
  }
  static HWY_INLINE P& carry(P* carries, std::size_t which, std::size_t stripe = 0) {
    return carries_of(carries, stripe)[2 * (which - lowest)];
  }

  /// What happens to each patch of a band: some levels join it, its last row is kept as another,
  /// and then the rest join it. A set of levels has a bit for each.
  struct plan {
    bool continues_block;
    unsigned early;
    std::size_t kept;
    unsigned late;
    bool keeps;
  };

  /// For Rows from `index` on. A level with nothing in it is left out.
  template <std::size_t Rows>
  static HWY_INLINE plan plan_for(std::size_t index, bool has_init, bool goes_on) {
    static_assert(order::block_size == 16 && (Rows == 2 || Rows == 4));
    constexpr bool serial = Algebra::groups == grouping::serial_blocks;
    // Sklansky: each set bit of the index joins the half that it skips, and the lowest clear one
    // keeps the half that has just ended.
    const auto in_block = static_cast<unsigned>(index % order::block_size / 2);
    unsigned joins = serial ? 0 : in_block;
    unsigned kept = std::countr_one(in_block | (Rows / 2 - 1));
    if (serial && kept != blocks) kept = left_quarter;
    joins |= index % order::tile_size >= order::block_size ? 1U << blocks : 0;
    if (HWY_UNLIKELY(has_init || index >= order::tile_size)) {
      joins |= index % order::group_size >= order::tile_size ? 1U << tiles : 0;
      joins |= index >= order::group_size ? 1U << before | (compensated ? 1U << lost : 0) : 0;
      joins |= has_init ? 1U << before : 0;
    }
    const unsigned early = joins & ((2U << kept) - 1);
    return {in_block != 0, early, kept, joins ^ early, goes_on};
  }

  /// Turns elements into outputs, unless the algebra is no longer sound.
  template <std::size_t Count, std::size_t Rows>
  static HWY_INLINE bool scan(Algebra& algebra, typename Algebra::V (&values)[Count][Rows],
                              P* carries, const plan& steps) {
    P patch[Count][Rows];
    const auto each = [](const auto& f) UPSWEEP_INLINE_LAMBDA { for_patch<Count, Rows>(Rows, f); };
    const auto join = [&](unsigned set) UPSWEEP_INLINE_LAMBDA {
      for (; set != 0; set &= set - 1) {
        P* const lefts = &carry(carries, std::countr_zero(set));
        each([&](std::size_t r, std::size_t k) UPSWEEP_INLINE_LAMBDA {
          patch[k][r] = algebra.combine(*carries_of(lefts, k), patch[k][r]);
        });
      }
    };
    each([&](std::size_t r, std::size_t k)
             UPSWEEP_INLINE_LAMBDA { patch[k][r] = algebra.lift(values[k][r]); });
    if (!algebra.sound()) return false;
#pragma GCC unroll 4
    for (auto& v : patch) {
      if constexpr (Algebra::groups == grouping::serial_blocks) {
        static_assert(Count == 1);
        if (steps.continues_block) v[0] = algebra.combine(carry(carries, left_quarter), v[0]);
#pragma GCC unroll 4
        for (std::size_t r = 1; r < Rows; ++r) v[r] = algebra.combine(v[r - 1], v[r]);
      } else {
        v[1] = algebra.combine(v[0], v[1]);
        if constexpr (Rows == 4) {
          v[3] = algebra.combine(v[1], algebra.combine(v[2], v[3]));
          v[2] = algebra.combine(v[1], v[2]);
        }
      }
    }
    join(steps.early);
    if (steps.keeps) {
      P* const kept = &carry(carries, steps.kept);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Count; ++k)
        *carries_of(kept, k) = algebra.tidy(patch[k][Rows - 1]);
    }
    join(steps.late);
    each([&](std::size_t r, std::size_t k)
             UPSWEEP_INLINE_LAMBDA { values[k][r] = algebra.lower(patch[k][r]); });
    return true;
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
