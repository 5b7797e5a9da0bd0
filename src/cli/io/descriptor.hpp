// An open file whose reads and writes finish or throw.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace upsweep::cli {

class descriptor {
 public:
  descriptor() = default;
  /// Owns `fd`, which messages call `name`, and may renumber it. If it is negative, throws with the
  /// meaning of errno.
  descriptor(int fd, const std::string& name);
  descriptor(descriptor&& other) noexcept;
  descriptor& operator=(descriptor&& other) noexcept;
  ~descriptor();

  /// A file with no name in `folder`, or in TMPDIR if that is empty. It vanishes when closed.
  static descriptor scratch(std::string folder = {});

  [[nodiscard]] int fd() const { return fd_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] struct stat status() const;

  /// Reads `size` bytes, or fewer at the end of the file, and returns how many.
  std::size_t read(void* data, std::size_t size);
  void write(const void* data, std::size_t size);
  void seek(std::uint64_t offset);

  /// Reads `size` bytes from `offset`, or throws.
  void read_at(std::uint64_t offset, void* data, std::size_t size);
  void write_at(std::uint64_t offset, const void* data, std::size_t size);

  /// Some file systems report a failed write only here. With `sync`, waits for the disk first.
  void close(bool sync);

 private:
  int fd_ = -1;
  std::string name_;
};

}  // namespace upsweep::cli
