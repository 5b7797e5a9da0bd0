if(NOT UPSWEEP_CLI OR NOT CLI11_FOUND)
  return()
endif()
find_package(nlohmann_json CONFIG)
if(NOT nlohmann_json_FOUND)
  return()
endif()
foreach(name csv utf8proc)
  string(TOUPPER LIB${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${name}.h)
  find_library(${prefix}_LIBRARY ${name})
  if(NOT ${prefix}_INCLUDE_DIR OR NOT ${prefix}_LIBRARY)
    message(WARNING
            "The commands are left out. They need lib${name}: lib${name}-dev on Debian and Ubuntu")
    return()
  endif()
  add_library(upsweep_lib${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(upsweep_lib${name} PROPERTIES IMPORTED_LOCATION ${${prefix}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${prefix}_INCLUDE_DIR})
endforeach()

# Files and formats, shared by upsweep and upsweep-mpi. Not installed.
add_library(upsweep_cli_io STATIC
  io/characters.cpp io/descriptor.cpp io/dtype.cpp io/format.cpp io/input_file.cpp io/message.cpp
  io/npy.cpp io/output_file.cpp scan/block.cpp text/writer.cpp)
upsweep_own_target(upsweep_cli_io)
target_include_directories(upsweep_cli_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(upsweep_cli_io PUBLIC upsweep PRIVATE upsweep_libutf8proc)
target_compile_definitions(upsweep_cli_io PUBLIC _FILE_OFFSET_BITS=64)
target_compile_options(upsweep_cli_io PRIVATE ${UPSWEEP_OPTIMIZATION})

add_executable(upsweep_cli
  scan/command.cpp scan/pass.cpp scan/sink.cpp scan/source.cpp text/cell.cpp
  text/csv_reader.cpp text/dialect.cpp text/keys.cpp text/labels.cpp text/number.cpp text/reader.cpp
  text/sample.cpp text/totals.cpp text/values.cpp text/window.cpp text/word_reader.cpp main.cpp)
upsweep_own_target(upsweep_cli)
upsweep_as_one_file(upsweep_cli upsweep_cli_io)
set_target_properties(upsweep_cli PROPERTIES OUTPUT_NAME upsweep)
target_link_libraries(upsweep_cli PRIVATE upsweep_cli_io CLI11::CLI11 upsweep_libcsv)
target_compile_definitions(upsweep_cli PRIVATE UPSWEEP_CLI_VERSION="${PROJECT_VERSION}")
target_compile_options(upsweep_cli PRIVATE ${UPSWEEP_OPTIMIZATION})
# Optimising CLI11 triples its compile time, and parsing arguments takes a millisecond without.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

target_sources(upsweep_cli PRIVATE draw.cpp draw_figure.cpp draw_json.cpp draw_svg.cpp draw_text.cpp)
target_link_libraries(upsweep_cli PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(draw_json.cpp PROPERTIES COMPILE_OPTIONS -O0)  # as for CLI11

if(UPSWEEP_INSTALL)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(upsweep_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  endif()
  install(TARGETS upsweep_cli)
endif()

if(MPI_CXX_FOUND AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/mpi/CMakeLists.txt)
  add_subdirectory(mpi)
endif()
