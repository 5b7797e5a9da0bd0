"""nancumsum and nancumprod give NumPy's values and types, with no temporary copy."""

import itertools
import warnings

import numpy as np
import pytest
from support import LAYOUTS, NUMBERS, allocated_by, assert_same, laid_out, sample

import upsweep

PAIRS = {"sum": (upsweep.nancumsum, np.nancumsum), "prod": (upsweep.nancumprod, np.nancumprod)}


def with_gaps(dtype, shape, op):
    x = sample(dtype, shape, op)
    if x.dtype.kind in "fc":
        x.flat[::3] = np.nan
    if x.dtype.kind == "c":
        x.flat[::7] = complex(1, np.nan)
    return x


@pytest.mark.parametrize("op", PAIRS)
def test_every_type_in_every_layout(op):
    ours, numpys = PAIRS[op]
    for dtype, layout, axis in itertools.product(NUMBERS, LAYOUTS, [None, 0, 1]):
        x = with_gaps(dtype, (21, 37), op)
        assert_same(ours(laid_out(x, layout), axis), numpys(x, axis))
        assert_same(ours(laid_out(x, layout), axis, reverse=True), flipped(numpys, x, axis))


def flipped(scan, x, axis):
    return np.flip(scan(np.flip(x, axis), axis), axis)


@pytest.mark.parametrize("op", PAIRS)
def test_a_nan_is_skipped_before_any_cast(op):
    ours, numpys = PAIRS[op]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of discarded imaginary parts
        for given, wanted in itertools.product(["f4", "f8", "g", "c16"], NUMBERS):
            x = np.array([np.nan, 2.5, complex(np.nan, 3), 3, np.nan, 0, 1]).astype(given)
            expected = numpys(x, dtype=wanted)
            assert_same(ours(x, dtype=wanted), expected)
            if wanted not in "gG":
                assert_same(upsweep.segmented_scan(x, [0, 7], op=ours.op, dtype=wanted), expected)
            assert_same(ours(x, out=np.empty(7, wanted)), numpys(x, out=np.empty(7, wanted)))


def test_special_values():
    inf, nan = np.inf, np.nan
    assert_same(upsweep.nancumsum([nan, inf, nan, -inf, 1]), np.array([0, inf, inf, nan, nan]))
    assert_same(upsweep.nancumprod([nan, 2], include_initial=True), np.array([1.0, 1, 2]))
    spans = np.array([1, "NaT", 2], "m8[s]")  # which NumPy does not skip
    assert_same(upsweep.nancumsum(spans), np.nancumsum(spans))


@pytest.mark.parametrize("op", PAIRS)
def test_a_long_array_gets_the_bits_of_a_filled_one_with_no_copy(op):
    ours, plain = PAIRS[op][0], getattr(upsweep, f"cum{op}")
    x = np.random.default_rng(1).uniform(0.99, 1.01, 300_000)
    x[::11] = np.nan
    before = x.tobytes()
    assert_same(ours(x), plain(np.nan_to_num(x, nan=op == "prod")))
    assert x.tobytes() == before
    assert allocated_by(lambda: ours(x)) < x.nbytes + 10_000
    assert allocated_by(lambda: ours(x, out=x)) < 10_000
