// A network's measures, and the proof that it is a scan.
#include <algorithm>

#include "networks/trace.hpp"

namespace upsweep {
namespace {

// Inputs [first, end) in order. No later step can undo a gap, repeat or swap, so a wire with one
// need only remember where it arose.
struct input_run {
  std::size_t first = 0;
  std::size_t end = 0;
  std::size_t spoiled_in = network::absent;
  std::size_t spoiled_on = 0;

  [[nodiscard]] bool spoiled() const { return spoiled_in != network::absent; }

  [[nodiscard]] std::string text() const {
    if (spoiled()) {
      return "inputs that are not consecutive and in order, first joined in level " +
             std::to_string(spoiled_in) + " on wire " + std::to_string(spoiled_on);
    }
    if (first == end) return "nothing";
    return "inputs " + std::to_string(first) + ".." + std::to_string(end - 1);
  }
};

}  // namespace

network_verdict check(const network& net) {
  std::vector<input_run> runs(net.wires());
  for (std::size_t i = 0; i < net.size(); ++i) runs[i] = {i, i + 1};
  for (std::size_t level = 0; level < net.levels(); ++level) {
    networks::fold_level(net, level, runs, [&](const network::step& s) -> input_run {
      const input_run& left = runs[s.left];
      const input_run& right = runs[s.right];
      if (left.spoiled() || right.spoiled()) return left.spoiled() ? left : right;
      if (left.end != right.first) return {0, 0, level, s.wire};
      return {left.first, right.end};
    });
  }
  for (std::size_t i = 0; i < net.size(); ++i) {
    if (runs[i].first != 0 || runs[i].end != i + 1) {
      return {"output " + std::to_string(i) + " should hold " + input_run{0, i + 1}.text() +
              ", but holds " + runs[i].text()};
    }
  }
  return {};
}

std::size_t network::depth() const {
  std::vector<std::size_t> depths(wires());
  for (std::size_t level = 0; level < levels(); ++level) {
    networks::fold_level(*this, level, depths, [&](const step& s) {
      return std::max(depths[s.left], depths[s.right]) + 1;
    });
  }
  depths.resize(size());
  return depths.empty() ? 0 : std::ranges::max(depths);
}

std::size_t network::operations() const {
  std::size_t count = 0;
  for (std::size_t level = 0; level < levels(); ++level) {
    for_each_step(level, [&](const step& s) { count += s.combines() ? 1 : 0; });
  }
  return count;
}

std::size_t network::fan_out() const {
  std::size_t most = size() == 0 ? 0 : 1;
  std::vector<std::size_t> takers(wires(), 1);  // a wire that no step writes takes its own value
  for (std::size_t level = 0; level < levels(); ++level) {
    for_each_step(level, [&](const step& s) { takers[s.wire] = 0; });
    for_each_step(level, [&](const step& s) {
      if (s.left != absent) most = std::max(most, ++takers[s.left]);
      if (s.right != absent && s.right != s.left) most = std::max(most, ++takers[s.right]);
    });
    for_each_step(level, [&](const step& s) {
      for (const std::size_t wire : {s.wire, s.left, s.right}) {
        if (wire != absent) takers[wire] = 1;
      }
    });
  }
  return most;
}

}  // namespace upsweep
