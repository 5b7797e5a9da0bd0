#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <optional>

#include <upsweep/detail/mpi/part_state.hpp>

#include "cli/io/npy.hpp"
#include "cli/mpi/command.hpp"
#include "cli/mpi/part_sink.hpp"
#include "cli/mpi/subcommands.hpp"
#include "cli/scan/typed_scan.hpp"
#include "mpi/agreement.hpp"

namespace upsweep::cli {
namespace {

/// One rank's share of the input and the output. Indices count in the order of the scan.
class file_part {
 public:
  using visitor = detail::function_ref<void(const block&, std::uint64_t first, std::size_t count)>;

  file_part(mpi::communicator& world, const scan_options& options, input_file& in,
            const npy_header& header, const scan_types& types, file_format format)
      : in_(in),
        out_(world, options.output, format, {types.result, {header.count()}}, options.reverse),
        stored_(header.type),
        reverse_(options.reverse),
        total_(header.count()),
        in_start_(in.position()) {
    const std::uint64_t rank = world.rank(), ranks = world.size();
    first_ = total_ / ranks * rank + std::min(rank, total_ % ranks);
    size_ = total_ / ranks + (rank < total_ % ranks ? 1 : 0);
    on_all_ranks(world, [&] {
      block_.emplace(in.name(), types, std::min(size_, block_elements), reverse_);
    });
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool ends_array(std::uint64_t index) const { return first_ + index == total_; }

  /// Calls `visit` on `count` elements from `first` on, a block at a time.
  void read(std::uint64_t first, std::uint64_t count, visitor visit) {
    for (const std::uint64_t last = first + count; first < last; first += block_elements) {
      const std::size_t n = std::min(block_elements, last - first);
      block_->load(in_file(first, n), n, [&](std::uint64_t at, std::size_t length, void* to) {
        in_.read_at(in_start_ + at * stored_.size, to, length * stored_.size);
        to_native_order(stored_, to, length);
      });
      visit(*block_, first, n);
    }
  }

  /// Writes the results of the block that is being visited.
  void write(std::uint64_t first, std::size_t n) {
    block_->store(in_file(first, n), n, [&](auto... results) { out_.write(results...); });
  }

  void commit() { out_.commit(); }

 private:
  [[nodiscard]] std::uint64_t in_file(std::uint64_t first, std::size_t n) const {
    return reverse_ ? total_ - (first_ + first) - n : first_ + first;
  }

  input_file& in_;
  part_sink out_;
  dtype stored_;
  bool reverse_;
  std::uint64_t total_, in_start_, first_ = 0, size_ = 0;
  std::optional<block> block_;
};

/// Returns whether an integer result has wrapped on this rank.
template <class W, class Op>
bool scan_file_part(const typed_scan<W, Op>& scan, mpi::communicator& world, file_part& part) {
  const auto visit = [&](std::size_t first, std::size_t count, auto f) {
    part.read(first, count, [&](const block& values, std::uint64_t, std::size_t n) {
      f(static_cast<const W*>(values.x()), n);
    });
  };
  using distributed = detail::scan_part<detail::partial_t<Op, W>, Op, decltype(visit), W>;
  auto state =
      distributed(scan.options.limit, world, part.size(), visit, {}).resume(scan.init(), false);
  bool wrapped = false;
  part.read(0, part.size(), [&](const block& values, std::uint64_t first, std::size_t n) {
    wrapped |= scan.scan_chunk(state, values, n, part.ends_array(first + n));
    part.write(first, n);
  });
  return wrapped;
}

npy_header open_array(const std::string& path, std::optional<input_file>& in) {
  namespace fs = std::filesystem;
  if (path == "-" || (fs::exists(path) && !fs::is_regular_file(path))) {
    fail(path, "the input must be a file, for each rank to read its own part");
  }
  npy_header header = read_npy_header(in.emplace(path));
  if (header.fortran_order) {
    fail(path, "the rows of an array in Fortran order are scattered; use `upsweep scan`");
  }
  return header;
}

}  // namespace

void run_file_scan(mpi::communicator& world, const scan_options& options) {
  std::optional<input_file> in;
  npy_header header;
  scan_types types;
  file_format format = file_format::npy;
  std::function<bool(file_part&)> run;
  on_all_ranks(world, [&] {
    check_environment(options);
    format = requested_format(options.format, options.output).value_or(format);
    header = open_array(options.input, in);
    with_typed_scan(options, header.type, header.count(), [&](const auto& scan) {
      types = scan.types;
      run = [scan, &world](file_part& part) { return scan_file_part(scan, world, part); };
    });
    if (world.rank() == 0) {
      report_change_of_type(*in, file_format::npy, header.type, options.output, format,
                            types.result);
    }
  });
  std::string on_rank_0 = format_npy_header(header);
  mpi::broadcast_text(world.native(), on_rank_0, 0);
  on_all_ranks(world, [&] {
    if (on_rank_0 != format_npy_header(header))
      fail(options.input, "not the file that rank 0 sees");
  });
  if (world.rank() == 0 && header.shape.size() > 1) {
    tell(options.input + ": shape " + format_shape(header.shape) + " is flattened row by row");
  }

  file_part part(world, options, *in, header, types, format);
  std::array wrapped{0};
  on_all_ranks(world, [&] { wrapped[0] = run(part) ? 1 : 0; });
  part.commit();
  world.reduce(wrapped, wrapped, bit_or{});
  if (world.rank() == 0 && wrapped[0] != 0) warn_of_overflow(options.input, options, types.result);
}

}  // namespace upsweep::cli
