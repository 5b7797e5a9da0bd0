// The CPU's rule for the type of a calculation, within what a device and nvcc allow.
#pragma once

#include <concepts>
#include <type_traits>

#include <upsweep/cuda/values.cuh>
#include <upsweep/detail/operators/calculation.hpp>

namespace upsweep::cuda {
namespace detail {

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

}  // namespace detail

/// What a call accumulates in, unless its `init` needs a wider type.
template <class In, class Out, class Op = plus, class Init = void>
using scan_t = detail::calculation_t<In, Out, detail::visible_t<Op>, Init>;

namespace detail {

template <class In, class Out, class Op, class Init = void>
struct checked_calculation {
  using type = scan_t<In, Out, Op, Init>;
  static_assert(converts_to<const In&, type>, "upsweep: an input does not make a whole output");
  static_assert(!std::same_as<type, long double>,
                "upsweep: only long double holds these values, and a device has none");
};

/// Calls `body(start)`, where `start` is an empty maybe<T>, and T the type to accumulate in.
template <class In, class Out, class Op, class Body>
void with_start(bool, const Body& body) {
  body(maybe<typename checked_calculation<In, Out, Op>::type>());
}

/// The same, with `init` in `start`. `shown` says whether `init` itself may be an output.
template <class In, class Out, class Op, class Body, class Init>
void with_start(bool shown, const Body& body, const Init& init) {
  using T = typename checked_calculation<In, Out, Op, Init>::type;
  detail::with_init<In, Out, visible_t<Op>>(init, shown, [&]<class Wide>(const Wide& start) {
    using widest = std::conditional_t<holds<double, T>, double, T>;
    using Used = std::conditional_t<std::same_as<Wide, long double>, widest, Wide>;
    body(maybe<Used>(detail::exactly<Used>(start, "init")));
  });
}

/// What `init` and a T give in a warp's or block's scan: T, unless `init` is wider.
template <class T, class Op, class Init>
using from_init_t = typename decltype(widened_by<T, T, Op, Init>())::type;

/// `init` as a T, in a kernel. Where that is another number, it fails an assertion.
template <class T, class Op, class Init>
UPSWEEP_DEVICE T init_as(const Init& init) {
  const T kept = static_cast<T>(init);
  if constexpr (scalar<Init> && scalar<T> && !holds<T, Init>) {
    const bool same_sign = wraps<Op, T> || (kept > T{0}) == (init > Init{0});
    const bool same = static_cast<Init>(kept) == init && same_sign;
    // NOLINTNEXTLINE(misc-redundant-expression): a NaN stays one
    if (!same && kept == kept) fail_assertion("init does not fit the type of the values exactly");
  }
  return kept;
}

}  // namespace detail
}  // namespace upsweep::cuda
