// The MPI functions that upsweep itself calls, sent straight to the host. So a tool sees only the
// program's calls, and none before its own MPI_Init is done. These are not exported.
#include <mpi.h>

#include "mpi/pmpi/signature.hpp"

// An attribute would come too late, after mpi.h's.
#define UPSWEEP_OWN(name, arity) \
  asm(".hidden MPI_" #name);     \
  int MPI_##name(UPSWEEP_PARAMETERS(name, arity)) { return PMPI_##name(UPSWEEP_ARGUMENTS(arity)); }

extern "C" {

UPSWEEP_OWN(Abort, 2)
UPSWEEP_OWN(Comm_call_errhandler, 2)
UPSWEEP_OWN(Comm_create_keyval, 4)
UPSWEEP_OWN(Comm_dup, 2)
UPSWEEP_OWN(Comm_free_keyval, 1)
UPSWEEP_OWN(Comm_get_attr, 4)
UPSWEEP_OWN(Comm_get_errhandler, 2)
UPSWEEP_OWN(Comm_get_name, 3)
UPSWEEP_OWN(Comm_group, 2)
UPSWEEP_OWN(Comm_rank, 2)
UPSWEEP_OWN(Comm_set_attr, 3)
UPSWEEP_OWN(Comm_set_errhandler, 2)
UPSWEEP_OWN(Comm_set_name, 2)
UPSWEEP_OWN(Comm_size, 2)
UPSWEEP_OWN(Comm_split, 4)
UPSWEEP_OWN(Comm_split_type, 5)
UPSWEEP_OWN(Comm_test_inter, 2)
UPSWEEP_OWN(Errhandler_free, 1)
UPSWEEP_OWN(Error_string, 3)
UPSWEEP_OWN(Finalized, 1)
UPSWEEP_OWN(Get_address, 2)
UPSWEEP_OWN(Get_count, 3)
UPSWEEP_OWN(Get_elements_x, 3)
UPSWEEP_OWN(Grequest_complete, 1)
UPSWEEP_OWN(Grequest_start, 5)
UPSWEEP_OWN(Group_difference, 3)
UPSWEEP_OWN(Group_free, 1)
UPSWEEP_OWN(Group_size, 2)
UPSWEEP_OWN(Group_translate_ranks, 5)
UPSWEEP_OWN(Info_create, 1)
UPSWEEP_OWN(Info_free, 1)
UPSWEEP_OWN(Info_set, 3)
UPSWEEP_OWN(Initialized, 1)
UPSWEEP_OWN(Iprobe, 5)
UPSWEEP_OWN(Irecv, 7)
UPSWEEP_OWN(Isend, 7)
UPSWEEP_OWN(Op_create, 3)
UPSWEEP_OWN(Pack, 7)
UPSWEEP_OWN(Recv, 7)
UPSWEEP_OWN(Reduce_local, 5)
UPSWEEP_OWN(Send, 6)
UPSWEEP_OWN(Sendrecv, 12)
UPSWEEP_OWN(Status_set_cancelled, 2)
UPSWEEP_OWN(Status_set_elements, 3)
UPSWEEP_OWN(Type_commit, 1)
UPSWEEP_OWN(Type_contiguous, 3)
UPSWEEP_OWN(Type_create_hindexed, 5)
UPSWEEP_OWN(Type_create_keyval, 4)
UPSWEEP_OWN(Type_create_struct, 5)
UPSWEEP_OWN(Type_free_keyval, 1)
UPSWEEP_OWN(Type_get_attr, 4)
UPSWEEP_OWN(Type_get_contents, 7)
UPSWEEP_OWN(Type_get_envelope, 5)
UPSWEEP_OWN(Type_get_extent, 3)
UPSWEEP_OWN(Type_get_true_extent, 3)
UPSWEEP_OWN(Type_set_attr, 3)
UPSWEEP_OWN(Type_size, 2)
UPSWEEP_OWN(Type_size_x, 2)
UPSWEEP_OWN(Unpack, 7)
UPSWEEP_OWN(Win_allocate_shared, 6)
UPSWEEP_OWN(Win_free, 1)
UPSWEEP_OWN(Win_shared_query, 5)
#if MPI_VERSION >= 4
UPSWEEP_OWN(Type_get_envelope_c, 6)
#endif

}  // extern "C"
