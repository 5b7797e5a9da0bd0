#include "compositing/icet/communicator.hpp"

#include "compositing/icet/errors.hpp"
#include "mpi/environment.hpp"

namespace upsweep::icet {
namespace {

struct mpi_communicator : IceTCommunicatorStruct {
  MPI_Comm native = MPI_COMM_NULL;
};

IceTCommunicator duplicate(IceTCommunicator comm) {
  return icetCreateMPICommunicator(native_of(comm, "Duplicate"));
}

IceTCommunicator subset(IceTCommunicator comm, int count, const IceTInt32* ranks);

template <class Result, class... Arguments>
Result moves_data(IceTCommunicator, Arguments...) {
  stop("sending or receiving through an IceTCommunicator");
}

/// Takes `native` over.
IceTCommunicator wrap(MPI_Comm native) {
  if (native == MPI_COMM_NULL) return ICET_COMM_NULL;
  return new mpi_communicator{
      {duplicate, icetDestroyMPICommunicator, subset,
       [](IceTCommunicator comm) { MPI_Barrier(native_of(comm, "Barrier")); }, moves_data,
       moves_data, moves_data, moves_data, moves_data, moves_data, moves_data, moves_data,
       moves_data, moves_data, moves_data,
       [](IceTCommunicator comm) { return mpi::size_of(native_of(comm, "Comm_size")); },
       [](IceTCommunicator comm) { return mpi::rank_in(native_of(comm, "Comm_rank")); }, nullptr},
      native};
}

IceTCommunicator subset(IceTCommunicator comm, int count, const IceTInt32* ranks) {
  MPI_Comm whole = native_of(comm, "Subset"), part = MPI_COMM_NULL;
  int place = 0;
  while (place < count && ranks[place] != mpi::rank_in(whole)) ++place;
  MPI_Comm_split(whole, place < count ? 0 : MPI_UNDEFINED, place, &part);
  return wrap(part);
}

}  // namespace

MPI_Comm native_of(IceTCommunicator comm, const char* call) {
  if (comm == ICET_COMM_NULL || comm->Duplicate != duplicate) {
    stop(call, "was given a communicator that its icetCreateMPICommunicator did not make");
  }
  return static_cast<mpi_communicator*>(comm)->native;
}

extern "C" {

IceTCommunicator icetCreateMPICommunicator(MPI_Comm comm) {
  if (comm != MPI_COMM_NULL) MPI_Comm_dup(comm, &comm);
  return wrap(comm);
}

void icetDestroyMPICommunicator(IceTCommunicator comm) {
  if (comm == ICET_COMM_NULL) return;
  MPI_Comm native = native_of(comm, __func__);
  if (mpi::mpi_is_running()) MPI_Comm_free(&native);
  delete static_cast<mpi_communicator*>(comm);
}

}  // extern "C"
}  // namespace upsweep::icet
