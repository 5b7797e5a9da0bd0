// The shared cases under the emulator, and those that only an emulator can arrange.
// `--gtest_random_seed=N` gives every case other interleavings.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#define CUDA_CASE(Suite, Name)                       \
  void Suite##Name();                                \
  TEST(Emulated##Suite, Name) {                      \
    emulator::reset(GTEST_FLAG_GET(random_seed));    \
    Suite##Name();                                   \
    EXPECT_EQ(emulator::device.live_allocations, 0); \
  }                                                  \
  void Suite##Name()

#include "cases/catalogue.cuh"
#include "cases/in_kernel.cuh"
#include "cases/recurrence.cuh"
#include "cases/scan.cuh"
#include "cases/segmented.cuh"

namespace upsweep::test {

/// Zeroed memory between two unmapped pages. Only the pages that are touched cost anything.
class fenced_memory {
 public:
  explicit fenced_memory(std::size_t least) : bytes_((least + page - 1) / page * page) {
    base_ = static_cast<char*>(mmap(nullptr, bytes_ + 2 * page, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    require(base_ != MAP_FAILED && mprotect(begin(), bytes_, PROT_READ | PROT_WRITE) == 0, "mmap");
  }
  fenced_memory(const fenced_memory&) = delete;
  fenced_memory& operator=(const fenced_memory&) = delete;
  ~fenced_memory() { munmap(base_, bytes_ + 2 * page); }

  [[nodiscard]] char* begin() const { return base_ + page; }
  [[nodiscard]] char* end() const { return begin() + bytes_; }

 private:
  static inline const std::size_t page = sysconf(_SC_PAGESIZE);
  char* base_;
  std::size_t bytes_;
};

CUDA_CASE(Scan, BitsDoNotDependOnTheInterleaving) {
  const std::vector<std::uint32_t> x = noise<std::uint32_t>(group + 6 * tile);
  const std::vector<std::uint32_t> expected = reference_scan(x, scramble{});
  for (const unsigned blocks : {1, 2, 3, 8, 24}) {
    emulator::device.resident_blocks = blocks;
    require_same(scanned<std::uint32_t>(x, scramble{}), expected, std::to_string(blocks));
  }
}

CUDA_CASE(Scan, ReadsNothingOutsideItsArray) {
  for (const std::size_t n : {1, 511, 512, 4095, 4100, 4608}) {
    const std::vector<float> x = noise<float>(n);
    const fenced_memory memory(n * sizeof(float));
    for (char* start : {memory.begin(), memory.end() - n * sizeof(float)}) {
      auto* y = reinterpret_cast<float*>(start);
      std::copy(x.begin(), x.end(), y);
      cuda::inclusive_scan(y, y, n);
      require_same(std::vector(y, y + n), reference_scan(x, plus{}), "sum");
    }
  }
}

// A million tiles would take minutes, so the tile status is set as the earlier ones would have left
// it.
CUDA_CASE(Scan, GoesOnPast32BitIndices) {
  using namespace cuda::detail;
  using form = form_t<std::uint64_t, plus>;
  constexpr std::uint64_t done = (std::uint64_t{1} << 32) - group;
  constexpr std::uint64_t n = done + group + 2 * tile + 5;
  const fenced_memory input(n);
  const fenced_memory output(n * sizeof(std::uint64_t));
  auto* x = reinterpret_cast<std::uint8_t*>(input.begin());
  auto* y = reinterpret_cast<std::uint64_t*>(output.begin());
  std::fill(x + done, x + n, 1);

  const fenced_memory scratch(tile_status<form>::bytes(tiles_in(n)));
  const auto status = tile_status<form>::at(scratch.begin(), tiles_in(n));
  *status.counter = done / tile;
  emulator::run_grid(1, 1, 0, [&] { status.group_carries[done / group - 1].publish(done); });
  using kernel = scan_kernel<form, scan_arrays<std::uint8_t, std::uint64_t>>;
  launch(kernel{{{}, {x, y}, n, {}, false}, status}, tiles_in(n - done), nullptr);
  for (std::uint64_t i = done; i < n; ++i) ASSERT_EQ(y[i], i + 1);
}

// Carries come late and out of order, so folds start from every distance, and from beyond sight.
CUDA_CASE(LookBack, FoldsGroupsLeftToRightFromAnyCarry) {
  using namespace cuda::detail;
  using form = form_t<std::uint32_t, scramble>;
  constexpr unsigned groups = 80;
  const std::vector<std::uint32_t> totals = noise<std::uint32_t>(groups);
  const std::vector<std::uint32_t> expected =
      shifted(plain_loop<std::uint32_t>(totals, scramble{}, 9U), 9U);
  for (const unsigned blocks : {2, 20, 80}) {
    const fenced_memory scratch(tile_status<form>::bytes(groups * group_tiles));
    const auto status = tile_status<form>::at(scratch.begin(), groups * group_tiles);
    std::vector<std::uint32_t> carries(groups);
    std::vector<look_back_storage<form>> storage(groups);
    emulator::device.resident_blocks = blocks;
    emulator::run_grid(groups, cuda::warp_size, sizeof(unsigned), [&] {
      const unsigned g = status.claim(*static_cast<unsigned*>(shared_memory()));
      if (threadIdx.x == 0) status.group_totals[g].publish(totals[g]);
      look_back_over_groups(form{}, status, tile_of(0, groups * group, g * group_tiles), maybe(9U),
                            storage[g]);
      __syncwarp();
      if (threadIdx.x != 0) return;
      carries[g] = *storage[g].groups;
      for (unsigned nap = totals[g] % 8; nap != 0; --nap) __nanosleep(0);
      status.group_carries[g].publish(scramble{}(carries[g], totals[g]));
    });
    require_same(carries, expected, std::to_string(blocks));
  }
}

CUDA_CASE(Segmented, BadOffsetsFailAnAssertionBeforeAnythingIsWritten) {
  std::vector<float> x = {1, 2, 3};
  const std::vector<int> starts = {0, 9, 3};
  require_error<cuda::error>("cudaErrorAssert", [&] {
    cuda::segmented_inclusive_scan(x.data(), cuda::offsets(starts.data(), 2), x.data(), 3);
  });
  EXPECT_NE(emulator::device.assertion.find("never decrease"), std::string::npos);
  require_same(x, {1, 2, 3}, "the array");
}

CUDA_CASE(Launch, AllocatesOnlyWhenItMust) {
  std::vector<float> x(2 * tile);
  std::vector<std::uint64_t> scratch(cuda::scratch_bytes<float>(x.size()) / 8);
  cuda::inclusive_scan(x.data(), x.data(), tile);
  cuda::inclusive_scan(x.data(), x.data(), x.size(), {nullptr, scratch.data(), scratch.size() * 8});
  EXPECT_EQ(emulator::device.allocations, 0);
  cuda::inclusive_scan(x.data(), x.data(), x.size());
  EXPECT_EQ(emulator::device.allocations, 1);
}

CUDA_CASE(Launch, FailuresNameTheStepAndTheCause) {
  std::vector<float> x(2 * tile);
  emulator::device.failure = cudaErrorNoDevice;
  require_error<cuda::error>("launching a kernel: no usable GPU",
                             [&] { cuda::inclusive_scan(x.data(), x.data(), 1); });
  require_error<cuda::error>("allocating scratch memory",
                             [&] { cuda::inclusive_scan(x.data(), x.data(), x.size()); });
}

/// Shared memory serves eight threads' 16-byte accesses at once if no two share a bank.
template <class T, unsigned Run>
void check_banks() {
  cuda::detail::tile_buffer<T, Run> buffer;
  constexpr unsigned width = 16 / sizeof(T);
  for (const unsigned stride : {width, Run}) {  // moving the tile, and scanning it
    for (unsigned first = 0; first < tile; first += 8 * stride) {
      for (unsigned step = 0; step < stride; step += width) {
        unsigned banks = 0;
        for (unsigned thread = 0; thread < 8; ++thread) {
          const T* element = &buffer.template at<T>(first + thread * stride + step);
          banks |= 1U << reinterpret_cast<std::uintptr_t>(element) % 128 / 16;
        }
        ASSERT_EQ(banks, 0xff) << sizeof(T) << " bytes, stride " << stride;
      }
    }
  }
}

CUDA_CASE(Staging, HasNoBankConflicts) {
  check_banks<std::uint8_t, 16>();
  check_banks<std::uint16_t, 16>();
  check_banks<float, 16>();
  check_banks<double, 16>();
  check_banks<float, 128>();
  check_banks<double, 128>();
}

TEST(SlowEmulatedScan, ManyGroupsInFlight) {
  emulator::reset(GTEST_FLAG_GET(random_seed));
  emulator::device.resident_blocks = 140;
  const std::vector<float> x = noise<float>(34 * group + 5, 0, 1);
  require_same(scanned<float>(x), reference_scan(x, plus{}), "sum");
}

}  // namespace upsweep::test
