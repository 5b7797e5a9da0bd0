"""upsweep.signal beside scipy.signal: arguments, types, states and errors."""

import runpy
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal

from upsweep import signal

SOS = scipy.signal.butter(5, 0.2, output="sos")
B, A = scipy.signal.butter(2, 0.2)
TYPES = ["f4", "f8", "g", "c8", "c16", "G"]


def drawn(rng, shape, dtype):
    x = rng.normal(size=shape) * 9
    if np.dtype(dtype).kind == "c":
        x = x + 1j * rng.normal(size=shape)
    return (abs(x) if np.dtype(dtype).kind in "ub" else x).astype(dtype)


def drawn_signal(rng, least=1):
    """Any type, in any layout, and its axis."""
    shape = list(rng.integers(1, 6, rng.integers(1, 4)))
    axis = int(rng.integers(-len(shape), len(shape)))
    shape[axis] = least + int(rng.choice([0, 1, 40, 300, 13_000], p=[0.2, 0.2, 0.3, 0.2, 0.1]))
    x = drawn(rng, shape, rng.choice([*TYPES, "f4", "f8", ">f8", "f2", "i2", "u1", "i8"]))
    layouts = [x, np.asfortranarray(x), np.flip(x), np.repeat(x, 2, -1)[..., ::2]]
    return layouts[rng.integers(4)], axis


def assert_agree(ours, theirs):
    if isinstance(theirs, tuple):
        assert type(ours) is tuple
        for pair in zip(ours, theirs, strict=True):
            assert_agree(*pair)
        return
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    assert_allclose(ours, theirs, 0, 300 * np.finfo(ours.dtype).eps * abs(theirs).max(initial=9))


def test_sosfilt_on_drawn_calls():
    rng = np.random.default_rng(1)
    for _ in range(300):
        x, axis = drawn_signal(rng)
        sos = SOS[: rng.integers(1, 4)].astype(rng.choice(TYPES))
        if sos.dtype.kind == "c":
            sos *= np.exp(0.3j * np.array([0, 1, 2, 0, 1, 2]))
        shape = list(x.shape)
        shape[axis] = 2
        zi = drawn(rng, (len(sos), *shape), rng.choice(["f4", "f8"])) if rng.integers(2) else None
        before = x.copy(), np.copy(zi)
        assert_agree(signal.sosfilt(sos, x, axis, zi), scipy.signal.sosfilt(sos, x, axis, zi))
        assert_array_equal(x, before[0])
        assert_array_equal(zi, before[1])


def test_lfilter_on_drawn_calls():
    rng = np.random.default_rng(2)
    for _ in range(400):
        x, axis = drawn_signal(rng)
        sizes = rng.choice([1, 2, 3, 4, 5, 9, 40] if x.size < 9999 else [1, 2, 3, 4], 2)
        b, a = (drawn(rng, size, rng.choice(TYPES)) / (30 * size) for size in map(int, sizes))
        a[0] = rng.choice([1, 2, -3])
        shape = [n if rng.integers(4) else 1 for n in x.shape]
        shape[axis] = sizes.max() - 1
        zi = drawn(rng, shape, "f4") if rng.integers(2) else None
        assert_agree(signal.lfilter(b, a, x, axis, zi), scipy.signal.lfilter(b, a, x, axis, zi))


def test_sosfiltfilt_on_drawn_calls():
    rng = np.random.default_rng(3)
    for _ in range(150):
        x, axis = drawn_signal(rng, least=22)
        sos = SOS[: rng.integers(1, 4)].astype(rng.choice(["f4", "f8", "c16"]))
        options = axis, rng.choice(["odd", "even", "constant", None]), rng.choice([None, 0, 1, 21])
        ours = signal.sosfiltfilt(sos, x, *options)
        if x.dtype.kind in "iu" or x.dtype == "f2":  # SciPy extends these in their own type
            x = x.astype(ours.dtype)
        theirs = scipy.signal.sosfiltfilt(sos, x, *options)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        eps = max(np.finfo(each).eps for each in (sos.dtype, x.dtype))
        assert_allclose(ours, theirs, 0, 300 * eps * abs(x).max())


@pytest.mark.parametrize("offset", [0, 1], ids=["aligned", "unaligned"])
def test_the_result_has_the_order_of_the_input(offset):
    x = np.ndarray((3, 40), "f8", bytearray(961), offset, order="F")
    x[...] = np.random.default_rng(7).normal(size=x.shape)
    for name, *coefficients in (
        ("sosfilt", SOS),
        ("sosfiltfilt", SOS),
        ("lfilter", B, A),
        ("lfilter", B, [1]),
    ):
        y = getattr(signal, name)(*coefficients, x)
        assert y.flags.f_contiguous, name
        assert_agree(y, getattr(scipy.signal, name)(*coefficients, x))


def test_integers_are_extended_without_wrapping():
    x = np.full(50, 30_000, np.int16)
    assert_allclose(signal.sosfiltfilt(SOS, x), 30_000)


def test_a_stream_in_pieces():
    x = np.random.default_rng(4).normal(size=(60_000, 3))
    for run, coefficients, state in (
        (signal.sosfilt, [SOS], np.zeros((3, 2, 3))),
        (signal.lfilter, [B, A], np.zeros((2, 3))),
        (signal.lfilter, [B, 1], np.zeros((2, 3))),
    ):
        parts = []
        for piece in np.split(x, [1, 1, 65, 30_000]):
            y, state = run(*coefficients, piece, axis=0, zi=state)
            parts.append(y)
        assert_allclose(np.concatenate(parts), run(*coefficients, x, axis=0), 0, 1e-14)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_a_channel_has_the_same_bits_anywhere(dtype, order):
    b, a = (each.astype(dtype) for each in scipy.signal.butter(order, 0.2))
    x = drawn(np.random.default_rng(5), (19, 20_000), dtype)
    alone = [signal.lfilter(b, a, line, threads=1) for line in x]
    assert_array_equal(signal.lfilter(b, a, x, threads=3), alone)
    assert_array_equal(signal.lfilter(b, a, x.T.copy(), axis=0).T, alone)


