#include "cli/io/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdio>
#include <stdexcept>

#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

// Static storage, since a handler may run on another thread while the output is destroyed.
char doomed_path[PATH_MAX];
std::atomic<bool> doomed{false};

void remove_and_die(int signal) {
  if (doomed) ::unlink(doomed_path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_on_signal(const std::string& path) {
  if (doomed) throw std::logic_error("two output files are open at once");
  std::snprintf(doomed_path, sizeof doomed_path, "%s", path.c_str());
  doomed = true;
  for (const int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT}) {
    // What nohup ignores stays ignored, and MPI keeps its handlers.
    struct sigaction current {};
    ::sigaction(signal, nullptr, &current);
    if (current.sa_handler == SIG_DFL) std::signal(signal, remove_and_die);
  }
}

/// With its final slash.
std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// N for a path such as /dev/fd/N, otherwise -1.
int inherited_descriptor(const std::string& path) {
  char folder[PATH_MAX];
  char descriptors[PATH_MAX];
  int fd = -1;
  if (::realpath(folder_of(path).c_str(), folder) != nullptr &&
      ::realpath("/dev/fd", descriptors) != nullptr && std::string_view(folder) == descriptors) {
    std::from_chars(path.data() + (path.rfind('/') + 1), path.data() + path.size(), fd);
  }
  return fd;
}

/// The end of a chain of symbolic links, which need not exist. It stops at an inherited
/// descriptor: replacing the file behind /dev/stdout would lose what `>>` meant to keep.
std::string follow_links(std::string path) {
  constexpr int most_links = 40;  // as Linux; stat() then reports the loop
  for (int i = 0; i < most_links && inherited_descriptor(path) < 0; ++i) {
    char link[PATH_MAX];
    const ssize_t size = ::readlink(path.c_str(), link, sizeof link);
    if (size <= 0) break;
    path = (link[0] == '/' ? std::string() : folder_of(path)).append(link, size);
  }
  return path;
}

}  // namespace

output_file::output_file(const std::string& path) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, with a message
  if (path.empty()) throw std::runtime_error("the name of the output is empty");
  if (path == "-") {
    file_ = descriptor(::dup(STDOUT_FILENO), "standard output");
    return;
  }
  target_ = follow_links(path);
  struct stat existing {};
  if (const int fd = inherited_descriptor(target_); fd >= 0) {
    file_ = descriptor(::dup(fd), path);
  } else if (::stat(path.c_str(), &existing) != 0) {
    if (errno != ENOENT) fail_with_errno("write", path);
    open_temporary(path, nullptr);
  } else if (S_ISREG(existing.st_mode)) {
    if (::access(path.c_str(), W_OK) != 0) fail_with_errno("write", path);
    open_temporary(path, &existing);
  } else {
    file_ = descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), path);
  }
}

void output_file::open_temporary(const std::string& name, const struct stat* existing) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  temporary_ = folder_of(target_) + ".upsweep-" + std::to_string(::getpid()) + "-" +
               std::to_string(now) + ".tmp";
  replaces_ = existing != nullptr;
  remove_on_signal(temporary_);
  const int fd =
      ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces_ ? 0600 : 0666);
  if (fd < 0) {
    doomed = false;
    fail_with_errno("create a file for", name);
  }
  file_ = descriptor(fd, name);
  if (replaces_) {
    // Only root may give a file away. The old group's rights must not pass to another group.
    const bool same_group = ::fchown(file_.fd(), existing->st_uid, existing->st_gid) == 0 ||
                            ::fchown(file_.fd(), static_cast<uid_t>(-1), existing->st_gid) == 0;
    ::fchmod(file_.fd(), existing->st_mode & (same_group ? 0777 : 0707));
  }
}

output_file::~output_file() {
  if (temporary_.empty()) return;
  ::unlink(temporary_.c_str());
  doomed = false;
}

std::string output_file::folder() const { return is_stream() ? "" : folder_of(target_); }

void output_file::commit() {
  // A crash must not leave an unwritten file where a good one was. A new file risks nothing.
  file_.close(replaces_);
  if (is_stream()) return;
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno("write", file_.name());
  temporary_.clear();
  doomed = false;
}

}  // namespace upsweep::cli
