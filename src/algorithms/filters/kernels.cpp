// The kernels of kernels.hpp, once for each instruction set.
#include "simd/targets.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <upsweep/order/complex_recurrence.hpp>

#include "algorithms/filters/kernels.hpp"

#include "simd/each_target.hpp"

#include "algorithms/filters/arithmetic-inl.hpp"
#include "algorithms/recurrences/vectors-inl.hpp"

#include "algorithms/filters/loops-inl.hpp"
#include "algorithms/filters/moves-inl.hpp"
#include "algorithms/filters/totals-inl.hpp"
#include "algorithms/filters/wavefront-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::filters::HWY_NAMESPACE {

template <class T>
constexpr kernels<T> kernel_table{half<T>, gather<T>, scatter<T>, filter_bundle<T>, filter_alone<T>,
                                  weigh,   nullptr,   nullptr,    nullptr};

template <class R>
constexpr kernels<std::complex<R>> kernel_table<std::complex<R>>{half<R>,
                                                                 gather<std::complex<R>>,
                                                                 scatter<std::complex<R>>,
                                                                 filter_bundle<std::complex<R>>,
                                                                 filter_alone<std::complex<R>>,
                                                                 weigh,
                                                                 recur<std::complex<R>>,
                                                                 compose<R>,
                                                                 count_decaying<R>};

}  // namespace upsweep::detail::filters::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail::filters {

template <class T>
const kernels<T>& active_kernels() {
  return *UPSWEEP_DISPATCH(kernel_table<T>);
}

template const kernels<float>& active_kernels();
template const kernels<double>& active_kernels();
template const kernels<std::complex<float>>& active_kernels();
template const kernels<std::complex<double>>& active_kernels();

}  // namespace upsweep::detail::filters
#endif
