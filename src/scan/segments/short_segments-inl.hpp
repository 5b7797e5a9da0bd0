// Vector kernels for segments of at most a tile.
//
// A block's prefixes do not depend on the lanes after them. So each segment is scanned in whole
// blocks from its own start, and the next segment overwrites the excess. One loop takes every
// block, with no branch at the end of a segment, since random lengths would defeat its prediction.
// Included once for each instruction set, after <hwy/highway.h>.

#include "scan/segments/ports.hpp"
#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Signature>
struct short_segments;

/// Without a vector kernel, it does no segments.
template <class Op, class T>
struct short_segments<Op(T)> {
  static std::size_t run(detail::ports<T>&, const std::size_t*, std::size_t) { return 0; }
};

template <class Op, class T>
requires vectorises<Op, T> && detail::has_row_kernel<Op, T>
struct short_segments<Op(T)> {
  using on_vectors = vector_operator<Op, T>;

  static constexpr bool rounds = !exact_on<Op, T>;
  static constexpr T neutral = rounds ? -T(0) : operator_traits<Op, T>::identity();

  /// Within its first tile, a sum's output is init + (run + prefix).
  struct after {
    vector<T> init;
    vector<T> run;

    HWY_INLINE vector<T> operator()(vector<T> prefix) const {
      const vector<T> partial = on_vectors::combine(run, prefix);
      return on_vectors::decode(rounds ? on_vectors::combine(init, partial) : partial);
    }
  };

  static HWY_INLINE auto all_or_none(std::size_t all) {
    using I = hwy::MakeSigned<T>;
    static constexpr I masks[] = {0, -1};
    return hn::MaskFromVec(hn::BitCast(tag<T>(), hn::Set(tag<I>(), masks[all])));
  }

  /// Does up to `count` segments, and returns how many. It stops before one that it cannot do.
  static std::size_t run(detail::ports<T>& io, const std::size_t* starts, std::size_t count) {
    const detail::segment_job<T>& job = io.job;
    const bool reduces = job.output == detail::segment_output::total;
    const std::size_t shift = job.output == detail::segment_output::exclusive ? 1 : 0;
    const T first = job.init != nullptr ? *job.init : neutral;
    const vector<T> init = on_vectors::encode(hn::Set(tag<T>(), first));
    const vector<T> restart = rounds ? hn::Set(tag<T>(), neutral) : init;
    after map{init, restart};
    const T* from = io.in.next;
    T* to = io.out.next;
    const T empty = job.empty;
    *to = empty;
    std::size_t at = *starts;
    const std::size_t* end = starts + 1;  // of this segment
    for (const std::size_t* const last = end + count; end != last;) {
      const std::size_t left = *end - at;
      if (HWY_UNLIKELY(left > order::tile_size)) break;
      if (HWY_UNLIKELY(io.in.end - from < std::ptrdiff_t{order::block_size})) {
        from = io.in.refill(from);
      }
      auto values = block<T>::load(from);
      values.template scan<on_vectors>();
      values.store(to + shift, map);

      const std::size_t ends = left <= order::block_size ? 1 : 0;
      const std::size_t step = std::min(left, order::block_size);
      const vector<T> carried = on_vectors::combine(map.run, values.total());
      map.run = hn::IfThenElse(all_or_none(ends), restart, carried);
      at += step;
      from += step;
      end += ends;
      if (reduces) {
        *to = *(step > 0 ? to + step - 1 : &job.empty);
        to += ends;
      } else {
        to += step;
        if (shift != 0) {  // the next segment's first output
          T unused;
          T* const places[] = {&unused, to};
          *places[ends] = empty;
        }
      }
      if (HWY_UNLIKELY(to >= io.out.full())) to = io.out.flush(to);
    }
    io.in.next = from;
    io.out.next = to;
    return static_cast<std::size_t>(end - starts) - 1;
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
