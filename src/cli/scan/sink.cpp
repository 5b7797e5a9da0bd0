#include "cli/scan/sink.hpp"

#include <utility>

#include "cli/scan/block.hpp"
#include "cli/text/writer.hpp"

namespace upsweep::cli {

sink::sink(output_file& out, file_format format, char separator, npy_header header, bool in_order)
    : out_(out), format_(format), separator_(separator), header_(std::move(header)) {
  if (!in_order && (out.is_stream() || format == file_format::text)) {
    waiting_ = descriptor::scratch(out.folder());
  }
}

void sink::write(std::uint64_t first, std::size_t count, const void* values) {
  if (!waiting_) return emit(first, count, values);
  waiting_->write_at(first * header_.type.size, values, count * header_.type.size);
}

void sink::commit() {
  begin();
  if (waiting_) {
    constexpr std::size_t bytes = 1 << 18;
    const std::size_t size = header_.type.size;
    const auto buffer = allocate_for(out_.file().name(), bytes);
    waiting_->seek(0);
    std::uint64_t first = 0;
    while (const std::size_t count = waiting_->read(buffer.get(), bytes) / size) {
      emit(first, count, buffer.get());
      first += count;
    }
  }
  out_.commit();
}

/// Waits for the first results, so that a stream gets nothing from a run that fails before them.
void sink::begin() {
  if (data_offset_) return;
  const std::string bytes = format_ == file_format::npy ? format_npy_header(header_) : "";
  out_.write(bytes);
  data_offset_ = bytes.size();
}

void sink::emit(std::uint64_t first, std::size_t count, const void* values) {
  const dtype type = header_.type;
  if (format_ == file_format::text) {
    const std::uint64_t columns = header_.shape.size() > 1 ? header_.shape.back() : 1;
    const auto write = [&](std::string_view text) { out_.write(text); };
    return write_text(write, type, values, count, first, columns, separator_);
  }
  begin();
  if (!out_.is_stream()) out_.seek(*data_offset_ + first * type.size);
  out_.write(values, count * type.size);
}

}  // namespace upsweep::cli
