// A block of an array in memory, on its way from a file through a scan to a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <upsweep/detail/parallel/function_ref.hpp>

#include "cli/io/dtype.hpp"

namespace upsweep::cli {

/// Elements to a block: enough to share among threads, and few enough to stay in the last-level
/// cache between reading and writing.
inline constexpr std::uint64_t block_elements = 1 << 20;

/// A dense three-dimensional array, in C order, to be scanned along its middle axis.
struct slices {
  std::uint64_t outer = 1;
  std::uint64_t length = 0;
  std::uint64_t inner = 1;

  [[nodiscard]] std::uint64_t count() const { return outer * length * inner; }
};

/// The types that values pass through, in this machine's byte order.
struct scan_types {
  dtype input, working, output, result;
  bool may_overflow = false;  ///< so each step is checked, which needs the input to be kept
};

/// Gives, or takes, the `count` elements from index `first` on in a file.
using block_access =
    detail::function_ref<void(std::uint64_t first, std::size_t count, void* values)>;

/// Holds values in the order of the scan, which for a `reverse` one is not the file's.
class block {
 public:
  /// Has room for `capacity` elements. Messages name `subject`.
  block(const std::string& subject, const scan_types& types, std::uint64_t capacity, bool reverse);

  /// Fills x() with `count` elements of the input type, from index `first` on in the file.
  void load(std::uint64_t first, std::size_t count, block_access read);

  /// Hands over y() in the result's type, as those same elements.
  void store(std::uint64_t first, std::size_t count, block_access write);

  /// Of the working type.
  [[nodiscard]] void* x() const { return x_.get(); }
  /// Of the output type. It is x() where the scan can run in place.
  [[nodiscard]] void* y() const { return y_; }

 private:
  scan_types types_;
  bool reverse_;
  std::unique_ptr<std::byte[]> x_, staging_;
  std::byte* y_;
};

/// Uninitialised storage for work on `subject`. Refuses at once, not by swapping or being killed,
/// if `bytes` is more than the machine's memory.
std::unique_ptr<std::byte[]> allocate_for(const std::string& subject, std::uint64_t bytes);

}  // namespace upsweep::cli
