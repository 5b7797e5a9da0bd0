# Compiles and runs the C++ in the README and the manual.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)

function(add_snippets name fence library)
  add_custom_command(OUTPUT ${name}.cpp DEPENDS extract.py ${pages} VERBATIM
    COMMAND ${UPSWEEP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/extract.py ${fence} ${name}.cpp ${pages})
  add_executable(docs_${name} ${name}.cpp)
  upsweep_own_target(docs_${name})
  target_link_libraries(docs_${name} PRIVATE ${library} Eigen3::Eigen)
  target_compile_options(docs_${name} PRIVATE -O0 -UNDEBUG -Wno-unused-variable)
  add_test(NAME docs.${name} COMMAND ${ARGN} $<TARGET_FILE:docs_${name}>)
endfunction()

find_package(Eigen3 CONFIG REQUIRED)
add_snippets(snippets cpp upsweep)
# The page for people who come from oneTBB and OpenMP runs those beside upsweep.
target_link_libraries(docs_snippets PRIVATE TBB::tbb)
target_compile_options(docs_snippets PRIVATE -fopenmp-simd)
if(TARGET upsweep_mpi)
  add_snippets(mpi_snippets "cpp mpi" upsweep_mpi ${UPSWEEP_MPI_LAUNCH} 2)
endif()

# Its Thrust and CUB need nvcc, and are only compiled.
find_program(UPSWEEP_NVCC nvcc)
if(UPSWEEP_NVCC)
  add_custom_command(OUTPUT device_snippets.cu VERBATIM
    DEPENDS extract.py ${PROJECT_SOURCE_DIR}/docs/coming-from.md
    COMMAND ${UPSWEEP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/extract.py cuda device_snippets.cu
            ${PROJECT_SOURCE_DIR}/docs/coming-from.md)
  add_custom_target(docs_device_snippets ALL DEPENDS device_snippets.cu)
  add_test(NAME docs.SlowDeviceSnippetsCompile
           COMMAND ${UPSWEEP_NVCC} -std=c++20 -arch=sm_90 -I${PROJECT_SOURCE_DIR}/include -c
                   device_snippets.cu)
endif()
