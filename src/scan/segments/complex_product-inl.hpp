// Many short slices, for complex products, in the first tile of order::tiled.
//
// They are multiplied as they are while every term stays normal, which changes no rounding. The
// plain scan's kernel takes any other slice.
// Included once for each instruction set, after blockwise-inl.hpp and moderate-inl.hpp.

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

struct complex_product_batch {
  using T = std::complex<double>;

#if HWY_TARGET == HWY_SCALAR  // whose one lane holds no complex number
  static constexpr detail::batch_kernels<T> table{};
#else
  // Cancellation takes at most 2^-55 a level from a part. So if the factors' parts are within the
  // first power of one, and a carry's within the second, no term is below 2^-900 unless it is zero.
  static constexpr int part_range = 31;
  static constexpr int carry_range = 100;

  /// One number to a vector.
  struct form {
    using D = hn::Full128<double>;
    using V = hn::Vec<D>;

    static HWY_INLINE V load(const T* from) { return hn::LoadU(D(), parts(from)); }
    static HWY_INLINE void store(V v, T* to) { hn::StoreU(v, D(), reinterpret_cast<double*>(to)); }
    static HWY_INLINE V last(V v) { return v; }

    /// detail::schoolbook_product().
    static HWY_INLINE V combine(V a, V b) {
      const V imag = hn::DupOdd(a);
      return hn::Add(hn::Mul(hn::DupEven(a), b),
                     hn::Mul(hn::OddEven(imag, hn::Neg(imag)), hn::Shuffle01(b)));
    }
  };
  using V = form::V;

  static const double* parts(const T* values) { return reinterpret_cast<const double*>(values); }

  static HWY_INLINE bool can_carry(V v) {
    T value;
    form::store(v, &value);
    return moderate_factors<true>(parts(&value), 2, carry_range) == 2;
  }

  /// Returns false if a carry leaves its range.
  static HWY_INLINE bool scan(const T* in, T* out, std::size_t n, const T* init) {
    V run = hn::Zero(form::D());
    V before = init != nullptr ? form::load(init) : run;
    if (init != nullptr && !can_carry(before)) return false;
    for (std::size_t at = 0;; at += order::block_size) {
      const bool carried = at > 0 || init != nullptr;
      sklansky_vectors<form, 1> block(run);
#pragma GCC unroll 16
      for (std::size_t i = 0; i + 1 < order::block_size; ++i) {
        if (at + i == n) return true;
        const V prefix = block.push(form::load(in + at + i), i);
        form::store(carried ? form::combine(before, prefix) : prefix, out + at + i);
      }
      const std::size_t last = at + order::block_size - 1;
      if (last == n) return true;
      const V total = block.push(form::load(in + last), order::block_size - 1);
      run = at > 0 ? form::combine(run, total) : total;
      before = init != nullptr ? form::combine(form::load(init), run) : run;
      form::store(before, out + last);
      if (!can_carry(run) || (init != nullptr && !can_carry(before))) return false;
    }
  }

  static HWY_FLATTEN std::size_t run(const detail::slice_run& slices,
                                     const detail::batch<T>& work) {
    const std::size_t most = moderate_factors<true>(parts(work.in), 2 * work.most, part_range) / 2;
    std::size_t done = 0;
    for (; done < slices.count && slices.before(done + 1) <= most; ++done) {
      const std::size_t at = slices.before(done),
                        end = std::min(slices.before(done + 1), work.room);
      if (at < end && !scan(work.in + at, work.out + at, end - at, work.init)) break;
    }
    return done;
  }

  static constexpr detail::batch_kernels<T> table{run};
#endif
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
