#include "cli/draw_figure.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

#include "cli/io/message.hpp"
#include "networks/trace.hpp"

namespace upsweep::cli {

figure::figure(const network& drawn, const std::vector<double>& inputs)
    : net(drawn), shows_values(!inputs.empty()) {
  std::vector<std::optional<double>> wires(net.wires());
  for (std::size_t i = 0; i < net.size(); ++i) wires[i] = shows_values ? inputs[i] : 0;
  values_.push_back(wires);
  for (std::size_t level = 0; level < net.levels(); ++level) {
    networks::fold_level(net, level, wires,
                         [&](const network::step& s) { return *wires[s.left] + *wires[s.right]; });
    values_.push_back(wires);
  }
}

std::size_t figure::column(std::size_t wire) const {
  if (net.wires() == net.size()) return wire;
  return is_scratch(wire) ? 2 * (wire - net.size()) : 2 * wire + 1;
}

std::string figure::label(std::size_t levels, std::size_t wire) const {
  if (!shows_values || !value(levels, wire)) return "";
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::digits10);  // so that 0.1 + 0.2 reads 0.3
  text << *value(levels, wire);
  return text.str();
}

std::size_t figure::longest_label() const {
  std::size_t longest = 0;
  for (std::size_t levels = 0; levels <= net.levels(); ++levels) {
    for (std::size_t wire = 0; wire < net.wires(); ++wire) {
      longest = std::max(longest, label(levels, wire).size());
    }
  }
  return longest;
}

std::string figure::caption() const {
  return net.name() + ", " + counted(net.size(), "input") + ": depth " +
         std::to_string(net.depth()) + ", " + counted(net.operations(), "operation") +
         ", fan-out " + std::to_string(net.fan_out());
}

std::string sweep_name(network::sweep pass) {
  return pass == network::sweep::up ? "up" : pass == network::sweep::down ? "down" : "";
}

}  // namespace upsweep::cli
