"""Each operator on each type that --help lists, so that a new one is tested with no edit."""

import io
import os
import re
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

BLOCK = 2**20  # the command's block_elements
HELP = subprocess.check_output([os.environ["UPSWEEP_COMMAND"], "scan", "--help"], text=True)
OPERATORS = re.search(r"--op\s[^{]*\{(.*?)\}", HELP)[1].split(",")
TYPES = re.findall(r"\w+", re.search(r"of this type:(.*?)\s--", HELP, re.DOTALL)[1])


def sample(name, count):
    """Values of that type, or positive bit patterns of a type that NumPy lacks."""
    rng = np.random.default_rng(1)
    if name not in np.sctypeDict:
        bits = int(re.search(r"\d+$", name)[0])
        return rng.integers(0, 2 ** (bits - 2), count).astype(f"u{bits // 8}")
    if name == "bool":
        return rng.random(count) < 0.7
    if np.dtype(name).kind in "iu":
        return np.frombuffer(rng.bytes(count * np.dtype(name).itemsize), name) | 1
    x = rng.uniform(0.5, 1.6, count).astype(name)
    x[count // 2] = np.nan
    return x


def of_npy(scan, x, *options):
    np.save("x.npy", x)
    return np.load(io.BytesIO(scan("x.npy", *options)))


def takes(scan, op, name):
    done = scan.run("--op", op, "--dtype", name)
    assert done.returncode == 0 or f"not defined for {name} values" in done.stderr.decode()
    return done.returncode == 0


def gives_indices(scan, op):
    return takes(scan, op, "float64") and of_npy(scan, [0.5], "--op", op).dtype.kind == "i"


def test_help_lists_aliases_and_only_portable_types():
    assert {"sum", "product", "prod"} <= set(OPERATORS)
    assert {"bool", "complex128"} <= set(TYPES)
    assert "longdouble" not in TYPES


@pytest.mark.parametrize("op", OPERATORS)
def test_every_way_to_scan_agrees(scan, op):
    indices = gives_indices(scan, op)
    names = [name for name in TYPES if takes(scan, op, name)]
    assert names
    for name in names:
        x = sample(name, 40)
        raw = ["--op", op, "--dtype", name, "--raw", "--format"]
        y, before, back = (
            np.load(io.BytesIO(scan(*raw, "npy", *flags, stdin=values.tobytes())))
            for values, flags in [(x, []), (x, ["-e"]), (x[::-1], ["-r"])]
        )
        assert_array_equal(before[1:], y[:-1], name, strict=True)
        assert_array_equal(back[::-1], len(x) - 1 - y if indices else y, name, strict=True)
        parse = {"f": float, "c": complex}.get(y.dtype.kind, int)
        words = scan(*raw, "text", stdin=x.tobytes()).decode().split()
        assert_array_equal(np.array([parse(word) for word in words], y.dtype), y, name)
        if x.dtype.name != name:
            continue
        columns = of_npy(scan, np.stack([x] * 20, 1), "--op", op, "--axis", 0, "-e")
        assert_array_equal(columns, np.stack([before] * 20, 1), name, strict=True)

        # An exact scan is the fold of its own results on pairs.
        if y.dtype.kind in "biu":
            so_far = x[y] if indices else y
            pairs = np.stack([so_far[:-1], x[1:].astype(so_far.dtype)], 1)
            steps = of_npy(scan, pairs, "--op", op, "--axis", 1)[:, 1]
            expected = np.where(steps == 1, np.arange(1, len(x)), y[:-1]) if indices else steps
            assert_array_equal(y[1:], expected, name)


@pytest.mark.parametrize("op", OPERATORS)
def test_a_slice_in_chunks_has_the_bits_of_a_whole_one(scan, op):
    x = sample("float32" if takes(scan, op, "float32") else "uint8", BLOCK + 5)
    x[len(x) // 2] = x[0]  # no NaN, which would hide the rest
    options = ["--op", op, "--axis", 0, "-r", "-e"]
    whole = of_npy(scan, np.stack([x, x], 1), *options)[:, 0]
    assert of_npy(scan, x, *options).tobytes() == whole.tobytes()
