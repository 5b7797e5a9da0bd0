// A collective call as every way of running it sees it.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/detail/memory/overlap.hpp>

namespace upsweep::mpi {

using collectives::collective;

inline constexpr collectives::combiner no_operator{};

/// An array with gaps, which is read and written in its packed form, a piece at a time. Where there
/// is an operator, the pieces are whole elements.
struct packed_array {
  virtual void read(std::byte* to, std::size_t at, std::size_t bytes) const = 0;
  virtual void write(std::size_t at, const std::byte* from, std::size_t bytes) const = 0;

 protected:
  ~packed_array() = default;
};

/// A call whose sizes are known to be good. The arrays are as for mpi::call, in place or not.
struct job {
  collective kind = collective::barrier;
  const std::byte* in = nullptr;
  std::byte* out = nullptr;
  /// Of one block.
  std::size_t bytes = 0;
  int root = 0;
  /// Read only by the collectives that combine.
  const collectives::combiner* op = &no_operator;
  /// In place of `in` and `out`, only where route::packs_in_pieces(). A broadcast's root has the
  /// first. A rank that has it may have no output at all.
  const packed_array *packed_in = nullptr, *packed_out = nullptr;

  /// Data that is only moved has elements of one byte, so that ranks may give it different types.
  [[nodiscard]] const collectives::combiner& combiner() const {
    return has_operator(kind) ? *op : no_operator;
  }
  [[nodiscard]] std::size_t unit() const { return combiner().element_bytes; }
};

/// How many ranks, from the first, a rank's result of a reduction or a scan covers.
constexpr int ranks_covered(const job& work, int rank, int size) {
  if (is_scan(work.kind)) return work.kind == collective::scan ? rank + 1 : rank;
  return work.kind == collective::reduce && rank != work.root ? 0 : size;
}

[[noreturn, gnu::noinline]] inline void refuse_call(collective kind, const std::string& why) {
  throw std::invalid_argument("upsweep: " + std::string(name_of(kind)) + ": " + why);
}

inline void require_root_and_elements(collective kind, int root, int ranks,
                                      std::size_t element_bytes, std::size_t bytes) {
  if (root < 0 || root >= ranks) {
    refuse_call(kind, "the root is " + std::to_string(root) + ", but the ranks are 0 to " +
                          std::to_string(ranks - 1));
  }
  if (element_bytes == 0 || bytes % element_bytes != 0) {
    refuse_call(kind, "the arrays are not made of whole elements");
  }
}

[[noreturn, gnu::noinline]] inline void refuse_overlap(collective kind) {
  using enum collective;
  if (kind == gather || kind == allgather) {
    refuse_call(kind, "the input overlaps the output, but is not this rank's block of it");
  }
  refuse_call(kind, kind == scatter
                        ? "the output overlaps the input, but is not this rank's block of it"
                        : "the arrays overlap, but start at different places");
}

/// Whether a call works in place. Throws std::invalid_argument for any other overlap.
[[gnu::always_inline]] inline bool is_in_place(const job& work, collectives::block_counts blocks,
                                               int rank) {
  using enum collective;
  const std::size_t n = work.bytes;
  const auto in = detail::byte_range_of(work.in, blocks.in * n);
  const auto out = detail::byte_range_of(work.out, blocks.out * n);
  if (apart(in, out)) return false;
  const std::size_t in_block = work.kind == scatter ? rank : 0;
  const std::size_t out_block = work.kind == gather || work.kind == allgather ? rank : 0;
  if (in.first + in_block * n != out.first + out_block * n) refuse_overlap(work.kind);
  return true;
}

}  // namespace upsweep::mpi
