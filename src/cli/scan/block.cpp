#include "cli/scan/block.hpp"

#include <unistd.h>

#include <algorithm>

#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

/// Values are converted through this much memory, which stays in the level 2 cache.
constexpr std::size_t staging_bytes = 1 << 18;

/// `count` elements of `type` from index `first` on, or the same ones backwards.
detail::any_array view(std::byte* data, dtype type, std::size_t first, std::size_t count,
                       bool backwards) {
  return {data + (backwards ? first + count - 1 : first) * type.size, type, backwards ? -1 : 1};
}

}  // namespace

block::block(const std::string& subject, const scan_types& types, std::uint64_t capacity,
             bool reverse)
    : types_(types), reverse_(reverse), staging_(allocate_for(subject, staging_bytes)) {
  const bool in_place = !types.may_overflow && types.output == types.working;
  const std::uint64_t y_offset = in_place ? 0 : (capacity * types.working.size + 63) / 64 * 64;
  x_ = allocate_for(subject, y_offset + capacity * types.output.size);
  y_ = x_.get() + y_offset;
}

void block::load(std::uint64_t first, std::size_t count, block_access read) {
  const dtype from = types_.input, to = types_.working;
  // A file's `bool` may be any byte, and a C++ one may not.
  if (from == to && !reverse_ && to.kind != 'b') return read(first, count, x());
  for (std::size_t at = 0, n = 0; at < count; at += n) {
    n = std::min(staging_bytes / from.size, count - at);
    read(first + at, n, staging_.get());
    convert(view(staging_.get(), from, 0, n, reverse_), n, to,
            x_.get() + (reverse_ ? count - at - n : at) * to.size);
  }
}

void block::store(std::uint64_t first, std::size_t count, block_access write) {
  const dtype from = types_.output, to = types_.result;
  if (from == to && !reverse_) return write(first, count, y());
  for (std::size_t at = 0, n = 0; at < count; at += n) {
    n = std::min(staging_bytes / to.size, count - at);
    convert(view(y_, from, reverse_ ? count - at - n : at, n, reverse_), n, to, staging_.get());
    write(first + at, n, staging_.get());
  }
}

std::unique_ptr<std::byte[]> allocate_for(const std::string& subject, std::uint64_t bytes) {
  const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize();
  if (bytes > memory) {
    fail(subject, "this scan needs " + std::to_string(bytes >> 20) +
                      " MiB of memory, and there are " + std::to_string(memory >> 20) +
                      "; only a scan along the axis that is contiguous in the file is streamed");
  }
  return std::unique_ptr<std::byte[]>(new std::byte[bytes]);
}

}  // namespace upsweep::cli
