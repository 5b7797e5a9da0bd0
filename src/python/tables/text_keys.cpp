// Keys that are strings of bytes. None is copied but the short ones, which fit in the table.
#include <absl/hash/hash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "python/tables/code_table.hpp"
#include "python/tables/keys.hpp"
#include "tables/grouping.hpp"

namespace upsweep::tables {
namespace {

template <class T>
T unaligned(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

/// Two words. Up to 15 bytes are held themselves, with their number in the last byte, so that a
/// look-up reads nothing else. A longer string is its address, its size and 31 bits of its hash.
class text_key {
 public:
  text_key() = default;

  /// The bytes from `text` up to `end` can be read.
  text_key(const std::byte* text, std::size_t size, const std::byte* end) {
    static_assert(std::endian::native == std::endian::little);
    if (size >= sizeof(text_key)) {
      if (size > std::numeric_limits<std::uint32_t>::max()) {
        throw std::length_error("by has a key of 4 GiB or more");
      }
      low_ = std::bit_cast<std::uintptr_t>(text);
      high_ = long_bit | size;
      high_ |= std::uint64_t{absl::Hash<std::string_view>()(long_text())} << 32;
      return;
    }
    std::byte padded[sizeof(text_key)];
    if (end - text < std::ptrdiff_t{sizeof padded}) [[unlikely]] {
      std::fill(std::copy_n(text, size, padded), std::end(padded), std::byte{});
      text = padded;
    }
    // Masks, since a branch on the size would be mispredicted.
    const std::uint64_t part = (std::uint64_t{1} << size % 8 * 8) - 1;
    const std::uint64_t fills_low = std::uint64_t{0} - size / 8;
    low_ = unaligned<std::uint64_t>(text) & (part | fills_low);
    high_ = (unaligned<std::uint64_t>(text + 8) & part & fills_low) | std::uint64_t{size} << 56;
  }

  friend bool operator==(const text_key& a, const text_key& b) {
    return a.high_ == b.high_ &&
           (a.low_ == b.low_ || (a.is_long() && a.long_text() == b.long_text()));
  }

  template <class H>
  friend H AbslHashValue(H state, const text_key& key) {  // NOLINT(readability-identifier-naming)
    return H::combine(std::move(state), key.is_long() ? 0 : key.low_, key.high_);
  }

 private:
  static constexpr std::uint64_t long_bit = std::uint64_t{1} << 63;

  [[nodiscard]] bool is_long() const { return (high_ & long_bit) != 0; }
  [[nodiscard]] std::string_view long_text() const {
    return {std::bit_cast<const char*>(static_cast<std::uintptr_t>(low_)),
            static_cast<std::uint32_t>(high_)};
  }

  std::uint64_t low_;
  std::uint64_t high_;
};

text_key text_in(std::span<const std::byte> data, std::size_t start, std::size_t end) {
  if (start > end || end > data.size()) {
    throw std::invalid_argument("a key's string lies outside its buffer");
  }
  return {data.data() + start, end - start, data.data() + data.size()};
}

/// Calls `use(key_of)`, where `key_of(item)` gives the key of the string, offset or view there.
template <class Use>
void with_layout(const text_chunk& rows, const Use& use) {
  const auto between = [&rows]<class Offset>(Offset) {
    return [data = rows.data[0]](const std::byte* item) {
      return text_in(data, unaligned<Offset>(item), unaligned<Offset>(item + sizeof(Offset)));
    };
  };
  // Past the last byte that is known to be there.
  const std::byte* const end =
      rows.items +
      std::max<std::ptrdiff_t>(rows.stride, 0) * static_cast<std::ptrdiff_t>(rows.size - 1) +
      rows.width;
  switch (rows.form) {
    case text_chunk::layout::fixed:
      return use(
          [end, width = rows.width](const std::byte* item) { return text_key(item, width, end); });
    case text_chunk::layout::offsets32:
      return use(between(std::uint32_t{}));
    case text_chunk::layout::offsets64:
      return use(between(std::uint64_t{}));
    case text_chunk::layout::views:
      // Its size; then up to 12 bytes, or else four of them, a buffer's number and an offset.
      return use([end, &rows](const std::byte* item) {
        const std::size_t size = unaligned<std::uint32_t>(item);
        if (size <= 12) return text_key(item + 4, size, end);
        const std::size_t start = unaligned<std::uint32_t>(item + 12);
        return text_in(rows.data.at(unaligned<std::uint32_t>(item + 8)), start, start + size);
      });
  }
}

class text_encoder final : public key_encoder {
 public:
  text_encoder(std::vector<text_chunk> chunks, std::vector<std::size_t> ends)
      : key_encoder(ends.empty() ? 0 : ends.back()),
        chunks_(std::move(chunks)),
        ends_(std::move(ends)) {}

  [[gnu::flatten]] void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    const auto queries = std::make_unique_for_overwrite<query<text_key>[]>(n);
    query<text_key>* next = queries.get();
    for_each_run(
        ends_, first, n, [&](std::size_t k, std::size_t at, std::size_t count, std::size_t done) {
          const text_chunk& rows = chunks_[k];
          with_layout(rows, [&](const auto& key_of) {
            const gaps missing = rows.missing;
            const std::byte* const items = rows.items;
            const std::ptrdiff_t stride = rows.stride;
            for (std::size_t i = 0; i < count; ++i) {
              if (missing.marks(at + i)) {
                codes[done + i] = no_group;
              } else {
                *next++ = {key_of(items + static_cast<std::ptrdiff_t>(at + i) * stride), done + i};
              }
            }
          });
        });
    table_.answer({queries.get(), next}, codes, *this);
  }

 private:
  std::vector<text_chunk> chunks_;
  std::vector<std::size_t> ends_;
  code_table<text_key> table_;
};

}  // namespace

encoder text_keys(std::vector<text_chunk> chunks) {
  std::vector<std::size_t> ends(chunks.size());
  for (std::size_t k = 0, end = 0; k < chunks.size(); ++k) ends[k] = end += chunks[k].size;
  return std::make_unique<text_encoder>(std::move(chunks), std::move(ends));
}

}  // namespace upsweep::tables
