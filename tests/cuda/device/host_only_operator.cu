// Must not compile. Unchecked, nvcc would drop each call of host code and the scans would be wrong.
#include <upsweep/cuda.cuh>

struct money {
  long cents;
};

money operator+(money a, money b) { return {a.cents + b.cents}; }

struct ratio {
  float value;
};

__host__ __device__ ratio operator+(ratio a, ratio b) { return {a.value + b.value}; }
ratio operator*(ratio a, ratio b) { return {a.value * b.value}; }
using matrix = upsweep::small_matrix<ratio, 1>;

struct on_the_host {
  int operator()(int a, int b) const { return a + b; }
};

struct squares {
  using combines_as = upsweep::plus;
  upsweep::plus op;
  static int lift(int x) { return x * x; }
};

void scan(int* x, std::size_t n) { upsweep::cuda::inclusive_scan(x, x, n, nullptr, squares{}); }

void scan(money* x, upsweep::flagged<int>* y, upsweep::affine<matrix>* z, std::size_t n) {
  upsweep::cuda::inclusive_scan(x, x, n, nullptr, upsweep::exact(upsweep::plus{}));
  upsweep::cuda::inclusive_scan(y, y, n, nullptr, upsweep::segmented(on_the_host{}));
  upsweep::cuda::inclusive_scan(z, z, n, nullptr, upsweep::compose{});
}
