// The worst fall of a random walk from its own peak, by a scan and a reduction on a GPU.
//
//   nvcc -std=c++20 -arch=native -I include examples/drawdown.cu
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include <upsweep/cuda.cuh>

namespace gpu = upsweep::cuda;

/// A part of the walk. A single price converts to one, so no array of these is ever stored.
struct period {
  __host__ __device__ period(int price) : high(price), low(price), fall(0) {}
  int high, low, fall;
};

/// Not commutative: a fall runs from an earlier high to a later low.
struct followed_by {
  __device__ period operator()(period a, const period& b) const {
    a.fall = max(max(a.fall, b.fall), a.high - b.low);
    a.high = max(a.high, b.high);
    a.low = min(a.low, b.low);
    return a;
  }
};

int main() try {
  std::vector<int> steps(10'000'000);
  std::minstd_rand random;
  int price = 0, peak = 0, fall = 0;
  for (int& step : steps) {
    step = static_cast<int>(random() % 201) - 100;
    price += step;
    peak = &step == steps.data() ? price : std::max(peak, price);
    fall = std::max(fall, peak - price);
  }

  const std::size_t n = steps.size();
  int* walk = nullptr;
  period* summary = nullptr;
  gpu::check(cudaMalloc(&walk, n * sizeof(int)), "allocating the walk");
  gpu::check(cudaMalloc(&summary, sizeof(period)));
  gpu::check(cudaMemcpy(walk, steps.data(), n * sizeof(int), cudaMemcpyHostToDevice));

  gpu::inclusive_scan(walk, walk, n);  // steps to prices
  gpu::reduce(walk, summary, n, nullptr, upsweep::exact(followed_by{}));

  period result = 0;
  gpu::check(cudaMemcpy(&result, summary, sizeof result, cudaMemcpyDeviceToHost));
  gpu::check(cudaFree(walk));
  gpu::check(cudaFree(summary));
  std::printf("worst fall: %d on the GPU, %d by a plain loop\n", result.fall, fall);
  return result.fall == fall ? 0 : 1;
} catch (const gpu::error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return gpu::means_no_gpu(error.code()) ? 77 : 1;  // test runners read 77 as "skipped"
}
