// An operator and a type chosen at run time, bound to the library's scans.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "cli/io/dtype.hpp"
#include "cli/scan/command.hpp"

namespace upsweep::cli {

/// A dense three-dimensional array, in C order, to be scanned along its middle axis.
struct lanes {
  std::uint64_t outer = 1;
  std::uint64_t length = 0;
  std::uint64_t inner = 1;

  [[nodiscard]] std::uint64_t count() const { return outer * length * inner; }
};

/// Arrays hold the `working` type, and `y` may be `x` unless `may_overflow`.
class kernel {
 public:
  virtual ~kernel() = default;

  /// Scans the next `count` values of one long lane, or its first if `restart`.
  virtual void scan_chunk(const void* x, void* y, std::size_t count, bool restart) = 0;

  /// Scans whole lanes.
  virtual void scan_lanes(const void* x, void* y, lanes shape) = 0;

  dtype working;
  dtype result;
  bool may_overflow = false;
  bool overflowed = false;  ///< some integer result so far has wrapped
};

/// The kernel for lanes of `length` values of `input`. Throws if the operator does not take them.
std::unique_ptr<kernel> make_kernel(const scan_options& options, dtype input, std::uint64_t length);

}  // namespace upsweep::cli
