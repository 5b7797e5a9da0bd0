"""--op nansum and nanprod, against NumPy."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
@pytest.mark.parametrize(("op", "f"), [("nansum", np.nancumsum), ("nanprod", np.nancumprod)])
def test_a_nan_adds_nothing(scan, op, f, dtype):
    x = np.random.default_rng(1).choice([np.nan, -1, 2, 0.5], (30, 20)).astype(dtype)
    np.save("x.npy", x)
    for axis in (0, 1):
        y = np.load(io.BytesIO(scan("x.npy", "--op", op, "--axis", axis)))
        assert_array_equal(y, f(x, axis), strict=True)


def test_text(scan):
    assert scan("--op", "nansum", stdin="nan 1 nan 3").split() == [b"0.0", b"1.0", b"1.0", b"4.0"]
    assert "overflows" in scan.error("--op", "nansum", stdin=f"{2**63 - 1} 1")
