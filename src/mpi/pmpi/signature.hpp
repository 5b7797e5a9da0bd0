// Defines an MPI function from its name and its number of parameters. The types are mpi.h's own.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <tuple>

#include "mpi/pmpi/linkage.hpp"

namespace upsweep::pmpi {

template <std::size_t I, class... Parameters>
std::tuple_element_t<I, std::tuple<Parameters...>> parameter_of(int (*)(Parameters...));

/// The MPI name of a function. `serve` takes the function that runs a call which is passed on.
template <class Function, class Serve, class... Arguments>
[[gnu::always_inline]] inline int enter(const successor& next, const void* from, Serve serve,
                                        Arguments... arguments) {
  auto* host = reinterpret_cast<Function*>(next.host);
  if (next.tool != nullptr) [[unlikely]] {
    if (caller_at(from) == caller::upsweep) return host(arguments...);
    host = reinterpret_cast<Function*>(next.tool);
    if (next.tool_returns) {
      const in_tool scope(true);
      return host(arguments...);
    }
  }
  const in_tool scope(false);
  return serve(host, arguments...);
}

/// Its PMPI name.
template <class Function, class Serve, class... Arguments>
[[gnu::always_inline]] inline int enter_below(const successor& next, bool serves, Serve serve,
                                              Arguments... arguments) {
  auto* host = reinterpret_cast<Function*>(next.host);
  if (!serves) return host(arguments...);
  const in_tool scope(false);
  return serve(host, arguments...);
}

}  // namespace upsweep::pmpi

// NOLINTBEGIN(bugprone-macro-parentheses): they make declarations

#define UPSWEEP_EACH_1(M, name) M(name, 0)
#define UPSWEEP_EACH_2(M, name) UPSWEEP_EACH_1(M, name), M(name, 1)
#define UPSWEEP_EACH_3(M, name) UPSWEEP_EACH_2(M, name), M(name, 2)
#define UPSWEEP_EACH_4(M, name) UPSWEEP_EACH_3(M, name), M(name, 3)
#define UPSWEEP_EACH_5(M, name) UPSWEEP_EACH_4(M, name), M(name, 4)
#define UPSWEEP_EACH_6(M, name) UPSWEEP_EACH_5(M, name), M(name, 5)
#define UPSWEEP_EACH_7(M, name) UPSWEEP_EACH_6(M, name), M(name, 6)
#define UPSWEEP_EACH_8(M, name) UPSWEEP_EACH_7(M, name), M(name, 7)
#define UPSWEEP_EACH_9(M, name) UPSWEEP_EACH_8(M, name), M(name, 8)
#define UPSWEEP_EACH_10(M, name) UPSWEEP_EACH_9(M, name), M(name, 9)
#define UPSWEEP_EACH_11(M, name) UPSWEEP_EACH_10(M, name), M(name, 10)
#define UPSWEEP_EACH_12(M, name) UPSWEEP_EACH_11(M, name), M(name, 11)

#define UPSWEEP_PARAMETER(name, i) decltype(upsweep::pmpi::parameter_of<i>(PMPI_##name)) a##i
#define UPSWEEP_ARGUMENT(name, i) a##i
#define UPSWEEP_PARAMETERS(name, arity) UPSWEEP_EACH_##arity(UPSWEEP_PARAMETER, name)
#define UPSWEEP_ARGUMENTS(arity) UPSWEEP_EACH_##arity(UPSWEEP_ARGUMENT, )

/// Defines MPI_name and PMPI_name, which call `serve(host, arguments...)`. The second does so only
/// if `serves(return address)`.
#define UPSWEEP_ENTRY(name, arity, serves, serve)                                                \
  [[gnu::noinline]] int MPI_##name(UPSWEEP_PARAMETERS(name, arity)) {                            \
    static const upsweep::pmpi::successor next("PMPI_" #name);                                   \
    return upsweep::pmpi::enter<decltype(PMPI_##name)>(next, __builtin_return_address(0), serve, \
                                                       UPSWEEP_ARGUMENTS(arity));                \
  }                                                                                              \
  [[gnu::noinline]] int PMPI_##name(UPSWEEP_PARAMETERS(name, arity)) {                           \
    static const upsweep::pmpi::successor next("PMPI_" #name);                                   \
    return upsweep::pmpi::enter_below<decltype(PMPI_##name)>(                                    \
        next, serves(__builtin_return_address(0)), serve, UPSWEEP_ARGUMENTS(arity));             \
  }

// NOLINTEND(bugprone-macro-parentheses)
