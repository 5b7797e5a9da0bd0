#include "cli/io/input_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/io/message.hpp"

namespace upsweep::cli {

input_file::input_file(const std::string& path)
    : input_file(path == "-" ? descriptor(::dup(STDIN_FILENO), "standard input")
                             : descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path)) {}

input_file::input_file(descriptor file) : file_(std::move(file)), name_(file_.name()) {
  const struct stat status = file_.status();
  if (S_ISREG(status.st_mode)) {
    size_ = status.st_size;
    position_ = ::lseek(file_.fd(), 0, SEEK_CUR);  // standard input may be partly read
  }
}

bool input_file::is(const struct stat& other) const {
  const struct stat own = file_.status();
  return S_ISREG(own.st_mode) && own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

bool input_file::is_at(const std::string& path) const {
  struct stat named {};
  return ::stat(path.c_str(), &named) == 0 && is(named);
}

std::optional<std::uint64_t> input_file::remaining() const {
  if (!size_) return std::nullopt;
  return *size_ - std::min(*size_, position_);
}

std::string_view input_file::peek(std::size_t size) {
  const std::size_t held = peeked_.size();
  if (held < size && !ended_) {
    peeked_.resize(size);
    peeked_.resize(held + file_.read(peeked_.data() + held, size - held));
    ended_ = peeked_.size() < size;
  }
  return std::string_view(peeked_).substr(0, size);
}

std::size_t input_file::read(void* data, std::size_t size) {
  std::size_t got = peeked_.copy(static_cast<char*>(data), size);
  peeked_.erase(0, got);
  if (got < size && !ended_) {
    got += file_.read(static_cast<char*>(data) + got, size - got);
    ended_ = got < size;
  }
  position_ += got;
  return got;
}

void input_file::read_at(std::uint64_t offset, void* data, std::size_t size) {
  if (offset != position_) {
    file_.seek(offset);
    position_ = offset;
    peeked_.clear();
    ended_ = false;
  }
  if (read(data, size) < size) {
    fail(name_, "truncated: it ends early, after " + std::to_string(position_) + " bytes");
  }
}

void input_file::make_seekable(const std::string& folder) {
  if (size_) return;
  descriptor copy = descriptor::scratch(folder);
  std::string buffer(std::size_t{1} << 18, '\0');
  while (const std::size_t got = read(buffer.data(), buffer.size())) copy.write(buffer.data(), got);
  copy.seek(0);
  file_ = std::move(copy);
  size_ = file_.status().st_size;
  position_ = 0;
  ended_ = false;
}

}  // namespace upsweep::cli
