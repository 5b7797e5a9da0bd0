// order::filter::step() down a stream of numbers N, which are rows or single ones.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::filters::HWY_NAMESPACE {

template <class N>
struct stream {
  const typename N::stored* x;
  std::ptrdiff_t x_step;
  typename N::stored* y;
  std::ptrdiff_t y_step;
  std::ptrdiff_t count;
};

/// `Stages` of `Order`, with their states in registers.
template <class N, std::size_t Stages, std::size_t Order, bool AsLfilter, class T>
HWY_NOINLINE void filter_in_registers(const T* coefficients, const stream<N> data,
                                      typename N::stored* states) {
  N b[Stages][Order + 1], a[Stages][Order + 1], z[Stages][Order];
#pragma GCC unroll 4
  for (std::size_t s = 0; s < Stages; ++s) {
#pragma GCC unroll 9
    for (std::size_t k = 0; k <= Order; ++k) {
      b[s][k] = N{coefficients[2 * s * (Order + 1) + k]};
      a[s][k] = N{coefficients[(2 * s + 1) * (Order + 1) + k]};
      if (k < Order) z[s][k] = N::load(states + (s * Order + k) * N::pitch);
    }
  }
  for (std::ptrdiff_t i = 0; i < data.count; ++i) {
    N x = N::load(data.x + i * data.x_step);
#pragma GCC unroll 4
    for (std::size_t s = 0; s < Stages; ++s) {
      const N y = b[s][0] * x + z[s][0];
#pragma GCC unroll 8
      for (std::size_t k = 1; k < Order; ++k) {
        const N fed = b[s][k] * x, back = a[s][k] * y;
        z[s][k - 1] = AsLfilter ? (z[s][k] + fed) - back : (fed - back) + z[s][k];
      }
      z[s][Order - 1] = b[s][Order] * x - a[s][Order] * y;
      x = y;
    }
    x.store(data.y + i * data.y_step);
  }
#pragma GCC unroll 8
  for (std::size_t k = 0; k < Stages * Order; ++k) {
    z[k / Order][k % Order].store(states + k * N::pitch);
  }
}

/// One stage of an order above 1, as lfilter. Only the first state is on the critical path.
template <class N, class T>
HWY_NOINLINE void filter_in_memory(const T* HWY_RESTRICT b, const T* HWY_RESTRICT a,
                                   std::size_t order, const stream<N> data,
                                   typename N::stored* HWY_RESTRICT states) {
  N first = N::load(states);
  for (std::ptrdiff_t i = 0; i < data.count; ++i) {
    const N x = N::load(data.x + i * data.x_step);
    const N y = N{b[0]} * x + first;
    first = (N::load(states + N::pitch) + N{b[1]} * x) - N{a[1]} * y;
    auto* z = states + N::pitch;
#pragma GCC unroll 2
    for (std::size_t k = 2; k < order; ++k, z += N::pitch) {
      ((N::load(z + N::pitch) + N{b[k]} * x) - N{a[k]} * y).store(z);
    }
    (N{b[order]} * x - N{a[order]} * y).store(z);
    y.store(data.y + i * data.y_step);
  }
  first.store(states);
}

template <class N, std::size_t Most, class T>
HWY_INLINE void filter_sections(std::size_t count, const T* coefficients, const stream<N>& data,
                                typename N::stored* states) {
  if constexpr (Most > 1) {
    if (count < Most) return filter_sections<N, Most - 1>(count, coefficients, data, states);
  }
  filter_in_registers<N, Most, 2, false>(coefficients, data, states);
}

template <class N, std::size_t Most, class T>
HWY_INLINE void filter_stage(const cascade<T>& filter, const stream<N>& data,
                             typename N::stored* states) {
  if (filter.order == Most) return filter_in_registers<N, 1, Most, true>(filter.b(0), data, states);
  if constexpr (Most > 1) {
    filter_stage<N, Most - 1>(filter, data, states);
  } else {
    filter_in_memory(filter.b(0), filter.a(0), filter.order, data, states);
  }
}

/// The filter is one stage as lfilter, or any number of sections.
template <class N, class T>
HWY_INLINE void filter_stream(const cascade<T>& filter, stream<N> data,
                              typename N::stored* states) {
  constexpr std::size_t most = N::sections_at_once;
  if (filter.as_lfilter) return filter_stage<N, N::order_in_registers>(filter, data, states);
  for (std::size_t done = 0; done < filter.stages;) {
    const std::size_t left = filter.stages - done;
    // The last two passes share what is left, so that neither is one long chain.
    const std::size_t count = left <= most ? left : std::min(most, (left + 1) / 2);
    filter_sections<N, most>(count, filter.b(done), data, states + 2 * done * N::pitch);
    done += count;
    data.x = data.y;
    data.x_step = data.y_step;
  }
}

template <class T, class R = part_t<T>>
void filter_bundle(const cascade<T>& filter, const R* x, std::size_t rows, R* z, R* y) {
  constexpr std::ptrdiff_t pitch = row<T>::pitch;
  filter_stream<row<T>>(filter, {x, pitch, y, pitch, static_cast<std::ptrdiff_t>(rows)}, z);
}

template <class T, class R = part_t<T>>
void recur(const R* a, const R* b, std::size_t rows, R* state, R* y) {
  using N = row<T>;
  N last = N::load(state);
  for (std::size_t at = 0; at < rows * N::pitch; at += N::pitch) {
    last = N::load(a + at) * last + N::load(b + at);
    last.store(y + at);
  }
  last.store(state);
}

}  // namespace upsweep::detail::filters::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
