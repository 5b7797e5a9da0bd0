if(NOT MPI_CXX_FOUND)
  return()
endif()
find_package(nlohmann_json CONFIG QUIET)
if(NOT nlohmann_json_FOUND)
  message(WARNING "The MPI parts are left out, as they need nlohmann-json: nlohmann-json3-dev on "
                  "Debian and Ubuntu, json-devel on Fedora")
  return()
endif()

# Apart from the layer, since it needs no MPI and is slow to compile. Its objects join the layer's,
# so users need no JSON library. It runs once, so it is not optimised.
add_library(upsweep_tuning OBJECT tuning/table_file.cpp)
upsweep_own_target(upsweep_tuning)
set_target_properties(upsweep_tuning PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(upsweep_tuning PRIVATE upsweep nlohmann_json::nlohmann_json)
target_compile_options(upsweep_tuning PRIVATE -O0)

upsweep_add_library(upsweep_mpi agreement.cpp channel.cpp communicator.cpp executor.cpp failures.cpp
                                nodes.cpp route.cpp split_array.cpp tuning.cpp shared/arena.cpp shared/large.cpp shared/team.cpp)
upsweep_as_one_file(upsweep_mpi)
target_link_libraries(upsweep_mpi PUBLIC upsweep MPI::MPI_CXX PRIVATE $<BUILD_INTERFACE:upsweep_tuning>)

add_subdirectory(pmpi)
