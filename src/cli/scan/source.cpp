#include "cli/scan/source.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cli/io/message.hpp"
#include "cli/scan/block.hpp"
#include "cli/text/reader.hpp"

namespace upsweep::cli {

source::source(input_file& in, const scan_options& options, std::string scratch_folder)
    : in_(in), scratch_folder_(std::move(scratch_folder)) {
  // A .npy file cut short inside its magic string must not pass for text.
  const std::string start(in.peek(npy_magic.size()));
  const bool raw = !options.raw_dtype.empty();
  const bool meant_as_npy =
      extension_of(in.name()) == "npy" || (!start.empty() && npy_magic.starts_with(start));
  const bool npy = !options.surely_raw && (start == npy_magic || (meant_as_npy && !raw));
  if (!options.surely_raw && start != npy_magic) refuse_packed(in);
  if (npy) {
    open_npy(options.raw_dtype);
  } else if (raw) {
    open_raw(options);
  } else {
    open_text(options);
  }
  if (format_ != file_format::text && options.text != text_options{}) {
    fail(name(),
         "--column, --by, --separator, --decimal and --lines are for text, and this is binary");
  }
}

void source::open_npy(const std::string& raw_dtype) {
  format_ = file_format::npy;
  header_ = read_npy_header(in_);
  data_offset_ = in_.position();
  if (!raw_dtype.empty() && parse_dtype("--dtype", raw_dtype).native() != header_.type.native()) {
    fail(name(), "a .npy file of " + header_.type.name() + "; --dtype is for raw binary");
  }
  if (header_.count() == 0) read_stored(0, 0, nullptr);
}

void source::open_raw(const scan_options& options) {
  format_ = file_format::raw;
  header_.type = parse_dtype("--dtype", options.raw_dtype);
  if (!options.surely_raw && looks_like_text(in_)) {
    fail(name(),
         "this looks like text, and --dtype is for raw binary; leave it out to read the numbers, "
         "or add --raw to read the bytes");
  }
  in_.make_seekable(scratch_folder_);  // only the end of a pipe tells its length
  data_offset_ = in_.position();
  const std::uint64_t bytes = in_.remaining().value_or(0);
  if (bytes % header_.type.size != 0) {
    fail(name(), "truncated, or not " + header_.type.name() + ": its " + std::to_string(bytes) +
                     " bytes are not a multiple of " + std::to_string(header_.type.size));
  }
  header_.shape = {bytes / header_.type.size};
  if (bytes == 0) read_stored(0, 0, nullptr);
}

void source::open_text(const scan_options& options) {
  const std::optional<int> axis = options.axis;
  text_numbers text = read_text(in_, options.text, axis.has_value(), scratch_folder_);
  if ((text.has_other_columns || options.text.lines.is_partial()) && in_.is_at(options.output)) {
    fail(name(), "only a part of it is scanned, and the rest would be lost; write to another file");
  }
  for (const std::string& note : text.notes) tell(name() + ": " + note);
  const std::uint64_t count = text.values.size();
  header_ = {text.values.type(), {count}};
  // One value to a line is a plain list, unless the axis is one that only a table has.
  if (axis && count > 0 && (text.columns > 1 || (*axis != 0 && *axis != -1))) {
    header_.shape = {count / text.columns, text.columns};
  }
  text_values_ = std::move(text.values);
  keys_ = std::move(text.keys);
}

void source::read_ahead() {
  if (format_ != file_format::npy || fortran_values_ || in_.remaining()) return;
  in_.make_seekable(scratch_folder_);
  data_offset_ = 0;
  check_npy_size(in_, header_);
}

void source::use_c_order() {
  if (!header_.fortran_order) return;
  fortran_values_ = allocate_for(name(), header_.count() * header_.type.size);
  read_stored(0, header_.count(), fortran_values_.get());
  header_.fortran_order = false;
}

void source::read(std::uint64_t first, std::size_t count, void* to) {
  if (text_values_) {
    text_values_->read(first, count, to);
  } else if (fortran_values_) {
    read_transposed(first, count, static_cast<std::byte*>(to));
  } else {
    read_stored(first, count, to);
  }
}

void source::read_stored(std::uint64_t first, std::size_t count, void* to) {
  in_.read_at(data_offset_ + first * header_.type.size, to, count * header_.type.size);
  if (first + count == header_.count() && !in_.peek(1).empty()) {
    fail(name(), format_ == file_format::npy ? "longer than its header says"
                                             : "longer than its size said when it was opened");
  }
  to_native_order(header_.type, to, count);
}

void source::read_transposed(std::uint64_t first, std::size_t count, std::byte* to) const {
  const std::vector<std::uint64_t>& shape = header_.shape;
  const std::size_t size = header_.type.size;
  const std::uint64_t row_step = header_.count() / shape.back();
  while (count > 0) {
    // The index in C order has the same digits as the one in Fortran order, reversed.
    std::uint64_t at = 0;
    std::uint64_t digits = first;
    for (std::size_t k = shape.size(); k-- > 0; digits /= shape[k]) {
      at = at * shape[k] + digits % shape[k];
    }
    const auto run = std::min<std::uint64_t>(count, shape.back() - first % shape.back());
    for (std::uint64_t i = 0; i < run; ++i, to += size) {
      std::memcpy(to, fortran_values_.get() + (at + i * row_step) * size, size);
    }
    first += run;
    count -= run;
  }
}

}  // namespace upsweep::cli
