// How calls fail: cuda::error for what CUDA reports, std::invalid_argument for bad arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#include <upsweep/detail/cuda/platform.cuh>
#include <upsweep/detail/memory/overlap.hpp>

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

namespace detail {

[[noreturn]] inline void reject(const std::string& cause) {
  throw std::invalid_argument("upsweep: " + cause);
}

// A grid has at most 2^31 - 1 blocks, and each takes one tile of 4096.
inline constexpr std::uint64_t most_elements = std::uint64_t{0x7fffffff} * 4096;

/// The bytes behind an argument.
struct argument {
  const char* name;
  upsweep::detail::byte_range bytes;
};

/// Checks what a host can about `n` elements in device memory.
template <class T>
argument checked_argument(const char* name, const T* data, std::size_t n) {
  const auto bytes = upsweep::detail::byte_range_of(data, n);
  if (n > most_elements) {
    reject(name + (" has " + std::to_string(n)) + " elements, and the limit is " +
           std::to_string(most_elements));
  }
  if (n != 0 && data == nullptr) reject(name + std::string(" is a null pointer"));
  if (bytes.first % alignof(T) != 0) reject(name + std::string(" is not aligned for its type"));
  return {name, bytes};
}

inline void require_apart(const argument& a, const argument& b) {
  if (!apart(a.bytes, b.bytes)) reject(a.name + std::string(" overlaps ") + b.name);
}

inline void require_same_or_apart(const argument& a, const argument& b) {
  if (!same_or_apart(a.bytes, b.bytes)) require_apart(a, b);
}

}  // namespace detail
}  // namespace upsweep::cuda
