#include "compositing/packed.hpp"

#include <cstring>

namespace upsweep::compositing {
namespace {

// Float pixels then never straddle a cache line.
constexpr std::size_t packed_alignment = 16;

constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + packed_alignment - 1) / packed_alignment * packed_alignment;
}

/// After it come the `mixed` words, which have both drawn and empty pixels, and then the indices of
/// the `listed` words, which are those and the full ones.
struct packed_header {
  std::uint32_t listed, mixed, pixels, layers;
};

constexpr std::uint64_t full_word = ~std::uint64_t{0};
constexpr std::uint16_t marks_mixed = 0x8000;  // in an index
static_assert(largest_cell / 64 <= marks_mixed);

/// Where the parts of a packed cell start.
struct packed_offsets {
  packed_offsets(const packed_header& header, const pixel_rules& rules)
      : indices(sizeof header + header.mixed * sizeof(std::uint64_t)),
        colors(padded(indices + header.listed * sizeof(std::uint16_t))),
        depths(colors + header.pixels * rules.color_bytes),
        has_depths(header.layers < rules.depth_layers),
        end(padded(depths + (has_depths ? header.pixels * sizeof(float) : 0))) {}

  std::size_t indices, colors, depths;
  bool has_depths;
  std::size_t end;
};

template <class T>
T read_at(const std::byte* array, std::size_t i = 0) {
  T value;
  std::memcpy(&value, array + i * sizeof value, sizeof value);
  return value;
}

template <class T>
void write_at(std::byte* array, std::size_t i, T value) {
  std::memcpy(array + i * sizeof value, &value, sizeof value);
}

bool is_mixed(std::uint64_t word) { return word + 1 > 1; }

/// Writes all but the pixels. A word is written before it is known to count, to save a branch that
/// scattered pixels would make unpredictable.
packed_header pack_bitmap(const sparse_cell& front, const sparse_cell& back,
                          const pixel_rules& rules, std::byte* to) {
  const std::uint64_t *a = front.drawn.data(), *b = back.drawn.data();
  const std::size_t n = front.drawn.size();
  std::byte* words = to + sizeof(packed_header);
  std::uint32_t mixed = 0, listed = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const std::uint64_t word = a[i] | b[i];
    write_at(words, mixed, word);
    mixed += is_mixed(word) ? 1 : 0;
  }
  std::byte* indices = words + mixed * sizeof(std::uint64_t);
  for (std::size_t i = 0; i < n; ++i) {
    const std::uint64_t word = a[i] | b[i];
    write_at(indices, listed,
             static_cast<std::uint16_t>(i | (word != full_word ? marks_mixed : 0)));
    listed += word != 0 ? 1 : 0;
  }
  const std::size_t pixels =
      std::size_t{64} * (listed - mixed) +
      rules.bitmaps.count(reinterpret_cast<const std::uint64_t*>(words), mixed);
  const packed_header header{listed, mixed, static_cast<std::uint32_t>(pixels),
                             front.layers + back.layers};
  write_at(to, 0, header);
  return header;
}

planes pack_runs(planes to, overlay walk, const pixel_rules& rules, std::size_t& blended) {
  while (!walk.done()) {
    const interval part = walk.next();
    if (part.layers == 0) continue;
    if (part.layers == 2) {
      rules.combine(to, part.front, part.back, part.count);
      blended += part.count;
    } else {
      copy_pixels(to, part.front, part.count, rules.color_bytes);
    }
    to = advanced(to, part.count, rules.color_bytes);
  }
  return to;
}

}  // namespace

std::size_t packed_capacity(const partition& cells, std::size_t pixel_bytes) {
  const std::size_t word_bytes = sizeof(std::uint64_t) + sizeof(std::uint16_t);
  return padded(sizeof(packed_header) + (cells.words_in_cell() + 1) * word_bytes) +
         padded(cells.pixels_in_cell() * pixel_bytes);
}

std::byte* pack(const sparse_cell& front, const sparse_cell& back, const pixel_rules& rules,
                scatterer& scattered, std::byte* to, std::size_t& blended) {
  const packed_offsets offsets(pack_bitmap(front, back, rules, to), rules);
  planes next{to + offsets.colors,
              offsets.has_depths ? reinterpret_cast<float*>(to + offsets.depths) : nullptr};
  for (std::size_t k = 0; k < front.strips.size(); ++k) {
    const sparse_strip &a = front.strips[k], &b = back.strips[k];
    if (a.count + b.count == 0) continue;
    next = scattered.suits(a, b)
               ? scattered.gather(next, a, b, blended)
               : pack_runs(next, {a, b, 64 * a.words, rules.color_bytes}, rules, blended);
  }
  return to + offsets.end;
}

const std::byte* packed_end(const std::byte* packed, const pixel_rules& rules) {
  return packed + packed_offsets(read_at<packed_header>(packed), rules).end;
}

void view_packed(const std::byte* packed, const pixel_rules& rules, sparse_cell& cell) {
  const auto header = read_at<packed_header>(packed);
  const packed_offsets offsets(header, rules);
  cell.layers = header.layers;
  if (header.listed == 0) return;
  for (std::size_t i = 0, mixed = 0; i < header.listed; ++i) {
    const auto index = read_at<std::uint16_t>(packed + offsets.indices, i);
    const std::uint64_t has_word = index / marks_mixed;
    // Past the last word this reads indices, and then ignores them.
    cell.drawn[index % marks_mixed] =
        read_at<std::uint64_t>(packed + sizeof header, mixed) | (has_word - 1);
    mixed += has_word;
  }
  const_planes next{
      packed + offsets.colors,
      offsets.has_depths ? reinterpret_cast<const float*>(packed + offsets.depths) : nullptr};
  for (sparse_strip& part : cell.strips) {
    part.count = rules.bitmaps.count(part.drawn, part.words);
    part.pixels = next;
    part.is_packed = true;
    next = advanced(next, part.count, rules.color_bytes);
  }
}

}  // namespace upsweep::compositing
