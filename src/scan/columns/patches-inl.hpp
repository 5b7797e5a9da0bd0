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
/// adds `groups` and `combine`. Its steps are exact for as long as it is sound(), which depends on
/// the elements that it has lifted and the carries that it has tidied.
template <class E, class T = E, std::size_t Bytes = usual_bytes>
struct lane_algebra {
  using element = E;
  using access = vector_access<E, tag<T, Bytes>>;
  using V = vector<T, Bytes>;
  using partial = V;

  /// Whether its steps are so few that branches and memory set the pace.
  static constexpr bool cheap = true;
  static constexpr bool always_sound = true;

  static HWY_INLINE V lift(V v) { return v; }
  static HWY_INLINE V tidy(V v) { return v; }
  static HWY_INLINE V lower(V v) { return v; }
  static constexpr bool elements_sound() { return true; }
  static constexpr bool sound() { return true; }
};

/// The order's steps on a patch, which is a stripe or two of a band, and the carries that join the
/// patches.
template <class Algebra>
struct patch_order {
  using P = typename Algebra::partial;

  static constexpr bool compensated = Algebra::groups == grouping::compensated;

  /// The levels, in the order in which they join an element. A serial block keeps its prefix as
  /// `left_quarter`, and only a sum has `lost`.
  static constexpr unsigned left_quarter = 0, left_half = 1, blocks = 2, tiles = 3, lost = 4;
  static constexpr unsigned before = compensated ? 5 : 4;
  static constexpr std::size_t levels = before + 1;

  /// The levels that have room in a job's state. The processor would prefetch idle ones too.
  static HWY_INLINE std::size_t levels_in(const column_job& job) {
    return job.length > order::tile_size || job.init[0] != nullptr ? levels : blocks + 1;
  }

  /// A pair of stripes has its carries together, so that each level is a line of the cache.
  static HWY_INLINE P* carries_of(const column_job& job, void* state, std::size_t stripe) {
    return static_cast<P*>(state) + stripe / 2 * 2 * levels_in(job) + stripe % 2;
  }
  static HWY_INLINE P& carry(P* carries, std::size_t level) { return carries[2 * level]; }

  /// What happens to each patch of a band: some levels join it, its last row is kept as another,
  /// and then the rest join it. A set of levels has a bit for each.
  struct plan {
    bool continues_block;
    unsigned early;
    std::size_t kept;
    unsigned late;
    bool keeps;
  };

  /// For the band from row `index`. A level with nothing in it is left out.
  static HWY_INLINE plan plan_for(std::size_t index, bool has_init, bool goes_on) {
    static_assert(order::block_size == 16 && band_rows == 4);
    constexpr bool serial = Algebra::groups == grouping::serial_blocks;
    // Sklansky: each set bit of the index joins the half that it skips, and the lowest clear one
    // keeps the half that has just ended.
    const auto in_block = static_cast<unsigned>(index % order::block_size / band_rows);
    unsigned joins = serial ? 0 : in_block;
    unsigned kept = std::countr_one(in_block);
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

  /// Turns elements into outputs, unless the algebra is no longer sound. If it has been Checked
  /// since these carries were written, only the elements are in doubt.
  template <bool Checked, std::size_t Count>
  static HWY_INLINE bool scan(Algebra& algebra, typename Algebra::V (&values)[Count][band_rows],
                              P* carries, const plan& steps) {
    P patch[Count][band_rows];
    const auto each = [](const auto& f)
                          UPSWEEP_INLINE_LAMBDA { for_patch<Count, band_rows>(band_rows, f); };
    const auto join = [&](unsigned set) UPSWEEP_INLINE_LAMBDA {
      for (; set != 0; set &= set - 1) {
        P* const lefts = &carry(carries, std::countr_zero(set));
        each([&](std::size_t r, std::size_t k)
                 UPSWEEP_INLINE_LAMBDA { patch[k][r] = algebra.combine(lefts[k], patch[k][r]); });
      }
    };
    each([&](std::size_t r, std::size_t k)
             UPSWEEP_INLINE_LAMBDA { patch[k][r] = algebra.lift(values[k][r]); });
    if (!(Checked ? algebra.elements_sound() : algebra.sound())) return false;
#pragma GCC unroll 4
    for (auto& v : patch) {
      if constexpr (Algebra::groups == grouping::serial_blocks) {
        static_assert(Count == 1);
        if (steps.continues_block) v[0] = algebra.combine(carry(carries, left_quarter), v[0]);
#pragma GCC unroll 4
        for (std::size_t r = 1; r < band_rows; ++r) v[r] = algebra.combine(v[r - 1], v[r]);
      } else {
        v[1] = algebra.combine(v[0], v[1]);
        v[3] = algebra.combine(v[1], algebra.combine(v[2], v[3]));
        v[2] = algebra.combine(v[1], v[2]);
      }
    }
    join(steps.early);
    if (steps.keeps) {
      P* const kept = &carry(carries, steps.kept);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Count; ++k) kept[k] = algebra.tidy(patch[k][band_rows - 1]);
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
