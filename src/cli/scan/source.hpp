// The array to be scanned, whatever its file format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cli/io/format.hpp"
#include "cli/io/input_file.hpp"
#include "cli/io/npy.hpp"
#include "cli/scan/command.hpp"
#include "cli/text/keys.hpp"
#include "cli/text/values.hpp"

namespace upsweep::cli {

class source {
 public:
  /// Finds the format, type and shape. Binary data stays in its file. The values of a long text,
  /// and a pipe that has to be read ahead, are copied to `scratch_folder`.
  source(input_file& in, const scan_options& options, std::string scratch_folder);

  [[nodiscard]] file_format format() const { return format_; }
  [[nodiscard]] const npy_header& header() const { return header_; }
  [[nodiscard]] const std::string& name() const { return in_.name(); }

  /// The groups of the values, or null if the options name none.
  [[nodiscard]] text_keys* keys() { return keys_ ? &*keys_ : nullptr; }

  /// Makes sure that a pipe is complete, and lets it be read in any order.
  void read_ahead();

  /// Loads an array that is in Fortran order, so that read() can give it in C order.
  void use_c_order();

  /// Copies out `count` elements from index `first` on, in this machine's byte order.
  void read(std::uint64_t first, std::size_t count, void* to);

 private:
  void open_npy(const std::string& raw_dtype);
  void open_raw(const scan_options& options);
  void open_text(const scan_options& options);
  void read_stored(std::uint64_t first, std::size_t count, void* to);
  void read_transposed(std::uint64_t first, std::size_t count, std::byte* to) const;

  input_file& in_;
  std::string scratch_folder_;
  file_format format_ = file_format::text;
  npy_header header_;
  std::uint64_t data_offset_ = 0;
  std::optional<text_values> text_values_;
  std::optional<text_keys> keys_;
  std::unique_ptr<std::byte[]> fortran_values_;
};

}  // namespace upsweep::cli
