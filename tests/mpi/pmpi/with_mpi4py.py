"""An ordinary mpi4py program, which `applications` runs under the drop-in."""

from array import array

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size

values = array("d", [rank + 1.0] * 100_000)
comm.Allreduce(MPI.IN_PLACE, values)
assert set(values) == {size * (size + 1) / 2}

offset = array("q", [0])
comm.Scan(array("q", [10]), offset)
assert offset[0] == 10 * (rank + 1)

assert comm.bcast({"steps": 5} if rank == 0 else None) == {"steps": 5}
assert comm.allgather(str(rank)) == [str(r) for r in range(size)]
assert comm.allreduce(rank, op=MPI.MAX) == size - 1


def keep_left(left, right, _datatype):
    memoryview(right)[:] = memoryview(left)


backwards = comm.Split(0, -rank)
first = array("i", [rank])
backwards.Allreduce(MPI.IN_PLACE, first, MPI.Op.Create(keep_left))
assert first[0] == size - 1
backwards.Free()

try:
    comm.Bcast(first, root=size)
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_ROOT
else:
    raise AssertionError("a bad root was accepted")
