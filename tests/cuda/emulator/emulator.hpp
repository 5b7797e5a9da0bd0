// Runs a grid of CUDA threads as fibers, in an interleaving that is seeded and meant to do harm.
//
// Blocks start in any order, few fit at once, and some crawl. Between barriers a block's threads
// run in any order, or one warp runs far ahead. Relaxed loads return stale values, asynchronous
// copies land at the last moment, and new memory holds rubbish. A barrier or shuffle that not
// every thread reaches, or a wait that cannot end, aborts the program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace upsweep::emulator {

struct shape {
  shape(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}

  unsigned x, y, z;
};

// Of the running thread.
inline shape threadIdx, blockIdx, blockDim, gridDim;

/// What a test may set and read.
struct device_state {
  unsigned resident_blocks = 0;  // 0: chosen at random for each grid
  int failure = 0;               // a cudaError_t that every call returns
  std::string assertion;         // the message of the last one to fail
  long allocations = 0;          // made so far
  long live_allocations = 0;
};
inline device_state device;

/// Restores `device`, and restarts the random choices.
void reset(std::uint64_t seed);

void run_grid(shape grid, shape block, std::size_t shared_bytes, const std::function<void()>& body);

void start_copy(void* shared, const void* global, std::size_t bytes);

}  // namespace upsweep::emulator
