# upsweep_add_drop_in(TARGET LAYER) builds the drop-in on LAYER, a build of upsweep_mpi.
function(upsweep_add_drop_in target layer)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(sources datatypes.cpp operators.cpp host.cpp gpu.cpp linkage.cpp report.cpp requests.cpp
              router.cpp session.cpp take.cpp reduce_scatter.cpp carrier.cpp stepper.cpp
              iallreduce.cpp entries.cpp sections.cpp own_calls.cpp)
  list(TRANSFORM sources PREPEND ${here}/)
  add_library(${target} SHARED ${sources})
  upsweep_own_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE ${layer} ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE ${UPSWEEP_OPTIMIZATION} -fno-semantic-interposition)
  target_link_options(${target} PRIVATE LINKER:--version-script=${here}/exports.map
                                        LINKER:--as-needed LINKER:-Bsymbolic-functions)
  # As one file, so that a short call is inlined from end to end.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                             LINK_DEPENDS ${here}/exports.map)
endfunction()

# MPICH has one mpi.h for both its ABIs, and CMake 3.25 drops the wrapper's flag that chooses.
if("mpi_abi" IN_LIST MPI_CXX_LIB_NAMES)
  target_compile_definitions(MPI::MPI_CXX INTERFACE MPI_ABI)
  target_compile_definitions(upsweep_mpi PUBLIC MPI_ABI)
endif()

upsweep_add_drop_in(upsweep_pmpi upsweep_mpi)
set_target_properties(upsweep_pmpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                                              INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
if(UPSWEEP_INSTALL)
  install(TARGETS upsweep_pmpi)
endif()
