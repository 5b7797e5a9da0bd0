// Finds a call's kernel, and shows the package what kernels there are.
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "python/module.hpp"

namespace upsweep::python {

const kernel* find_kernel(std::string_view op, element_type reads,
                          std::optional<element_type> writes) {
  for (const operator_kernels& each : all_kernels()) {
    if (std::ranges::find(each.names, op) == each.names.end()) continue;
    for (const kernel& how : each.kernels[reads.index]) {
      if (how.writes == writes.value_or(how.total)) return &how;
    }
    break;
  }
  return nullptr;
}

const kernel* find_kernel(argument op, const array& x, argument dtype, argument out) {
  const auto input = x.type();
  std::string_view name;
  if (!input || !x.usable() || !op || !nb::try_cast(*op, name)) return nullptr;
  if (x.time_kind() != 0) out.reset();  // array::result() compares their units
  const auto output = dtype ? array::type_named(*dtype) : out ? array::type_of(*out) : std::nullopt;
  if ((dtype || out) && !output) return nullptr;
  return find_kernel(name, *input, output);
}

void bind_operators(nb::module_& core) {
  nb::class_<kernel>(core, "Kernel")
      .def_prop_ro("reads", [](const kernel& k) { return k.reads.name(); })
      .def_prop_ro("writes", [](const kernel& k) { return k.writes.name(); })
      .def_prop_ro("total", [](const kernel& k) { return k.total.name(); })
      .def_prop_ro("identity",
                   [](const kernel& k) { return nb::bytes(k.identity.data(), k.identity.size()); })
      .def_ro("lifts", &kernel::lifts)
      .def_ro("gives_index", &kernel::gives_index)
      .def_ro("slow", &kernel::slow);
  nb::dict operators;
  for (const operator_kernels& each : all_kernels()) {
    nb::list kernels;
    for (const std::vector<kernel>& of_type : each.kernels) {
      for (const kernel& how : of_type) kernels.append(how);
    }
    if (kernels.empty()) continue;
    for (const std::string_view name : each.names) operators[nb::cast(name)] = kernels;
  }
  core.attr("operators") = operators;
}

}  // namespace upsweep::python
