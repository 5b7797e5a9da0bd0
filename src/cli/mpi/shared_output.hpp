// A file that all ranks write, and that appears whole or not at all.
#pragma once

#include <optional>
#include <string>

#include <upsweep/mpi/communicator.hpp>

#include "cli/io/output_file.hpp"

namespace upsweep::cli {

/// The constructor and commit() are collective, and throw reported_failure.
class shared_output {
 public:
  shared_output(mpi::communicator& world, const std::string& path);

  /// The folder that holds the output.
  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// This rank's way into the file.
  descriptor& part() { return part_; }

  void commit();

 private:
  mpi::communicator& world_;
  std::optional<output_file> whole_;  // on rank 0
  std::string folder_;
  descriptor part_;
  bool replaces_ = false;
};

}  // namespace upsweep::cli
