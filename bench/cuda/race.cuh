// Times calls on a GPU side by side, and prints them as the rows of a Markdown table.
//
// Each time is the median over rounds, in which the entrants take turns at a batch of calls on one
// stream. So launch costs count, and arrays that fit stay in the L2 cache for all alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <regex>
#include <string>
#include <vector>

#include <upsweep/detail/cuda/launch.cuh>

namespace bench {

using upsweep::cuda::check;

inline constexpr int largest_power = 28;

/// What every row shares: a stream, and device memory for the largest of them.
class track {
 public:
  explicit track(const std::string& wanted) : wanted_(wanted) {
    check(cudaStreamCreate(&stream));
    for (void*& memory : arrays_) check(cudaMalloc(&memory, array_bytes), "allocating the arrays");
    check(cudaMalloc(&scratch, scratch_bytes), "allocating scratch memory");
  }

  template <class T>
  [[nodiscard]] T* array(int k) const {
    return static_cast<T*>(arrays_[k]);
  }
  [[nodiscard]] upsweep::cuda::context where() const { return {stream, scratch, scratch_bytes}; }
  [[nodiscard]] bool wants(const std::string& name) const {
    return std::regex_search(name, wanted_);
  }

  /// Races `ours(where)`, with its own scratch and with the pool's, against `peer(bytes)` and a
  /// copy that moves as much memory: `traffic` bytes for each of the 2^power elements.
  template <class Ours, class Peer>
  void row(const std::string& name, int power, std::size_t traffic, Ours ours, Peer peer) const {
    const std::size_t moved = traffic << power;
    const std::vector<double> us =
        race({[&] { ours(where()); }, [&] { ours(upsweep::cuda::context(stream)); },
              [&] {
                std::size_t bytes = scratch_bytes;
                check(peer(bytes), "calling CUB");
              },
              [&] {
                check(cudaMemcpyAsync(arrays_[1], arrays_[0], moved / 2, cudaMemcpyDeviceToDevice,
                                      stream));
              }},
             power < 24 ? 100 : 5);
    std::printf("| %-28s | 2^%d | %7.1f | %7.1f | %5.2fx | %4.0f%% |\n", name.c_str(), power, us[0],
                us[1], us[2] / us[0], 100 * us[3] / us[0]);
  }

  static void print_heading() {
    std::puts("| Work | n | upsweep us | with pool us | vs CUB | of copy |");
    std::puts("| --- | --- | ---: | ---: | ---: | ---: |");
  }

  cudaStream_t stream = nullptr;
  void* scratch = nullptr;

 private:
  static constexpr std::size_t array_bytes = std::size_t{16} << largest_power;
  static constexpr std::size_t scratch_bytes = std::size_t{1} << 26;
  static constexpr int rounds = 9;

  /// Microseconds for one call of each entrant.
  [[nodiscard]] std::vector<double> race(const std::vector<std::function<void()>>& entrants,
                                         int batch) const {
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

  std::regex wanted_;
  void* arrays_[3] = {};
};

// Memory draws less power on constant data, which would flatter everyone.
template <class T>
__global__ void fill_kernel(T* x, double low, double high) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned bits = (i ^ i >> 15) * 0x2c1b3c6dU;
  bits = (bits ^ bits >> 13) * 0x297a2d39U;
  x[i] = std::is_integral_v<T> ? static_cast<T>(bits)
                               : static_cast<T>(low + (high - low) * bits * 0x1p-32);
}

/// Array `k`, filled with any integers, or with floats between `low` and `high`.
template <class T>
const T* filled(const track& on, int k, double low = 0, double high = 1) {
  fill_kernel<<<(1 << largest_power) / 256, 256, 0, on.stream>>>(on.array<T>(k), low, high);
  return on.array<T>(k);
}

void scan_rows(const track& on);
void segmented_rows(const track& on);
void recurrence_rows(const track& on);

}  // namespace bench
