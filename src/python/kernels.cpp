// A kernel for each operator of the catalogue and each number that it takes. Pairs that have the
// same bits share their code, which keeps this file quick to compile.
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <vector>

#include <upsweep/detail/scan/segments/runner.hpp>
#include <upsweep/scan/axis.hpp>

#include "python/kernel.hpp"

namespace upsweep::python {

/// NumPy's bool, in which any byte but 0 is true. Pillow's masks hold 255.
struct truth {
  std::uint8_t byte;
  operator bool() const { return byte != 0; }
};

}  // namespace upsweep::python

template <>
struct upsweep::element_traits<upsweep::python::truth> {
  using compute_type = bool;
};

namespace upsweep::python {
namespace {

using detail::output_t;
using detail::partial_t;

template <class Op, class In, class Out>
void scan_as(threads limit, const array& x, const array& y, axis along) {
  // Describing the slices would cost more than a short scan.
  if constexpr (std::same_as<In, Out> && sizeof(In) >= 4 && detail::compiled_on<Op, In>) {
    if (x.packed() && y.packed()) {
      return upsweep::inclusive_scan(limit, x.span<const In>(), y.span<Out>(), Op{});
    }
  }
  upsweep::inclusive_scan(limit, x.view<const In>(), y.view<Out>(), along, Op{});
}

template <class Op, class In, class Out>
void scan_segments_as(threads limit, const array& x, const detail::segment_table& table,
                      const array& y, bool exclusive) {
  using T = detail::calculation_t<In, Out, Op>;
  const auto in = x.span<const In>();
  const auto out = y.span<Out>();
  detail::checked_size(in, out);
  const T* init = nullptr;
  if constexpr (std::same_as<Op, minimum> && std::same_as<T, std::uint8_t>) {
    static constexpr T yes = 1;  // the identity of bools that are taken as bytes
    if (y.type() == element_of<bool>) init = &yes;
  }
  // With the iterators of a scan along an axis, the two share the code for one long run.
  const auto start = []<class E>(std::span<E> all) {
    if constexpr (detail::compiled_on<Op, T>) {
      return all.data();
    } else {
      return detail::slice_iterator<E>{all.data(), 0, 1};
    }
  };
  const Op op{};
  const detail::segment_runner<T, Op, decltype(start(in)), decltype(start(out)), false> run{
      table, start(in), start(out), op, init, exclusive};
  run(limit);
}

template <class Op, class In, class Out>
void use(kernel& made) {
  made.scan = scan_as<Op, In, Out>;
  if constexpr (sizeof(detail::part_t<In>) <= 8) made.scan_segments = scan_segments_as<Op, In, Out>;
}

/// Op on bools is "and" or "or", and so the minimum or the maximum of their bytes.
template <class Op>
concept idempotent = requires {
  typename std::enable_if_t<Op{}(true, true) && !Op{}(false, false)>;
};

/// Gives `made` the code for Op from E to Out.
template <class Op, class E, class Out, class T = partial_t<Op, E>>
void choose_code(kernel& made) {
  constexpr bool plain = !detail::lifts<Op, E> && !detail::lowers<Op, T>;
  using In = std::conditional_t<std::same_as<E, bool>, truth, E>;
  if constexpr (!plain) {
    use<Op, In, Out>(made);
  } else if constexpr (detail::adaptor<Op>) {
    choose_code<canonical_t<Op, T>, E, Out>(made);
  } else if constexpr (detail::wraps<Op, Out>) {
    // The library's own conversion takes any byte but 0 for true.
    use<Op, std::conditional_t<sizeof(E) == sizeof(Out), signless_t<E>, E>, signless_t<Out>>(made);
  } else if constexpr (std::same_as<Out, bool> && idempotent<Op>) {
    using extreme = std::conditional_t<Op{}(false, true), maximum, minimum>;
    use<extreme, std::uint8_t, std::uint8_t>(made);
  } else {
    use<Op, In, Out>(made);
  }
}

template <class Op, class E, class Out, class T = partial_t<Op, E>>
kernel kernel_of() {
  const auto none = detail::lower<Out, Op>(traits_of<Op, T>::identity());
  kernel made{element_of<E>,
              element_of<Out>,
              element_of<detail::total_t<E, Op>>,
              {reinterpret_cast<const char*>(&none), sizeof none},
              detail::lifts<Op, E>,
              detail::locates<Op, T>,
              detail::costly<Op, T> || sizeof(detail::part_t<E>) > 8,
              nullptr,
              nullptr};
  choose_code<Op, E, Out>(made);
  return made;
}

/// One operator's kernels, by the type that they read.
using kernel_table = std::array<std::vector<kernel>, detail::element_types.size()>;

/// For each type, first the kernel that gives Op's own output. Totals that grow may also be
/// widened as they are read; the package converts any other input first.
template <class Op>
kernel_table kernels_of() {
  kernel_table table;
  detail::for_each_element([&]<class E>(E) {
    if constexpr (element_of<E>.kind != 'V' && detail::defined_on<Op, E>) {
      using Out = output_t<Op, E>;
      std::vector<kernel>& all = table[element_of<E>.index];
      if constexpr (detail::catalogued<Out>) all.push_back(kernel_of<Op, E, Out>());
      if constexpr (detail::grows<Op, partial_t<Op, E>> && sizeof(E) < 8) {
        if constexpr (std::integral<Out>) {
          all.push_back(kernel_of<Op, E, std::int64_t>());
          all.push_back(kernel_of<Op, E, std::uint64_t>());
        } else if constexpr (std::same_as<Out, float>) {
          all.push_back(kernel_of<Op, E, double>());
        }
      }
    }
  });
  return table;
}

struct named_kernels {
  std::vector<std::string_view> names;
  kernel_table kernels;
};

// Never destroyed, since a daemon thread may be in a call as the process exits.
std::vector<named_kernels>& all_kernels = *new std::vector<named_kernels>;

}  // namespace

const kernel* find_kernel(argument op, const array& x, argument dtype, argument out) {
  const auto input = x.type();
  std::string_view name;
  if (!input || !x.usable() || !op || !nb::try_cast(*op, name)) return nullptr;
  const auto output = dtype ? array::type_named(*dtype) : out ? array::type_of(*out) : std::nullopt;
  if ((dtype || out) && !output) return nullptr;
  for (const auto& [names, kernels] : all_kernels) {
    if (std::ranges::find(names, name) == names.end()) continue;
    for (const kernel& each : kernels[input->index]) {
      if (each.writes == output.value_or(each.total)) return &each;
    }
    break;
  }
  return nullptr;
}

void bind_kernels(nb::module_& core) {
  nb::class_<kernel>(core, "Kernel")
      .def_prop_ro("reads", [](const kernel& k) { return k.reads.name(); })
      .def_prop_ro("writes", [](const kernel& k) { return k.writes.name(); })
      .def_prop_ro("total", [](const kernel& k) { return k.total.name(); })
      .def_prop_ro("identity",
                   [](const kernel& k) { return nb::bytes(k.identity.data(), k.identity.size()); })
      .def_ro("lifts", &kernel::lifts)
      .def_ro("gives_index", &kernel::gives_index)
      .def_ro("slow", &kernel::slow);
  detail::for_each_operator([]<class Op>(Op, detail::operator_names names) {
    all_kernels.push_back({names, kernels_of<Op>()});
  });
  nb::dict operators;
  for (const auto& [names, table] : all_kernels) {
    nb::list kernels;
    for (const std::vector<kernel>& of_type : table) {
      for (const kernel& each : of_type) kernels.append(each);
    }
    if (kernels.size() == 0) continue;
    for (const std::string_view name : names) operators[nb::cast(name)] = kernels;
  }
  core.attr("operators") = operators;
}

}  // namespace upsweep::python
