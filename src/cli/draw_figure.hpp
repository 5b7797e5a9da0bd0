// A network made ready to draw, and the three ways of writing it out.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <upsweep/networks/network.hpp>

namespace upsweep::cli {

class figure {
 public:
  /// Sums `inputs` through the network; with none, the figure shows no numbers.
  figure(const network& drawn, const std::vector<double>& inputs);

  const network& net;
  const bool shows_values;

  /// A scratch wire is drawn just left of the input with the same number.
  [[nodiscard]] std::size_t column(std::size_t wire) const;
  [[nodiscard]] bool is_scratch(std::size_t wire) const { return wire >= net.size(); }

  /// What `wire` holds after `levels` levels; nothing if it is absent.
  [[nodiscard]] std::optional<double> value(std::size_t levels, std::size_t wire) const {
    return values_[levels][wire];
  }
  /// That value as text; empty if there is none or the figure shows none.
  [[nodiscard]] std::string label(std::size_t levels, std::size_t wire) const;
  [[nodiscard]] std::size_t longest_label() const;

  /// The name, size and measures, in a line.
  [[nodiscard]] std::string caption() const;

 private:
  std::vector<std::vector<std::optional<double>>> values_;
};

/// "up", "down", or empty.
std::string sweep_name(network::sweep pass);

std::string draw_svg(const figure& fig);
std::string draw_text(const figure& fig);
std::string draw_json(const figure& fig);

}  // namespace upsweep::cli
