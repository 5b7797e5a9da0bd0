#include "cli/mpi/scan.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include <upsweep/detail/mpi/part_state.hpp>
#include <upsweep/simd/isa.hpp>

#include "cli/io/npy.hpp"
#include "cli/mpi/command.hpp"
#include "cli/mpi/part_sink.hpp"
#include "cli/scan/operators.hpp"
#include "cli/scan/pass.hpp"

namespace upsweep::cli {
namespace {

using block_visitor = detail::function_ref<void(std::uint64_t first, std::size_t count, void*)>;

/// One rank's share of the input and the output. Indices count in the order of the scan.
class file_part {
 public:
  file_part(mpi::communicator& world, const file_scan_options& options, input_file& in,
            const npy_header& header, dtype working, dtype result, file_format format)
      : in_(in),
        out_(world, options.output, format, {result, {header.count()}}, options.reverse),
        stored_(header.type),
        working_(working),
        reverse_(options.reverse),
        total_(header.count()),
        in_start_(in.position()) {
    const std::uint64_t rank = world.rank(), ranks = world.size();
    first_ = total_ / ranks * rank + std::min(rank, total_ % ranks);
    size_ = total_ / ranks + (rank < total_ % ranks ? 1 : 0);
    on_all_ranks(world, [&] { block_.resize(std::min(size_, block_elements) * working.size); });
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool ends_array(std::uint64_t index) const { return first_ + index == total_; }

  /// Calls `visit` on `count` elements from `first` on, a block at a time, in the working type.
  void read(std::uint64_t first, std::uint64_t count, block_visitor visit) {
    for (const std::uint64_t last = first + count; first < last; first += block_elements) {
      const std::size_t n = std::min(block_elements, last - first);
      in_.read_at(in_start_ + in_file(first, n) * stored_.size, block_.data(), n * stored_.size);
      to_native_order(stored_, block_.data(), n);
      widen(stored_.native(), working_, block_.data(), n);
      if (reverse_) reverse_elements(working_, block_.data(), n);
      visit(first, n, block_.data());
    }
  }

  /// Overwrites `values`.
  void write(std::uint64_t first, std::size_t n, void* values) {
    if (reverse_) reverse_elements(working_, values, n);
    out_.write(in_file(first, n), n, values);
  }

  void commit() { out_.commit(); }

 private:
  [[nodiscard]] std::uint64_t in_file(std::uint64_t first, std::size_t n) const {
    return reverse_ ? total_ - (first_ + first) - n : first_ + first;
  }

  input_file& in_;
  part_sink out_;
  dtype stored_, working_;
  bool reverse_;
  std::uint64_t total_, in_start_, first_ = 0, size_ = 0;
  std::vector<std::byte> block_;
};

template <class Op, class T>
bool overflows(T running, const T* x, std::size_t n) {
  bool wrapped = false;
  for (std::size_t i = 0; i < n; ++i) {
    T next;
    wrapped |= std::same_as<Op, plus> ? __builtin_add_overflow(running, x[i], &next)
                                      : __builtin_mul_overflow(running, x[i], &next);
    running = next;
  }
  return wrapped;
}

/// Returns whether an integer result has wrapped on this rank.
template <class T, class Op>
bool scan_file_part(mpi::communicator& world, const file_scan_options& options, file_part& part,
                    dtype result) {
  const auto visit = [&](std::size_t first, std::size_t count, auto f) {
    part.read(first, count,
              [&](std::uint64_t, std::size_t n, void* x) { f(static_cast<const T*>(x), n); });
  };
  const T identity = identity_in<T, Op>(result);
  auto state =
      detail::scan_part<T, Op, decltype(visit)>(options.limit, world, part.size(), visit, {})
          .resume(nullptr, false);
  // The identity is the first result, but no `init`: 0 + -0 is not -0.
  bool starts_array = options.exclusive && !state.last;
  if (starts_array) state.last.emplace(operator_traits<Op, T>::identity());
  bool wrapped = false;
  part.read(0, part.size(), [&](std::uint64_t first, std::size_t n, void* values) {
    T* x = static_cast<T*>(values);
    if constexpr (std::integral<T> && arithmetic<Op>) {
      const std::size_t used = options.exclusive && part.ends_array(first + n) ? n - 1 : n;
      wrapped |= overflows<Op>(state.last ? static_cast<T>(*state.last) : identity, x, used);
    }
    detail::backend_for<T, Op>::scan(options.limit, state, x, x, n, options.exclusive);
    if (std::exchange(starts_array, false)) x[0] = identity;
    part.write(first, n, x);
  });
  return wrapped;
}

npy_header open_array(const std::string& path, std::optional<input_file>& in) {
  namespace fs = std::filesystem;
  if (path == "-" || (fs::exists(path) && !fs::is_regular_file(path))) {
    fail(path, "the input must be a file, for each rank to read its own part");
  }
  npy_header header = read_npy_header(in.emplace(path));
  if (header.fortran_order && std::ranges::count(header.shape, 1) + 1 < std::ssize(header.shape)) {
    fail(path, "the rows of an array in Fortran order are scattered; use `upsweep scan`");
  }
  return header;
}

}  // namespace

void run_file_scan(mpi::communicator& world, const file_scan_options& options) {
  std::optional<input_file> in;
  npy_header header;
  dtype working, result;
  file_format format = file_format::npy;
  decltype(&scan_file_part<float, plus>) scan = nullptr;
  on_all_ranks(world, [&] {
    // Bad settings in the environment are reported first, and whatever the size of the input.
    static_cast<void>(active_isa());
    static_cast<void>(options.limit.count());
    format = requested_format(options.format, options.output).value_or(format);
    header = open_array(options.input, in);
    with_operator(options.op, header.type, [&]<class T, class Op>(T, Op, dtype w, dtype r) {
      scan = scan_file_part<T, Op>;
      working = w;
      result = r;
    });
    if (world.rank() == 0) {
      report_change_of_type(*in, file_format::npy, header.type, options.output, format, result);
    }
  });
  std::string on_rank_0 = format_npy_header(header);
  broadcast_text(world, on_rank_0);
  on_all_ranks(world, [&] {
    if (on_rank_0 != format_npy_header(header))
      fail(options.input, "not the file that rank 0 sees");
  });
  if (world.rank() == 0 && header.shape.size() > 1) {
    tell(options.input + ": shape " + format_shape(header.shape) + " is flattened row by row");
  }

  file_part part(world, options, *in, header, working, result, format);
  std::array wrapped{0};
  on_all_ranks(world, [&] { wrapped[0] = scan(world, options, part, result) ? 1 : 0; });
  part.commit();
  world.reduce(wrapped, wrapped, bit_or{});
  if (world.rank() == 0 && wrapped[0] != 0) {
    tell(options.input + ": warning: the " + options.op + " overflows " + result.name() +
         " and has wrapped around");
  }
}

}  // namespace upsweep::cli
