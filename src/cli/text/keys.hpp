// The groups of a table's rows. Rows are in one group if their keys are the same text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cli/io/spool.hpp"

namespace upsweep::cli {

/// Numbers the keys from 0 as they come. Memory holds each key once, and a bounded number of ids.
class text_keys {
 public:
  explicit text_keys(std::string scratch_folder) : ids_(std::move(scratch_folder)) {}

  /// Appends a row.
  void add(std::string_view key);

  /// A warning of the first two keys that may be one name, such as "Al" and "al ", or else empty.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }

  [[nodiscard]] std::size_t groups() const { return sizes_.size(); }
  [[nodiscard]] std::uint64_t rows_of(std::uint32_t id) const { return sizes_[id]; }

  /// Copies out the ids of `count` rows, from `first` on.
  void read(std::uint64_t first, std::size_t count, std::uint32_t* to) {
    ids_.read(first, count, to);
  }

 private:
  struct text_hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void compare_spelling(std::string_view key);

  std::unordered_map<std::string, std::uint32_t, text_hash, std::equal_to<>> numbers_;
  std::vector<std::uint64_t> sizes_;
  spool<std::uint32_t> ids_;
  std::unordered_map<std::string, std::string> spellings_;  // by their loose forms
  std::string doubt_;
};

}  // namespace upsweep::cli
