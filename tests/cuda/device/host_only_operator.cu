// Must not compile. Unchecked, nvcc would drop the call to operator+ and the scan would be wrong.
#include <upsweep/cuda.cuh>

struct money {
  long cents;
};

money operator+(money a, money b) { return {a.cents + b.cents}; }

void add_up(money* x, std::size_t n) {
  upsweep::cuda::inclusive_scan(x, x, n, nullptr, upsweep::exact(upsweep::plus{}));
}
