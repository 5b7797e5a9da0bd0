#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>

#include <upsweep/collectives/algorithm.hpp>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

struct named_table {
  std::string_view name;
  const std::span<const algorithm>& methods;
};

// In the order of the enumerators.
constexpr named_table tables[all_collectives.size()] = {
    {"barrier", barrier_algorithms},
    {"broadcast", broadcast_algorithms},
    {"reduce", reduce_algorithms},
    {"allreduce", allreduce_algorithms},
    {"allgather", allgather_algorithms},
    {"alltoall", alltoall_algorithms},
    {"scatter", scatter_algorithms},
    {"gather", gather_algorithms},
    {"reduce_scatter", reduce_scatter_algorithms},
    {"scan", scan_algorithms},
    {"exclusive_scan", exclusive_scan_algorithms},
};

template <class Entries, class Name>
std::size_t index_by_name(const Entries& entries, Name name_of_entry, std::string_view name,
                          const std::string& what) {
  const auto found = std::ranges::find(entries, name, name_of_entry);
  if (found != std::end(entries)) return found - std::begin(entries);
  std::string text = "upsweep: there is no " + what + " named '" + std::string(name) + "'";
  for (const auto& entry : entries) {
    text.append(&entry == std::data(entries) ? "; choose from " : ", ");
    text.append(std::invoke(name_of_entry, entry));
  }
  throw std::invalid_argument(text);
}

}  // namespace

std::string_view name_of(collective kind) { return tables[static_cast<int>(kind)].name; }

collective find_collective(std::string_view name) {
  return all_collectives[index_by_name(tables, &named_table::name, name, "collective")];
}

std::span<const algorithm> algorithms(collective kind) {
  return tables[static_cast<int>(kind)].methods;
}

std::vector<const algorithm*> all_algorithms(collective kind) {
  std::vector<const algorithm*> all;
  for (const auto list : {algorithms(kind), node_algorithms(kind)}) {
    for (const algorithm& method : list) all.push_back(&method);
  }
  return all;
}

const algorithm& find_algorithm(collective kind, std::string_view name) {
  const auto methods = all_algorithms(kind);
  return *methods[index_by_name(methods, &algorithm::name, name,
                                std::string(name_of(kind)) + " algorithm")];
}

}  // namespace upsweep::collectives
