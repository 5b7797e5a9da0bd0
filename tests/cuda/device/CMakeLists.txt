# Everything that needs nvcc, and nothing that needs any other package. scripts/gpu drives it.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "CUDA architectures")
project(upsweep_device LANGUAGES CUDA)
enable_testing()

get_filename_component(root ${PROJECT_SOURCE_DIR}/../../.. ABSOLUTE)
add_subdirectory(${root}/src/cuda library)
link_libraries(upsweep::cuda)
add_compile_options(-lineinfo --Werror=all-warnings -Xcompiler=-Wall,-Wextra,-ffp-contract=off)

function(add_device_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 180)
endfunction()

# The cases instantiate every kind of kernel, so a register spill in any of them fails the build.
add_executable(device_tests main.cu)
target_include_directories(device_tests PRIVATE ${root}/tests)
target_compile_options(device_tests PRIVATE -O1 -Xptxas=--warn-on-spills,--warning-as-error)
foreach(suite Scan Reduce Segmented Recurrence InKernel Streams Huge)
  add_device_test(device.${suite} device_tests ${suite})
endforeach()
add_test(NAME host.MissingGpu COMMAND device_tests MissingGpu)
set_tests_properties(host.MissingGpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)

add_executable(users_operators users_operators.cu separate_operator.cu)
target_include_directories(users_operators PRIVATE ${root}/tests)
target_compile_options(users_operators PRIVATE --extended-lambda)
set_target_properties(users_operators PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
add_device_test(device.UsersOperators users_operators)

file(GLOB benchmarks CONFIGURE_DEPENDS ${root}/bench/cuda/*.cu)
add_executable(bench_cuda ${benchmarks})
target_compile_options(bench_cuda PRIVATE -O2)

add_executable(example_drawdown ${root}/examples/drawdown.cu)
add_device_test(device.example_drawdown example_drawdown)

add_library(host_only_operator OBJECT EXCLUDE_FROM_ALL host_only_operator.cu)
foreach(culprit money on_the_host ratio squares)
  set(name host.HostOnlyOperatorDoesNotCompile.${culprit})
  add_test(NAME ${name}
           COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target host_only_operator)
  set_tests_properties(${name} PROPERTIES RESOURCE_LOCK build
                       PASS_REGULAR_EXPRESSION "error: calling[^\n]*${culprit}")
endforeach()

# The manual's code blocks, compiled as one file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/docs/cuda.md)
file(READ ${root}/docs/cuda.md manual)
set(blocks "")
while(manual MATCHES "```cuda\n([^`]*)```(.*)")
  string(APPEND blocks "${CMAKE_MATCH_1}")
  set(manual "${CMAKE_MATCH_2}")
endwhile()
file(CONFIGURE OUTPUT manual.cu CONTENT "@blocks@" @ONLY)
add_library(manual OBJECT ${PROJECT_BINARY_DIR}/manual.cu)
