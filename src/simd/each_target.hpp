// Compiles the kernel file that includes this once for each instruction set. upsweep_add_kernels()
// gives it the file's name. Such a file has this shape:
//   #include "simd/targets.hpp"
//   #include ...                        headers with no vector code
//   #include "simd/each_target.hpp"
//   #include "simd/operators-inl.hpp"   an -inl.hpp has no guard, so each comes just once
//   HWY_BEFORE_NAMESPACE();
//   namespace upsweep::layer::HWY_NAMESPACE { void kernel(...) {...} }
//   HWY_AFTER_NAMESPACE();
//   #if HWY_ONCE
//   namespace upsweep::layer { void call(...) { UPSWEEP_DISPATCH(kernel)(...); } }
//   #endif
#include <hwy/foreach_target.h>

#include <hwy/highway.h>
