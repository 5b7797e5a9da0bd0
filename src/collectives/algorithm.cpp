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

template <class Entry>
std::size_t index_by_name(std::span<const Entry> entries, std::string_view name,
                          const std::string& what) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].name == name) return i;
  }
  std::string text = "upsweep: there is no " + what + " named '" + std::string(name) + "'";
  for (const Entry& entry : entries) {
    text.append(&entry == entries.data() ? "; choose from " : ", ").append(entry.name);
  }
  throw std::invalid_argument(text);
}

}  // namespace

std::string_view name_of(collective kind) { return tables[static_cast<int>(kind)].name; }

collective find_collective(std::string_view name) {
  return all_collectives[index_by_name<named_table>(tables, name, "collective")];
}

std::span<const algorithm> algorithms(collective kind) {
  return tables[static_cast<int>(kind)].methods;
}

const algorithm& find_algorithm(collective kind, std::string_view name) {
  const auto methods = algorithms(kind);
  return methods[index_by_name(methods, name, std::string(name_of(kind)) + " algorithm")];
}

}  // namespace upsweep::collectives
