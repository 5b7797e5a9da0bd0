# A project of its own, since it compiles the MPI layers against SimGrid's mpi.h. The other layers
# come from an ordinary build. scripts/simulate configures it.
cmake_minimum_required(VERSION 3.22)
project(upsweep_simulation LANGUAGES CXX)

set(UPSWEEP_LIBRARY "" CACHE FILEPATH "libupsweep from an ordinary build")
get_filename_component(top ../.. ABSOLUTE)
include(${top}/cmake/targets.cmake)

find_package(TBB CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(SIMGRID_LIBRARY simgrid REQUIRED)
find_path(SMPI_HEADERS smpi.h PATH_SUFFIXES smpi REQUIRED)

file(GLOB layers CONFIGURE_DEPENDS ${top}/src/mpi/*.cpp ${top}/src/mpi/shared/*.cpp
     ${top}/src/compositing/*.cpp)
file(GLOB parser CONFIGURE_DEPENDS ${top}/src/mpi/tuning/*.cpp)
set(kernels ${top}/src/compositing/kernels.cpp)

# smpirun loads the program as a shared object, and calls its main() once for each rank.
set(experiments main.cpp collectives.cpp scan_models.cpp two_level.cpp applications.cpp quick_start.cpp)
add_library(simulation MODULE ${experiments} ${layers} ${parser})
upsweep_own_target(simulation)
target_include_directories(simulation PRIVATE ${top}/include ${top}/src)
target_include_directories(simulation SYSTEM PRIVATE ${SMPI_HEADERS})
target_compile_definitions(simulation PRIVATE SMPI_NO_OVERRIDE_MALLOC)
target_link_libraries(simulation PRIVATE ${UPSWEEP_LIBRARY} ${SIMGRID_LIBRARY} TBB::tbb hwy::hwy
                                         nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_options(simulation PRIVATE LINKER:-z,defs)

# The simulator takes the time, so only the pixel kernels are worth optimising.
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1
                            COMPILE_DEFINITIONS HWY_TARGET_INCLUDE="compositing/kernels.cpp")
set_source_files_properties(${layers} ${parser} PROPERTIES UNITY_GROUP library)
set_source_files_properties(${experiments} PROPERTIES UNITY_GROUP experiments)
set_target_properties(simulation PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
