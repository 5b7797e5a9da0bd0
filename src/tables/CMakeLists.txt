target_sources(upsweep PRIVATE column.cpp)
target_sources(upsweep PRIVATE rolling.cpp)
add_subdirectory(windows)

target_sources(upsweep PRIVATE cumulate.cpp ewm.cpp fill.cpp)
upsweep_add_kernels(upsweep decay.cpp)
# The compiler vectorises their loops over strips, but must not pack a group's state into a vector:
# see scan/groups.
set_source_files_properties(cumulate.cpp decay.cpp ewm.cpp fill.cpp TARGET_DIRECTORY upsweep
  PROPERTIES COMPILE_OPTIONS
  "-fno-tree-slp-vectorize;-fno-math-errno;$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>")
