// Kernels for real and complex floating-point sums, in order::sum.
#include "simd/targets.hpp"

#include "simd/reference_kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/block_loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class T>
struct sum_kernel {
  using Order = order::sum<T>;
  using V = hn::Vec<walk_tag<T>>;
  using on_vectors = vector_operator<plus, T>;

  /// Whether adding `value` changes nothing.
  static HWY_INLINE bool neutral(const T& value) {
    if constexpr (detail::complex_number<T>) {
      return sum_kernel<detail::part_t<T>>::neutral(value.real()) &&
             sum_kernel<detail::part_t<T>>::neutral(value.imag());
    } else {
      using bits = detail::unsigned_of<sizeof(T)>;
      return detail::bit_cast<bits>(value) == detail::bit_cast<bits>(-T(0));
    }
  }

  /// a + b, as a * 1 + b where that is one instruction: it runs beside the network's additions.
  static HWY_INLINE V add_aside(V a, V b) {
    if constexpr (HWY_ARCH_X86 && sizeof(V) >= 32) {
      return hn::MulAdd(a, hn::Set(walk_tag<T>(), 1), b);
    } else {
      return hn::Add(a, b);
    }
  }

  class carried {
   public:
    explicit HWY_INLINE carried(const typename Order::carry& carry)
        : tiles_(filled(carry.run)),
          lo_(filled(carry.lo)),
          hi_(filled(carry.hi)),
          after_tile_(!neutral(carry.run)),
          after_group_(!neutral(carry.hi) || !neutral(carry.lo)) {}

    template <class Block>
    HWY_INLINE void apply(Block& partials) const {
      if (after_tile_) partials.transform([this](V v) HWY_ATTR { return add_aside(tiles_, v); });
      if (!after_group_) return;
      partials.transform([this](V v) HWY_ATTR { return add_aside(hi_, add_aside(lo_, v)); });
    }

   private:
    V tiles_, lo_, hi_;
    bool after_tile_, after_group_;
  };

  template <class Walker>
  static HWY_FLATTEN void scan_blocks(order::accumulator<Order>& state, stepped<const T> from,
                                      stepped<T> to, std::size_t n, scan_mode mode) {
    const auto in = Walker::reading(from);
    typename Walker::writer out(to, mode, state.last.value_or(T()));
    const carried carry(state.carry);
    V run = filled(state.tile.run);
    // Each block's network is begun a turn early, so that two chains of latencies overlap.
    auto next = Walker::load(in);
    next.template scan<on_vectors>();
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = next;
      if (i + order::block_size < n) {
        next = Walker::load(in + (i + order::block_size));
        next.template scan<on_vectors>();
      }
      const V total = values.total();
      values.transform([=](V v) HWY_ATTR { return add_aside(run, v); });
      run = hn::Add(run, total);
      carry.apply(values);
      out.put(i, values);
    }
    pass_over(state, keep_run(state.tile, run, state.position + n), n);
  }

  template <class Walker>
  static T fold_blocks(typename Order::tile& tile, std::size_t at, stepped<const T> from,
                       std::size_t n) {
    const auto in = Walker::reading(from);
    V run = filled(tile.run);
    for (std::size_t i = 0; i < n; i += order::block_size) {
      run = hn::Add(run, Walker::load(in + i).template fold<on_vectors>());
    }
    return keep_run(tile, run, at + n);
  }

  static HWY_INLINE T keep_run(typename Order::tile& tile, V run, std::uint64_t next) {
    const T partial = value_in<T>(run);
    tile.run = next % order::tile_size == 0 ? -T(0) : partial;
    return partial;
  }
};

/// One lane does not hold a complex number.
template <class T>
constexpr auto sum_table =
    kernel_of<order::sum<T>,
              std::conditional_t<HWY_TARGET == HWY_SCALAR && detail::complex_number<T>,
                                 reference_kernel<order::sum<T>>, block_loops<sum_kernel<T>, T>>>();

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class T>
const kernel<order::sum<T>>& kernel_for(order::sum<T>) {
  return *UPSWEEP_DISPATCH(sum_table<T>);
}

template const kernel<order::sum<float>>& kernel_for(order::sum<float>);
template const kernel<order::sum<double>>& kernel_for(order::sum<double>);
template const kernel<order::sum<std::complex<float>>>& kernel_for(order::sum<std::complex<float>>);
template const kernel<order::sum<std::complex<double>>>& kernel_for(
    order::sum<std::complex<double>>);

}  // namespace upsweep::simd
#endif
