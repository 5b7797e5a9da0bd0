// The cases that need the real CUDA runtime.
#pragma once

#include "../cases/scan.cuh"

namespace upsweep::test {

class own_stream {
 public:
  own_stream() {
    cuda::check(cudaDeviceSynchronize());  // the arrays are filled on the default stream
    cuda::check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  }
  own_stream(const own_stream&) = delete;
  ~own_stream() { cudaStreamDestroy(stream_); }
  [[nodiscard]] cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

CUDA_CASE(Streams, EveryCallReplaysInAGraph) {
  std::vector<float> x = noise<float>(longest);
  const std::size_t n = x.size();
  const device_array<float> y(x);
  const device_array<float> total(1);
  const device_array<int> whole(std::vector{0, static_cast<int>(n)});
  const std::size_t bytes = cuda::scratch_bytes<float>(n);
  const device_array<char> scratch(bytes);
  const own_stream stream;

  cudaGraph_t graph = nullptr;
  cuda::check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  cuda::inclusive_scan(y.data(), y.data(), n, stream.get());
  cuda::segmented_inclusive_scan(y.data(), cuda::offsets(whole.data(), 1), y.data(), n,
                                 stream.get());
  cuda::linear_recurrence(-0.5F, y.data(), y.data(), n, stream.get());
  cuda::reduce(y.data(), total.data(), n, {stream.get(), scratch.data(), bytes});
  cuda::check(cudaStreamEndCapture(stream.get(), &graph));
  require_same(y.read(), x, "captured, but not launched");

  cudaGraphExec_t replay = nullptr;
  cuda::check(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  for (int round = 0; round < 2; ++round) {
    cuda::check(cudaGraphLaunch(replay, stream.get()));
    cuda::check(cudaStreamSynchronize(stream.get()));
    x = reference_scan(reference_scan(x, plus{}), plus{});
    order::recurrence::accumulator<float> filter;
    for (float& value : x) value = filter.push(-0.5F, value);
    require_same(y.read(), x, "replayed");
    require_same(total.read(), {reference_scan(x, plus{}).back()}, "its total");
  }
  cuda::check(cudaGraphExecDestroy(replay));
  cuda::check(cudaGraphDestroy(graph));
}

CUDA_CASE(Streams, CompetingCallsRepeatTheirBits) {
  const std::vector<float> x = noise<float>(longest);
  const std::vector<float> expected = reference_scan(x, plus{});
  const device_array<float> in(x);
  const device_array<float> out[] = {device_array<float>(longest), device_array<float>(longest)};
  const own_stream streams[2];
  for (int round = 0; round < 20; ++round) {
    for (const int k : {0, 1}) {
      cuda::inclusive_scan(in.data(), out[k].data(), longest, streams[k].get());
    }
    cuda::check(cudaDeviceSynchronize());
    for (const int k : {0, 1}) require_same(out[k].read(), expected, "side by side");
  }
}

__global__ void count_wrong(const std::uint64_t* y, std::size_t n, unsigned* wrong) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n && y[i] != i + 1) atomicAdd(wrong, 1);
}

CUDA_CASE(Huge, MoreThan32BitsOfElements) {
  constexpr std::size_t n = (std::size_t{1} << 32) + 2 * tile + 5;
  std::size_t free = 0;
  std::size_t all = 0;
  cuda::check(cudaMemGetInfo(&free, &all));
  if (free < 9 * n + (1 << 26)) throw skipped{"needs 37 GiB of free device memory"};
  const device_array<std::uint8_t> x(n);
  const device_array<std::uint64_t> y(n);
  const device_array<unsigned> wrong(std::vector{0U});
  cuda::check(cudaMemset(x.data(), 1, n));
  cuda::inclusive_scan(x.data(), y.data(), n);
  count_wrong<<<n / 256 + 1, 256>>>(y.data(), n, wrong.data());
  cuda::check(cudaGetLastError());
  require_same(wrong.read(), {0U}, "the count of wrong outputs");
}

CUDA_CASE(MissingGpu, IsAnExceptionThatSaysSo) {
  std::vector<float> x(2 * tile);
  for (const std::size_t n : {std::size_t{1}, x.size()}) {
    require_error<cuda::error>("no usable GPU",
                               [&] { cuda::inclusive_scan(x.data(), x.data(), n); });
  }
}

}  // namespace upsweep::test
