// Looking steps up in a rule, and the rule for a network that a user lists step by step.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "networks/rule.hpp"

namespace upsweep {
namespace networks {
namespace {

class listed final : public rule {
 public:
  listed(std::size_t inputs, std::vector<std::vector<step>> levels, std::size_t scratch)
      : rule(inputs), wires_(inputs + scratch), levels_(std::move(levels)) {
    if (scratch >= absent - n) throw std::invalid_argument("upsweep: a network has too many wires");
    std::vector<bool> present(n, true);
    present.resize(wires_);
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      std::vector<step>& steps = levels_[level];
      std::ranges::sort(steps, {}, &step::wire);
      validate(level);
      // Which wires are absent does not depend on the data, so it is settled here, once.
      for (step& s : steps) {
        if (s.left != absent && !present[s.left]) s.left = absent;
        if (s.right != absent && !present[s.right]) s.right = absent;
      }
      for (const step& s : steps) present[s.wire] = s.left != absent || s.right != absent;
    }
  }

  std::size_t wires() const override { return wires_; }
  std::size_t levels() const override { return levels_.size(); }
  std::size_t step_count(std::size_t level) const override { return levels_[level].size(); }
  step step_at(std::size_t level, std::size_t k) const override { return levels_[level][k]; }
  bool needs_buffer(std::size_t) const override { return true; }
  bool only_extends() const override { return false; }

 private:
  void validate(std::size_t level) const {
    const auto refuse = [&](const char* verb, std::size_t wire, const std::string& rest) {
      throw std::invalid_argument("upsweep: level " + std::to_string(level) + " of the network " +
                                  verb + " wire " + std::to_string(wire) + rest);
    };
    const auto limit = [&] { return ", but there are " + std::to_string(wires_) + " wires"; };
    std::size_t previous = absent;
    for (const step& s : levels_[level]) {
      if (s.wire >= wires_) refuse("writes", s.wire, limit());
      if (s.wire == previous) refuse("writes", s.wire, " twice");
      for (const std::size_t input : {s.left, s.right}) {
        if (input != absent && input >= wires_) refuse("reads", input, limit());
      }
      previous = s.wire;
    }
  }

  std::size_t wires_;
  std::vector<std::vector<step>> levels_;
};

// The first step of `level` whose `field`, which must never fall, is at least `wire`.
std::size_t first_step_from(const rule& net, std::size_t level, std::size_t step::*field,
                            std::size_t wire) {
  std::size_t low = 0;
  for (std::size_t high = net.step_count(level); low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (net.step_at(level, middle).*field < wire) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace
}  // namespace networks

network::network(std::string name, std::size_t n, std::vector<std::vector<step>> levels,
                 std::size_t scratch)
    : name_(std::move(name)),
      size_(n),
      rule_(std::make_shared<networks::listed>(n, std::move(levels), scratch)) {}

const networks::rule& network::rule_for(std::size_t level) const {
  if (level >= levels()) {
    throw std::out_of_range("upsweep: no level " + std::to_string(level) + " in a network of " +
                            std::to_string(levels()) + " levels");
  }
  return *rule_;
}

std::size_t network::wires() const { return rule_->wires(); }
std::size_t network::levels() const { return rule_->levels(); }
network::sweep network::sweep_of(std::size_t level) const {
  return rule_for(level).sweep_of(level);
}
bool network::needs_buffer(std::size_t level) const { return rule_for(level).needs_buffer(level); }

std::size_t network::step_count(std::size_t level) const {
  return rule_for(level).step_count(level);
}

network::step network::step_at(std::size_t level, std::size_t k) const {
  return rule_->step_at(level, k);
}

std::vector<network::step> network::steps(std::size_t level) const {
  std::vector<step> all(step_count(level));
  steps(level, 0, all);
  return all;
}

void network::steps(std::size_t level, std::size_t first, std::span<step> out) const {
  const std::size_t count = step_count(level);
  if (first > count || out.size() > count - first) {
    throw std::out_of_range("upsweep: level " + std::to_string(level) + " has only " +
                            std::to_string(count) + " steps");
  }
  for (step& s : out) s = step_at(level, first++);
}

std::optional<network::step> network::step_on(std::size_t level, std::size_t wire) const {
  const std::size_t k = networks::first_step_from(rule_for(level), level, &step::wire, wire);
  if (k == step_count(level) || step_at(level, k).wire != wire) return std::nullopt;
  return step_at(level, k);
}

std::vector<std::size_t> network::readers(std::size_t level, std::size_t wire) const {
  const bool sorted = rule_for(level).only_extends();
  std::vector<std::size_t> found;
  if (wire >= wires()) return found;
  std::size_t k = sorted ? networks::first_step_from(*rule_, level, &step::left, wire) : 0;
  for (const std::size_t count = step_count(level); k < count; ++k) {
    const step s = step_at(level, k);
    if (sorted && s.left != wire) break;
    if (s.wire != wire && (s.left == wire || s.right == wire)) found.push_back(s.wire);
  }
  return found;
}

}  // namespace upsweep
