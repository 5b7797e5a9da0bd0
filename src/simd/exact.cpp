// Kernels for the exact operators, by their vector forms where they have them.
#include "simd/targets.hpp"

#include "simd/kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Order>
struct exact_kernel {
  using T = typename Order::value_type;
  using Op = decltype(Order::op);
  using on_vectors = vector_operator<Op, T>;
  using state_type = order::accumulator<Order>;

  static constexpr T identity = operator_traits<Op, T>::identity();

  static constexpr bool vectorised = vectorises<Op, T> && commutative_on<Op, T>;

  static HWY_NOINLINE T scan_from(T total, const T* in, T* out, std::size_t n) {
    std::size_t i = 0;
    if constexpr (vectorised) {
      if (n >= order::block_size) {
        vector<T> run = on_vectors::encode(hn::Set(tag<T>(), total));
        for (; i + order::block_size <= n; i += order::block_size) {
          auto values = block<T>::load(in + i);
          values.template scan<on_vectors>();
          values.store(out + i, [run](vector<T> v) HWY_ATTR {
            return on_vectors::decode(on_vectors::combine(run, v));
          });
          run = on_vectors::combine(run, values.total());
        }
        total = hn::GetLane(on_vectors::decode(run));
      }
    }
    for (; i < n; ++i) out[i] = total = Op{}(total, in[i]);
    return total;
  }

  // The operators commute, so each lane can keep a total of its own.
  static T fold_from(T total, const T* in, std::size_t n) {
    if constexpr (vectorised) {
      vector<T> run = on_vectors::encode(hn::Set(tag<T>(), identity));
      for (std::size_t i = 0; i < n; i += order::block_size) {
        const auto values = block<T>::load(in + i);
#pragma GCC unroll 16
        for (const vector<T>& v : values.v) run = on_vectors::combine(run, on_vectors::encode(v));
      }
      run = broadcast_last(scan_lanes<on_vectors>(run));
      return Op{}(total, hn::GetLane(on_vectors::decode(run)));
    } else {
      for (std::size_t i = 0; i < n; ++i) total = Op{}(total, in[i]);
      return total;
    }
  }

  static void scan(state_type& state, const T* in, T* out, std::size_t n) {
    state.jump(scan_from(state.last.value_or(identity), in, out, n), n);
  }

  static T stage(typename Order::tile& tile, std::size_t at, const T* in, T* staged,
                 std::size_t n) {
    const T run = at == 0 ? identity : *tile.run;
    return *(tile.run = staged != nullptr ? scan_from(run, in, staged, n) : fold_from(run, in, n));
  }

  static void finish(state_type& state, const T* staged, T* out, std::size_t n, bool bypass_cache) {
    const T last = staged[n - 1];
    const T before = state.carry.before.value_or(identity);
    if constexpr (vectorised) {
      map_values(staged, out, n, bypass_cache, [before](auto d, auto v) HWY_ATTR {
        return on_vectors::decode(
            on_vectors::combine(on_vectors::encode(hn::Set(d, before)), on_vectors::encode(v)));
      });
    } else {
      for (std::size_t i = 0; i < n; ++i) out[i] = Op{}(before, staged[i]);
    }
    pass_staged(state, last, n);
  }

  static constexpr kernel<Order> table{scan, stage, finish, true};
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class Op, class T>
const kernel<order::any<T, Op>>* exact_kernel_for() {
  using Order = order::any<T, Op>;
  if constexpr (detail::has_kernel<Op, T> && exact_on<Op, T>) {
    return UPSWEEP_DISPATCH(exact_kernel<Order>::table);
  }
  return nullptr;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template const kernel<order::any<T, Op>>* exact_kernel_for();
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::simd
#endif
