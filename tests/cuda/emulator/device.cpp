// The scheduler, and the operations through which threads meet.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include <upsweep/detail/cuda/platform.cuh>

#include "fiber.hpp"

namespace upsweep::emulator {
namespace {

constexpr unsigned lanes = 32;
constexpr unsigned most_idle_turns = 100'000;  // with every block asleep and nothing published

std::minstd_rand choices;
unsigned below(std::size_t bound) { return (choices() >> 4) % bound; }

[[noreturn]] void die(const char* cause) {
  std::fprintf(stderr, "emulator: %s\n", cause);
  std::abort();
}

struct pending_copy {
  void* to;
  const void* from;
  std::size_t bytes;
};

void thread_main();

struct cuda_thread {
  fiber stack{thread_main};
  unsigned rank = 0;
  shape index;
  std::vector<pending_copy> copies;
};

/// Threads that wait for each other at one operation.
struct meeting {
  std::vector<cuda_thread*> waiting;
  const char* operation = nullptr;
  std::array<unsigned, lanes> offered{};
  std::array<unsigned, lanes> agreed{};  // stays put until every lane is at the next operation
};

struct alignas(128) shared_row {
  char bytes[128];
};

struct cuda_block {
  unsigned index = 0;
  bool crawls = false;
  bool warp_runs_ahead = false;
  std::size_t unfinished = 0;
  std::vector<std::unique_ptr<cuda_thread>> threads;
  std::vector<cuda_thread*> ready;
  std::vector<cuda_thread*> asleep;
  meeting barrier;
  std::array<meeting, lanes> warps;
  std::vector<shared_row> shared;
};

std::vector<std::unique_ptr<cuda_block>> spare_blocks;  // fibers are slow to make
const std::function<void()>* kernel_body;
cuda_block* this_block;
cuda_thread* this_thread;
bool turn_over;
unsigned idle_turns;

void thread_main() {
  for (;;) {
    (*kernel_body)();
    if (!this_thread->copies.empty()) die("a thread ended with copies in flight");
    --this_block->unfinished;
    idle_turns = 0;
    fiber::suspend();
  }
}

std::unique_ptr<cuda_block> start_block(unsigned index, std::size_t shared_bytes) {
  if (spare_blocks.empty()) spare_blocks.push_back(std::make_unique<cuda_block>());
  std::unique_ptr<cuda_block> block = std::move(spare_blocks.back());
  spare_blocks.pop_back();
  const unsigned size = blockDim.x * blockDim.y * blockDim.z;
  while (block->threads.size() < size) block->threads.push_back(std::make_unique<cuda_thread>());
  for (unsigned rank = 0; rank < size; ++rank) {
    cuda_thread& thread = *block->threads[rank];
    thread.rank = rank;
    thread.index = {rank % blockDim.x, rank / blockDim.x % blockDim.y,
                    rank / blockDim.x / blockDim.y};
    block->ready.push_back(&thread);
  }
  block->index = index;
  block->unfinished = size;
  block->crawls = below(4) == 0;
  block->warp_runs_ahead = below(2) == 0;
  shared_row rubbish{};
  std::memset(rubbish.bytes, 0x7b, sizeof rubbish);
  block->shared = std::vector((shared_bytes + sizeof rubbish - 1) / sizeof rubbish, rubbish);
  return block;
}

/// Runs a block until it ends, sleeps or is interrupted.
void take_turn(cuda_block& block) {
  this_block = &block;
  blockIdx = {block.index, 0, 0};
  std::vector<cuda_thread*>& ready = block.ready;
  ready.insert(ready.end(), block.asleep.begin(), block.asleep.end());
  block.asleep.clear();
  for (turn_over = false; !turn_over && !ready.empty();) {
    // The threads that were freed last are at the back.
    const std::size_t reach =
        block.warp_runs_ahead ? std::min<std::size_t>(lanes, ready.size()) : ready.size();
    std::swap(ready[ready.size() - 1 - below(reach)], ready.back());
    this_thread = ready.back();
    ready.pop_back();
    threadIdx = this_thread->index;
    this_thread->stack.resume();
  }
  if (block.unfinished != 0 && ready.empty() && block.asleep.empty()) {
    die("not every thread reached a barrier or a warp's operation");
  }
}

/// Sometimes lets other blocks run first.
void risk_interruption() {
  if (below(2) == 0) return;
  this_block->ready.push_back(this_thread);
  turn_over = true;
  fiber::suspend();
}

void meet(meeting& place, std::size_t size, const char* operation) {
  if (!place.waiting.empty() && place.operation != operation) die("a warp's lanes diverged");
  place.operation = operation;
  place.waiting.push_back(this_thread);
  if (place.waiting.size() == size) {
    place.agreed = place.offered;
    this_block->ready.insert(this_block->ready.end(), place.waiting.begin(), place.waiting.end());
    place.waiting.clear();
  }
  fiber::suspend();
}

/// Every lane's `value`.
const std::array<unsigned, lanes>& exchange(unsigned mask, unsigned value, const char* operation) {
  if (mask != ~0U) die("only whole warps are emulated");
  meeting& warp = this_block->warps[this_thread->rank / lanes];
  warp.offered[this_thread->rank % lanes] = value;
  meet(warp, lanes, operation);
  return warp.agreed;
}

}  // namespace

void reset(std::uint64_t seed) {
  device = {};
  choices.seed(seed);
}

void run_grid(shape grid, shape block, std::size_t shared_bytes,
              const std::function<void()>& body) {
  kernel_body = &body;
  gridDim = grid;
  blockDim = block;
  std::vector<unsigned> queued(grid.x);
  std::iota(queued.begin(), queued.end(), 0);
  std::shuffle(queued.begin(), queued.end(), choices);
  const unsigned room = device.resident_blocks != 0 ? device.resident_blocks : 1 + below(6);
  std::vector<std::unique_ptr<cuda_block>> resident;
  while (!queued.empty() || !resident.empty()) {
    for (; !queued.empty() && resident.size() < room; queued.pop_back()) {
      resident.push_back(start_block(queued.back(), shared_bytes));
    }
    std::swap(resident[below(resident.size())], resident.back());
    if (resident.back()->crawls && below(8) != 0) continue;
    if (++idle_turns > most_idle_turns) die("blocks wait for something that never comes");
    take_turn(*resident.back());
    if (resident.back()->unfinished == 0) {
      spare_blocks.push_back(std::move(resident.back()));
      resident.pop_back();
    }
  }
}

void start_copy(void* shared, const void* global, std::size_t bytes) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(shared) | reinterpret_cast<std::uintptr_t>(global);
  if (addresses % bytes != 0) die("a copy is misaligned");
  this_thread->copies.push_back({shared, global, bytes});
}

}  // namespace upsweep::emulator

