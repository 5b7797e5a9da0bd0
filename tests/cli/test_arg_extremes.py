"""--op argmax and argmin, against NumPy."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

BLOCK = 2**20  # the command's block_elements


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f4"])
@pytest.mark.parametrize("op", ["argmax", "argmin"])
def test_positions_count_from_the_start_of_each_slice(scan, op, dtype):
    x = np.random.default_rng(1).integers(0, 9, (30, 4)).astype(dtype)
    np.save("x.npy", x)
    find = getattr(np, op)
    forwards = [find(x[: i + 1], 0) for i in range(30)]
    backwards = [29 - find(x[i:][::-1], 0) for i in range(30)]
    for flags, expected in [([], forwards), (["-r"], backwards)]:
        y = np.load(io.BytesIO(scan("x.npy", "--op", op, "--axis", 0, *flags)))
        assert_array_equal(y, np.array(expected, "i8"), strict=True)


def test_positions_across_blocks(scan):
    x = np.zeros(BLOCK + 9, "i1")
    x[[3, BLOCK + 4]] = 1, 2
    np.save("x.npy", x)
    y = np.load(io.BytesIO(scan("x.npy", "--op", "argmax")))
    assert_array_equal(y, np.repeat([0, 3, BLOCK + 4], [3, BLOCK + 1, 5]))
    np.save("x.npy", x[::-1])
    assert_array_equal(
        np.load(io.BytesIO(scan("x.npy", "--op", "argmax", "-r"))), BLOCK + 8 - y[::-1]
    )


def test_no_element_has_the_position_minus_one(scan):
    assert scan("--op", "argmax", "-e", stdin="1 5 2").split() == [b"-1", b"0", b"1"]
    assert scan("--op", "argmax", "-e", "-r", stdin="1 5 2").split() == [b"1", b"2", b"-1"]
