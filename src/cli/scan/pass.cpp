#include "cli/scan/pass.hpp"

#include <algorithm>
#include <vector>

#include <upsweep/detail/scan/axis_kernels.hpp>

#include "cli/scan/grouped_scan.hpp"
#include "cli/scan/typed_scan.hpp"

namespace upsweep::cli {
namespace {

/// Scans a block that holds whole slices, or the part of one that comes after `done` values.
using block_scan = detail::function_ref<bool(const block&, slices held, std::uint64_t done)>;

// Reversing a whole block reverses each slice in it, and only moves the slices about.
bool scan_blocks(source& from, slices shape, const scan_types& types, bool reverse, block_scan scan,
                 block_access write) {
  if (shape.count() == 0) return false;
  const std::uint64_t slab = shape.length * shape.inner;
  const std::uint64_t slabs = std::clamp<std::uint64_t>(block_elements / slab, 1, shape.outer);
  const std::uint64_t most = is_chunked(shape) ? block_elements : shape.length;
  block values(from.name(), types, slabs * most * shape.inner, reverse);
  const auto read = [&](std::uint64_t first, std::size_t n, void* to) { from.read(first, n, to); };
  bool wrapped = false;
  for (std::uint64_t outer = 0; outer < shape.outer; outer += slabs) {
    for (std::uint64_t done = 0; done < shape.length; done += most) {
      const slices held{std::min(slabs, shape.outer - outer), std::min(most, shape.length - done),
                        shape.inner};
      const std::uint64_t first =
          outer * slab + (reverse ? shape.length - done - held.length : done);
      values.load(first, held.count(), read);
      wrapped |= scan(values, held, done);
      values.store(first, held.count(), write);
    }
  }
  return wrapped;
}

template <class W, class Op>
bool run_pass(const typed_scan<W, Op>& scan, source& from, slices shape, block_access write) {
  using typed = typed_scan<W, Op>;
  const scan_options& options = scan.options;
  if constexpr (detail::one_of<W, std::int64_t, std::uint64_t, double>) {  // the types of text
    if (from.keys() != nullptr) {
      grouped_scan groups(scan, *from.keys());
      const auto scan_block = [&](const block& values, slices held, std::uint64_t done) {
        return groups.scan_chunk(values, held.length, done);
      };
      return scan_blocks(from, shape, scan.types, options.reverse, scan_block, write);
    }
  }
  auto state = typed::backend::start(Op{}, scan.init());
  const auto scan_block = [&](const block& values, slices held, std::uint64_t done) {
    if (held.length < shape.length) {
      if (done == 0) state = typed::backend::start(Op{}, scan.init());
      return scan.scan_chunk(state, values, held.length, done + held.length == shape.length);
    }
    const std::vector<std::size_t> lengths{held.outer, held.length, held.inner};
    const strided x(static_cast<const W*>(values.x()), lengths);
    const strided y(static_cast<typename typed::output*>(values.y()), lengths);
    detail::scan_axis(options.limit, x, y, axis(1), Op{}, scan.init(), options.exclusive);
    return scan.finish(x.data(), y.data(), held);
  };
  return scan_blocks(from, shape, scan.types, options.reverse, scan_block, write);
}

}  // namespace

scan_pass plan_pass(source& from, slices shape, const scan_options& options) {
  scan_pass pass;
  with_typed_scan(options, from.header().type, shape.length, [&](const auto& scan) {
    pass.types = scan.types;
    pass.run = [scan, &from, shape](block_access write) {
      return run_pass(scan, from, shape, write);
    };
  });
  return pass;
}

}  // namespace upsweep::cli
