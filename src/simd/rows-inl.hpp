// Runs a row_step, with a column in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

#include "simd/operators-inl.hpp"
#include "simd/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Signature>
struct row_kernel;

template <class Op, class T>
struct row_kernel<T(Op)> {
  using on_vectors = vector_operator<Op, T>;

  // Four vectors share each trip round the loop over rows.
  static constexpr std::size_t unroll = 4;

  [[gnu::noinline]] static void by_element(const row_step<T>& step, const T* in, T* out,
                                           std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      T v = in[i];
      for (std::size_t k = 0;; ++k) {
        if (k == step.keep_after) step.kept[i] = v;
        if (k == step.lefts) break;
        v = Op{}(step.left[k][i], v);
      }
      out[i] = v;
    }
  }

  template <std::size_t Vectors>
  static HWY_INLINE void by_vector(const row_step<T>& step, const T* in, T* out, std::size_t i,
                                   std::ptrdiff_t ahead, bool bypass_cache) {
    const tag<T> d;
    vector<T> v[Vectors];
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Vectors; ++j) {
      if (j * sizeof(v[0]) % cache_line == 0) prefetch_ahead(in + i + j * lanes<T>, ahead);
      v[j] = on_vectors::encode(hn::LoadU(d, in + i + j * lanes<T>));
    }
    for (std::size_t k = 0;; ++k) {
      if (k == step.keep_after) {
        T* kept = step.kept + i;
#pragma GCC unroll 4
        for (std::size_t j = 0; j < Vectors; ++j) {
          hn::StoreU(on_vectors::decode(v[j]), d, kept + j * lanes<T>);
        }
      }
      if (k == step.lefts) break;
      const T* left = step.left[k] + i;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Vectors; ++j) {
        v[j] = on_vectors::combine(on_vectors::encode(hn::LoadU(d, left + j * lanes<T>)), v[j]);
      }
    }
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Vectors; ++j) {
      if (bypass_cache) {
        stream(on_vectors::decode(v[j]), d, out + i + j * lanes<T>);
      } else {
        hn::StoreU(on_vectors::decode(v[j]), d, out + i + j * lanes<T>);
      }
    }
  }

  /// Runs `step` on `width` columns, and prefetches `ahead` bytes beyond `in`.
  static void run(const row_step<T>& step, const T* in, T* out, std::size_t width,
                  std::ptrdiff_t ahead, bool bypass_cache) {
    std::size_t i = 0;
    if constexpr (vectorises<Op, T>) {
      if (bypass_cache) {
        i = std::min(width, elements_to_line(out));
        by_element(step, in, out, 0, i);
      }
      for (; i + unroll * lanes<T> <= width; i += unroll * lanes<T>) {
        by_vector<unroll>(step, in, out, i, ahead, bypass_cache);
      }
      for (; i + lanes<T> <= width; i += lanes<T>) by_vector<1>(step, in, out, i, ahead, false);
    }
    if (i < width) by_element(step, in, out, i, width);
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
