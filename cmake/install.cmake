# Headers, and the files that find_package and pkg-config read. Targets install themselves.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/upsweep TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

configure_package_config_file(cmake/upsweep-config.cmake.in upsweep-config.cmake
                              INSTALL_DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/upsweep)
write_basic_package_version_file(upsweep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/upsweep-config.cmake
              ${PROJECT_BINARY_DIR}/upsweep-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/upsweep)

# Paths are relative to the .pc file, since `cmake --install --prefix` can move the tree.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(BUILD_SHARED_LIBS)
  set(pc_requires Requires.private)
else()
  set(pc_requires Requires)
endif()
configure_file(cmake/upsweep.pc.in upsweep.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/upsweep.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
