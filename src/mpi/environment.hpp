// What a process can ask of MPI and of its settings by itself.
#pragma once

#include <mpi.h>

#include <cstdlib>
#include <string_view>

namespace upsweep::mpi {

inline int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

/// For objects that may outlive MPI.
inline bool mpi_is_running() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the latest first. So `last_call`
/// runs while MPI still works, and before those that were given earlier.
inline void at_finalize(MPI_Comm_delete_attr_function* last_call) {
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_call, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  MPI_Comm_free_keyval(&key);
}

/// Whether the environment variable is set, to anything but "" or "0".
inline bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

}  // namespace upsweep::mpi
