// MPI_Iallreduce with the bits of MPI_Allreduce. Its start may wait for nobody, and it must go on
// while a rank is in any other MPI call. So the host's progress drives it, in one of two ways:
// stepper.hpp runs a schedule where the host has a hook for that, and carrier.hpp works anywhere.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace upsweep::pmpi {

/// Has the next T use the memory of the last. Aligned allocations took a sixth of a short call.
template <class T>
class recycled {
 public:
  static void* operator new(std::size_t bytes, std::align_val_t alignment) {
    void* memory = spare.exchange(nullptr);
    return memory != nullptr ? memory : ::operator new(bytes, alignment);
  }
  static void operator delete(void* memory, std::align_val_t alignment) {
    ::operator delete(spare.exchange(memory), alignment);
  }

 private:
  static inline std::atomic<void*> spare = nullptr;
};

/// An allreduce of packed arrays that has been started.
class transfer {
 public:
  transfer() = default;
  virtual ~transfer() = default;
  transfer(const transfer&) = delete;
  transfer& operator=(const transfer&) = delete;

  /// Once its request is complete: leaves the result in the job's output, or throws.
  virtual void conclude() = 0;
};

struct tag_set;

/// What a communicator keeps for its non-blocking calls, which may outlast it.
struct nonblocking_state {
  explicit nonblocking_state(MPI_Comm of) : comm(of) {}

  /// Null once it is freed.
  std::atomic<MPI_Comm> comm;
  std::uint64_t calls = 0;
  std::shared_ptr<tag_set> tags;
};

}  // namespace upsweep::pmpi
