#include "cli/mpi/shared_output.hpp"

#include <fcntl.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "cli/io/message.hpp"
#include "cli/mpi/command.hpp"
#include "mpi/agreement.hpp"

namespace upsweep::cli {

shared_output::shared_output(mpi::communicator& world, const std::string& path) : world_(world) {
  namespace fs = std::filesystem;
  std::string temporary;
  on_all_ranks(world, [&] {
    replaces_ = fs::exists(path);
    if (world.rank() != 0) return;
    // Looked at before it is opened, since opening a pipe waits for a reader.
    const bool special = replaces_ && !fs::is_regular_file(path);
    if (special || whole_.emplace(path).is_stream()) {
      fail(path, "the output must be a file, for each rank to write its own part");
    }
    temporary = fs::absolute(whole_->temporary_path());
  });
  mpi::broadcast_text(world.native(), temporary, 0);
  folder_ = fs::path(temporary).parent_path();
  on_all_ranks(world, [&] {
    std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, with a message
    const int fd = ::open(temporary.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0 && errno == ENOENT) fail(path, "its folder is not shared with rank 0");
    part_ = descriptor(fd, path);
  });
}

void shared_output::commit() {
  // A crash must not leave an unwritten part where a good file was.
  on_all_ranks(world_, [&] { part_.close(replaces_); });
  on_all_ranks(world_, [&] {
    if (whole_) whole_->commit();
  });
}

}  // namespace upsweep::cli
