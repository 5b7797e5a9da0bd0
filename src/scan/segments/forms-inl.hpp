// The forms in which a kernel for short slices holds values: along one slice, or across several.
// Included once for each instruction set, after <hwy/highway.h>.

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Values of C, stored as E, in vectors of `Bytes` that `On` combines.
template <class On, class C, class E = C, std::size_t Bytes = 32>
struct in_vectors {
  using value_type = C;
  using stored_type = E;
  using D = hn::CappedTag<C, Bytes / sizeof(C)>;
  using stored = hn::Rebind<E, D>;
  using V = hn::Vec<D>;
  using narrowest = in_vectors<On, C, E, 16>;

  static constexpr std::size_t width = hn::MaxLanes(D());

  static HWY_INLINE V all(C value) { return On::encode(hn::Set(D(), value)); }
  static HWY_INLINE V combine(V a, V b) { return On::combine(a, b); }
  static HWY_INLINE V last(V v) { return broadcast_last(v); }

  static HWY_INLINE V widen(hn::Vec<stored> v) {
    if constexpr (std::same_as<E, C>) {
      return On::encode(v);
    } else {
      return On::encode(hn::PromoteTo(D(), v));
    }
  }

  static HWY_INLINE hn::Vec<stored> narrow(V v) {
    if constexpr (std::same_as<E, C>) {
      return On::decode(v);
    } else if constexpr (width == 1) {  // the scalar target's DemoteTo saturates
      return hn::Set(stored(), static_cast<E>(hn::GetLane(On::decode(v))));
    } else {
      return hn::DemoteTo(stored(), On::decode(v));
    }
  }

  static HWY_INLINE V prefixes(const E* from) {
    return scan_lanes<On>(widen(hn::LoadU(stored(), from)));
  }
  static HWY_INLINE void store(V v, E* to) { hn::StoreU(narrow(v), stored(), to); }
};

/// The same calls on one value at a time.
template <class Op, class C>
struct in_scalars {
  using value_type = C;
  using stored_type = C;
  using V = C;

  static constexpr std::size_t width = 1;

  static HWY_INLINE V all(C value) { return value; }
  static HWY_INLINE V combine(V a, V b) { return Op{}(a, b); }
  static HWY_INLINE V last(V v) { return v; }
  static HWY_INLINE V prefixes(const C* from) { return *from; }
  static HWY_INLINE void store(V v, C* to) { *to = v; }
};

template <class Op, class C>
using form_for =
    std::conditional_t<vectorises<Op, C>, in_vectors<vector_operator<Op, C>, C>, in_scalars<Op, C>>;

/// Consecutive rows of `length` >= 2, one in each lane of a Form of 64-bit values. Two columns are
/// transposed at a time, which takes no move between the halves of a vector.
template <class Form>
struct row_group {
  using E = typename Form::stored_type;
  using V = typename Form::V;
  using pair = hn::CappedTag<E, 2>;

  struct columns {
    V left, right;
  };

  const E* in;
  E* out;
  std::size_t length;

#if HWY_TARGET != HWY_SCALAR
  /// Columns j and j + 1.
  [[nodiscard]] HWY_INLINE columns load(std::size_t j) const {
    return transposed({load_pairs(in + j), load_pairs(in + length + j)});
  }

  HWY_INLINE void store(std::size_t j, V left, V right) const {
    const columns rows = transposed({left, right});
    store_pairs(rows.left, out + j);
    store_pairs(rows.right, out + length + j);
  }

  /// Asks for a later group's share of column j, and of the next.
  HWY_INLINE void prefetch(std::size_t j) const { prefetch_ahead(in + j * Form::width); }

 private:
  static HWY_INLINE columns transposed(columns c) {
    const typename Form::D d;
    return {hn::InterleaveLower(d, c.left, c.right), hn::InterleaveUpper(d, c.left, c.right)};
  }

  /// Two elements of every other row.
  HWY_INLINE V load_pairs(const E* from) const {
    if constexpr (Form::width == 2) {
      return Form::widen(hn::LoadU(pair(), from));
    } else {
      return Form::widen(hn::Combine(typename Form::stored(), hn::LoadU(pair(), from + 2 * length),
                                     hn::LoadU(pair(), from)));
    }
  }

  HWY_INLINE void store_pairs(V v, E* to) const {
    const auto narrowed = Form::narrow(v);
    if constexpr (Form::width == 2) {
      hn::StoreU(narrowed, pair(), to);
    } else {
      hn::StoreU(hn::LowerHalf(pair(), narrowed), pair(), to);
      hn::StoreU(hn::UpperHalf(pair(), narrowed), pair(), to + 2 * length);
    }
  }
#endif
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
