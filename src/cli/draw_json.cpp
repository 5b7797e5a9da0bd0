// A network as JSON, with null for whatever is absent.
#include <nlohmann/json.hpp>

#include "cli/draw_figure.hpp"

namespace upsweep::cli {

std::string draw_json(const figure& fig) {
  using json = nlohmann::ordered_json;
  const network& net = fig.net;
  const auto operand = [](std::size_t wire) {
    return wire == network::absent ? json() : json(wire);
  };
  const auto value = [&](std::size_t levels, std::size_t wire) {
    return fig.value(levels, wire) ? json(*fig.value(levels, wire)) : json();
  };

  json root;
  root["name"] = net.name();
  root["size"] = net.size();
  root["wires"] = net.wires();
  root["depth"] = net.depth();
  root["operations"] = net.operations();
  root["fan_out"] = net.fan_out();
  for (std::size_t i = 0; fig.shows_values && i < net.size(); ++i) {
    root["inputs"].push_back(value(0, i));
    root["outputs"].push_back(value(net.levels(), i));
  }
  json& levels = root["levels"] = json::array();
  for (std::size_t level = 0; level < net.levels(); ++level) {
    json& entry = levels.emplace_back();
    const std::string pass = sweep_name(net.sweep_of(level));
    entry["sweep"] = pass.empty() ? json() : json(pass);
    for (const network::step& s : net.steps(level)) {
      json& step = entry["steps"].emplace_back();
      step["wire"] = s.wire;
      step["left"] = operand(s.left);
      step["right"] = operand(s.right);
      if (fig.shows_values) step["value"] = value(level + 1, s.wire);
    }
  }
  return root.dump() + "\n";
}

}  // namespace upsweep::cli
