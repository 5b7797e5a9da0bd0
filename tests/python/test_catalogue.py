"""Every operator of the catalogue, on every type that it takes, against the plain loop."""

import inspect
import itertools
import pickle

import numpy as np
import pytest
from support import FUNCTIONS, LAYOUTS, OWN_KERNELS, TYPES, allocated_by, assert_same, laid_out

import upsweep


def values(dtype, size, seed=0):
    """Integers of every size, or floats whose sums and products are exact."""
    rng = np.random.default_rng(seed)
    if dtype.kind in "iu":
        bounds = np.iinfo(dtype)
        x = rng.integers(bounds.min, bounds.max, size, dtype, endpoint=True)
        return x >> np.linspace(bounds.bits - 2, 0, size).astype(dtype) | dtype.type(1)
    if dtype.kind == "b":
        return rng.random(size) < 0.5
    return rng.choice([-1, 1, -1, 1, 2, 0.5, *[1j] * (dtype.kind == "c")], size).astype(dtype)


def scan_alone(op, x):
    return upsweep.segmented_scan(x, [0, len(x)], op=op, dtype=own_type(op, x))


def own_type(op, x):
    return TYPES[OWN_KERNELS[op][x.dtype].writes]


def plain_loop(op, x):
    """Asks the library only for the result of two elements."""
    if OWN_KERNELS[op][x.dtype].gives_index:
        pick = lambda i, j: (i, j)[scan_alone(op, x[[i, j]])[1]]  # noqa: E731
        return np.array(list(itertools.accumulate(range(len(x)), pick)), own_type(op, x))
    combine = lambda a, b: scan_alone(op, np.array([a, b], x.dtype))[1]  # noqa: E731
    return np.array(list(itertools.accumulate(x, combine)), x.dtype)


def assert_near(got, expected):
    """The loop rounds at every step."""
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if got.dtype.kind in "biu":
        assert_same(got, expected)
    else:
        tolerance = {2: 0.05, 4: 1e-5}.get(got.real.itemsize, 1e-13)
        np.testing.assert_allclose(got.astype(complex), expected.astype(complex), tolerance)


def segment_types(op):
    return [dtype for dtype in OWN_KERNELS[op] if dtype.char not in "gG"]


@pytest.mark.parametrize("op", OWN_KERNELS)
def test_every_name_works_in_segmented_scan(op):
    for dtype in segment_types(op):
        x, kernel = values(dtype, 60), OWN_KERNELS[op][dtype]
        options = {"offsets": [0, 25, 25, 60], "op": op, "dtype": own_type(op, x)}
        got = upsweep.segmented_scan(x, **options)
        if kernel.gives_index or kernel.writes == kernel.reads:
            assert_near(got, np.concatenate([plain_loop(op, x[:25]), plain_loop(op, x[25:])]))
        shifted = np.roll(got, 1)
        shifted[[0, 25]] = np.frombuffer(kernel.identity, got.dtype)
        assert upsweep.segmented_scan(x, **options, exclusive=True).tobytes() == shifted.tobytes()
        assert upsweep.segmented_scan(x, [0, 60], op=op).dtype == TYPES[kernel.total]


@pytest.mark.parametrize("op", ["and", "or", "xor"])
def test_bitwise_operators_match_numpy(op):
    ufunc = getattr(np, f"bitwise_{op}")
    for dtype in OWN_KERNELS[op]:
        x = values(dtype, 300)[::-1]
        assert_same(upsweep.segmented_scan(x, [0, 300], op=op), ufunc.accumulate(x))
    mask = np.array([255, 2, 1, 0], np.uint8)
    assert_same(upsweep.segmented_scan(mask.view(bool), [0, 4], op=op), ufunc.accumulate(mask != 0))
    for x in ([1.5], np.array([1], "m8[s]")):
        with pytest.raises(TypeError):
            upsweep.segmented_scan(x, [0, 1], op=op)


def test_an_alias_is_the_same_operator():
    x = np.array([2, 100, 3], np.int8)
    assert_same(upsweep.segmented_scan(x, [0, 3], op="product"), np.cumprod(x))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_slice_gets_the_bits_of_a_segment(function):
    op = function.op
    for dtype, layout in itertools.product(segment_types(op), LAYOUTS):
        if layout == "swapped" and dtype.isbuiltin == 2:  # another package's has no byte order
            continue
        x = values(dtype, 40 * 35).reshape(40, 35)
        rows = upsweep.segmented_scan(x.ravel(), np.arange(41) * 35, op=op).reshape(x.shape)
        flat = upsweep.segmented_scan(x.ravel(), [0, x.size], op=op)
        for got, expected in [
            (function(laid_out(x, layout), 1), rows),
            (function(laid_out(x.T, layout), 0).T, rows),
            (function(laid_out(x, layout)), flat),
        ]:
            assert got.dtype == expected.dtype and got.tobytes() == expected.tobytes()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_catalogued_type_is_not_copied(function):
    for dtype in OWN_KERNELS[function.op]:
        x = np.ones((200, 200), dtype)
        for view, axis in [(x, None), (x, 0), (x.T[::-2], 1)]:
            out = function(view, axis)
            assert allocated_by(lambda: function(view, axis, out=out)) < 10_000  # noqa: B023


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_running_function_is_like_any_other(function):
    assert function.__name__ in upsweep.__all__
    assert pickle.loads(pickle.dumps(function)) is function
    assert list(inspect.signature(function).parameters)[:4] == ["x", "axis", "dtype", "out"]
    assert_same(function(x=[3, 1, 4]), function([3, 1, 4]))
