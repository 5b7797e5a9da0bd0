if(NOT TARGET upsweep_mpi)
  return()
endif()

target_sources(upsweep_mpi PRIVATE arguments.cpp band.cpp c_interface.cpp canvas.cpp cell_store.cpp
                                   compositor.cpp method.cpp partition.cpp pixels.cpp
                                   packed.cpp planner.cpp scatter.cpp shared_image.cpp)
upsweep_add_kernels(upsweep_mpi kernels.cpp)

target_link_libraries(upsweep_mpi PRIVATE hwy::hwy)

add_subdirectory(icet)
