#include "simd/targets.hpp"

#include <upsweep/order/exp_log.hpp>

#include "tables/decay.hpp"

#include "simd/each_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::HWY_NAMESPACE {

/// The compiler vectorises this.
HWY_FLATTEN void decay_each(double rate, double* spans, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) spans[i] = order::exp_of_gap(-rate * spans[i]);
}

}  // namespace upsweep::tables::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::tables {

void decay_over(double rate, double* spans, std::size_t n) {
  UPSWEEP_DISPATCH(decay_each)(rate, spans, n);
}

}  // namespace upsweep::tables
#endif
