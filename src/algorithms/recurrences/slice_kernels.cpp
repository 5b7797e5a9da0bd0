// The kernels of slice_kernels.hpp, once for each instruction set.
#include "simd/targets.hpp"

#include "algorithms/recurrences/slice_kernels.hpp"

#include "simd/each_target.hpp"

// Each block builds on those before it.
#include "algorithms/recurrences/vectors-inl.hpp"
#include "algorithms/recurrences/wide-inl.hpp"

#include "algorithms/recurrences/bands-inl.hpp"
#include "algorithms/recurrences/slice_lanes-inl.hpp"

#include "algorithms/recurrences/loop_kernels-inl.hpp"
#include "algorithms/recurrences/panel_kernels-inl.hpp"
#include "algorithms/recurrences/row_kernels-inl.hpp"
#include "algorithms/recurrences/run_kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class T>
constexpr slice_kernels<T> slice_kernel_table{row_kernels<T>::loop, nullptr, nullptr, nullptr};

template <regroupable T>
constexpr slice_kernels<T> slice_kernel_table<T>{loop_kernels<T>::loop, panel_kernels<T>::regroup,
                                                 run_kernels<T>::total_tile,
                                                 run_kernels<T>::enter_runs};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail::recurrence {

template <class T>
const slice_kernels<T>& active_slice_kernels() {
  return *UPSWEEP_DISPATCH(slice_kernel_table<T>);
}

template const slice_kernels<float>& active_slice_kernels();
template const slice_kernels<double>& active_slice_kernels();
template const slice_kernels<std::complex<float>>& active_slice_kernels();
template const slice_kernels<std::complex<double>>& active_slice_kernels();
template const slice_kernels<std::uint64_t>& active_slice_kernels();

}  // namespace upsweep::detail::recurrence
#endif
