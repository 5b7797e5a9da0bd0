#include "compositing/sparse.hpp"

#include <cstring>

namespace upsweep::compositing {
namespace {

// Float pixels then never straddle a cache line.
constexpr std::size_t packed_alignment = 16;

constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + packed_alignment - 1) / packed_alignment * packed_alignment;
}

struct packed_run {
  std::uint16_t first, last;
};

struct packed_header {
  std::uint16_t runs, pixels;
  std::uint32_t layers;
};

/// Where the parts of a packed cell start.
struct packed_offsets {
  packed_offsets(const packed_header& header, const pixel_rules& rules)
      : colors(padded(sizeof header + header.runs * sizeof(packed_run))),
        depths(colors + header.pixels * rules.color_bytes),
        has_depths(header.layers < rules.depth_layers),
        end(padded(depths + (has_depths ? header.pixels * sizeof(float) : 0))) {}

  std::size_t colors, depths;
  bool has_depths;
  std::size_t end;
};

packed_header header_at(const std::byte* packed) {
  packed_header header;
  std::memcpy(&header, packed, sizeof header);
  return header;
}

}  // namespace

std::size_t packed_capacity(std::size_t pixels, std::size_t pixel_bytes) {
  return padded(pixels * pixel_bytes) + padded(sizeof(packed_header) + sizeof(packed_run)) +
         2 * packed_alignment;
}

std::byte* pack(const sparse_cell& front, const sparse_cell& back, const pixel_rules& rules,
                std::byte* to, std::size_t& blended) {
  packed_header header{0, 0, front.layers + back.layers};
  auto* runs = reinterpret_cast<packed_run*>(to + sizeof header);
  for (overlay walk(front, back, rules.color_bytes); !walk.done();) {
    const interval part = walk.next();
    if (part.front.color == nullptr) continue;
    if (header.runs == 0 || runs[header.runs - 1].last != part.first) {
      runs[header.runs++].first = static_cast<std::uint16_t>(part.first);
    }
    runs[header.runs - 1].last = static_cast<std::uint16_t>(walk.position());
    header.pixels = static_cast<std::uint16_t>(header.pixels + part.count);
  }
  std::memcpy(to, &header, sizeof header);

  const packed_offsets offsets(header, rules);
  planes next{to + offsets.colors,
              offsets.has_depths ? reinterpret_cast<float*>(to + offsets.depths) : nullptr};
  for (overlay walk(front, back, rules.color_bytes); !walk.done();) {
    const interval part = walk.next();
    if (part.front.color == nullptr) continue;
    if (part.back.color != nullptr) {
      rules.combine(next, part.front, part.back, part.count);
      blended += part.count;
    } else {
      std::memcpy(next.color, part.front.color, part.count * rules.color_bytes);
      if (next.depth != nullptr) std::copy_n(part.front.depth, part.count, next.depth);
    }
    next = advanced(next, part.count, rules.color_bytes);
  }
  return to + offsets.end;
}

const std::byte* packed_end(const std::byte* packed, const pixel_rules& rules) {
  return packed + packed_offsets(header_at(packed), rules).end;
}

void view_packed(const std::byte* packed, const pixel_rules& rules, sparse_cell& cell) {
  const packed_header header = header_at(packed);
  const packed_offsets offsets(header, rules);
  const auto* runs = reinterpret_cast<const packed_run*>(packed + sizeof header);
  const_planes next{
      packed + offsets.colors,
      offsets.has_depths ? reinterpret_cast<const float*>(packed + offsets.depths) : nullptr};
  cell.layers = header.layers;
  cell.runs.clear();
  for (std::size_t i = 0; i < header.runs; ++i) {
    cell.runs.push_back({runs[i].first, runs[i].last, next});
    next = advanced(next, runs[i].last - runs[i].first, rules.color_bytes);
  }
  cell.runs.push_back(sparse_cell::past_the_cell);
}

}  // namespace upsweep::compositing
