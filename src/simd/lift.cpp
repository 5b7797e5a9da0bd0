// An operator's lift on an array of floats.
#include "simd/targets.hpp"

#include <upsweep/detail/scan/arrays.hpp>

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Signature>
struct lifter;

template <class Op, class T>
struct lifter<T(Op)> {
  static void run(const T* from, T* to, std::size_t n) {
    std::size_t i = 0;
    if constexpr (requires { &vector_form<Op, T>::template lift<vector<T>>; }) {
      for (; i + lanes<T> <= n; i += lanes<T>) {
        prefetch_ahead(from + i);
        hn::StoreU(vector_form<Op, T>::lift(hn::LoadU(tag<T>(), from + i)), tag<T>(), to + i);
      }
    }
    for (; i < n; ++i) to[i] = Op::lift(from[i]);
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail {

template <class Op, class C>
void lift_values(const C* from, C* to, std::size_t n) {
  using namespace simd;
  if constexpr (lift_is_compiled<Op, C>) UPSWEEP_DISPATCH(lifter<C(Op)>::run)(from, to, n);
}

#define UPSWEEP_INSTANTIATE(C, Op, ...) template void lift_values<Op>(const C*, C*, std::size_t);
UPSWEEP_OPERATORS(UPSWEEP_INSTANTIATE, float)   // NOLINT(bugprone-macro-parentheses)
UPSWEEP_OPERATORS(UPSWEEP_INSTANTIATE, double)  // NOLINT(bugprone-macro-parentheses)

}  // namespace upsweep::detail
#endif
