// The loop over a batch of short slices, and the forms in which a kernel holds their values.
//
// A prefix does not depend on the lanes after it. So each slice is scanned in whole vectors from
// its own start, and the next slice overwrites the excess.
// Included once for each instruction set, after <hwy/highway.h>.

#include "scan/segments/batch.hpp"
#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Values of C, stored as E, in vectors of `Bytes` that `On` combines.
template <class On, class C, class E = C, std::size_t Bytes = 32>
struct in_vectors {
  using value_type = C;
  using D = hn::CappedTag<C, Bytes / sizeof(C)>;
  using V = hn::Vec<D>;
  using narrowest = in_vectors<On, C, E, 16>;

  static constexpr std::size_t width = hn::MaxLanes(D());

  static HWY_INLINE V all(C value) { return On::encode(hn::Set(D(), value)); }
  static HWY_INLINE V combine(V a, V b) { return On::combine(a, b); }
  static HWY_INLINE V last(V v) { return broadcast_last(v); }
  static HWY_INLINE C first(V v) { return hn::GetLane(On::decode(v)); }

  static HWY_INLINE V prefixes(const E* from) {
    const auto stored = hn::LoadU(hn::Rebind<E, D>(), from);
    if constexpr (std::same_as<E, C>) {
      return scan_lanes<On>(On::encode(stored));
    } else {
      return scan_lanes<On>(On::encode(hn::PromoteTo(D(), stored)));
    }
  }

  static HWY_INLINE void store(V v, E* to) {
    if constexpr (std::same_as<E, C>) {
      hn::StoreU(On::decode(v), D(), to);
    } else {
      hn::StoreU(hn::DemoteTo(hn::Rebind<E, D>(), On::decode(v)), hn::Rebind<E, D>(), to);
    }
  }
};

/// The same calls on one value at a time.
template <class Op, class C, class E = C>
struct in_scalars {
  using value_type = C;
  using V = C;
  using narrowest = in_scalars;

  static constexpr std::size_t width = 1;

  static HWY_INLINE V all(C value) { return value; }
  static HWY_INLINE V combine(V a, V b) { return Op{}(a, b); }
  static HWY_INLINE V last(V v) { return v; }
  static HWY_INLINE C first(V v) { return v; }
  static HWY_INLINE V prefixes(const E* from) { return *from; }
  static HWY_INLINE void store(V v, E* to) { *to = static_cast<E>(v); }
};

template <class Op, class C, class E = C>
using form_for = std::conditional_t<vectorises<Op, C>, in_vectors<vector_operator<Op, C>, C, E>,
                                    in_scalars<Op, C, E>>;

/// Takes slices of one length while `reach` elements of each are in the room, from the first.
template <class Scan, class Batch>
HWY_INLINE std::size_t scan_equal_slices(const Batch work, std::size_t length, std::size_t reach) {
  if (length > work.most || reach > work.room) return 0;
  const Scan scan(work.init);
  const std::size_t last = std::min(work.most - length, work.room - reach);
  std::size_t done = 0;
  for (std::size_t at = 0; at <= last; at += length, ++done) {
    scan.vectors(work.in + at, work.out + at, reach);
  }
  return done;
}

/// A detail::batch_kernel. `Scan<Form>` is made from `init`, and has two ways to do a slice:
///   vectors(in, out, n)  for n > 0 that is a multiple of the width;
///   exactly(in, out, n)  for any n.
template <template <class> class Scan, class Form, class Batch>
HWY_FLATTEN std::size_t scan_batch(const detail::slice_run& slices, const Batch& given) {
  using narrow = typename Form::narrowest;
  constexpr std::size_t width = Form::width;
  const Batch work = given;  // which no store can alias
  const auto rounded = [](std::size_t n, std::size_t unit) {
    return ((n - (n != 0 ? 1 : 0)) | (unit - 1)) + 1;
  };
  std::size_t done = 0;
  if (const std::size_t* const starts = slices.starts) {
    // Random lengths defeat the prediction of a loop's end, so most should round to the same.
    const std::size_t count = slices.count;
    const std::size_t unit = 2 * slices.before(count) <= count * width ? width : 2 * width;
    const Scan<Form> scan(work.init);
    for (std::size_t at = 0; done < count; ++done) {
      const std::size_t length = starts[done + 1] - starts[done];
      const std::size_t reach = rounded(length, unit);
      if (HWY_UNLIKELY(at + length > work.most)) return done;
      if (HWY_UNLIKELY(at + reach > work.room)) break;
      scan.vectors(work.in + at, work.out + at, reach);
      at += length;
    }
  } else if (narrow::width < width && slices.length <= narrow::width) {
    done = scan_equal_slices<Scan<narrow>>(work, slices.length, narrow::width);
  } else if (slices.length <= width) {
    done = scan_equal_slices<Scan<Form>>(work, slices.length, width);
  } else {
    done = scan_equal_slices<Scan<Form>>(work, slices.length, rounded(slices.length, width));
  }
  for (; done < slices.count && slices.before(done + 1) <= work.most; ++done) {
    const std::size_t at = slices.before(done), end = std::min(slices.before(done + 1), work.room);
    if (at < end) Scan<Form>(work.init).exactly(work.in + at, work.out + at, end - at);
  }
  return done;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
