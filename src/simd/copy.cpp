#include "simd/targets.hpp"

#include <cstring>

#include <upsweep/detail/simd/copy.hpp>

#include "simd/each_target.hpp"

#include <hwy/cache_control.h>

#include "simd/store-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <bool Streams>
void copy_with(std::uint8_t* to, const std::uint8_t* from, std::size_t n, const void* wanted_soon) {
  const auto ragged = [=](std::size_t i, std::size_t end) {
    std::memcpy(to + i, from + i, end - i);
  };
  if constexpr (HWY_TARGET == HWY_SCALAR) return ragged(0, n);
  const hn::CappedTag<std::uint8_t, cache_line> d;
  store_values(d, to, n, Streams ? stores::streamed : stores::aligned, ragged,
               [=](std::size_t i) HWY_ATTR {
                 if (Streams && wanted_soon != nullptr)
                   prefetch_ahead(wanted_soon, static_cast<std::ptrdiff_t>(i));
                 return hn::LoadU(d, from + i);
               });
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

void copy_lines(void* to, const void* from, std::size_t bytes, bool bypass_cache,
                const void* wanted_soon) {
  (bypass_cache ? UPSWEEP_DISPATCH(copy_with<true>) : UPSWEEP_DISPATCH(copy_with<false>))(
      static_cast<std::uint8_t*>(to), static_cast<const std::uint8_t*>(from), bytes, wanted_soon);
}

void finish_streaming() { hwy::FlushStream(); }

}  // namespace upsweep::simd
#endif
