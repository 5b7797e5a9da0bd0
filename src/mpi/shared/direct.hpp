// Copies between two ranks' own memory, by Linux's cross-memory attach, as Open MPI makes them.
#pragma once

#include <sys/uio.h>

#include <cstddef>

namespace upsweep::mpi::shared {

/// Goes on until all is copied, since one call moves at most 2 GiB. Sets errno if it fails.
template <class Call>
bool copy_across(Call call, pid_t process, const void* here, const void* there, std::size_t bytes) {
  const auto at = [](const void* start, std::size_t offset) {
    return static_cast<std::byte*>(const_cast<void*>(start)) + offset;
  };
  for (std::size_t done = 0; done < bytes;) {
    const iovec local{at(here, done), bytes - done}, remote{at(there, done), bytes - done};
    const ssize_t moved = call(process, &local, 1, &remote, 1, 0);
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

inline bool pull(pid_t process, void* to, const void* from, std::size_t bytes) {
  return copy_across(process_vm_readv, process, to, from, bytes);
}

inline bool push(pid_t process, void* to, const void* from, std::size_t bytes) {
  return copy_across(process_vm_writev, process, from, to, bytes);
}

}  // namespace upsweep::mpi::shared
