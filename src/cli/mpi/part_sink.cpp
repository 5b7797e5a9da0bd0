#include "cli/mpi/part_sink.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <numeric>
#include <vector>

#include "cli/io/message.hpp"
#include "cli/mpi/command.hpp"
#include "cli/text/writer.hpp"
#include "mpi/agreement.hpp"

namespace upsweep::cli {

part_sink::part_sink(mpi::communicator& world, const std::string& path, file_format format,
                     const npy_header& header, bool reversed)
    : world_(world), type_(header.type), reversed_(reversed) {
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
  on_all_ranks(world, [&] {
    std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, with a message
    const int fd = ::open(temporary.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0 && errno == ENOENT) fail(path, "its folder is not shared with rank 0");
    part_ = descriptor(fd, path);
    if (format == file_format::text)
      waiting_ = descriptor::scratch(fs::path(temporary).parent_path());
    const std::string start = format == file_format::npy ? format_npy_header(header) : "";
    data_offset_ = start.size();
    if (world.rank() == 0) part_.write_at(0, start.data(), start.size());
  });
}

void part_sink::write(std::uint64_t first, std::size_t count, const void* values) {
  if (!waiting_)
    return part_.write_at(data_offset_ + first * type_.size, values, count * type_.size);
  const std::uint64_t offset = text_bytes_;
  const auto keep = [&](std::string_view text) {
    waiting_->write(text.data(), text.size());
    text_bytes_ += text.size();
  };
  write_text(keep, type_, values, count, first, 1, ' ');
  blocks_[first] = {offset, text_bytes_ - offset};
}

void part_sink::commit() {
  if (waiting_) place_text();
  // A crash must not leave an unwritten part where a good file was.
  on_all_ranks(world_, [&] { part_.close(replaces_); });
  on_all_ranks(world_, [&] {
    if (whole_) whole_->commit();
  });
}

void part_sink::place_text() {
  std::vector<std::uint64_t> lengths(world_.size());
  world_.allgather(std::array{text_bytes_}, lengths);
  const auto own = lengths.begin() + world_.rank();
  std::uint64_t at =
      reversed_ ? std::reduce(own + 1, lengths.end()) : std::reduce(lengths.begin(), own);
  on_all_ranks(world_, [&] {
    std::string text;
    for (const auto& [first, block] : blocks_) {
      text.resize(block.bytes);
      waiting_->read_at(block.offset, text.data(), text.size());
      part_.write_at(at, text.data(), text.size());
      at += text.size();
    }
  });
}

}  // namespace upsweep::cli
