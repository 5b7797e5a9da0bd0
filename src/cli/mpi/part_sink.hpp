// Writes one rank's part of a result into a file of any format, which appears whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <upsweep/mpi/communicator.hpp>

#include "cli/io/format.hpp"
#include "cli/io/npy.hpp"
#include "cli/io/output_file.hpp"

namespace upsweep::cli {

/// The constructor and commit() are collective, and throw reported_failure. Text waits in a scratch
/// file, since where it goes depends on the length of the other ranks' text.
class part_sink {
 public:
  /// The parts lie in the order of the ranks, or the opposite one if `reversed`.
  part_sink(mpi::communicator& world, const std::string& path, file_format format,
            const npy_header& header, bool reversed);

  /// Takes `count` results, from index `first` on. The calls of one rank must together cover one
  /// unbroken range of the array.
  void write(std::uint64_t first, std::size_t count, const void* values);

  void commit();

 private:
  void place_text();

  struct text_block {
    std::uint64_t offset;  // in waiting_
    std::uint64_t bytes;
  };

  mpi::communicator& world_;
  std::optional<output_file> whole_;  // on rank 0
  descriptor part_;                   // this rank's way into it
  bool replaces_ = false;
  dtype type_;
  bool reversed_;
  std::uint64_t data_offset_ = 0;
  std::optional<descriptor> waiting_;
  std::uint64_t text_bytes_ = 0;
  std::map<std::uint64_t, text_block> blocks_;  // by their first index
};

}  // namespace upsweep::cli