@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf, 1.7e308])
def test_nan_and_infinity_spread_as_in_scipy(odd):
    x = np.random.default_rng(6).normal(size=(3, 20_000))
    x[1, 15_000:15_002] = x[2, 9] = odd
    for name, *coefficients in (
        ("sosfilt", SOS),
        ("sosfiltfilt", SOS),
        ("lfilter", B, A),
        ("lfilter", [1, 1], [1, -0.9]),  # an infinity stays one
        ("lfilter", [1, 1, 1], [1, -0.5, -0.25]),
        ("lfilter", [1, 1], [1, -1.05]),
        ("lfilter", B, [1]),  # and this forgets it
    ):
        with np.errstate(all="ignore"):
            theirs = getattr(scipy.signal, name)(*coefficients, x)
        assert_allclose(getattr(signal, name)(*coefficients, x), theirs, 1e-6, 1e-12)


def test_python_numbers_stay_exact():
    x = np.array([[Fraction(1, 3), 1, 0, 2, 5]] * 2).T
    y, zf = signal.lfilter([1, 1], [Fraction(3), -1], x[:2], 0, [[0, 1]])
    assert (y * 27).tolist() == [[3, 30], [13, 22]] and (zf * 81).tolist() == [[40, 49]]
    sos = np.array([[1, Fraction(1, 7), 2, 1, Fraction(-1, 3), Fraction(1, 9)]] * 2)
    # SciPy 1.17 refuses objects, so the difference equation is the reference.
    y = signal.sosfilt(sos, x, 0)[:, 1]
    b, a = (np.convolve(*sos[:, k : k + 3]) for k in (0, 3))
    assert np.convolve(a, y)[:5].tolist() == np.convolve(b, x[:, 1])[:5].tolist()
    assert (
        signal.sosfiltfilt(sos[:1], [Fraction(7, 22)] * 11).tolist() == [Fraction(1782, 343)] * 11
    )


def test_lists_numbers_and_empty_signals():
    assert signal.lfilter(2.0, 4, [1, 2]).tolist() == [0.5, 1]
    assert signal.sosfilt([1.0, 0, 0, 1, -1, 0], [1, 2, 3]).tolist() == [1, 3, 6]
    assert signal.sosfilt(SOS, np.ones((0, 5))).shape == (0, 5)
    y, zf = signal.sosfilt(SOS, [], zi=np.ones((3, 2)))
    assert y.shape == (0,) and zf.tolist() == [[1, 1]] * 3


X = np.ones((2, 30))
BAD_CALLS = [
    ("sosfilt", (SOS, 1.0), "at least 1-D"),
    ("sosfilt", (SOS[:, :5], X), r"\(n_sections, 6\)"),
    ("sosfilt", (SOS[None], X), "2D"),
    ("sosfilt", (2 * SOS, X), "all ones"),
    ("sosfilt", (SOS, X, 2), "out of range"),
    ("sosfilt", (SOS, X, -1, np.ones((3, 2))), r"Invalid zi shape.*\(3, 2, 2\)"),
    ("sosfilt", ([[1, 0, 0, 1, 0, 0]], [1, 2]), "'int64' not supported"),
    ("lfilter", ([], A, X), "b is not a non-empty"),
    ("lfilter", (B, [A], X), "a is not a non-empty"),
    ("lfilter", (B, [0, 1], X), r"a\[0\]"),
    ("lfilter", (B, A, X, -3), "out of range"),
    ("lfilter", (B, A, X, -1, np.ones((2, 1))), r"expected \(2, 2\), found \(2, 1\)"),
    ("lfilter", (B, A, X, -1, np.ones(2)), "shape for zi"),
    ("lfilter", ([1], [1, 1], [1, 2]), "'int64' not supported"),
    ("sosfiltfilt", (SOS, X[:, :18]), "greater than padlen, which is 18"),
    ("sosfiltfilt", (SOS, X, -1, "zero"), "padtype"),
    ("sosfiltfilt", ([[1.0, 0, 0, 1, -1, 0]], X), "pole at 1"),
]


@pytest.mark.parametrize(("name", "arguments", "message"), BAD_CALLS)
def test_errors_are_of_scipys_kind(name, arguments, message):
    with pytest.raises(
        (ValueError, IndexError, NotImplementedError, np.linalg.LinAlgError)
    ) as theirs:
        getattr(scipy.signal, name)(*arguments)
    with pytest.raises(theirs.type, match=message):
        getattr(signal, name)(*arguments)


def test_scipy_is_not_needed():
    code = "import sys; sys.modules['scipy'] = None; from upsweep import signal as s; "
    code += "print(s.sosfiltfilt([[0.5, 0, 0, 1, -0.5, 0]], [3.0] * 9)[0])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "3.0\n"


def test_the_example_removes_the_hum(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "mains_hum.py"))
    clean, recorded = example["recording"](channels=4, seconds=20, mains=60)
    filtered = example["without_hum"](recorded, mains=60)
    middle = np.s_[:, 2000:-2000]
    assert (filtered - clean)[middle].std() < 0.05 * (recorded - clean)[middle].std()
    pytest.importorskip("matplotlib")
    example["main"]([str(tmp_path / "hum.png"), "--channels", "3", "--seconds", "5"])
    assert (tmp_path / "hum.png").read_bytes().startswith(b"\x89PNG")
