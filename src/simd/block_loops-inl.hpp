// Makes a kernel's loops from its code for whole blocks.
// Included once for each instruction set, after <hwy/highway.h>.

#include "simd/reference_kernel.hpp"
#include "simd/walk-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// The loops of a Kernel for arrays of E, by the steps of the arrays. It has these members:
///   scan_blocks<Walker>(state, in, out, n, mode)  for whole blocks of one tile;
///   fold_blocks<Walker>(tile, at, in, n)          the same for kernel::fold_loop;
///   carried(carry).apply(block)                   from partials to outputs, if the order stages.
template <class Kernel, class E>
struct block_loops {
  using Order = typename Kernel::Order;
  using T = typename Order::value_type;
  using reference = reference_kernel<Order, E>;

  // The scalar target's DemoteTo saturates in place of overflowing.
  static constexpr bool usable = HWY_TARGET != HWY_SCALAR || std::same_as<E, T>;
  static constexpr walk strided = detail::complex_number<E> ? walk::forwards : walk::gathers;

  template <walk How>
  static constexpr auto scan =
      reference::template scan_by_blocks<Kernel::template scan_blocks<walker<T, E, How>>>;

  template <walk How>
  static constexpr auto fold =
      reference::template fold_by_blocks<Kernel::template fold_blocks<walker<T, E, How>>>;

  static typename kernel<Order>::scan_loop scan_for(const any_array& in, const any_array& out) {
    if (!usable || !both_of<E>(in, out)) return nullptr;
    if (in.step == 1 && out.step == 1) return scan<walk::forwards>;
    if (in.step == -1 && out.step == -1) return scan<walk::backwards>;
    return strided == walk::gathers && out.step == 1 ? scan<strided> : nullptr;
  }

  static typename kernel<Order>::fold_loop fold_for(const any_array& in) {
    if (in.as<E>() == nullptr) return nullptr;
    if (in.step == 1) return fold<walk::forwards>;
    if (in.step == -1) return fold<walk::backwards>;
    return strided == walk::gathers ? fold<strided> : nullptr;
  }

  template <walk How>
  static HWY_FLATTEN void finish(order::accumulator<Order>& state, const any_array& from,
                                 const any_array& to, std::size_t n, scan_mode mode) {
    using Walker = walker<T, T, How>;
    const auto partials = Walker::reading(from);
    const T total = partials[n - 1];
    typename Walker::writer out(to, mode, state.last.value_or(T()));
    const typename Kernel::carried carry(state.carry);
    const bool whole = out.streams_whole();
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = Walker::load(partials + i);
      for (std::size_t at = 0; mode.wanted_soon && at < sizeof(T) * order::block_size;
           at += cache_line) {
        const auto bytes = static_cast<std::ptrdiff_t>(i * sizeof(T) + at);
        prefetch_ahead(mode.wanted_soon, Walker::backwards ? -bytes : bytes);
      }
      carry.apply(values);
      whole ? out.template put<true>(i, values) : out.put(i, values);
    }
    pass_over(state, total, n);
  }

  static typename kernel<Order>::scan_loop finish_for(const any_array& in, const any_array& out) {
    if (!both_of<T>(in, out) || in.step != out.step) return nullptr;
    return in.step > 0 ? finish<walk::forwards> : finish<walk::backwards>;
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
