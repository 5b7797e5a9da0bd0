"""The compiled module takes usual arguments as they are, with the checked path's answers."""

import itertools
import sys
import warnings

import numpy as np
import pytest
from scipy import sparse
from support import FUNCTIONS, LAYOUTS, NUMBERS, assert_same, laid_out, sample

import upsweep

CHECKED = np.int8(2)  # as `threads`, it is no plain int, and so takes the checked path


def outcome(call, *arguments, **options):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of discarded imaginary parts
            return call(*arguments, **options).copy()
    except (TypeError, ValueError, OverflowError) as error:
        return repr(error)


def assert_both_paths_agree(call, *arguments, **options):
    direct, checked = (outcome(call, *arguments, **options, threads=t) for t in (None, CHECKED))
    if isinstance(checked, str):
        assert direct == checked
    else:
        assert_same(direct, checked)


def python_calls_in(call):
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return names[1:]


def test_usual_calls_skip_the_checked_path():
    x, m, out = np.ones(6), np.ones((2, 3), "f4"), np.empty(7)
    offsets, matrix = np.array([0, 2, 6]), sparse.identity(6, format="csr")
    for call in [
        lambda: upsweep.cumsum(x[::-2], threads=2),
        lambda: upsweep.cumprod(x, out=out, reverse=True, include_initial=True),
        lambda: upsweep.cummax(m.T, np.int64(-1)),
        lambda: upsweep.cumsum(m, dtype=float),
        lambda: upsweep.segmented_scan(x, offsets, op="max", exclusive=True),
        lambda: upsweep.segmented_scan(x, keys=x),
        lambda: upsweep.linear_recurrence(0.9, m, m[0], axis=0, reverse=True),
        lambda: upsweep.linear_recurrence(x, 1),
        lambda: upsweep.polyval(x, x),
    ]:
        assert len(python_calls_in(call)) == 1
    assert "types_of" not in python_calls_in(lambda: upsweep.spmv(matrix, x))
    assert "_checked_scan" in python_calls_in(lambda: upsweep.cumsum(x, threads=CHECKED))


@pytest.mark.parametrize("scan", FUNCTIONS)
def test_scans_of_every_pair_of_types(scan):
    for source, target in itertools.product(NUMBERS, [None, *NUMBERS]):
        x = np.array([3, 1, 0, 2]).astype(source)
        assert_both_paths_agree(scan, x, dtype=target)
        assert_both_paths_agree(scan, x, out=np.empty(4, target), reverse=True)
        assert_both_paths_agree(scan, x, dtype=target, out=np.empty(4, source))


@pytest.mark.parametrize("op", upsweep._core.operators)
def test_segments_of_every_pair_of_types(op):
    offsets = np.array([0, 1, 4])
    for source, target in itertools.product(NUMBERS, [None, *NUMBERS]):
        x = np.array([3, 1, 0, 2]).astype(source)
        for options in ({"dtype": target}, {"out": np.empty(4, target), "exclusive": True}):
            assert_both_paths_agree(upsweep.segmented_scan, x, offsets, op=op, **options)


def test_recurrences_with_every_kind_of_number():
    numbers = [1, -1, True, 0.1, 1j, 2**53 + 1, 2**63, -(2**63), np.float32(0.1), None]
    for dtype, a, initial in itertools.product(NUMBERS, numbers, numbers):
        b = np.array([1, 0]).astype(dtype)
        assert_both_paths_agree(upsweep.linear_recurrence, a, b, initial)
        assert_both_paths_agree(upsweep.linear_recurrence, b, a, initial, out=np.empty_like(b))


def test_recurrences_of_every_pair_of_shapes():
    shapes = [(), (1,), (3,), (2, 1), (1, 3), (2, 3), (0, 3), (1, 2, 3)]
    for a, b, initial in itertools.product(shapes, shapes, [(), (1,), (2,), (3,), (1, 3)]):
        operands = [sample("f8", shape, seed=k) for k, shape in enumerate((a, b, initial))]
        for out in (None, np.empty((2, 3))):
            assert_both_paths_agree(upsweep.linear_recurrence, *operands, out=out)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_result_lies_in_memory_as_its_input_does(order):
    x = sample("f8", (3, 4, 10))[::-1, :, ::2].transpose(order)
    for axis in range(3):
        assert upsweep.cumsum(x, axis).strides == np.empty_like(x).strides
        assert upsweep.linear_recurrence(0.5, x, axis=axis).strides == np.empty_like(x).strides
        longer = upsweep.cumsum(x, axis, include_initial=True)
        assert longer.strides == np.empty_like(x, shape=longer.shape).strides
        assert_same(longer, np.insert(x.cumsum(axis), 0, 0, axis))
    assert upsweep.cumsum(np.broadcast_to(x[0], x.shape), 1).flags.c_contiguous


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_long_input_is_converted_in_the_result(layout):
    x = laid_out(sample("i2", (70, 90)), layout)
    for axis, reverse in itertools.product([None, 0, 1], [False, True]):
        slices, along = (x.ravel(), 0) if axis is None else (x, axis)
        turn = (lambda y: np.flip(y, along)) if reverse else np.asarray  # noqa: B023
        expected = turn(np.insert(turn(slices).cumsum(along, float), 0, 0, along))
        assert_same(upsweep.cumsum(x, axis, float, reverse=reverse, include_initial=True), expected)


def test_no_reference_is_lost_or_kept():
    x, out, offsets = np.ones(4, np.dtype("f4", metadata={})), np.empty(5, "f4"), np.array([0, 4])
    watched = [x, x.dtype, out, offsets]
    before = list(map(sys.getrefcount, watched))
    for _ in range(10):
        upsweep.cumsum(x, dtype=x.dtype)
        upsweep.cumsum(x, out=out, include_initial=True)
        upsweep.segmented_scan(x, offsets)
        upsweep.linear_recurrence(x, x)
    assert list(map(sys.getrefcount, watched)) == before


def test_an_out_that_is_read_only_or_overlaps_itself_is_refused():
    memory, fixed = np.zeros(3), np.zeros((2, 3))
    fixed.flags.writeable = False
    repeated = np.lib.stride_tricks.as_strided(memory, (2, 3), (0, 8))
    for out in (fixed, fixed[0], repeated, repeated[:, 0]):
        with pytest.raises(ValueError, match=r"read-only|overlap"):
            upsweep.cumsum(np.ones(out.shape), 0, out=out)
        with pytest.raises(ValueError, match=r"read-only|overlap"):
            upsweep.linear_recurrence(0.5, np.ones(out.shape), out=out)
    assert not memory.any() and not fixed.any()


def test_a_product_of_bools_does_not_count_in_bytes():
    matrix, x = sparse.csr_array(np.ones((1, 256), bool)), np.full(256, 128, "u1").view(bool)
    assert_same(upsweep.spmv(matrix, x), np.array([True]))
    assert_same(upsweep.spmv(matrix, x, out=np.empty(1, "i8")), np.array([256]))
