// Turns columns of keys into dense codes, a batch of rows at a time.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "tables/column.hpp"

namespace upsweep::tables {

/// Gives equal keys one code, from 1 up, and a missing key `no_group`. Its memory grows with the
/// distinct keys. Which code a key gets may depend on the threads' timing, and no result may.
class key_encoder {
 public:
  explicit key_encoder(std::size_t rows, bool shareable = true)
      : rows_(rows), shareable_(shareable) {}
  virtual ~key_encoder() = default;

  [[nodiscard]] std::size_t size() const { return rows_; }

  /// Whether any thread may call encode(), and several at once.
  [[nodiscard]] bool shareable() const { return shareable_; }

  /// Above every code given so far.
  [[nodiscard]] std::size_t code_count() const { return next_code_.load(); }

  /// Writes the codes of rows [first, first + n), with working memory in proportion to n.
  virtual void encode(std::size_t first, std::size_t n, std::uint32_t* codes) = 0;

  /// Takes `count` codes that were never given, and returns the first. One thread at a time may.
  std::uint32_t new_codes(std::size_t count) {
    const std::size_t first = code_count();
    if (first + count > std::numeric_limits<std::uint32_t>::max()) {
      throw std::length_error("by has too many distinct keys for 32-bit codes");
    }
    next_code_.store(first + count, std::memory_order_release);
    return static_cast<std::uint32_t>(first);
  }

 private:
  std::size_t rows_;
  bool shareable_;
  std::atomic<std::size_t> next_code_ = 1;
};

/// A run of strings, in one of Arrow's layouts. NumPy's strings are `fixed`.
struct text_chunk {
  enum class layout : std::uint8_t { fixed, offsets32, offsets64, views };

  layout form;
  std::size_t size;
  const std::byte* items;                        // the first row's string, offset or view
  std::size_t width;                             // of each, in bytes
  std::ptrdiff_t stride;                         // from one to the next
  std::vector<std::span<const std::byte>> data;  // what the offsets or views point into
  gaps missing;
};

/// A run of rows whose indices count from entry `first` of a dictionary, and are below `size`.
struct dictionary_part {
  std::size_t rows;
  std::size_t first;
  std::size_t size;
};

using encoder = std::unique_ptr<key_encoder>;

/// A NaN is missing, and the two zeros are equal. With `categories`, so is a negative key missing.
encoder number_keys(column keys, bool categories);

/// Null unless the integers never fall, or never rise, and none is missing. It reads them to see.
encoder sorted_keys(const column& keys);

/// What another encoder wrote, and its code_count() afterwards.
encoder known_codes(std::span<const std::uint32_t> codes, std::size_t code_count);

encoder text_keys(std::vector<text_chunk> chunks);

/// Each key is the entry of `entries` at an index. Entries may repeat, or be missing.
encoder dictionary_keys(column indices, std::vector<dictionary_part> parts, encoder entries);

/// Two columns as one key, which is missing where either is.
encoder paired_keys(encoder left, encoder right);

}  // namespace upsweep::tables
