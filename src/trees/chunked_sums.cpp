#include <upsweep/detail/trees/common.hpp>

namespace upsweep::detail {

double sum_in_order(const float* terms, std::size_t n) {
  return std::accumulate(terms, terms + n, 0.0);
}

double sum_in_order(const double* terms, std::size_t n) {
  return std::accumulate(terms, terms + n, 0.0);
}

long double sum_in_order(const long double* terms, std::size_t n) {
  return std::accumulate(terms, terms + n, 0.0L);
}

}  // namespace upsweep::detail
