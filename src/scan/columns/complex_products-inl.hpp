// Complex products of columns, each in two lanes. Within a first tile and with no `init`, their
// order is that of real products. Included once for each instruction set, after products-inl.hpp.

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR  // whose one lane holds no complex number
inline void multiply_complex_columns(column_job& job) {
  using T = std::complex<double>;
  using state = order::accumulator<order::product<T>>;
  auto* const states = static_cast<state*>(job.state);
  for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
    for (std::size_t j = 0; j < job.width / 2; ++j) {
      state running = job.first > 0 ? states[j] : state();
      for (std::size_t row = job.first; row < job.last; ++row) {
        const band<T> at(job, sheet, row, j);
        *at.output(0) = running.push(*at.input());
      }
      if (job.last < job.length) std::construct_at(states + j, running);
    }
  }
}

constexpr column_kernel complex_product_columns{
    multiply_complex_columns, [](const column_job&) { return std::size_t{0}; },
    sizeof(order::accumulator<order::product<std::complex<double>>>) / 2};
#else
/// Each part is zero or within 2^64 of one. Cancellation lowers the ratio of the parts by at most
/// 2^-55 in each of an output's five products, so every term stays normal, scaled or not.
struct unscaled_complex_lanes : unscaled_lanes<double, usual_bytes, 64> {
  HWY_INLINE unscaled_complex_lanes() {}  // NOLINT(modernize-use-equals-default): needs its target

  /// detail::schoolbook_product().
  static HWY_INLINE V combine(V a, V b) {
    const auto signs = hn::OddEven(hn::Zero(tag<double>()), hn::Set(tag<double>(), -0.0));
    const V by_imag = hn::Mul(hn::Xor(hn::DupOdd(a), signs), hn::Shuffle01(b));
    return hn::Add(hn::Mul(hn::DupEven(a), b), by_imag);
  }
};

/// The order's own steps, a column at a time.
struct scaled_complex_lanes : lane_algebra<double> {
  using scalar = order::complex_product_algebra<double>;
  static constexpr grouping groups = grouping::sklansky_blocks;
  static constexpr bool cheap = false;
  static constexpr std::size_t count = lanes<double> / 2;

  struct partial {
    scalar::partial_type of[count];
  };

  static HWY_INLINE const partial& tidy(const partial& p) { return p; }

  static HWY_FLATTEN HWY_NOINLINE partial lift(V v) {
    double parts[2 * count];
    hn::StoreU(v, tag<double>(), parts);
    partial p;
    for (std::size_t k = 0; k < count; ++k)
      p.of[k] = scalar::lift({parts[2 * k], parts[2 * k + 1]});
    return p;
  }

  static HWY_FLATTEN HWY_NOINLINE partial combine(const partial& a, partial b) {
    for (std::size_t k = 0; k < count; ++k) b.of[k] = scalar::combine(a.of[k], b.of[k]);
    return b;
  }

  static HWY_FLATTEN HWY_NOINLINE V lower(const partial& p) {
    double parts[2 * count];
    for (std::size_t k = 0; k < count; ++k) {
      const std::complex<double> value = scalar::lower(p.of[k]);
      parts[2 * k] = value.real();
      parts[2 * k + 1] = value.imag();
    }
    return hn::LoadU(tag<double>(), parts);
  }
};

constexpr column_kernel complex_product_columns =
    product_kernel_of<unscaled_complex_lanes, scaled_complex_lanes>;
#endif

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
