// `upsweep-mpi composite`: lays PNG files over each other.
#pragma once

#include <string>
#include <vector>

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::cli {

struct composite_options {
  std::vector<std::string> layers;  // the nearest first
  std::string output;
  std::string background;  // RRGGBB or RRGGBBAA, or empty
  std::string schedule = "auto";
};

void run_composite(mpi::communicator& world, const composite_options& options);

}  // namespace upsweep::cli
