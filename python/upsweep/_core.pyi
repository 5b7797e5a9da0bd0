from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from .tables._layout import Job

version: str
long_size: int  # from this many elements, a call may work in a temporary array for Ctrl-C's sake
operators: dict[str, list[Kernel]]  # by name and by alias

class Kernel:
    reads: str
    writes: str
    total: str
    identity: bytes
    lifts: bool
    gives_index: bool
    slow: bool

def element_name(x: NDArray[Any], /) -> str: ...
def addressable(x: NDArray[Any], /) -> bool: ...
def same_or_apart(x: NDArray[Any], y: NDArray[Any], /) -> bool: ...
def fault_in(fresh: NDArray[Any], threads: int | None, /) -> None: ...

# For upsweep.tables. Each writes its result into the arrays of a `Job`.
def table_cumulate(job: Job, op: str, reverse: bool, of_durations: bool, /) -> None: ...
def table_cumcount(job: Job, reverse: bool, /) -> None: ...
def table_codes(job: Job, /) -> int: ...
def table_fill(job: Job, reverse: bool, limit: int | None, /) -> None: ...
def table_rolling(
    job: Job,
    statistic: str,
    length: int,
    min_periods: int,
    center: bool,
    closed_left: bool,
    closed_right: bool,
    ddof: int,
    /,
) -> None: ...
def table_ewm(
    job: Job,
    statistic: str,
    alpha: float,
    adjust: bool,
    ignore_na: bool,
    bias: bool,
    min_periods: int,
    halflife: float,
    /,
) -> None: ...

# For upsweep.torch. A tensor is a DLPack capsule, or None where the operator's is optional.
def use_openmp(region: int, /) -> None: ...
def tensor_scan(
    op: str, x: object, y: object, dim: int, reverse: bool, threads: int, /
) -> None: ...
def tensor_recurrence(
    a: object, b: object, initial: object, y: object, dim: int, reverse: bool, threads: int, /
) -> None: ...
def tensor_adjoint(
    a: object,
    of_y: object,
    y: object,
    initial: object,
    of_b: object,
    of_a: object,
    dim: int,
    reverse: bool,
    threads: int,
    /,
) -> bool: ...

# These take a user's arguments. They give None, with nothing written, if any needs a check or a
# conversion. `scratch` says that `out` is not the user's, so that Ctrl-C may stop the call.
def scan(
    op: object,
    x: object,
    axis: object,
    dtype: object,
    out: object,
    reverse: object,
    include_initial: object,
    threads: object,
    /,
) -> NDArray[Any] | None: ...
def scan_into(
    op: str,
    x: NDArray[Any],
    axis: int,
    y: NDArray[Any],
    reverse: bool,
    include_initial: bool,
    threads: int | None,
    scratch: bool,
    first_write: Callable[[], None] | None,
    /,
) -> NDArray[Any] | None: ...
def segmented_scan(
    op: object,
    x: object,
    offsets: object,
    flags: object,
    keys: object,
    exclusive: object,
    dtype: object,
    out: object,
    threads: object,
    scratch: bool,
    /,
) -> NDArray[Any] | None: ...
def linear_recurrence(
    a: object,
    b: object,
    initial: object,
    axis: object,
    reverse: object,
    out: object,
    threads: object,
    scratch: bool,
    /,
) -> NDArray[Any] | None: ...
def sosfilt(
    sos: NDArray[Any],
    x: NDArray[Any],
    axis: int,
    state: NDArray[Any] | None,
    out: NDArray[Any] | None,
    threads: int | None,
    /,
) -> NDArray[Any] | None: ...
def lfilter(
    b: NDArray[Any],
    a: NDArray[Any],
    x: NDArray[Any],
    axis: int,
    state: NDArray[Any] | None,
    out: NDArray[Any] | None,
    threads: int | None,
    /,
) -> NDArray[Any] | None: ...
def polyval(coefficients: object, x: object, threads: object, /) -> NDArray[Any] | None: ...
def spmv(
    row_starts: object,
    columns: object,
    values: object,
    rows: int,
    x: object,
    out: object,
    threads: object,
    scratch: bool,
    /,
) -> NDArray[Any] | None: ...

class _Tree:
    def __init__(self, values: NDArray[Any], threads: int | None, /) -> None: ...
    def size(self) -> int: ...
    def total(self) -> Any: ...
    def get(self, i: Any, /) -> Any: ...
    def prefix(self, k: Any, /) -> Any: ...
    def range(self, first: Any, last: Any, /) -> Any: ...
    def upper_bound(self, mass: Any, /) -> int: ...
    def add(self, i: Any, delta: Any, /) -> None: ...
    def set(self, i: Any, value: Any, /) -> None: ...
    def add_many(self, indices: NDArray[Any], deltas: NDArray[Any], /) -> None: ...
    def set_many(self, indices: NDArray[Any], values: NDArray[Any], /) -> None: ...
    def append_many(self, values: NDArray[Any], /) -> None: ...
    def get_many(self, indices: NDArray[Any], out: NDArray[Any], /) -> None: ...
    def range_many(
        self, firsts: NDArray[Any], lasts: NDArray[Any], out: NDArray[Any], /
    ) -> None: ...
    def prefix_many(
        self, counts: NDArray[Any], out: NDArray[Any], threads: int | None, /
    ) -> None: ...
    def upper_bound_many(
        self, masses: NDArray[Any], out: NDArray[Any], threads: int | None, /
    ) -> None: ...
    def copy_values(self, out: NDArray[Any], /) -> None: ...

class IntegerTree(_Tree): ...
class FloatTree(_Tree): ...
