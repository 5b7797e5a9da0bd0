// A file or pipe to read, whose first bytes can be examined without consuming them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/io/descriptor.hpp"

namespace upsweep::cli {

class input_file {
 public:
  /// "-" is standard input.
  explicit input_file(const std::string& path);
  explicit input_file(descriptor file);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const descriptor& file() const { return file_; }

  /// Whether this is a regular file, and the one that has that status or path.
  [[nodiscard]] bool is(const struct stat& other) const;
  [[nodiscard]] bool is_at(const std::string& path) const;

  /// The offset of the next byte to be read.
  [[nodiscard]] std::uint64_t position() const { return position_; }

  /// The bytes left to read. A pipe cannot tell, and cannot seek.
  [[nodiscard]] std::optional<std::uint64_t> remaining() const;

  /// The next `size` bytes, or fewer at the end, which the next read() returns again.
  std::string_view peek(std::size_t size);

  /// Reads `size` bytes, or fewer at the end, and returns how many.
  std::size_t read(void* data, std::size_t size);

  /// Reads `size` bytes from `offset`, or throws. A pipe must be read in order.
  void read_at(std::uint64_t offset, void* data, std::size_t size);

  /// Turns the rest of a pipe into a scratch file in `folder`, which starts at position 0.
  void make_seekable(const std::string& folder);

 private:
  descriptor file_;
  std::string name_;
  std::string peeked_;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
  bool ended_ = false;  // a terminal reports its end only once
};

}  // namespace upsweep::cli
