// How the kernels learn each row's group: as dense codes, a batch of rows at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::tables {

/// The code of a row whose key is missing. Such a row's result is missing.
inline constexpr std::uint32_t no_group = 0;

/// A batch's codes, values and results fit a 512 KiB level 2 cache together.
inline constexpr std::size_t batch_rows = 16384;

/// The codes of rows [first, first + size), in the rows' order.
struct batch {
  std::size_t first;
  std::size_t size;
  const std::uint32_t* codes;
  std::size_t code_count;  // above every code so far, `no_group` included; it never falls
};

/// Keys are numbered as they are met, so their number is known only at the end.
class grouping {
 public:
  [[nodiscard]] virtual std::size_t size() const = 0;

  /// Calls `consume` on this thread, on batches of at most `batch_rows` that cover the rows, from
  /// the first batch, or with `reverse` from the last. Meanwhile other threads encode later
  /// batches, and get the result's pages. There is an interruption point before each batch.
  virtual void for_each_batch(bool reverse, threads limit,
                              detail::function_ref<void(const batch&)> consume) = 0;

 protected:
  ~grouping() = default;
};

}  // namespace upsweep::tables
