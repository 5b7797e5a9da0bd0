"""float16 and bfloat16 are read and written as stored: a float32 scan, each output rounded once."""

import itertools

import numpy as np
import pytest
from support import SCANS, TYPES, allocated_by

import upsweep


@pytest.fixture(params=["float16", "bfloat16"])
def narrow(request):
    if request.param not in TYPES:
        pytest.skip("needs ml_dtypes and NumPy 2")
    return TYPES[request.param]


def assert_rounded(got, wide, narrow):
    assert got.dtype == narrow
    with np.errstate(over="ignore"):
        expected = wide.astype(narrow)
    np.testing.assert_array_equal(got.astype(np.float32), expected.astype(np.float32))


@pytest.mark.parametrize("op", SCANS)
def test_each_output_is_that_of_float32_rounded_once(op, narrow):
    scan, rng = SCANS[op][0], np.random.default_rng(1)
    x = np.exp(rng.normal(0, 0.05, (300, 700))).astype(narrow)
    x[-2, -9] = np.nan
    for view, axis, reverse in itertools.product([x, x.T[::2]], [None, 0, 1], [False, True]):
        options = {"axis": axis, "reverse": reverse, "include_initial": reverse}
        assert_rounded(scan(view, **options), scan(view.astype(np.float32), **options), narrow)
    options = {"offsets": [0, 5, 5000, x.size], "op": op}
    wide = upsweep.segmented_scan(x.ravel().astype(np.float32), **options)
    assert_rounded(upsweep.segmented_scan(x.ravel(), **options), wide, narrow)


def test_dtype_and_out(narrow):
    ones, counts = np.ones(5000, narrow), np.arange(1, 5001, dtype=np.float32)
    assert_rounded(upsweep.cumsum(ones, dtype=np.float32), counts, np.float32)
    assert_rounded(upsweep.cumsum(ones, out=np.empty(5000)), counts, np.float64)
    assert_rounded(upsweep.cumsum(np.full(5000, 1.0001), dtype=narrow), counts, narrow)
    assert_rounded(upsweep.cumsum(list(ones[:9])), counts[:9], narrow)


def test_no_temporary_array(narrow):
    x = np.ones(200_000, narrow)
    assert allocated_by(lambda: upsweep.cumsum(x)) < x.nbytes + 10_000
    assert allocated_by(lambda: upsweep.segmented_scan(x, [0, 9, len(x)], out=x)) < 10_000


def test_other_types_of_ml_dtypes_are_refused():
    if "bfloat16" not in TYPES:
        pytest.skip("needs ml_dtypes and NumPy 2")
    with pytest.raises(TypeError, match="numbers"):
        upsweep.cumsum(np.ones(3, "float8_e5m2"))  # whose kind is "f"
    with pytest.raises(TypeError, match="numbers"):
        upsweep.linear_recurrence(0.5, np.ones(3, "bfloat16"))
