#include "cli/scan/pass.hpp"

#include <algorithm>

#include "cli/scan/convert.hpp"

namespace upsweep::cli {

void scan_blocks(source& from, lanes shape, bool reverse, kernel& op, block_consumer consume) {
  if (shape.count() == 0) return;
  const std::uint64_t slab = shape.length * shape.inner;
  const std::uint64_t slabs = std::clamp<std::uint64_t>(block_elements / slab, 1, shape.outer);
  const std::uint64_t bytes = (is_chunked(shape) ? block_elements : slabs * slab) * op.working.size;
  const auto storage = allocate_for(from.name(), op.may_overflow ? 2 * bytes : bytes);
  std::byte* x = storage.get();
  std::byte* y = op.may_overflow ? x + bytes : x;

  // Reversing a whole block reverses each lane in it, and only moves the lanes about.
  const auto process = [&](std::uint64_t first, std::size_t count, auto scan) {
    from.read(first, count, x);
    widen(from.header().type, op.working, x, count);
    if (reverse) reverse_elements(op.working, x, count);
    scan();
    if (reverse) reverse_elements(op.working, y, count);
    consume(first, count, y);
  };

  for (std::uint64_t outer = 0; outer < shape.outer; outer += slabs) {
    if (is_chunked(shape)) {
      for (std::uint64_t done = 0; done < slab; done += block_elements) {
        const std::uint64_t count = std::min(block_elements, slab - done);
        process(outer * slab + (reverse ? slab - done - count : done), count,
                [&] { op.scan_chunk(x, y, count, done == 0); });
      }
    } else {
      const lanes block{std::min(slabs, shape.outer - outer), shape.length, shape.inner};
      process(outer * slab, block.count(), [&] { op.scan_lanes(x, y, block); });
    }
  }
}

}  // namespace upsweep::cli
