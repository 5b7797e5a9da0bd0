// A cell as it travels: a header, the words of its bitmap that are not zero, and the colours and
// the depths of its drawn pixels.
#pragma once

#include <cstddef>

#include "compositing/scatter.hpp"
#include "compositing/sparse.hpp"

namespace upsweep::compositing {

/// No packed cell of `cells` is longer than this.
std::size_t packed_capacity(const partition& cells, std::size_t pixel_bytes);

/// Packs `front` combined with `back` at `to`, and returns its end. Adds to `blended`.
std::byte* pack(const sparse_cell& front, const sparse_cell& back, const pixel_rules& rules,
                scatterer& scattered, std::byte* to, std::size_t& blended);

const std::byte* packed_end(const std::byte* packed, const pixel_rules& rules);

/// Makes `cell`, which is empty, a view of a packed one.
void view_packed(const std::byte* packed, const pixel_rules& rules, sparse_cell& cell);

}  // namespace upsweep::compositing
