#include <stdexcept>

#include <upsweep/compositing/pixels.hpp>
#include <upsweep/detail/memory/overlap.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

#include "compositing/kernels.hpp"

namespace upsweep {
namespace {

template <class Pixel>
void blend_locally(std::span<const Pixel> front, std::span<const Pixel> back,
                   std::span<Pixel> out) {
  for (const std::span<const Pixel> in : {front, back}) {
    if (in.size() != out.size()) {
      throw std::invalid_argument("upsweep: blend_over needs three pictures of one size");
    }
    if (!same_or_apart(detail::byte_range_of(in), detail::byte_range_of(out))) {
      throw std::invalid_argument("upsweep: blend_over's output partly overlaps an input");
    }
  }
  const simd::ieee_scope exact_mode;
  compositing::rules_for(compositing::operation::over, compositing::format_of<Pixel>)
      .combine({std::as_writable_bytes(out).data()}, {std::as_bytes(front).data()},
               {std::as_bytes(back).data()}, out.size());
}

}  // namespace

void blend_over(std::span<const rgba8> front, std::span<const rgba8> back, std::span<rgba8> out) {
  blend_locally(front, back, out);
}

void blend_over(std::span<const rgba32f> front, std::span<const rgba32f> back,
                std::span<rgba32f> out) {
  blend_locally(front, back, out);
}

}  // namespace upsweep
