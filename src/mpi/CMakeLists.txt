if(NOT MPI_CXX_FOUND)
  return()
endif()

upsweep_add_library(upsweep_mpi executor.cpp plan.cpp agreement.cpp communicator.cpp
                                split_array.cpp shared/arena.cpp shared/team.cpp)
target_link_libraries(upsweep_mpi PUBLIC upsweep MPI::MPI_CXX)

add_subdirectory(pmpi)
