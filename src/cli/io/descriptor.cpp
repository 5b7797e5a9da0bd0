#include "cli/io/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

/// Whether a failed call is worth repeating. A pipe may be inherited in non-blocking mode.
bool ready_again(int fd, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd request{fd, event, 0};
  return ::poll(&request, 1, -1) >= 0 || errno == EINTR;
}

/// A file that took the number of a closed standard stream would be sent that stream's messages.
int above_standard_streams(int fd) {
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  const int moved = ::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(fd);
  return moved;
}

}  // namespace

descriptor::descriptor(int fd, const std::string& name) : fd_(above_standard_streams(fd)) {
  if (fd_ < 0) fail_with_errno("open", name);
  name_ = name;
}

descriptor::descriptor(descriptor&& other) noexcept { *this = std::move(other); }

descriptor& descriptor::operator=(descriptor&& other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(name_, other.name_);
  return *this;
}

descriptor::~descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

descriptor descriptor::scratch(std::string folder) {
  if (folder.empty()) {
    const char* chosen = std::getenv("TMPDIR");
    folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  }
  const std::string name = "a scratch file in " + folder;
  std::string path = folder + "/.upsweep-XXXXXX";
  descriptor file(::mkstemp(path.data()), name);
  ::unlink(path.c_str());
  return file;
}

struct stat descriptor::status() const {
  struct stat result {};
  if (::fstat(fd_, &result) != 0) fail_with_errno("examine", name_);
  return result;
}

std::size_t descriptor::read(void* data, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = ::read(fd_, static_cast<char*>(data) + done, size - done);
    if (got == 0) break;
    if (got > 0) {
      done += got;
    } else if (!ready_again(fd_, POLLIN)) {
      fail_with_errno("read", name_);
    }
  }
  return done;
}

void descriptor::write(const void* data, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t put = ::write(fd_, static_cast<const char*>(data) + done, size - done);
    if (put >= 0) {
      done += put;
    } else if (!ready_again(fd_, POLLOUT)) {
      fail_with_errno("write", name_);
    }
  }
}

void descriptor::seek(std::uint64_t offset) {
  if (::lseek(fd_, static_cast<off_t>(offset), SEEK_SET) < 0) fail_with_errno("seek in", name_);
}

void descriptor::read_at(std::uint64_t offset, void* data, std::size_t size) {
  seek(offset);
  if (read(data, size) < size) fail(name_, "truncated");
}

void descriptor::write_at(std::uint64_t offset, const void* data, std::size_t size) {
  seek(offset);
  write(data, size);
}

void descriptor::close(bool sync) {
  if (sync && ::fsync(fd_) != 0 && errno != EINVAL) fail_with_errno("write", name_);
  if (::close(std::exchange(fd_, -1)) != 0 && errno != EINTR) fail_with_errno("write", name_);
}

}  // namespace upsweep::cli
