find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

set(UPSWEEP_TEST_OPTIMIZATION -O1 CACHE STRING "Optimisation level of the tests and examples")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${UPSWEEP_TEST_OPTIMIZATION}>")
include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)

add_library(test_main OBJECT support/main.cpp)
upsweep_own_target(test_main)
target_link_libraries(test_main PUBLIC upsweep GTest::gtest PRIVATE TBB::tbb)
set(common_test_headers <gtest/gtest.h> <algorithm> <cmath> <complex> <functional> <numeric> <random>
                        <ranges> <span>)
target_precompile_headers(test_main PRIVATE ${common_test_headers})

if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  target_sources(test_main PRIVATE support/plain_team.cpp)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/parallel/team.cpp TARGET_DIRECTORY upsweep
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# upsweep_add_test(NAME SOURCES...) builds bin/test_NAME and registers its tests as NAME.*.
# Suites whose names start with Slow run only under `./dev test --slow`.
function(upsweep_add_test name)
  add_executable(test_${name} ${ARGN})
  upsweep_own_target(test_${name})
  upsweep_as_one_file(test_${name})
  target_link_libraries(test_${name} PRIVATE test_main)
  target_precompile_headers(test_${name} REUSE_FROM test_main)
  gtest_discover_tests(test_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 120 PROPERTIES TIMEOUT 600)
endfunction()

# upsweep_add_example(NAME) builds examples/NAME.cpp as bin/example_NAME.
function(upsweep_add_example name)
  add_executable(example_${name} ${PROJECT_SOURCE_DIR}/examples/${name}.cpp)
  upsweep_own_target(example_${name})
  target_link_libraries(example_${name} PRIVATE upsweep)
endfunction()

upsweep_add_layers(.)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  # Unoptimised, these would take longer to run than to compile.
  foreach(name IN ITEMS compositing cuda networks order scan segments sorting)
    if(TARGET test_${name})
      target_compile_options(test_${name} PRIVATE -O1)
    endif()
  endforeach()
endif()
if(NOT UPSWEEP_SKIP_LAYERS)
  add_subdirectory(docs)
  add_subdirectory(mistakes)
endif()
if(UPSWEEP_INSTALL)
  add_test(NAME package.BuildsAConsumer
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${PROJECT_BINARY_DIR})
  add_test(NAME package.SlowFetchesAndBuilds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check --fetch)
  set_tests_properties(package.BuildsAConsumer package.SlowFetchesAndBuilds
                       PROPERTIES TIMEOUT 1200 COST 100 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
