# How upsweep's own targets are declared.

# Flags for upsweep's own sources. None of them reaches a user's code.
function(upsweep_own_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  set(flags -Wall -Wextra -Wshadow -fno-fast-math -ffp-contract=off
            $<$<BOOL:${UPSWEEP_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # which takes each part of a unity file for a header
    list(APPEND flags $<$<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>:-Wno-subobject-linkage>)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
endfunction()

# For targets whose files read and instantiate much the same templates.
function(upsweep_as_one_file)
  if(UPSWEEP_UNITY)
    set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# upsweep_add_library(upsweep_NAME SOURCES...) makes upsweep::NAME, and installs it.
function(upsweep_add_library target)
  string(REGEX REPLACE "^upsweep_" "" name ${target})
  add_library(${target} ${ARGN})
  add_library(upsweep::${name} ALIAS ${target})
  upsweep_own_target(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
                                             VERSION ${PROJECT_VERSION})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE UPSWEEP_NO_CONTRACTION)  # see detail/times.hpp
  # A caller may have only 32 KiB of stack. Sanitizers multiply the size of each frame.
  if(UPSWEEP_WERROR AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
    target_compile_options(${target} PRIVATE -Wframe-larger-than=16384)
  endif()
  # The kernels keep their speed inside a user's unoptimised build.
  target_compile_options(${target} PRIVATE ${UPSWEEP_OPTIMIZATION} -fno-semantic-interposition)
  if(UPSWEEP_INSTALL)
    install(TARGETS ${target} EXPORT ${target}-targets)
    install(EXPORT ${target}-targets NAMESPACE upsweep::
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/upsweep)
  elseif(BUILD_SHARED_LIBS)  # a parent project's program cannot start without it
    install(TARGETS ${target} LIBRARY NAMELINK_SKIP)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
endfunction()
set(UPSWEEP_OPTIMIZATION -O2 CACHE STRING "Optimisation level of the compiled library")

# upsweep_add_kernels(TARGET SOURCES...) adds sources that Highway compiles once per instruction
# set. Each includes itself by name, so it cannot join a unity build.
function(upsweep_add_kernels target)
  target_sources(${target} PRIVATE ${ARGN})
  foreach(name IN LISTS ARGN)
    file(RELATIVE_PATH self ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    set_source_files_properties(${name} TARGET_DIRECTORY ${target}
                                PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                           COMPILE_DEFINITIONS HWY_TARGET_INCLUDE="${self}"
                                           COMPILE_FLAGS "${UPSWEEP_KERNEL_FLAGS}")
  endforeach()
endfunction()
set(UPSWEEP_KERNEL_FLAGS "" CACHE STRING "Further flags for the vector kernels alone")

# Enters the folder of each layer that has one under `root`.
function(upsweep_add_layers root)
  foreach(layer IN LISTS UPSWEEP_LAYERS)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${root}/${layer}/CMakeLists.txt)
      add_subdirectory(${root}/${layer})
    endif()
  endforeach()
endfunction()
