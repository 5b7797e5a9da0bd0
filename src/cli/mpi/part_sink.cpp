#include "cli/mpi/part_sink.hpp"

#include <array>
#include <numeric>
#include <vector>

#include "cli/mpi/command.hpp"
#include "cli/text/writer.hpp"

namespace upsweep::cli {

part_sink::part_sink(mpi::communicator& world, const std::string& path, file_format format,
                     const npy_header& header, bool reversed)
    : world_(world), out_(world, path), type_(header.type), reversed_(reversed) {
  on_all_ranks(world, [&] {
    if (format == file_format::text) waiting_ = descriptor::scratch(out_.folder());
    const std::string start = format == file_format::npy ? format_npy_header(header) : "";
    data_offset_ = start.size();
    if (world.rank() == 0) out_.part().write_at(0, start.data(), start.size());
  });
}

void part_sink::write(std::uint64_t first, std::size_t count, const void* values) {
  if (!waiting_)
    return out_.part().write_at(data_offset_ + first * type_.size, values, count * type_.size);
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
  out_.commit();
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
      out_.part().write_at(at, text.data(), text.size());
      at += text.size();
    }
  });
}

}  // namespace upsweep::cli
