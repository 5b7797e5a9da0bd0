#include "compositing/icet/context.hpp"

#include <algorithm>
#include <numeric>

#include "compositing/icet/communicator.hpp"
#include "compositing/icet/errors.hpp"
#include "compositing/icet/report.hpp"
#include "mpi/environment.hpp"

IceTContextStruct::IceTContextStruct(MPI_Comm original)
    : rank(upsweep::mpi::rank_in(original)),
      size(upsweep::mpi::size_of(original)),
      order(size),
      replicas{rank} {
  std::iota(order.begin(), order.end(), 0);
  places = order;
  MPI_Comm_dup(original, &comm);
}

IceTContextStruct::~IceTContextStruct() {
  if (upsweep::mpi::mpi_is_running()) MPI_Comm_free(&comm);
}

int IceTContextStruct::tile_shown() const {
  const auto found = std::ranges::find(state.tiles, rank, &upsweep::icet::tile::rank);
  return found == state.tiles.end() ? -1 : static_cast<int>(found - state.tiles.begin());
}

namespace upsweep::icet {
namespace {

context* current_context = nullptr;

/// Never destroyed, since a program's own destructors may still use its contexts.
std::vector<context*>& live_contexts() {
  static auto& all = *new std::vector<context*>;
  return all;
}

context& checked(IceTContext given, const char* call) {
  if (std::ranges::count(live_contexts(), given) == 0) {
    stop(call, "was given a context of another IceT, or one that has been destroyed");
  }
  return *given;
}

context& idle(IceTContext given, const char* call) {
  if (checked(given, call).is_drawing) stop(call, "was called on a context that is drawing");
  return *given;
}

}  // namespace

features::features() {
  for (const IceTEnum feature : {ICET_FLOATING_VIEWPORT, ICET_COMPOSITE_ONE_BUFFER,
                                 ICET_INTERLACE_IMAGES, ICET_COLLECT_IMAGES}) {
    set(feature, true);
  }
}

context* current_or_null() { return current_context; }

context& current(const char* call) {
  if (current_context == nullptr) stop(call, "was called with no current context");
  return *current_context;
}

extern "C" {

IceTContext icetCreateContext(IceTCommunicator comm) {
  current_context = live_contexts().emplace_back(new context(native_of(comm, __func__)));
  if (current_context->rank == 0 && wants_report()) add_to_report({.ranks = current_context->size});
  return current_context;
}

void icetDestroyContext(IceTContext given) {
  std::erase(live_contexts(), &idle(given, __func__));
  if (current_context == given) current_context = nullptr;
  delete given;
}

IceTContext icetGetContext() { return current_context; }

void icetSetContext(IceTContext given) {
  current_context = given == nullptr ? nullptr : &checked(given, __func__);
}

void icetCopyState(IceTContext to, IceTContext from) {
  idle(to, __func__).state = checked(from, __func__).state;
}

}  // extern "C"
}  // namespace upsweep::icet
