// The kernels of kernels.hpp, once for each instruction set.
#include "simd/targets.hpp"

#include "algorithms/recurrences/kernels.hpp"

#include "simd/each_target.hpp"

// Each block builds on those before it.
#include "algorithms/recurrences/vectors-inl.hpp"
#include "algorithms/recurrences/wide-inl.hpp"

#include "algorithms/recurrences/filter_kernels-inl.hpp"
#include "algorithms/recurrences/map_kernels-inl.hpp"
#include "algorithms/recurrences/point_kernels-inl.hpp"
#include "algorithms/recurrences/tile_kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class T>
constexpr kernels<T> kernel_table{
    map_kernels<T>::prepare_constant,
    {tile_kernels<T>::sweeps, tile_kernels<T, float>::sweeps},
    map_kernels<T>::template pair_runs<false>,
    map_kernels<T>::enter_runs,
    point_kernels<T>::template horner<plain_lanes, 8, T*>,
    point_kernels<T>::template horner<wide_lanes, 4, wide_table<T, most_points>&>,
    filter_kernels<T>::up_sweep,
    filter_kernels<T>::down_sweep};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail::recurrence {

template <class T>
const kernels<T>& active_kernels() {
  return *UPSWEEP_DISPATCH(kernel_table<T>);
}

template const kernels<float>& active_kernels();
template const kernels<double>& active_kernels();

}  // namespace upsweep::detail::recurrence
#endif
