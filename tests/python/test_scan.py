"""cumsum and its relatives give NumPy's values, types and exceptions."""

import itertools
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import LAYOUTS, NUMBERS, REALS, SCANS, allocated_by, assert_same, laid_out, sample

import upsweep


def types_for(op):
    return NUMBERS if op in ("sum", "prod") else REALS


def reference(op, x, axis):
    ufunc = SCANS[op][1]
    if op != "logsumexp":
        return ufunc.accumulate(x, axis)
    return ufunc.accumulate(x.astype("g"), axis).astype(ufunc.accumulate(x, axis).dtype)


@pytest.mark.parametrize("op", SCANS)
def test_every_type_in_every_layout(op):
    for dtype, layout in itertools.product(types_for(op), LAYOUTS):
        x = laid_out(sample(dtype, (5, 37), op), layout)
        x.flags.writeable = False
        scan, rounds = SCANS[op][0], op == "logsumexp"
        assert_same(scan(x), reference(op, x.ravel(), 0), rounds)
        assert_same(scan(x[2]), reference(op, x[2], 0), rounds)
        for axis in (0, -1):
            assert_same(scan(x, axis), reference(op, x, axis), rounds)


@pytest.mark.parametrize("op", ["sum", "prod", "max", "min"])
def test_every_type_in_the_shapes_that_have_kernels_of_their_own(op):
    shapes = [(1, 5003, 1), (700, 7, 1), (3, 1100, 1), (1, 3, 1500), (1, 1300, 3), (40, 19, 6)]
    layouts = itertools.cycle(["C", "Fortran", "C", "reversed", "strided"])
    for dtype, shape, reverse in itertools.product(types_for(op), shapes, [False, True]):
        x, turn = laid_out(sample(dtype, shape, op), next(layouts)), -1 if reverse else 1
        expected = reference(op, x[:, ::turn], 1)[:, ::turn]
        assert_same(SCANS[op][0](x, 1, reverse=reverse), expected)
        assert_same(SCANS[op][0](x[0, :, 0], reverse=reverse), expected[0, :, 0])
        if expected.dtype == x.dtype:
            assert_same(SCANS[op][0](x, 1, out=x, reverse=reverse), expected)


@given(st.data())
def test_any_shape_axis_and_options(data):
    op = data.draw(st.sampled_from(list(SCANS)))
    shape = data.draw(st.lists(st.sampled_from([1, 2, 3, 17, 0]), max_size=3))
    x = sample(data.draw(st.sampled_from(types_for(op))), shape, op)
    x = laid_out(x, data.draw(st.sampled_from(list(LAYOUTS))))
    rank = max(x.ndim, 1)
    axis = data.draw(st.none() | st.integers(-rank, rank - 1))
    reverse, include_initial = data.draw(st.booleans()), data.draw(st.booleans())

    slices, along = (x.ravel(), 0) if axis is None else (np.atleast_1d(x), axis)
    turn = (lambda y: np.flip(y, along)) if reverse else (lambda y: y)
    expected = reference(op, turn(slices), along)
    if include_initial:
        expected = np.insert(expected, 0, identity(op, expected.dtype), along)
    expected = turn(expected)

    options = {"reverse": reverse, "include_initial": include_initial}
    assert_same(SCANS[op][0](x, axis, **options), expected, op == "logsumexp")
    out = LAYOUTS[data.draw(st.sampled_from(list(LAYOUTS)))](expected)
    assert SCANS[op][0](x, axis, out=out, **options) is out
    assert_same(out.astype(expected.dtype), expected, op == "logsumexp")


