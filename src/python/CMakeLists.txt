if(NOT UPSWEEP_BINDINGS)
  return()
endif()

if(NOT SKBUILD)
  find_program(Python_EXECUTABLE ${UPSWEEP_PYTHON} REQUIRED NO_CACHE)
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module NumPy)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python module needs NumPy, and the headers of Python 3.10 or later "
                      "(Debian and Ubuntu: python3-dev; Fedora: python3-devel).")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

find_package(absl CONFIG QUIET)
if(NOT absl_FOUND)
  message(FATAL_ERROR "The Python module needs Abseil: libabsl-dev on Debian and Ubuntu, "
                      "abseil-cpp-devel on Fedora")
endif()

# NOMINSIZE, since the scans that the library lacks are compiled here.
nanobind_add_module(upsweep_python NOMINSIZE NB_SUPPRESS_WARNINGS
                    algorithms.cpp array.cpp fenwick.cpp filters.cpp kernels.cpp module.cpp
                    operators.cpp scan.cpp segments.cpp tensors.cpp times.cpp)
add_subdirectory(tables)
upsweep_own_target(upsweep_python)
target_link_libraries(upsweep_python PRIVATE upsweep)
# Before Python's own folder, where Debian's python3-numpy puts its headers. A module built with
# those of NumPy 1 does not load under NumPy 2.
target_include_directories(upsweep_python SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_include_directories(upsweep_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(upsweep_python PRIVATE UPSWEEP_PYTHON_VERSION="${PROJECT_VERSION}")
# GCC misreads the optionals in an accumulator of long double.
target_compile_options(upsweep_python PRIVATE ${UPSWEEP_OPTIMIZATION}
                                              $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_compile_options(nanobind-static PRIVATE ${UPSWEEP_OPTIMIZATION})
# Most of the time that each file takes to compile is spent on the same headers.
set_target_properties(upsweep_python nanobind-static PROPERTIES UNITY_BUILD ON
                                                                UNITY_BUILD_BATCH_SIZE 0)
# Another module in the process may hold another version of the library.
target_link_options(upsweep_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

set(package ${PROJECT_BINARY_DIR}/python/upsweep)
set_target_properties(upsweep_python PROPERTIES OUTPUT_NAME _core
                                                LIBRARY_OUTPUT_DIRECTORY ${package})
if(SKBUILD)
  install(TARGETS upsweep_python LIBRARY DESTINATION upsweep)
  foreach(notice IN LISTS UPSWEEP_WHEEL_NOTICES)  # of the libraries that scripts/wheel adds
    string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" owner ${notice})
    install(FILES ${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/${owner} OPTIONAL)
  endforeach()
else()
  # The package can then be imported with PYTHONPATH=BUILD_DIR/python.
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/upsweep/*.*
                                      ${PROJECT_SOURCE_DIR}/python/upsweep/tables
                                      ${PROJECT_SOURCE_DIR}/python/upsweep/torch)
  file(MAKE_DIRECTORY ${package})
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
