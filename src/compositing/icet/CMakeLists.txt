add_library(upsweep_icet SHARED communicator.cpp context.cpp errors.cpp frame.cpp geometry.cpp
                                image.cpp queries.cpp report.cpp settings.cpp unsupported.cpp)
add_library(upsweep::icet ALIAS upsweep_icet)
upsweep_own_target(upsweep_icet)
target_include_directories(upsweep_icet
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/upsweep/icet>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/upsweep/icet>
  PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(upsweep_icet PUBLIC MPI::MPI_CXX PRIVATE $<BUILD_INTERFACE:upsweep_mpi>)
target_compile_options(upsweep_icet PRIVATE ${UPSWEEP_OPTIMIZATION} -fno-semantic-interposition)
target_link_options(upsweep_icet PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                         LINKER:--as-needed)
# Its users need no C++20. Its files are short and read the same headers, so they are built as one.
set_target_properties(upsweep_icet PROPERTIES EXPORT_NAME icet INTERFACE_COMPILE_FEATURES ""
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
if(UPSWEEP_INSTALL)
  install(TARGETS upsweep_icet EXPORT upsweep_mpi-targets)
endif()
