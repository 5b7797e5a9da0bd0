#include "collectives/copy.hpp"

#include <cstdint>

#include "simd/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "collectives/copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace upsweep::collectives::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void copy_lines(std::byte* to, const std::byte* from, std::size_t bytes, bool bypass) {
  constexpr std::size_t line = 64;
  std::size_t done = 0;
  if constexpr (HWY_TARGET != HWY_SCALAR) {
    const hn::CappedTag<std::uint8_t, line> d;
    auto* out = reinterpret_cast<std::uint8_t*>(to);
    const auto* in = reinterpret_cast<const std::uint8_t*>(from);
    done = -reinterpret_cast<std::uintptr_t>(to) % line;
    std::memcpy(to, from, done);
    for (; done + line <= bytes; done += line) {
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < line; i += hn::Lanes(d)) {
        const auto lanes = hn::LoadU(d, in + done + i);
        bypass ? hn::Stream(lanes, d, out + done + i) : hn::Store(lanes, d, out + done + i);
      }
    }
    if (bypass) hwy::FlushStream();
  }
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace upsweep::collectives::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void upsweep::collectives::copy_long(std::byte* to, const std::byte* from, std::size_t bytes,
                                     bool bypass) {
  UPSWEEP_DISPATCH(copy_lines)(to, from, bytes, bypass);
}
#endif
