"""Files that NumPy wrote, against NumPy's results."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.lib import format as npy
from numpy.testing import assert_allclose, assert_array_equal

BLOCK = 2**20  # the command's block_elements
INTEGERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
UFUNCS = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def saved(x, version=None):
    file = io.BytesIO()
    npy.write_array(file, np.asanyarray(x), version)
    return file.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def with_shape(shape, data=b""):
    return with_header(f"{{'descr': '<i4', 'fortran_order': False, 'shape': {shape}}}\n", data)


def scanned(scan, x, *options):
    np.save("x.npy", x)
    scan("x.npy", "-o", "y.npy", *options)
    return np.load("y.npy")


def same(got, expected):
    assert_array_equal(got, expected, strict=True)


def small(shape, dtype="i4"):
    return np.random.default_rng(1).integers(0, 100, shape).astype(dtype)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions(scan, version):
    assert scan(stdin=saved(small(100), version)) == saved(np.cumsum(small(100)))


def test_header_from_python_2(scan):
    assert scan(stdin=with_shape("(3L,)", small(3).tobytes())) == saved(np.cumsum(small(3)))


@pytest.mark.parametrize("dtype", [*INTEGERS, "f4", "f8", "c8", "c16"])
def test_types_in_either_byte_order(scan, dtype):
    x = small(1000, dtype) * (1 - 2j) if dtype[0] == "c" else small(1000, dtype)
    expected = np.cumsum(x)
    for order in "<>":
        stored = x.astype(order + dtype)
        same(scanned(scan, stored), expected)
        assert scan("--dtype", order + stored.dtype.name, stdin=stored.tobytes()) == bytes(expected)


@pytest.mark.parametrize("dtype", ["?", "i1", "i4", "i8", "u2", "u8"])
def test_integer_operators(scan, dtype):
    x = np.frombuffer(np.random.default_rng(3).bytes(400), "u1" if dtype == "?" else dtype)
    x = x % 4 > 0 if dtype == "?" else x
    low, high = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    first = {"product": 1, "min": high, "max": low, "and": ~np.zeros((), dtype)}
    for name, ufunc in UFUNCS.items():
        expected = ufunc.accumulate(x)
        same(scanned(scan, x, "--op", name), expected)
        expected = np.insert(expected[:-1], 0, first.get(name, 0))
        same(scanned(scan, x, "--op", name, "--exclusive"), expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-5), ("f8", 1e-13)])
def test_float_operators(scan, dtype, tolerance):
    x = np.random.default_rng(4).uniform(0.5, 1.6, 100).astype(dtype)
    for name in ("product", "min", "max", "logsumexp"):
        expected = UFUNCS.get(name, np.logaddexp).accumulate(x.astype("f8"))
        assert_allclose(scanned(scan, x, "--op", name), expected, tolerance)
    assert f"not defined for {x.dtype}" in scan.error("x.npy", "--op", "xor")


def test_logsumexp_of_integers(scan):
    x = small(50, "i2") - 50
    assert_allclose(scanned(scan, x, "--op", "logsumexp"), np.logaddexp.accumulate(x * 1.0), 1e-13)


def test_complex_as_text(scan):
    assert scan("--format", "text", stdin=saved([1 + 2j, 0.5 - 3j])) == b"1.0+2.0j\n1.5-1.0j\n"


def test_binary_overflow_wraps_with_a_warning(scan):
    x = np.array([2**63 - 1, 1])
    done = scan.run(stdin=saved(x))
    assert (done.returncode, done.stdout) == (0, saved(np.cumsum(x)))
    assert b"wrapped" in done.stderr
    assert scan.run(stdin=saved(x.astype("u8"))).stderr == b""


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
def test_axes(scan, order, axis):
    x = np.asarray(small((5, 33, 7)), order=order)
    expected = np.cumsum(x, axis)
    same(scanned(scan, x, "--axis", axis), expected)
    assert scan("x.npy", "--axis", axis, "--format", "raw") == expected.tobytes()
    same(scanned(scan, x, "--axis", axis, "-r", "-e"), x.sum(axis, keepdims=True) - expected)


@pytest.mark.parametrize("order", "CF")
def test_no_axis_flattens_and_says_so(scan, order):
    x = np.asarray(small((3, 5, 70001)), order=order)
    done = scan.run(stdin=saved(x))
    assert done.stdout == saved(np.cumsum(x))
    assert b"--axis" in done.stderr


@pytest.mark.parametrize(
    ("shape", "axis"), [((2, BLOCK + 3), 1), ((1100, 1000), 1), ((1100, 1000), 0)]
)
def test_axes_over_many_blocks(scan, shape, axis):
    x = small(shape, "u1")
    same(scanned(scan, x, "--axis", axis), np.cumsum(x, axis))
    same(scanned(scan, x, "--axis", axis, "-r"), np.flip(np.cumsum(np.flip(x), axis)))


@pytest.mark.parametrize(("shape", "axis"), [((), None), ((), 0), (0, None), ((3, 0), 0)])
def test_scalars_and_empty_arrays(scan, shape, axis):
    x = np.full(shape, 7, "i2")
    same(scanned(scan, x, *([] if axis is None else ["--axis", axis])), np.cumsum(x, axis))


@pytest.mark.parametrize("piped_in", [False, True])
@pytest.mark.parametrize("options", ["", "-e", "-r", "-r -e"])
def test_streaming_through_files_and_pipes(scan, piped_in, options):
    x = small(BLOCK + 77, "i1")
    step = -1 if "-r" in options else 1
    expected = np.cumsum(x[::step])[::step] - (x if "-e" in options else 0)
    np.save("x.npy", x)
    args = ["-" if piped_in else "x.npy", *options.split()]
    stdin = saved(x) if piped_in else b""
    same(np.load(io.BytesIO(scan(*args, stdin=stdin))), expected)
    scan(*args, "-o", "y.npy", stdin=stdin)
    same(np.load("y.npy"), expected)
    assert sorted(os.listdir()) == ["x.npy", "y.npy"]


def test_long_reverse_scan_as_text(scan):
    np.save("x.npy", np.ones(BLOCK + 5, bool))
    scan("x.npy", "-r", "-o", "y.txt")
    same(np.loadtxt("y.txt", "i8"), np.arange(BLOCK + 5, 0, -1))


def check_accuracy_and_bits(scan, count):
    x = np.random.default_rng(5).random(count, "f4")
    y = scanned(scan, x, "--threads", 2)
    assert y.dtype == "f4"
    carry = 0.0
    for at in range(0, count, BLOCK):
        exact = carry + np.cumsum(x[at : at + BLOCK], dtype="f8")
        assert np.all(abs(y[at : at + BLOCK] - exact) <= 5e-6 * exact)
        carry = exact[-1]
    for options, env in [(["--threads", 1], {}), ([], {"UPSWEEP_ISA": "scalar"})]:
        scan("x.npy", "-o", "z.npy", *options, env=os.environ | env)
        assert np.array_equal(np.load("z.npy", "r").view("u4"), y.view("u4"))
    assert scanned(scan, x[:50000]).tobytes() == y[:50000].tobytes()


def peak_mib(scan, count, *options):
    npy.open_memmap("x.npy", "w+", "f4", (count,))  # sparse
    return peak_mib_of(scan, "x.npy", *options)


def peak_mib_of(scan, *args):
    # A child's peak starts from its parent's, so the parent is a fresh, small interpreter.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, *scan.command, *args]
    return int(subprocess.check_output(command)) / 1024


def test_float_sums_are_accurate_and_repeat(scan):
    check_accuracy_and_bits(scan, 3 * BLOCK + 5)


def test_memory_does_not_grow_with_the_file(scan):
    base = peak_mib(scan, 2 * BLOCK, "-o", "/dev/null")
    assert peak_mib(scan, 32 * BLOCK, "-o", "/dev/null") < base + 64


@pytest.mark.parametrize(("row", "options"), [("1 ", []), ("1,\n", ["--column", "1"])])
def test_memory_does_not_grow_with_the_text(scan, row, options):
    if b"__asan_init" in Path(scan.program).read_bytes():
        pytest.skip("too slow without optimisation")
    peaks = []
    for blocks in (2, 6):
        Path("x.txt").write_text(row * blocks * BLOCK)
        peaks.append(peak_mib_of(scan, "x.txt", *options, "-o", "/dev/null", "--format", "raw"))
    assert peaks[1] < peaks[0] + 16


@pytest.mark.parametrize("shape", [(3,), (3, 2), (BLOCK + 3,)])
@pytest.mark.parametrize(("first", "op"), [(-0.0, "sum"), (complex("inf"), "product")])
def test_exclusive_is_inclusive_shifted(scan, shape, first, op):
    x = np.full(shape, first)
    inclusive = scanned(scan, x, "--axis", 0, "--op", op)
    exclusive = scanned(scan, x, "--axis", 0, "--op", op, "--exclusive")
    assert exclusive[:2].tobytes() == np.full_like(x[0], op == "product").tobytes() + x[0].tobytes()
    same(exclusive[1:].view("f8"), inclusive[:-1].view("f8"))
    assert op == "product" or np.signbit(exclusive[1:]).all()


class TestSlow:
    def test_a_gibibyte_of_floats(self, scan):
        check_accuracy_and_bits(scan, 2**28)

    def test_memory_of_a_reverse_scan(self, scan):
        assert peak_mib(scan, 2**28, "-r", "-o", "y.npy") < 256


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(small(10))[:3], "truncated"),
        (saved(small(10))[:40], "truncated"),
        (saved(small(10))[:-1], "truncated"),
        (saved(small(BLOCK + 9, "i1"))[:-1], "truncated"),
        (saved(small(10)) + b"more", "longer than its header"),
        (with_shape((0,), b"more"), "longer than its header"),
        (with_shape((10**15,), b"data"), "truncated"),
        (with_shape((2**32, 2**32)), "larger than any file"),
        (with_shape((10**30,)), "larger than any file"),
        (with_shape((-1,)), "expected a length"),
        (with_header("{'descr': '<i4'}"), "lacks"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "claims"),
        (b"\x93NUMPY\x04\x00", "version 4.0"),
        (saved(["a"]), "unsupported dtype '<U1'"),
        (saved(np.array([None])), "unsupported dtype '|O'"),
        (saved(np.zeros(1, "M8[s]")), "unsupported dtype"),
        (saved(np.zeros(1, "i4,f4")), "structured"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy(scan, content, cause):
    Path("x.npy").write_bytes(content)
    assert cause in scan.error("x.npy", "-o", "y.npy")
    assert cause in scan.error("-o", "y.npy", stdin=content)
    assert cause in scan.error(stdin=content)


def test_an_axis_too_large_for_memory_is_refused(scan):
    assert "memory" in scan.error("--axis", 0, "-o", "y.npy", stdin=with_shape((10**7, 10**7)))


def test_mistaken_formats(scan):
    Path("empty.npy").touch()
    assert "truncated" in scan.error("empty.npy")
    np.savez("x.npz", small(3))
    assert ".npz" in scan.error("x.npz", "-o", "y.npy")
    assert "multiple of 4" in scan.error("--dtype", "float32", stdin=bytes(7))
    assert "unsupported dtype" in scan.error("--dtype", "float128")
    assert "raw binary" in scan.error("--dtype", "float32", stdin=saved(small(4)))
    assert "out of range" in scan.error("--axis", 1, stdin=saved(small(4)))
