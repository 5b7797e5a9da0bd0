// A typed_scan of each group of a table's rows, a block at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <upsweep/detail/scan/groups/scanner.hpp>

#include "cli/scan/typed_scan.hpp"
#include "cli/text/keys.hpp"

namespace upsweep::cli {

template <class W, class Op>
class grouped_scan {
  using typed = typed_scan<W, Op>;
  using output = typename typed::output;

 public:
  /// Borrows both.
  grouped_scan(const typed& scan, text_keys& keys)
      : scan_(scan), keys_(keys), scanner_(Op{}, scan.init()) {}

  /// Scans the `count` values that come after `done` others. Returns whether a result has wrapped.
  bool scan_chunk(const block& values, std::size_t count, std::uint64_t done) {
    const scan_options& options = scan_.options;
    ids_.resize(count);
    keys_.read(options.reverse ? scan_.length - done - count : done, count, ids_.data());
    if (options.reverse) std::ranges::reverse(ids_);
    const auto* x = static_cast<const W*>(values.x());
    auto* y = static_cast<output*>(values.y());
    scanner_.scan(options.limit, keys_.groups(), ids_.data(), x, y, count, options.exclusive);

    if constexpr (detail::locates<Op, typename typed::partial>) {
      for (std::size_t i = 0; options.reverse && i < count; ++i) {
        if (y[i] >= 0) y[i] = static_cast<output>(keys_.rows_of(ids_[i])) - 1 - y[i];
      }
    }
    if constexpr (typed::can_overflow) return any_wraps(x, y, count);
    return false;
  }

 private:
  struct row {
    W value;
    output result;
  };

  /// Checks the step to each result from the one before it in its group.
  bool any_wraps(const W* x, const output* y, std::size_t count) {
    constexpr output identity = traits_of<Op, output>::identity();
    latest_.resize(keys_.groups(), {identity, identity});
    bool wrapped = false;
    for (std::size_t i = 0; i < count; ++i) {
      row& before = latest_[ids_[i]];
      wrapped |=
          scan_.any_wraps(&before.result, scan_.options.exclusive ? &before.value : x + i, 1);
      before = {x[i], y[i]};
    }
    return wrapped;
  }

  const typed& scan_;
  text_keys& keys_;
  detail::group_scanner<typename typed::partial, Op, W> scanner_;
  std::vector<std::uint32_t> ids_;
  std::vector<row> latest_;
};

}  // namespace upsweep::cli
