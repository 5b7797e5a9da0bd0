// `upsweep draw`.
#pragma once

#include <string>
#include <vector>

namespace upsweep::cli {

/// The arguments as typed. An empty string is one that was left out.
struct draw_options {
  std::string name;
  std::string size;
  std::string output = "-";
  std::string format;
  bool shows_values = false;
  std::vector<std::string> values;
};

/// Draws a network, or lists them all if none is named.
void run_draw(const draw_options& options);

}  // namespace upsweep::cli
