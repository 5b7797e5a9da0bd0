// Kernels for floating-point sums, in order::sum.
#include "simd/targets.hpp"

#include "simd/kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class T>
struct sum_kernel {
  using Order = order::sum<T>;
  using state_type = order::accumulator<Order>;

  /// Partials to outputs.
  struct carried {
    typename Order::carry carry;

    template <class D>
    HWY_INLINE hn::Vec<D> operator()(D d, hn::Vec<D> partial) const {
      const auto in_group = hn::Add(hn::Set(d, carry.run), partial);
      return hn::Add(hn::Set(d, carry.hi), hn::Add(hn::Set(d, carry.lo), in_group));
    }
  };

  /// Whole blocks of one tile, whose partials are stored through `map`. Returns the last partial.
  template <bool Stores, class Map>
  static HWY_INLINE T scan_blocks(T before, const T* in, T* out, std::size_t n, Map map) {
    vector<T> run = hn::Set(tag<T>(), before);
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = block<T>::load(in + i);
      values.template scan<vector_operator<plus, T>>();
      if constexpr (Stores) {
        values.store(out + i, [=](vector<T> v) HWY_ATTR { return map(tag<T>(), hn::Add(run, v)); });
      }
      run = hn::Add(run, values.total());
    }
    return hn::GetLane(run);
  }

  static HWY_INLINE T stage(typename Order::tile& tile, std::size_t at, const T* in, T* staged,
                            std::size_t n) {
    const auto uncarried = [](tag<T>, vector<T> partial) HWY_ATTR { return partial; };
    const T partial = staged != nullptr ? scan_blocks<true>(tile.run, in, staged, n, uncarried)
                                        : scan_blocks<false>(tile.run, in, staged, n, uncarried);
    tile.run = at + n == order::tile_size ? -T(0) : partial;
    return partial;
  }

  static void finish(state_type& state, const T* staged, T* out, std::size_t n, bool bypass_cache) {
    const T last = staged[n - 1];
    map_values(staged, out, n, bypass_cache, carried{state.carry});
    pass_staged(state, last, n);
  }

  /// Less than a block, from the start of one. Unrolled, so that the network's branches vanish.
  static HWY_INLINE void scan_tail(state_type& state, const T* in, T* out, std::size_t n) {
    auto tile = state.tile;
    auto carry = state.carry;
    T last = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < order::block_size - 1; ++i) {
      if (i == n) break;
      out[i] = last = carry.output(Order{}, tile.push(Order{}, in[i], i), i);
    }
    state.tile = tile;
    state.last = last;
    state.position += n;
  }

  static HWY_FLATTEN void scan(state_type& state, const T* in, T* out, std::size_t n) {
    std::size_t i = std::min(n, order::until_start(order::block_size, state.position));
    if (i > 0) reference_kernel<Order>::scan(state, in, out, i);
    while (n - i >= order::block_size) {
      const std::size_t at = state.position % order::tile_size;
      const std::size_t count =
          std::min(order::tile_size - at, (n - i) / order::block_size * order::block_size);
      const T partial =
          scan_blocks<true>(state.tile.run, in + i, out + i, count, carried{state.carry});
      state.tile.run = at + count == order::tile_size ? -T(0) : partial;
      pass_staged(state, partial, count);
      i += count;
    }
    if (i < n) scan_tail(state, in + i, out + i, n - i);
  }

  static constexpr kernel<Order> table{scan, stage, finish, true};
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class T>
const kernel<order::sum<T>>& kernel_for(order::sum<T>) requires std::floating_point<T> {
  return *UPSWEEP_DISPATCH(sum_kernel<T>::table);
}

template const kernel<order::sum<float>>& kernel_for(order::sum<float>);
template const kernel<order::sum<double>>& kernel_for(order::sum<double>);

}  // namespace upsweep::simd
#endif
