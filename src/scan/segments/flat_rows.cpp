#include "scan/segments/flat_rows.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace upsweep::detail {
namespace {

template <std::size_t Bytes, bool Gathers>
void move_bytes(char* spread, char* packed) {
  std::memcpy(Gathers ? packed : spread, Gathers ? spread : packed, Bytes);
}

/// Moves from `Bytes` to twice as many, in two pieces that may overlap.
template <std::size_t Bytes, bool Gathers>
void move_ends(char* spread, char* packed, std::size_t bytes) {
  move_bytes<Bytes, Gathers>(spread, packed);
  move_bytes<Bytes, Gathers>(spread + bytes - Bytes, packed + bytes - Bytes);
}

template <std::ptrdiff_t Size, bool Gathers>
void move_rows(const flat_rows rows, char* whole, std::size_t first, std::size_t count,
               char* packed) {
  const std::ptrdiff_t step = rows.places.step * Size;
  rows.for_parts(first, count, [=](std::ptrdiff_t distance, std::size_t done, std::size_t n) {
    char* const spread = whole + distance * Size;
    char* const part = packed + done * Size;
    const std::size_t bytes = n * Size;
    simd::prefetch_ahead(spread);
    if (step != Size || bytes < 8) {
      for (std::size_t i = 0; i < n; ++i) {
        move_bytes<Size, Gathers>(spread + static_cast<std::ptrdiff_t>(i) * step, part + i * Size);
      }
    } else if (bytes <= 16) {
      move_ends<8, Gathers>(spread, part, bytes);
    } else if (bytes <= 32) {
      move_ends<16, Gathers>(spread, part, bytes);
    } else if (bytes <= 64) {
      move_ends<32, Gathers>(spread, part, bytes);
    } else {
      std::memcpy(Gathers ? part : spread, Gathers ? spread : part, bytes);
    }
  });
}

template <bool Gathers>
void move_elements(const flat_rows& rows, const any_array& whole, std::size_t first,
                   std::size_t count, void* packed) {
  static constexpr std::array by_size{move_rows<1, Gathers>, move_rows<2, Gathers>,
                                      move_rows<4, Gathers>, move_rows<8, Gathers>,
                                      move_rows<16, Gathers>};
  by_size[std::countr_zero(whole.type.size)](rows, static_cast<char*>(whole.data), first, count,
                                             static_cast<char*>(packed));
}

}  // namespace

void flat_rows::gather(const any_array& whole, std::size_t first, std::size_t count,
                       void* packed) const {
  move_elements<true>(*this, whole, first, count, packed);
}

void flat_rows::scatter(const any_array& whole, std::size_t first, std::size_t count,
                        const void* packed) const {
  move_elements<false>(*this, whole, first, count, const_cast<void*>(packed));
}

void flat_rows::for_runs(std::size_t first, std::size_t count,
                         function_ref<void(std::size_t, std::size_t, std::size_t)> f) const {
  if (places.step == 1 && evenly_spaced()) {
    return f(static_cast<std::size_t>(places.start) + first, 0, count);
  }
  for_parts(first, count, [&](std::ptrdiff_t distance, std::size_t done, std::size_t n) {
    const std::size_t run = places.step == 1 ? n : 1;
    for (std::size_t i = 0; i < n; i += run, distance += places.step) {
      f(static_cast<std::size_t>(distance), done + i, run);
    }
  });
}

}  // namespace upsweep::detail
