"""Floats of 16 bits, which give float32 results."""

import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("order", "<>")
def test_float16_in_either_byte_order(scan, order):
    x = np.random.default_rng(1).integers(0, 100, 1000).astype(order + "f2")
    expected = np.cumsum(x, dtype="f4")
    np.save("x.npy", x)
    assert_array_equal(np.load(io.BytesIO(scan("x.npy"))), expected, strict=True)
    assert scan("--dtype", order + "float16", stdin=x.tobytes()) == bytes(expected)


def test_every_float16(scan):
    x = np.arange(2**16, dtype="u2").view("f2").reshape(-1, 1)
    np.save("x.npy", x)
    assert_array_equal(np.load(io.BytesIO(scan("x.npy", "--axis", 1))), x.astype("f4"), strict=True)


@pytest.mark.parametrize("order", "<>")
def test_bfloat16_is_the_upper_half_of_a_float32(scan, order):
    x = np.random.default_rng(1).integers(-100, 100, 1000).astype("f4")
    stored = (x.view("u4") >> 16).astype(order + "u2").tobytes()
    done = scan.run("--dtype", order + "bfloat16", stdin=stored)
    assert done.stdout == bytes(np.cumsum(x))
    assert f"not {order.strip('<')}bfloat16" in done.stderr.decode()


def test_bfloat16_has_no_npy_code(scan):
    text = b"{'descr': 'bfloat16', 'fortran_order': False, 'shape': (0,)}\n"
    assert "no .npy code" in scan.error(stdin=b"\x93NUMPY\x01\x00" + bytes([len(text), 0]) + text)
    np.save("x.npy", np.zeros(1, "V2"))
    assert "bfloat16" not in scan.error("x.npy")


def test_a_raw_file_is_not_replaced_by_float32(scan):
    x = np.arange(4).astype("f2")
    x.tofile("x.bin")
    Path("link").symlink_to("x.bin")
    options = ["x.bin", "--dtype", "f2", "--op", "max", "-o"]
    for name in ("x.bin", "link"):
        assert "another file" in scan.error(*options, name)
    assert Path("x.bin").read_bytes() == x.tobytes()
    assert b"the result is" in scan.run(*options, "y").stderr