namespace emulator = upsweep::emulator;

void __syncthreads() {
  emulator::meet(emulator::this_block->barrier, blockDim.x * blockDim.y * blockDim.z, __func__);
}

void __syncwarp() { emulator::exchange(~0U, 0, __func__); }

unsigned __shfl_sync(unsigned mask, unsigned value, int source) {
  return emulator::exchange(mask, value, __func__).at(source);
}

unsigned __ballot_sync(unsigned mask, bool vote) {
  const unsigned bit = unsigned{vote} << emulator::this_thread->rank % emulator::lanes;
  const auto& bits = emulator::exchange(mask, bit, __func__);
  return std::accumulate(bits.begin(), bits.end(), 0U);
}

void __nanosleep(unsigned) {
  emulator::this_block->asleep.push_back(emulator::this_thread);
  emulator::fiber::suspend();
}

unsigned atomicAdd(unsigned* word, unsigned value) {
  const unsigned old = std::exchange(*word, *word + value);
  emulator::risk_interruption();
  return old;
}

unsigned long long atomicMax(unsigned long long* word, unsigned long long value) {
  emulator::risk_interruption();
  return std::exchange(*word, std::max(*word, value));
}

namespace upsweep::cuda::detail {

void* shared_memory() { return emulator::this_block->shared.data(); }

// These words start as zero and take one other value, so a stale load gives zero.
std::uint64_t load_relaxed(const std::uint64_t* word) {
  return emulator::below(32) == 0 ? 0 : *word;
}

void store_relaxed(std::uint64_t* word, std::uint64_t value) {
  emulator::risk_interruption();
  if (*word != 0 && *word != value) emulator::die("a published word was overwritten");
  *word = value;
  emulator::idle_turns = 0;
}

void finish_copies() {
  for (const auto& copy : emulator::this_thread->copies)
    std::memcpy(copy.to, copy.from, copy.bytes);
  emulator::this_thread->copies.clear();
}

void fail_assertion(const char* message) {
  emulator::device.failure = cudaErrorAssert;
  emulator::device.assertion = message;
}

}  // namespace upsweep::cuda::detail
