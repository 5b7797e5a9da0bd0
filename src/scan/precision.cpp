#include <complex>

#include <upsweep/detail/scan/compiled_backend.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

namespace upsweep::detail {

template <class To, class From>
To change_precision(From value) {
  const simd::ieee_scope scope;
  // The barriers keep the conversion inside the scope.
  asm volatile("" : "+m"(value));
  auto result = static_cast<To>(value);
  asm volatile("" : "+m"(result));
  return result;
}

template float change_precision(double);
template double change_precision(float);
template std::complex<float> change_precision(std::complex<double>);
template std::complex<double> change_precision(std::complex<float>);

}  // namespace upsweep::detail
