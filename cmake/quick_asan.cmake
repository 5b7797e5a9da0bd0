# Makes Clang's instrumented code quick to compile and to run, for the `asan` preset.

# At -O1 it runs four times as fast as at -O0. The gain comes from inlining, and much of the cost
# from the back end, which these flags keep close to -O0's. Its register allocator must stay that
# of -O1: with -optimize-regalloc=false, Clang 14 miscompiles the clean-up after an exception.
set(quick "SHELL:-mllvm -fast-isel" "SHELL:-mllvm -experimental-debug-variable-locations=false"
          -Wno-pass-failed)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 15)  # which compiles this check, but leaves it off
  list(APPEND quick -fsanitize-address-use-after-return=never)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${quick}>")

# The kernels keep their loops rolled, and check each access by a call.
string(PREPEND UPSWEEP_KERNEL_FLAGS "-fsanitize-address-outline-instrumentation -mllvm -unroll-count=1 ")

# Tests start the commands thousands of times, and relocating them would be part of each start.
string(APPEND CMAKE_EXE_LINKER_FLAGS " -fuse-ld=lld -no-pie")

# Highway's targets to leave out, joined by "+". The choice at run time must know of them too.
if(UPSWEEP_LEFT_OUT_TARGETS)
  add_compile_definitions(HWY_BROKEN_TARGETS=${UPSWEEP_LEFT_OUT_TARGETS})
endif()
