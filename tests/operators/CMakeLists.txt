# An operator or a type brings its own test, and needs no line here.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
upsweep_add_test(operators ${sources})

# A program for each set of flags, since the linker would keep one copy of each operator.
function(add_unfused_test name)
  add_executable(test_unfused_${name} unfused.cpp)
  upsweep_own_target(test_unfused_${name})
  target_include_directories(test_unfused_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(test_unfused_${name} PROPERTIES COMPILE_OPTIONS "-Wno-psabi;${ARGN}")
  add_test(NAME operators.SameBitsUnderAnyFlags.${name} COMMAND test_unfused_${name})
endfunction()

add_unfused_test(portable -O2)
if(NOT CMAKE_CROSSCOMPILING)
  add_unfused_test(native -O3 -march=native -ffp-contract=fast)
endif()