def identity(op, dtype):
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:
        low, high = (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
    return {"sum": 0, "prod": 1, "max": low, "min": high, "logsumexp": low}[op]


@pytest.mark.parametrize("op", ["sum", "prod", "max"])
def test_dtype_and_out_of_every_type_mean_what_they_do_in_numpy(op):
    scan, ufunc = SCANS[op]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of discarded imaginary parts, and of overflow
        for source, target in itertools.product(types_for(op), repeat=2):
            x = np.array([0.5, 2.5, 100, 1.5, 0, 120]).astype(source)[:: -1 if op == "sum" else 1]
            if op == "prod":
                x = np.array([1.5, 2, 20, 0.5, 2, 0]).astype(source)
            elif np.dtype(target).itemsize == 1 and x.dtype.kind in "fc":
                x = x / 4  # a float past an integer's range converts to no defined value
            assert_same(scan(x, dtype=target), ufunc.accumulate(x, dtype=target))
            expected = ufunc.accumulate(x, out=np.empty(6, target))
            assert_same(scan(x, out=np.empty(6, target)), expected)
            expected = ufunc.accumulate(x, dtype=target, out=np.empty(6))
            assert_same(scan(x, dtype=target, out=np.empty(6)), expected)


def test_the_byte_order_of_dtype_is_ignored():
    x = np.array([1, 2], ">i2")
    assert_same(upsweep.cumsum(x, dtype=x.dtype), np.cumsum(x, dtype=x.dtype))


@pytest.mark.parametrize(
    "arguments",
    [
        {"axis": 2},
        {"axis": -3},
        {"axis": 1.0},
        {"axis": (0, 1)},
        {"axis": True},
        {"dtype": "no such type"},
        {"dtype": "U3"},
        {"out": [0] * 6},
        {"out": np.empty(5)},
        {"out": np.empty((2, 3))},
        {"out": np.empty((3, 2)), "axis": 0},
    ],
    ids=str,
)
def test_bad_arguments_raise_what_numpy_raises(arguments):
    x = np.ones((2, 3))
    with pytest.raises((TypeError, ValueError)) as expected:
        np.cumsum(x, **arguments)
    kind = TypeError if issubclass(expected.type, TypeError) else expected.type
    with pytest.raises(kind):
        upsweep.cumsum(x, **arguments)


def test_bad_thread_counts_are_refused_before_anything_is_written():
    out = np.zeros(3)
    for threads, kind in [(0, ValueError), (-1, ValueError), (1.5, TypeError)]:
        with pytest.raises(kind):
            upsweep.cumsum([1, 2, 3], out=out, threads=threads)
    assert not out.any()
    assert upsweep.cumsum([1, 2], threads=2**70).tolist() == [1, 3]


def test_out_may_overlap_the_input_in_any_way():
    parts = [np.s_[:400], np.s_[1:401], np.s_[399::-1], np.s_[:800:2], np.s_[300:700]]
    for source, target, reverse in itertools.product(parts, parts, [False, True]):
        memory = sample("i8", 800)
        expected = memory.copy()
        expected[target] = upsweep.cumsum(memory[source].copy(), reverse=reverse)
        upsweep.cumsum(memory[source], out=memory[target], reverse=reverse)
        assert_same(memory, expected)

    square = sample("f8", (40, 40))
    expected = square.cumsum(0)
    assert_same(upsweep.cumsum(square, 0, out=square.T), expected)

    counts = np.array([3, 0, 2, 99])
    assert upsweep.cumsum(counts[:3], out=counts, include_initial=True).tolist() == [0, 3, 3, 5]

    for narrow in ("i4", "f8"):
        wide = sample("i8", 500) % 100
        x = wide.view(narrow)[:500]
        x[:] = np.arange(500)
        assert_same(upsweep.cumsum(x, out=wide), np.arange(500).cumsum())


def test_special_values():
    inf, nan = np.inf, np.nan
    assert_same(upsweep.cumsum([1, inf, -inf, 1]), np.array([1, inf, nan, nan]))
    assert np.signbit(upsweep.cumsum([-0.0])).all()
    assert_same(upsweep.cummax([1, nan, 3]), np.array([1, nan, nan]))
    assert_same(upsweep.logcumsumexp([2, -inf, -inf]), np.array([2.0, 2, 2]))
    assert_same(upsweep.logcumsumexp([-inf, -inf]), np.array([-inf, -inf]))
    assert not upsweep.cumprod(np.arange(1001.0)).any()
    assert_same(upsweep.cumsum(np.float16([6e4, 6e4])), np.float16([6e4, inf]))
    assert upsweep.cumsum(np.ones(260, np.uint8))[-1] == 260


def test_times_scan_as_in_numpy():
    spans = np.array([[3, 1, 4], [1, "NaT", 9], [2, 6, 5]], "m8[s]")
    dates = np.datetime64("2020-01-01", "s") + spans
    for axis in (0, 1):
        assert_same(upsweep.cumsum(spans, axis), np.cumsum(spans, axis))
        for op, x in itertools.product(["max", "min"], [spans, dates]):
            assert_same(SCANS[op][0](x, axis), SCANS[op][1].accumulate(x, axis))
    assert_same(upsweep.cumsum(spans.astype(">m8[s]")), np.cumsum(spans))
    assert_same(upsweep.cumsum(spans, reverse=True), np.cumsum(spans.ravel()[::-1])[::-1])
    with pytest.raises(TypeError):
        upsweep.cumsum(dates)
    with pytest.raises(TypeError):
        upsweep.cumprod(spans)


@pytest.mark.parametrize("size", [3, 77, 2**20 + 40])
def test_nat_spreads_from_any_place_in_any_layout(size):
    for place in (None, 0, size // 2, size - 1):
        spans = (np.arange(size) % 7 - 3).astype("m8[ms]")
        if place is not None:
            spans[place] = "NaT"
        for x, op in itertools.product([spans, spans[::-1], spans[::2]], ["sum", "max", "min"]):
            expected = SCANS[op][1].accumulate(x)
            assert_same(SCANS[op][0](x), expected)
            assert_same(SCANS[op][0](x, out=np.empty_like(x)), expected)


@pytest.mark.parametrize("op", ["sum", "max", "min"])
@pytest.mark.parametrize("counts", [[3, -7, 5, 1], [3, "NaT", 5, 1], [-(2**61)] * 5 + [1], []])
def test_times_with_an_out_in_place_and_by_segments(op, counts):
    x, (scan, ufunc) = np.array(counts, "m8[s]"), SCANS[op][:2]
    expected = ufunc.accumulate(x)
    for out in (np.empty_like(x), np.empty(len(x), ">m8[s]"), x.copy()):
        assert scan(x, out=out) is out
        assert_same(out.astype(x.dtype), expected)
    assert_same(scan(out := x.copy(), out=out), expected)

    twice, offsets = np.tile(x, 2), [0, len(x), 2 * len(x)]
    for out in (None, np.empty_like(twice), twice):
        y = upsweep.segmented_scan(twice, np.array(offsets), op=op, out=out)
        assert_same(y, np.tile(expected, 2))


def test_an_out_for_times_keeps_its_own_unit_and_kind():
    x, offsets = np.array([1, 2, 3], "m8[s]"), np.array([0, 3])
    for scan in (upsweep.cumsum, partial(upsweep.segmented_scan, offsets=offsets)):
        assert_same(scan(x, out=np.empty(3, "m8[ms]")), np.array([1000, 3000, 6000], "m8[ms]"))
        with pytest.raises(TypeError):
            scan(x.view("M8[s]"), out=np.empty(3, "M8[s]"))


def test_long_times_are_written_straight_to_an_out():
    x = np.ones(upsweep._core.long_size, "m8[s]")
    out = np.empty_like(x)
    assert allocated_by(lambda: upsweep.cumsum(x, out=out)) < x.nbytes / 8
    assert np.array_equal(out.view(np.int64), np.arange(1, len(x) + 1))


def test_a_nat_that_leaves_a_small_sum_spreads():
    x = np.array([2**62, 2**62 - 5, "NaT", 1], "m8[ns]")
    assert_same(upsweep.cumsum(x), np.cumsum(x))


def test_a_sum_that_wraps_to_nat_stays_there():
    x = np.array([2**62, 2**62, 5], "m8[ns]")
    expected = np.array([2**62, "NaT", "NaT"], "m8[ns]")
    assert_same(upsweep.cumsum(x), expected)
    assert_same(upsweep.cumsum(x[::-1], reverse=True, include_initial=True)[2::-1], expected)
    assert_same(
        upsweep.cumsum(np.stack([x, x // 4], 1), 0), np.stack([expected, (x // 4).cumsum()], 1)
    )
    twice, offsets = np.r_[x, x[2], x], [0, 4, 7]
    assert_same(upsweep.segmented_scan(twice, offsets), np.r_[expected, expected[2], expected])
    shifted = np.array([0, 2**62, "NaT", "NaT", 0, 2**62, "NaT"], "m8[ns]")
    assert_same(upsweep.segmented_scan(twice, offsets, exclusive=True), shifted)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # of the generic unit
def test_dtype_and_out_of_durations_mean_what_they_do_in_numpy():
    sources, targets = ["?", "i1", "u4", "i8", "m8[s]", "m8[ms]"], [None, "m8[s]", "m8[ms]", "i8"]
    for source, dtype, stored in itertools.product(sources, [None, "m8"], targets):
        x = np.array([100, 0, 120, 127]).astype(source)
        mine, theirs = (stored and np.zeros(4, stored) for _ in range(2))
        try:
            expected = np.cumsum(x, dtype=dtype, out=theirs)
        except TypeError:
            with pytest.raises(TypeError):
                upsweep.cumsum(x, dtype=dtype, out=mine)
        else:
            assert_same(upsweep.cumsum(x, dtype=dtype, out=mine), expected)


def sum_in_library_order(x):
    """The order of docs/numerics.md, for whole tiles within one group."""
    y = x.reshape(-1, 256, 16).copy()
    for half in (1, 2, 4, 8):
        pairs = y.reshape(-1, 2, half)
        pairs[:, 1] += pairs[:, 0, -1:]
    for block in range(1, 256):
        y[:, block] += y[:, block - 1, -1:]
    for tile in range(1, len(y)):
        y[tile] += y[tile - 1, -1, -1]
    return y.ravel()


@pytest.mark.parametrize("dtype", ["f4", "f8", "g"])
def test_the_bits_are_those_of_the_library_in_any_layout_and_on_any_threads(dtype):
    x = np.random.default_rng(1).normal(size=64 * 4096).astype(dtype) / np.dtype(dtype).type(3)
    expected = sum_in_library_order(x)
    assert not np.array_equal(expected, np.cumsum(x))
    for layout, threads in zip(LAYOUTS, itertools.cycle([None, 1, 3])):
        assert_same(upsweep.cumsum(laid_out(x, layout), threads=threads), expected)
    columns = np.broadcast_to(x[:5000, None], (5000, 20))
    for matrix in (columns, columns.copy()):
        assert_same(upsweep.cumsum(matrix, axis=0)[:, 7], expected[:5000])


def test_float_sums_keep_growing_and_stay_accurate():
    assert upsweep.cumsum(np.broadcast_to(np.float32(1), 2**25))[-1] == 2**25
    assert upsweep.cumsum(np.ones(4096, np.float16))[-1] == 4096
    x = np.full(5_000_000, 0.0005, np.float32)
    exact = np.arange(1, len(x) + 1, 997) * float(x[0])
    assert np.abs(upsweep.cumsum(x)[::997] / exact - 1).max() <= 5e-6


class TestSlow:
    def test_more_than_2_to_the_32_elements(self):
        x = np.ones(2**32 + 5, np.uint8)
        upsweep.cumsum(x, out=x)
        assert x[-7:].tolist() == [255, 0, 1, 2, 3, 4, 5]
