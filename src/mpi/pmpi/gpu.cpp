// Whether a program's buffers are sure to be in host memory.
#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "mpi/environment.hpp"
#include "mpi/pmpi/host.hpp"

namespace upsweep::pmpi {
namespace {

/// Calls a driver's initialiser, which gives 0 only if it finds a device.
template <class... Flags>
bool starts(void* library, const char* name, Flags... flags) {
  const auto start = reinterpret_cast<int (*)(Flags...)>(dlsym(library, name));
  return start != nullptr && start(flags...) == 0;
}

struct gpu_platform {
  const char* name;
  /// Patterns of device files: the platform's own, and those that other drivers make too.
  const char *own_files, *common_files;
  const char* library;
  bool (*finds_device)(void* library);
  /// Open MPI's and MPICH's.
  std::array<const char*, 2> queries;
  const char* ucx_module;
};

constexpr std::array gpu_platforms{
    gpu_platform{"CUDA",
                 "/dev/{nvidia[0-9]*,nvgpu,nvhost-gpu}",
                 "/dev/dxg",
                 "libcuda.so.1",
                 [](void* library) { return starts(library, "cuInit", 0U); },
                 {"MPIX_Query_cuda_support", "MPIX_Query_cuda_support"},
                 "libuct_cuda"},
    gpu_platform{"ROCm",
                 "/dev/kfd",
                 "/dev/dxg",
                 "libhsa-runtime64.so.1",
                 [](void* library) { return starts(library, "hsa_init"); },
                 {"MPIX_Query_rocm_support", "MPIX_Query_hip_support"},
                 "libuct_rocm"},
    gpu_platform{"Level Zero",
                 "",
                 "/dev/{dri/renderD*,dxg}",
                 "libze_loader.so.1",
                 [](void* library) { return starts(library, "zeInit", /*GPUs only*/ 1U); },
                 {"MPIX_Query_ze_support", "MPIX_Query_ze_support"},
                 "libuct_ze"}};

bool any_file_matches(const char* pattern) {
  glob_t found{};
  const bool any = glob(pattern, GLOB_BRACE | GLOB_NOSORT, nullptr, &found) == 0;
  globfree(&found);
  return any;
}

/// A cluster's nodes often share their software, so a driver's library is no proof. Starting it is
/// the last resort: that fixes which devices are visible, and a program may choose them later.
bool is_present(const gpu_platform& gpu) {
  if (any_file_matches(gpu.own_files)) return true;
  void* library = dlopen(gpu.library, RTLD_LAZY | RTLD_LOCAL);
  // It stays loaded, since a driver may have started threads.
  return library != nullptr && (any_file_matches(gpu.common_files) || gpu.finds_device(library));
}

/// Null if the MPI is known to take none of its memory. A yes may only tell how the MPI was built.
const char* support_for(const gpu_platform& gpu) {
  bool answered = false;
  for (const char* name : gpu.queries) {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, name));
    if (query != nullptr && query() != 0) return "an MPI that supports it";
    answered = answered || query != nullptr;
  }
  // Cray MPICH, MVAPICH and Intel MPI have switches of their own.
  constexpr std::array switches{"MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA", "MV2_USE_ROCM",
                                "MVP_USE_CUDA", "I_MPI_OFFLOAD"};
  if (std::ranges::any_of(switches, mpi::is_set)) return "an MPI whose GPU support is switched on";
  if (!answered) return "an MPI that does not say whether it supports it";
  // UCX moves device memory even for an MPI that knows nothing of it.
  const auto is_module = [&](std::string_view path) {
    return path.find(gpu.ucx_module) != std::string_view::npos;
  };
  return std::ranges::any_of(loaded_libraries(), is_module) ? "a UCX that supports it" : nullptr;
}

}  // namespace

std::string doubt_about_buffers() {
  for (const gpu_platform& gpu : gpu_platforms) {
    const char* support = support_for(gpu);
    if (support != nullptr && is_present(gpu)) {
      return std::string("a ") + gpu.name + " GPU, and " + support;
    }
  }
  return "";
}

}  // namespace upsweep::pmpi
