// Output that appears whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cli/io/descriptor.hpp"

namespace upsweep::cli {

/// Writes to a temporary beside `path`, which commit() renames over it. Until then an existing file
/// is untouched, so it may be the input; an exception or a signal such as Ctrl-C removes the
/// temporary. Symbolic links are followed and permissions kept. A process may have one such
/// temporary at a time.
///
/// "-", /dev/stdout, pipes and devices are streams, which cannot be replaced and are written to.
class output_file {
 public:
  explicit output_file(const std::string& path);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file();

  [[nodiscard]] bool is_stream() const { return temporary_.empty(); }
  [[nodiscard]] const descriptor& file() const { return file_; }

  /// Where other processes may write their parts before commit(). Empty for a stream.
  [[nodiscard]] const std::string& temporary_path() const { return temporary_; }

  /// The folder that holds the output. Empty for a stream.
  [[nodiscard]] std::string folder() const;

  /// Writes are not buffered.
  void write(const void* data, std::size_t size) { file_.write(data, size); }
  void write(std::string_view text) { write(text.data(), text.size()); }
  void seek(std::uint64_t offset) { file_.seek(offset); }

  void commit();

 private:
  void open_temporary(const std::string& name, const struct stat* existing);

  descriptor file_;
  std::string target_;
  std::string temporary_;
  bool replaces_ = false;
};

}  // namespace upsweep::cli
