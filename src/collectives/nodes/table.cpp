// The node-aware algorithms by name.
#include <algorithm>

#include "collectives/nodes/stages.hpp"

namespace upsweep::collectives {
namespace {

template <auto Build, auto... Settings>
void build_on_nodes(const problem& p, schedule& s) {
  if (p.nodes != nullptr) return Build(stages(p, *p.nodes, s), Settings...);
  Build(stages(p, placement::on_one_node(p.size), s), Settings...);
}

cost no_bound(const problem& /*p*/) { return {any_bytes, any_bytes}; }

template <auto Build, auto... Settings>
constexpr algorithm entry(collective kind, std::string_view name,
                          ordering order = ordering::canonical) {
  return {kind, name, build_on_nodes<Build, Settings...>, no_bound, order, false, true};
}

template <auto Build, collective Kind, ordering Order = ordering::canonical>
constexpr algorithm reduction(std::string_view name) {
  return entry<Build, Kind, Order>(Kind, name, Order);
}

// In the order of the collectives.
using enum collective;
constexpr algorithm node_table[] = {
    entry<barrier_by_leaders>(barrier, "leaders"),
    entry<broadcast_by_leaders>(broadcast, "leaders"),
    reduction<reduction_by_leaders, reduce>("leaders"),
    reduction<reduction_by_leaders, reduce, ordering::any>("leaders-commutative"),
    reduction<reduction_by_lanes, reduce>("lanes"),
    reduction<reduction_by_lanes, reduce, ordering::any>("lanes-commutative"),
    reduction<reduction_by_leaders, allreduce>("leaders"),
    reduction<reduction_by_leaders, allreduce, ordering::any>("leaders-commutative"),
    reduction<reduction_by_lanes, allreduce>("lanes"),
    reduction<reduction_by_lanes, allreduce, ordering::any>("lanes-commutative"),
    entry<allgather_by_leaders>(allgather, "leaders"),
    entry<allgather_by_ring_of_leaders>(allgather, "leaders-ring"),
    entry<alltoall_by_lanes>(alltoall, "lanes"),
    entry<scatter_by_leaders>(scatter, "leaders"),
    entry<gather_by_leaders>(gather, "leaders"),
    reduction<reduction_by_lanes, reduce_scatter>("lanes"),
    reduction<reduction_by_lanes, reduce_scatter, ordering::any>("lanes-commutative"),
    entry<scan_by_transposing, scan>(scan, "transpose"),
    entry<scan_by_leaders, scan>(scan, "leaders", ordering::rank_order),
    entry<scan_by_transposing, exclusive_scan>(exclusive_scan, "transpose"),
    entry<scan_by_leaders, exclusive_scan>(exclusive_scan, "leaders", ordering::rank_order),
};
static_assert(std::ranges::is_sorted(node_table, {}, &algorithm::kind));

}  // namespace

std::span<const algorithm> node_algorithms(collective kind) {
  return {std::ranges::lower_bound(node_table, kind, {}, &algorithm::kind),
          std::ranges::upper_bound(node_table, kind, {}, &algorithm::kind)};
}

}  // namespace upsweep::collectives
