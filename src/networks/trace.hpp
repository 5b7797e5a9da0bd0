// Runs a network on labels in place of data: the basis of its measures, check and drawings.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "networks/rule.hpp"

namespace upsweep::networks {

/// Replaces the label of each wire that `level` writes with `label(step)`, which sees the old ones.
template <class Label, class Make>
void trace_level(const network& net, std::size_t level, std::vector<Label>& labels, Make label) {
  if (!net.needs_buffer(level)) {
    net.for_each_step(level, [&](const step& s) { labels[s.wire] = label(s); });
    return;
  }
  std::vector<Label> made;
  made.reserve(net.step_count(level));
  net.for_each_step(level, [&](const step& s) { made.push_back(label(s)); });
  auto next = made.begin();
  net.for_each_step(level, [&](const step& s) { labels[s.wire] = std::move(*next++); });
}

/// The same, where a step that combines gives `combine(step)`, a copy copies, and absent is
/// Label{}.
template <class Label, class Combine>
void fold_level(const network& net, std::size_t level, std::vector<Label>& labels,
                Combine combine) {
  trace_level(net, level, labels, [&](const step& s) -> Label {
    if (s.combines()) return combine(s);
    return s.left != absent ? labels[s.left] : s.right != absent ? labels[s.right] : Label{};
  });
}

}  // namespace upsweep::networks
