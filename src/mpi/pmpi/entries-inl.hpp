// The collectives that take counts. entries.cpp includes this once for each type of count, with
// UPSWEEP_COUNT as the type and UPSWEEP_MPI(prefix, name) as the function's name.

int UPSWEEP_MPI(MPI_, Bcast)(void* data, UPSWEEP_COUNT count, MPI_Datatype type, int root,
                             MPI_Comm comm) {
  const auto code = take(collective::broadcast, {comm, {}, {data, count, type}, {}, root});
  return code ? *code : UPSWEEP_MPI(PMPI_, Bcast)(data, count, type, root, comm);
}

int UPSWEEP_MPI(MPI_, Reduce)(const void* in, void* out, UPSWEEP_COUNT count, MPI_Datatype type,
                              MPI_Op op, int root, MPI_Comm comm) {
  const auto code =
      take(collective::reduce, {comm, {in, count, type}, {out, count, type}, op, root});
  return code ? *code : UPSWEEP_MPI(PMPI_, Reduce)(in, out, count, type, op, root, comm);
}

int UPSWEEP_MPI(MPI_, Allreduce)(const void* in, void* out, UPSWEEP_COUNT count, MPI_Datatype type,
                                 MPI_Op op, MPI_Comm comm) {
  const auto code = take(collective::allreduce, {comm, {in, count, type}, {out, count, type}, op});
  return code ? *code : UPSWEEP_MPI(PMPI_, Allreduce)(in, out, count, type, op, comm);
}

int UPSWEEP_MPI(MPI_, Scan)(const void* in, void* out, UPSWEEP_COUNT count, MPI_Datatype type,
                            MPI_Op op, MPI_Comm comm) {
  const auto code = take(collective::scan, {comm, {in, count, type}, {out, count, type}, op});
  return code ? *code : UPSWEEP_MPI(PMPI_, Scan)(in, out, count, type, op, comm);
}

int UPSWEEP_MPI(MPI_, Exscan)(const void* in, void* out, UPSWEEP_COUNT count, MPI_Datatype type,
                              MPI_Op op, MPI_Comm comm) {
  const auto code =
      take(collective::exclusive_scan, {comm, {in, count, type}, {out, count, type}, op});
  return code ? *code : UPSWEEP_MPI(PMPI_, Exscan)(in, out, count, type, op, comm);
}

int UPSWEEP_MPI(MPI_, Reduce_scatter_block)(const void* in, void* out, UPSWEEP_COUNT count,
                                            MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const auto code =
      take(collective::reduce_scatter, {comm, {in, count, type}, {out, count, type}, op});
  return code ? *code : UPSWEEP_MPI(PMPI_, Reduce_scatter_block)(in, out, count, type, op, comm);
}

int UPSWEEP_MPI(MPI_, Allgather)(const void* in, UPSWEEP_COUNT in_count, MPI_Datatype in_type,
                                 void* out, UPSWEEP_COUNT out_count, MPI_Datatype out_type,
                                 MPI_Comm comm) {
  const auto code =
      take(collective::allgather, {comm, {in, in_count, in_type}, {out, out_count, out_type}});
  return code
             ? *code
             : UPSWEEP_MPI(PMPI_, Allgather)(in, in_count, in_type, out, out_count, out_type, comm);
}

int UPSWEEP_MPI(MPI_, Alltoall)(const void* in, UPSWEEP_COUNT in_count, MPI_Datatype in_type,
                                void* out, UPSWEEP_COUNT out_count, MPI_Datatype out_type,
                                MPI_Comm comm) {
  const auto code =
      take(collective::alltoall, {comm, {in, in_count, in_type}, {out, out_count, out_type}});
  return code ? *code
              : UPSWEEP_MPI(PMPI_, Alltoall)(in, in_count, in_type, out, out_count, out_type, comm);
}

int UPSWEEP_MPI(MPI_, Scatter)(const void* in, UPSWEEP_COUNT in_count, MPI_Datatype in_type,
                               void* out, UPSWEEP_COUNT out_count, MPI_Datatype out_type, int root,
                               MPI_Comm comm) {
  const auto code = take(collective::scatter,
                         {comm, {in, in_count, in_type}, {out, out_count, out_type}, {}, root});
  return code ? *code
              : UPSWEEP_MPI(PMPI_, Scatter)(in, in_count, in_type, out, out_count, out_type, root,
                                            comm);
}

int UPSWEEP_MPI(MPI_, Gather)(const void* in, UPSWEEP_COUNT in_count, MPI_Datatype in_type,
                              void* out, UPSWEEP_COUNT out_count, MPI_Datatype out_type, int root,
                              MPI_Comm comm) {
  const auto code = take(collective::gather,
                         {comm, {in, in_count, in_type}, {out, out_count, out_type}, {}, root});
  return code ? *code
              : UPSWEEP_MPI(PMPI_, Gather)(in, in_count, in_type, out, out_count, out_type, root,
                                           comm);
}
