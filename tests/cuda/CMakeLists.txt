# The kernels in emulation, which needs no nvcc. device/ is a project of its own: see scripts/gpu.
upsweep_add_test(cuda emulated_test.cpp emulator/device.cpp emulator/runtime.cpp)
target_include_directories(test_cuda BEFORE PRIVATE emulator)
# Kernels move elements as 16-byte chunks.
target_compile_options(test_cuda PRIVATE -fno-strict-aliasing)
target_link_libraries(test_cuda PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(test_cuda PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
