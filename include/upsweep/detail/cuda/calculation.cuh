// The CPU's rule for the type of a calculation, within what a device and nvcc allow.
#pragma once

#include <concepts>
#include <tuple>
#include <type_traits>

#include <upsweep/detail/cuda/values.cuh>
#include <upsweep/detail/operators/calculation.hpp>

namespace upsweep::cuda::detail {

/// An operator that returns the type that it is given.
struct same_type_operator {
  template <class T>
  T operator()(const T&, const T&) const;
};

/// nvcc shows the host's compiler a dummy in place of a __device__ lambda with a deduced result.
/// Both compilers must name the same kernel, so neither may look inside one.
template <class Op>
inline constexpr bool hidden_from_host =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(Op) &&
    !__nv_is_extended_device_lambda_with_preserved_return_type(Op);
#else
    false;
#endif

template <class Op>
inline constexpr bool hidden_from_host<exact_operator<Op>> = hidden_from_host<Op>;

template <class Op>
using visible_t = std::conditional_t<hidden_from_host<Op>, same_type_operator, Op>;

/// Calls `body(start)`, where `start` is a maybe<T> with `init` if there is one, and T the type to
/// accumulate in. `shown` says whether `init` itself may be an output.
template <class In, class Out, class Op, class Body, class... Init>
void with_start([[maybe_unused]] bool shown, const Body& body, const Init&... init) {
  using T =
      calculation_t<In, Out, visible_t<Op>, std::tuple_element_t<0, std::tuple<Init..., void>>>;
  static_assert(converts_to<const partial_t<Op, In>&, T>,
                "upsweep: an input does not make a whole output");
  static_assert(!std::same_as<T, long double>,
                "upsweep: only long double holds these values, and a device has none");
  if constexpr (sizeof...(Init) == 0) {
    body(maybe<T>());
  } else {
    detail::with_init<In, Out, visible_t<Op>>(init..., shown, [&]<class Wide>(const Wide& start) {
      using widest = std::conditional_t<holds<double, T>, double, T>;
      using Used = std::conditional_t<std::same_as<Wide, long double>, widest, Wide>;
      body(maybe<Used>(detail::exactly<Used>(start, "init")));
    });
  }
}

}  // namespace upsweep::cuda::detail
