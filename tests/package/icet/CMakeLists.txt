cmake_minimum_required(VERSION 3.22)
project(renderer C CXX)

find_package(upsweep REQUIRED COMPONENTS mpi)
add_executable(renderer ../../compositing/icet_program.c)
target_link_libraries(renderer PRIVATE upsweep::icet)
