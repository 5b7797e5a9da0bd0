// The forms in which a kernel for short slices holds values.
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

  using window = sliding_window<On, shuffles<V, C>, V>;

  static constexpr std::size_t width = hn::MaxLanes(D());

  static HWY_INLINE V all(C value) { return On::encode(hn::Set(D(), value)); }
  static HWY_INLINE V combine(V a, V b) { return On::combine(a, b); }
  static HWY_INLINE V last(V v) { return broadcast_last(v); }

  static HWY_INLINE V widen(hn::Vec<stored> v) { return On::encode(cast_lanes(D(), v)); }
  static HWY_INLINE hn::Vec<stored> narrow(V v) { return cast_lanes(stored(), On::decode(v)); }

  static HWY_INLINE V load(const E* from) { return widen(hn::LoadU(stored(), from)); }
  static HWY_INLINE V prefixes(const E* from) { return scan_lanes<On>(load(from)); }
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

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
