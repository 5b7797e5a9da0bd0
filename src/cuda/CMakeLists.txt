# Header-only. A project with neither Highway nor oneTBB can add this folder alone.
get_filename_component(headers ${CMAKE_CURRENT_LIST_DIR}/../../include ABSOLUTE)

add_library(upsweep_cuda INTERFACE)
add_library(upsweep::cuda ALIAS upsweep_cuda)
set_target_properties(upsweep_cuda PROPERTIES EXPORT_NAME cuda)
target_include_directories(upsweep_cuda INTERFACE $<BUILD_INTERFACE:${headers}>)
# CMake knows cuda_std_20 for nvcc only from 3.25.2.
target_compile_options(upsweep_cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)

if(UPSWEEP_INSTALL)
  install(TARGETS upsweep_cuda EXPORT upsweep_cuda-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT upsweep_cuda-targets NAMESPACE upsweep::
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/upsweep)
endif()
