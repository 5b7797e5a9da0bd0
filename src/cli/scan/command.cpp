#include "cli/scan/command.hpp"

#include <unistd.h>

#include "cli/io/format.hpp"
#include "cli/io/message.hpp"
#include "cli/scan/pass.hpp"
#include "cli/scan/progress.hpp"
#include "cli/scan/sink.hpp"

namespace upsweep::cli {
namespace {

bool is_terminal(const descriptor& file) { return ::isatty(file.fd()) != 0; }

/// The shape of the result. Like NumPy's cumsum, a scan with no axis flattens the array.
std::vector<std::uint64_t> result_shape(const source& from, std::optional<int> axis) {
  const npy_header& header = from.header();
  if (axis && !header.shape.empty()) return header.shape;
  if (header.shape.size() > 1) {
    tell(from.name() + ": shape " + format_shape(header.shape) +
         " is flattened row by row, since no --axis was given");
  }
  return {header.count()};
}

slices slices_of(const npy_header& array, int axis) {
  const auto rank = static_cast<int>(array.shape.size());
  if (axis < -rank || axis >= rank) {
    fail("--axis " + std::to_string(axis), "out of range for shape " + format_shape(array.shape));
  }
  if (axis < 0) axis += rank;
  slices shape{1, array.shape[axis], 1};
  for (int k = 0; k < rank; ++k) {
    if (k != axis)
      ((k < axis) != array.fortran_order ? shape.outer : shape.inner) *= array.shape[k];
  }
  return shape;
}

/// A trial pass, so that nothing is printed before the error. It costs a few percent of parsing.
void refuse_overflow(const source& from, const scan_options& options, const scan_pass& pass) {
  if (pass.run([](std::uint64_t, std::size_t, void*) {})) {
    fail(from.name(), "the " + options.op +
                          " overflows a 64-bit integer; add '.0' to any value to work in doubles");
  }
}

}  // namespace

void run_scan(const scan_options& options) {
  check_environment(options);
  const std::optional<file_format> requested = requested_format(options.format, options.output);
  input_file in(options.input);
  output_file out(options.output);
  if (in.is(out.file().status())) {  // as in `upsweep scan x > x` and `>> x`
    fail(in.name(), "the output is redirected to the input; use -o to replace a file");
  }
  if (is_terminal(in.file())) tell("reading numbers from the terminal; end with Ctrl-D");

  source from(in, options, out.folder());
  const file_format format =
      requested.value_or(is_terminal(out.file()) ? file_format::text : from.format());
  npy_header result{{}, result_shape(from, options.axis)};
  result.fortran_order = from.header().fortran_order && options.axis && format == file_format::npy;
  const slices shape = slices_of(result, options.axis.value_or(0));
  const scan_pass pass = plan_pass(from, shape, options);
  result.type = pass.types.result;
  report_change_of_type(in, from.format(), from.header().type, options.output, format, result.type);

  const bool in_order = !(options.reverse && is_chunked(shape));
  const bool many_blocks = shape.count() > block_elements;
  if (!result.fortran_order) from.use_c_order();
  if (many_blocks && (!in_order || out.is_stream())) from.read_ahead();
  if (from.format() == file_format::text && pass.types.may_overflow)
    refuse_overflow(from, options, pass);

  sink to(out, format, column_separator(options.output), result, in_order);
  bool wrapped = false;
  {
    const std::size_t size = from.header().type.size;
    progress_bar progress(shape.count() * size, many_blocks && !is_terminal(out.file()));
    wrapped = pass.run([&](std::uint64_t first, std::size_t count, void* values) {
      to.write(first, count, values);
      progress.advance(count * size);
    });
    to.commit();
  }
  if (wrapped) warn_of_overflow(from.name(), options, result.type);
}

}  // namespace upsweep::cli
