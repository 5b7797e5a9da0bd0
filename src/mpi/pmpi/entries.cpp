// The C functions that libupsweep_pmpi.so exports. Each has its MPI name and its PMPI name.
#include <mpi.h>

#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "mpi/pmpi/requests.hpp"
#include "mpi/pmpi/session.hpp"
#include "mpi/pmpi/signature.hpp"

namespace upsweep::pmpi {
namespace {

using collectives::collective;

/// Only the outermost call starts the drop-in: a tool's MPI_Init calls PMPI_Init.
template <class... Arguments>
int initialise(void* next, bool is_under_tool, Arguments... arguments) {
  static bool is_under_way = false;
  const bool is_outermost = !std::exchange(is_under_way, true);
  const int code = reinterpret_cast<int (*)(Arguments...)>(next)(arguments...);
  if (is_outermost && code == MPI_SUCCESS) start(is_under_tool);
  return code;
}

/// Ends a collective's call with what `taker` says, which may be to call `host`.
template <class Taker, class Host>
[[gnu::always_inline]] inline int settle(std::size_t row, MPI_Comm comm, Taker taker, Host host) {
  const auto start = tally::now();
  const verdict given = taker();
  const int code = given.how == outcome::taken ? given.code : host(given.how);
  count_call(row, given.how, start);
  // The handler may throw, or jump.
  if (given.code != MPI_SUCCESS) MPI_Comm_call_errhandler(comm, code);
  return code;
}

template <class Host, class... Arguments>
[[gnu::always_inline]] inline int settle(collective kind, const arguments& call, Host host,
                                         Arguments... given) {
  return settle(
      static_cast<std::size_t>(kind), call.comm, [&] { return take(kind, call); },
      [&](outcome) { return host(given...); });
}

/// So that the report has the time spent in waiting for a request that the host has just made.
int time_request(int code, const MPI_Request* request, std::size_t row, outcome how) {
  if (reporting && code == MPI_SUCCESS) {
    watch(*request, std::make_unique<pending>(&tally::of(row, how)));
  }
  return code;
}

// One of these for each signature of the collectives that may be taken.

constexpr auto barrier = [](auto host, MPI_Comm comm) {
  return settle(collective::barrier, {comm}, host, comm);
};

constexpr auto broadcast = [](auto host, void* data, auto n, MPI_Datatype type, int root,
                              MPI_Comm comm) {
  return settle(collective::broadcast, {comm, {}, {data, n, type}, {}, root}, host, data, n, type,
                root, comm);
};

template <collective Kind>
constexpr auto combining = [](auto host, const void* in, void* out, auto n, MPI_Datatype type,
                              MPI_Op op, MPI_Comm comm) {
  return settle(Kind, {comm, {in, n, type}, {out, n, type}, op}, host, in, out, n, type, op, comm);
};

constexpr auto reducing = [](auto host, const void* in, void* out, auto n, MPI_Datatype type,
                             MPI_Op op, int root, MPI_Comm comm) {
  return settle(collective::reduce, {comm, {in, n, type}, {out, n, type}, op, root}, host, in, out,
                n, type, op, root, comm);
};

template <collective Kind>
constexpr auto moving = [](auto host, const void* in, auto n, MPI_Datatype in_type, void* out,
                           auto m, MPI_Datatype out_type, MPI_Comm comm) {
  return settle(Kind, {comm, {in, n, in_type}, {out, m, out_type}}, host, in, n, in_type, out, m,
                out_type, comm);
};

template <collective Kind>
constexpr auto moving_by_root = [](auto host, const void* in, auto n, MPI_Datatype in_type,
                                   void* out, auto m, MPI_Datatype out_type, int root,
                                   MPI_Comm comm) {
  return settle(Kind, {comm, {in, n, in_type}, {out, m, out_type}, {}, root}, host, in, n, in_type,
                out, m, out_type, root, comm);
};

constexpr auto reduce_scatter = [](auto host, const void* in, void* out, const auto* counts,
                                   MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return settle(
      row_of("Reduce_scatter"), comm,
      [&] {
        return take_reduce_scatter({comm, {in, 0, type}, {out, 0, type}, op}, counts);
      },
      [&](outcome) { return host(in, out, counts, type, op, comm); });
};

constexpr auto iallreduce = [](auto host, const void* in, void* out, auto n, MPI_Datatype type,
                               MPI_Op op, MPI_Comm comm, MPI_Request* request) {
  constexpr std::size_t row = row_of("Allreduce", call_form::non_blocking);
  return settle(
      row, comm,
      [&] {
        return take_iallreduce({comm, {in, n, type}, {out, n, type}, op}, request);
      },
      [&](outcome how) {
        return time_request(host(in, out, n, type, op, comm, request), request, row, how);
      });
};

/// A collective that is only counted. A persistent one's calls are its starts.
template <std::size_t Row>
constexpr auto counting = [](auto host, auto... arguments) {
  constexpr auto form = static_cast<call_form>(Row / rows_per_form);
  if (!reporting) return host(arguments...);
  const auto start = tally::clock::now();
  const int code = host(arguments...);
  if constexpr (form != call_form::blocking) {
    time_request(code, std::get<sizeof...(arguments) - 1>(std::tie(arguments...)), Row,
                 outcome::not_replaced);
  }
  tally::of(Row, outcome::not_replaced)
      .add(form != call_form::persistent, tally::clock::now() - start);
  return code;
};

bool is_counted(const void* from) { return reporting && is_for_program(from); }

/// For the calls of which none may be missed, whoever makes them.
constexpr bool always(const void*) { return true; }

using afterwards = int (request_scope::*)(int);

template <afterwards After>
constexpr auto on_many = [](auto host, int count, auto* requests, auto... rest) {
  if (watched_requests == 0) return host(count, requests, rest...);
  request_scope scope(requests, count);
  return (scope.*After)(host(count, requests, rest...));
};

/// `request` is a handle, or points to one.
template <afterwards After>
constexpr auto on_one = [](auto host, auto request, auto... rest) {
  if (watched_requests == 0) return host(request, rest...);
  const MPI_Request* handle = nullptr;
  if constexpr (std::is_same_v<decltype(request), MPI_Request>) {
    handle = &request;
  } else {
    handle = request;
  }
  request_scope scope(handle, 1);
  return (scope.*After)(host(request, rest...));
};

constexpr auto end_communicator = [](auto host, MPI_Comm* comm) {
  return active != nullptr ? active->routes.free(comm, host) : host(comm);
};
constexpr auto free_communicator = [](auto host, MPI_Comm* comm) {
  return kept_communicators().free(comm,
                                   [&](MPI_Comm* now) { return end_communicator(host, now); });
};
constexpr auto free_type = [](auto host, MPI_Datatype* type) {
  return kept_types().free(type, host);
};
constexpr auto free_operator = [](auto host, MPI_Op* op) {
  return kept_operators().free(op, host);
};

}  // namespace

#define UPSWEEP_INIT(name, arity)                                                              \
  int MPI_##name(UPSWEEP_PARAMETERS(name, arity)) {                                            \
    return initialise(next_initialiser("PMPI_" #name), false, UPSWEEP_ARGUMENTS(arity));       \
  }                                                                                            \
  int PMPI_##name(UPSWEEP_PARAMETERS(name, arity)) {                                           \
    const bool is_under_tool = caller_at(__builtin_return_address(0)) == caller::other;        \
    return initialise(successor("PMPI_" #name).host, is_under_tool, UPSWEEP_ARGUMENTS(arity)); \
  }

// One rank may call MPI_Bcast where another calls MPI_Bcast_c, so both must go the same way.
#if MPI_VERSION >= 4
#define UPSWEEP_WITH_COUNTS(name, ...) \
  UPSWEEP_ENTRY(name, __VA_ARGS__) UPSWEEP_ENTRY(name##_c, __VA_ARGS__)
#else
#define UPSWEEP_WITH_COUNTS UPSWEEP_ENTRY
#endif

#define UPSWEEP_TAKEN(name, arity, serve) UPSWEEP_WITH_COUNTS(name, arity, is_for_program, serve)

#define UPSWEEP_COUNTED(Define, name, arity, blocking, form) \
  Define(name, arity, is_counted, (counting<row_of(#blocking, call_form::form)>))

#define UPSWEEP_PASSED(name, arity) \
  UPSWEEP_COUNTED(UPSWEEP_WITH_COUNTS, name, arity, name, blocking)

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define UPSWEEP_PERSISTENT(Define, name, arity) \
  UPSWEEP_COUNTED(Define, name##_init, arity, name, persistent)
#else
#define UPSWEEP_PERSISTENT(Define, name, arity)
#endif

/// A collective's non-blocking and persistent forms, each with its number of parameters.
#define UPSWEEP_DEFERRED(non_blocking_name, arity, name, persistent_arity)           \
  UPSWEEP_COUNTED(UPSWEEP_WITH_COUNTS, non_blocking_name, arity, name, non_blocking) \
  UPSWEEP_PERSISTENT(UPSWEEP_WITH_COUNTS, name, persistent_arity)

}  // namespace upsweep::pmpi

using namespace upsweep::pmpi;

extern "C" {

UPSWEEP_INIT(Init, 2)
UPSWEEP_INIT(Init_thread, 4)

UPSWEEP_ENTRY(Barrier, 1, is_for_program, barrier)
UPSWEEP_TAKEN(Bcast, 5, broadcast)
UPSWEEP_TAKEN(Reduce, 7, reducing)
UPSWEEP_TAKEN(Allreduce, 6, combining<collective::allreduce>)
UPSWEEP_TAKEN(Scan, 6, combining<collective::scan>)
UPSWEEP_TAKEN(Exscan, 6, combining<collective::exclusive_scan>)
UPSWEEP_TAKEN(Reduce_scatter_block, 6, combining<collective::reduce_scatter>)
UPSWEEP_TAKEN(Allgather, 7, moving<collective::allgather>)
UPSWEEP_TAKEN(Alltoall, 7, moving<collective::alltoall>)
UPSWEEP_TAKEN(Scatter, 8, moving_by_root<collective::scatter>)
UPSWEEP_TAKEN(Gather, 8, moving_by_root<collective::gather>)
UPSWEEP_TAKEN(Reduce_scatter, 6, reduce_scatter)
UPSWEEP_TAKEN(Iallreduce, 7, iallreduce)

UPSWEEP_ENTRY(Comm_free, 1, always, free_communicator)
UPSWEEP_ENTRY(Comm_disconnect, 1, always, end_communicator)
UPSWEEP_ENTRY(Type_free, 1, always, free_type)
UPSWEEP_ENTRY(Op_free, 1, always, free_operator)

UPSWEEP_ENTRY(Wait, 2, always, on_one<&request_scope::after_completion>)
UPSWEEP_ENTRY(Waitall, 3, always, on_many<&request_scope::after_completion>)
UPSWEEP_ENTRY(Waitany, 4, always, on_many<&request_scope::after_completion>)
UPSWEEP_ENTRY(Waitsome, 5, always, on_many<&request_scope::after_completion>)
UPSWEEP_ENTRY(Test, 3, always, on_one<&request_scope::after_completion>)
UPSWEEP_ENTRY(Testall, 4, always, on_many<&request_scope::after_completion>)
UPSWEEP_ENTRY(Testany, 5, always, on_many<&request_scope::after_completion>)
UPSWEEP_ENTRY(Testsome, 5, always, on_many<&request_scope::after_completion>)
UPSWEEP_ENTRY(Start, 1, always, on_one<&request_scope::after_start>)
UPSWEEP_ENTRY(Startall, 2, always, on_many<&request_scope::after_start>)
UPSWEEP_ENTRY(Request_free, 1, always, on_one<&request_scope::after_free>)
UPSWEEP_ENTRY(Request_get_status, 3, always, on_one<&request_scope::after_inquiry>)
#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
UPSWEEP_ENTRY(Request_get_status_all, 4, always, on_many<&request_scope::after_inquiry>)
UPSWEEP_ENTRY(Request_get_status_any, 5, always, on_many<&request_scope::after_inquiry>)
UPSWEEP_ENTRY(Request_get_status_some, 5, always, on_many<&request_scope::after_inquiry>)
#endif

// The rest are here for the report alone.

UPSWEEP_PASSED(Allgatherv, 8)
UPSWEEP_PASSED(Alltoallv, 9)
UPSWEEP_PASSED(Alltoallw, 9)
UPSWEEP_PASSED(Scatterv, 9)
UPSWEEP_PASSED(Gatherv, 9)
UPSWEEP_PASSED(Neighbor_allgather, 7)
UPSWEEP_PASSED(Neighbor_allgatherv, 8)
UPSWEEP_PASSED(Neighbor_alltoall, 7)
UPSWEEP_PASSED(Neighbor_alltoallv, 9)
UPSWEEP_PASSED(Neighbor_alltoallw, 9)

UPSWEEP_COUNTED(UPSWEEP_ENTRY, Ibarrier, 2, Barrier, non_blocking)
UPSWEEP_PERSISTENT(UPSWEEP_ENTRY, Barrier, 3)
UPSWEEP_PERSISTENT(UPSWEEP_WITH_COUNTS, Allreduce, 8)
UPSWEEP_DEFERRED(Ibcast, 6, Bcast, 7)
UPSWEEP_DEFERRED(Ireduce, 8, Reduce, 9)
UPSWEEP_DEFERRED(Iscan, 7, Scan, 8)
UPSWEEP_DEFERRED(Iexscan, 7, Exscan, 8)
UPSWEEP_DEFERRED(Ireduce_scatter_block, 7, Reduce_scatter_block, 8)
UPSWEEP_DEFERRED(Ireduce_scatter, 7, Reduce_scatter, 8)
UPSWEEP_DEFERRED(Iallgather, 8, Allgather, 9)
UPSWEEP_DEFERRED(Iallgatherv, 9, Allgatherv, 10)
UPSWEEP_DEFERRED(Ialltoall, 8, Alltoall, 9)
UPSWEEP_DEFERRED(Ialltoallv, 10, Alltoallv, 11)
UPSWEEP_DEFERRED(Ialltoallw, 10, Alltoallw, 11)
UPSWEEP_DEFERRED(Iscatter, 9, Scatter, 10)
UPSWEEP_DEFERRED(Iscatterv, 10, Scatterv, 11)
UPSWEEP_DEFERRED(Igather, 9, Gather, 10)
UPSWEEP_DEFERRED(Igatherv, 10, Gatherv, 11)
UPSWEEP_DEFERRED(Ineighbor_allgather, 8, Neighbor_allgather, 9)
UPSWEEP_DEFERRED(Ineighbor_allgatherv, 9, Neighbor_allgatherv, 10)
UPSWEEP_DEFERRED(Ineighbor_alltoall, 8, Neighbor_alltoall, 9)
UPSWEEP_DEFERRED(Ineighbor_alltoallv, 10, Neighbor_alltoallv, 11)
UPSWEEP_DEFERRED(Ineighbor_alltoallw, 10, Neighbor_alltoallw, 11)

}  // extern "C"
