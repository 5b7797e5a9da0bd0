// Writes the result of a scan in a file format, block by block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cli/io/format.hpp"
#include "cli/io/npy.hpp"
#include "cli/io/output_file.hpp"

namespace upsweep::cli {

class sink {
 public:
  /// Unless blocks come `in_order`, those for text or a stream wait in a scratch file.
  sink(output_file& out, file_format format, char separator, npy_header header, bool in_order);

  /// Takes `count` results, from index `first` on.
  void write(std::uint64_t first, std::size_t count, const void* values);

  void commit();

 private:
  void emit(std::uint64_t first, std::size_t count, const void* values);
  void begin();

  output_file& out_;
  file_format format_;
  char separator_;  // between the columns of text
  npy_header header_;
  std::optional<descriptor> waiting_;
  std::optional<std::uint64_t> data_offset_;  // set by begin()
};

}  // namespace upsweep::cli
