#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

#include <upsweep/collectives/placement.hpp>

namespace upsweep::collectives {

placement::placement(std::span<const int> labels) : in_node_order_(labels.size()), starts_(1) {
  if (labels.empty()) throw std::invalid_argument("upsweep: a placement needs a rank");
  std::unordered_map<int, int> numbers;
  for (const int label : labels) {
    const auto [entry, is_new] = numbers.try_emplace(label, nodes());
    if (is_new) starts_.push_back(0);
    node_of_.push_back(entry->second);
    ++starts_[entry->second + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<int> next = starts_;
  for (int rank = 0; rank < ranks(); ++rank) in_node_order_[next[node_of_[rank]]++] = rank;
  by_slot_ = std::ranges::is_sorted(node_of_);
}

placement placement::on_one_node(int ranks) {
  return placement(std::vector<int>(std::max(0, ranks)));
}

}  // namespace upsweep::collectives
