// How calls fail: cuda::error for what CUDA reports, std::invalid_argument for bad arguments.
#pragma once

#include <stdexcept>
#include <string>

#include <upsweep/detail/cuda/platform.cuh>

namespace upsweep::cuda {

/// Whether `code` means that the machine has no GPU, or no driver that can run one.
inline bool means_no_gpu(cudaError_t code) {
  return code == cudaErrorNoDevice || code == cudaErrorInsufficientDriver ||
         code == cudaErrorStubLibrary;
}

/// A failure of the CUDA runtime. what() names the step and the cause.
class error : public std::runtime_error {
 public:
  // With no driver at all, CUDA's own message speaks only of the driver's version.
  error(cudaError_t code, const std::string& step)
      : std::runtime_error("upsweep: " + step + (means_no_gpu(code) ? ": no usable GPU: " : ": ") +
                           cudaGetErrorString(code) + " (" + cudaGetErrorName(code) + ")"),
        code_(code) {}

  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// Throws cuda::error unless `code` is cudaSuccess.
inline void check(cudaError_t code, const char* step = "a CUDA call") {
  if (code == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // or the caller's next check would report it again
  throw error(code, step);
}

}  // namespace upsweep::cuda
