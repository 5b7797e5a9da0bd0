"""What counts as an array, what is refused, and what is copied."""

import array
import collections

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import FUNCTIONS, REALS, allocated_by, assert_same, sample

import upsweep


class Tensor:
    """Offers DLPack and nothing else."""

    def __init__(self, values, device=1):
        self.values, self.device = values, device

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


def test_what_numpy_takes():
    for x in [
        *(5, 2.5, True, 1j, np.float32(3), np.array(7, np.int8)),
        *([], [[]], [1, 2.5], [[1, 2], [3, 4]], (True, True), range(5)),
        *(array.array("h", [1, 2]), bytearray(b"\xff\xff"), collections.deque([1, 2])),
        np.broadcast_to(np.arange(3), (4, 3)),
        np.lib.stride_tricks.sliding_window_view(np.arange(9.0), 4),
    ]:
        assert_same(upsweep.cumsum(x), np.cumsum(x))
        assert_same(upsweep.cumsum(x, axis=-1), np.cumsum(x, axis=-1))


def test_any_byte_but_zero_is_true():
    mask = np.array([255, 0, 2, 1] * 100, np.uint8).view(np.bool_)
    assert_same(upsweep.cumsum(mask), np.cumsum(np.array([1, 0, 1, 1] * 100)))
    assert upsweep.segmented_scan(mask, [0, 400])[-1] == 300
    assert upsweep.cumprod(mask[2:5], dtype=bool).all()


def test_memory_maps(tmp_path):
    x = sample("f4", 5000)
    x.tofile(tmp_path / "in")
    out = np.memmap(tmp_path / "out", "f4", "w+", shape=5000)
    assert upsweep.cumsum(np.memmap(tmp_path / "in", "f4", "r"), out=out) is out
    out.flush()
    assert_same(np.fromfile(tmp_path / "out", "f4"), x.cumsum())


def test_subclasses_are_read_and_written_as_plain_arrays():
    x = np.arange(6.0).reshape(2, 3)
    with pytest.warns(PendingDeprecationWarning):
        matrix, out = np.matrix(x), np.matrix(np.empty((2, 4)))
    assert_same(upsweep.cumsum(matrix), x.cumsum())
    assert upsweep.cumsum(matrix, 1, out=out, include_initial=True) is out
    assert out.tolist() == [[0, 0, 1, 3], [0, 3, 7, 12]]


def test_pandas():
    series = pd.Series([3, 1, 4], index=[9, 8, 7])
    for x in (series, series.astype("Int64"), series.astype("f4"), pd.Index(series)):
        assert upsweep.cumsum(x).tolist() == [3, 4, 8]
    frame = pd.DataFrame({"dtype": [1.0, 2.0], "ndim": [3.0, 4.0]})
    assert_same(upsweep.cumsum(frame, axis=0), frame.cumsum().to_numpy())
    gaps = pd.Series([1, np.nan, 2])
    assert_same(upsweep.cumsum(gaps), gaps.cumsum(skipna=False).to_numpy())


def test_dlpack():
    x = sample("f4", (300, 400))
    assert_same(upsweep.cumsum(Tensor(x.T), axis=0), x.T.cumsum(0))
    assert allocated_by(lambda: upsweep.cumsum(Tensor(x), axis=0)) < 1.1 * x.nbytes


class MaskedOnDisk:
    """As a netCDF variable: no masked array itself, but it converts to one."""

    def __array__(self, dtype=None, copy=None):
        return np.ma.array([1, -9999], mask=[0, 1])


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.ma.array([1, 2], mask=[0, 1]), "mask"),
        ([np.ones(1), np.ma.array([2], mask=True)], "mask"),
        ([[1], np.ma.array([2], mask=True)], "mask"),
        ([[np.ma.array([2], mask=True)]], "mask"),
        ([1.0, np.ma.masked], "mask"),
        (MaskedOnDisk(), "mask"),
        (pd.Series([2**60, None], dtype="Int64"), "missing"),
        (pd.DataFrame({"a": pd.array([2**60, None], "Int64")}), "missing"),
        (np.array([1, 2], object), "object"),
        ([2**70, 1], "object"),
        ([1, None], "object"),
        (["1", "2"], "numbers"),
        (np.zeros(2, "i4,i4"), "numbers"),
        (sparse.csr_matrix(np.eye(2)), "object|csr_matrix"),
        (Tensor(np.ones(2), device=2), "CPU"),
        (Tensor(np.ones(2, ">f8")), "tensor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_a_type_error_everywhere(x, cause):
    for call in [
        *FUNCTIONS,
        lambda x: upsweep.segmented_scan(x, [0, 2]),
        lambda x: upsweep.linear_recurrence(0.5, x),
        lambda x: upsweep.linear_recurrence(x, [1, 2]),
        lambda x: upsweep.polyval(x, 1),
        lambda x: upsweep.polyval([1], x),
        lambda x: upsweep.spmv(sparse.csr_matrix(np.eye(2)), x),
    ]:
        with pytest.raises(TypeError, match=cause):
            call(x)
    with pytest.raises(TypeError):
        upsweep.Fenwick(x)


def test_an_out_that_cannot_be_written_in_place_is_refused():
    for out in (np.ma.zeros(2), pd.Series([0.0, 0.0]), Tensor(np.zeros(2)), np.zeros(2, object)):
        with pytest.raises(TypeError):
            upsweep.cumsum([1.0, 2.0], out=out)
    with pytest.raises(ValueError, match="read-only"):
        upsweep.cumsum([1, 2], out=np.frombuffer(bytes(16)))
    with pytest.raises(ValueError, match="overlap"):
        upsweep.cumsum([1.0, 2.0], out=np.lib.stride_tricks.as_strided(np.zeros(1), [2], [0]))


def test_complex_numbers_have_no_maximum():
    with pytest.raises(TypeError, match="order"):
        upsweep.cummax([1j])


def test_ordinary_arrays_are_not_copied():
    little = 10_000
    for dtype in [*(set(REALS) - {"f2"}), "c16", ">f8"]:
        x = np.ones((300, 300), dtype)
        for scan in (upsweep.cumsum, upsweep.cumprod if dtype == "c16" else upsweep.cummax):
            for view, axis in [(x, None), (x.T, None), (x, 0), (x.T[::-2], 1)]:
                out = scan(view, axis)
                assert allocated_by(lambda: scan(view, axis, out=out)) < little  # noqa: B023

    x, keys = np.ones(100_000), np.zeros(100_000, np.int32)
    out, matrix = np.empty_like(x), sparse.identity(len(x), format="csr")
    for call in [
        lambda: upsweep.cumsum(x, out=x, reverse=True),
        lambda: upsweep.segmented_scan(x, keys=keys, out=out),
        lambda: upsweep.linear_recurrence(0.5, x, out=x),
        lambda: upsweep.polyval(x, 0.5),
        lambda: upsweep.spmv(matrix, x, out=out),
    ]:
        assert allocated_by(call) < little
