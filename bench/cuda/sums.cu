// Inclusive sums beside cub::DeviceScan and a device-to-device copy, as a Markdown table.
//
// Each time is the median over rounds, in which the entrants take turns at a batch of calls on one
// stream. So launch costs count, and arrays that fit stay in the L2 cache for all alike.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cub/device/device_scan.cuh>
#include <functional>
#include <memory>
#include <vector>

#include <upsweep/cuda.cuh>

namespace {

using upsweep::cuda::check;

constexpr int rounds = 15;
constexpr int largest_power = 28;

template <class T>
auto allocate(std::size_t n) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, n * sizeof(T)), "allocating the arrays");
  return std::unique_ptr<T, cudaError_t (*)(void*)>(memory, cudaFree);
}

// Memory draws less power on constant data, which would flatter everyone.
template <class T>
__global__ void fill(T* x) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned bits = (i ^ i >> 15) * 0x2c1b3c6dU;
  x[i] = std::is_integral_v<T> ? static_cast<T>(bits) : static_cast<T>(bits * 0x1p-32);
}

/// Microseconds for one call of each entrant.
std::vector<double> race(const std::vector<std::function<void()>>& entrants, int batch,
                         cudaStream_t stream) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<std::vector<float>> times(entrants.size(), std::vector<float>(rounds));
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < entrants.size(); ++k) {
      entrants[k]();  // loads the kernel and fills the pool
      check(cudaEventRecord(start, stream));
      for (int call = 0; call < batch; ++call) entrants[k]();
      check(cudaEventRecord(stop, stream));
      check(cudaEventSynchronize(stop));
      check(cudaEventElapsedTime(&times[k][round], start, stop));
    }
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::vector<double> medians;
  for (std::vector<float>& samples : times) {
    std::sort(samples.begin(), samples.end());
    medians.push_back(samples[rounds / 2] * 1000.0 / batch);
  }
  return medians;
}

template <class T>
void print_rows(const char* type, cudaStream_t stream) {
  constexpr int most = 1 << largest_power;
  const auto in = allocate<T>(most);
  const auto out = allocate<T>(most);
  const T* x = in.get();
  T* y = out.get();
  fill<<<most / 256, 256, 0, stream>>>(in.get());
  std::size_t bytes = 0;
  check(cub::DeviceScan::InclusiveSum(nullptr, bytes, x, y, most, stream));
  bytes = std::max(bytes, upsweep::cuda::scratch_bytes<T>(most));
  const auto scratch = allocate<char>(bytes);

  for (const int power : {10, 12, 14, 16, 18, 20, 22, 24, largest_power}) {
    const int n = 1 << power;  // CUB is at its fastest with 32-bit lengths
    const std::vector<double> us = race(
        {[&] {
           upsweep::cuda::inclusive_scan(x, y, n, {stream, scratch.get(), bytes});
         },
         [&] { upsweep::cuda::inclusive_scan(x, y, n, stream); },
         [&] { check(cub::DeviceScan::InclusiveSum(scratch.get(), bytes, x, y, n, stream)); },
         [&] { check(cudaMemcpyAsync(y, x, n * sizeof(T), cudaMemcpyDeviceToDevice, stream)); }},
        power < 24 ? 100 : 10, stream);
    const double over_cub = us[2] / us[0];
    const double goal = power == largest_power ? 1.0 : 0.9;
    std::printf("| %-6s | 2^%d | %10.1f | %12.1f | %7.0f | %5.2fx | %6.0f%% | %.1fx %-6s |\n", type,
                power, us[0], us[1], 2e-3 * n * sizeof(T) / us[0], over_cub, 100 * us[3] / us[0],
                goal, over_cub >= goal ? "met" : "MISSED");
  }
}

}  // namespace

int main() try {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, 0), "finding a GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  std::printf("%s, CUB %d.%d\n\n", card.name, CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
  std::puts(
      "| Type   | n    | upsweep us | with pool us |    GB/s | vs CUB | of copy | Goal        |");
  std::puts(
      "| ------ | ---- | ---------: | -----------: | ------: | -----: | ------: | ----------- |");
  print_rows<std::int32_t>("int32", stream);
  print_rows<std::int64_t>("int64", stream);
  print_rows<float>("float", stream);
  print_rows<double>("double", stream);
} catch (const upsweep::cuda::error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
