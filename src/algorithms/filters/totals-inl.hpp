// The up-sweep: what a bundle of runs does to the states, in double.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::filters::HWY_NAMESPACE {

/// The weighted sums of `Count` states, from the one that `weights` and `totals` point at. After
/// the `Last` comes the sum of the samples' sizes, whose chain of additions hides among theirs.
template <std::size_t Count, bool Last, class C, class R>
HWY_INLINE void weigh_states(const C* weights, std::size_t states, const R* x, double* totals) {
  constexpr std::size_t pitch = 2 * half<R>;
  row<C> sums[Count], reach(C(0));
#pragma GCC unroll 4
  for (row<C>& sum : sums) sum = row<C>(C(0));
  for (std::size_t i = 0; i < run_size; ++i, weights += states) {
    const auto sample = row<C>::load(x + i * pitch);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Count; ++k) sums[k] = sums[k] + row<C>(weights[k]) * sample;
    if constexpr (Last) reach = reach + sample.sizes();
  }
#pragma GCC unroll 4
  for (std::size_t k = 0; k < Count; ++k) sums[k].store(totals + k * pitch, half<R>);
  if constexpr (Last) reach.store(totals + Count * pitch, half<R>);
}

template <class C, class R>
void weigh(const C* weights, std::size_t states, const R* x, double* totals) {
  constexpr std::size_t pitch = 2 * half<R>;
  for (std::size_t lane = 0; lane < half<R>; lane += half<double>) {
    for (std::size_t k = 0; k < states;) {
      double* const to = totals + k * pitch + lane;
      const std::size_t count = std::bit_floor(std::min<std::size_t>(states - k, 4));
      const auto take = [&](auto last) HWY_ATTR {
        if (count == 4) weigh_states<4, last>(weights + k, states, x + lane, to);
        if (count == 2) weigh_states<2, last>(weights + k, states, x + lane, to);
        if (count == 1) weigh_states<1, last>(weights + k, states, x + lane, to);
      };
      k + count == states ? take(std::true_type()) : take(std::false_type());
      k += count;
    }
  }
}

template <class R>
void compose(const R* a, const R* b, double* totals) {
  using N = row<std::complex<double>>;
  constexpr std::size_t pitch = 2 * half<R>;
  const order::complex_recurrence::run_totals start;
  for (std::size_t lane = 0; lane < half<R>; lane += half<double>) {
    N offset(start.offset), response(start.response), reach(start.reach);
    for (std::size_t at = lane; at < run_size * pitch; at += pitch) {
      const N factor = N::load(a + at), term = N::load(b + at);
      offset = factor * offset + term;
      response = factor * response;
      reach = reach + term.sizes();
    }
    offset.store(totals + lane, half<R>);
    response.store(totals + pitch + lane, half<R>);
    reach.store(totals + 2 * pitch + lane, half<R>);
  }
}

template <class R>
std::size_t count_decaying([[maybe_unused]] const std::complex<R>* a,
                           [[maybe_unused]] std::size_t count) {
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const full<R> d;
  // The margin is more than this arithmetic can lose.
  const auto limit = hn::Set(d, 1 - 4 * std::numeric_limits<R>::epsilon());
  for (; i + half<R> / 2 <= count; i += half<R> / 2) {
    simd::prefetch_ahead(a + i);
    const auto parts = hn::LoadU(d, reinterpret_cast<const R*>(a + i));
    const auto squares = hn::Mul(parts, parts);
    if (!hn::AllTrue(d, hn::Le(hn::Add(squares, hn::Reverse2(d, squares)), limit))) break;
  }
#endif
  return i;
}

}  // namespace upsweep::detail::filters::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
