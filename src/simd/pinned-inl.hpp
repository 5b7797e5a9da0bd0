// Keeps the optimiser from moving or repeating the work that makes a vector.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// `v`, worked out here and held in a register. GCC would load an operand again for each use, and
/// put off a chain of values that are each used once until the end of an unrolled loop.
template <class V>
HWY_INLINE V pinned(V v) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  asm("" : "+v"(v.raw));
#endif
  return v;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
