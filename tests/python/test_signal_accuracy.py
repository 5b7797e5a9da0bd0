"""The error of upsweep.signal against long double, beside SciPy's."""

import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_array_equal

from upsweep import signal

pytestmark = pytest.mark.skipif(np.finfo("g").nmant <= 52, reason="long double is no wider")

FAMILIES = {
    "Butterworth": lambda n, f, kind: scipy.signal.butter(n, f, kind, fs=1, output="sos"),
    "Chebyshev I": lambda n, f, kind: scipy.signal.cheby1(n, 1, f, kind, fs=1, output="sos"),
    "Chebyshev II": lambda n, f, kind: scipy.signal.cheby2(n, 80, f, kind, fs=1, output="sos"),
    "elliptic": lambda n, f, kind: scipy.signal.ellip(n, 1, 80, f, kind, fs=1, output="sos"),
}


def signals(rng, n, cut_off):
    t = np.arange(n)
    noise = rng.normal(size=n)
    return {
        "noise": noise,
        "offset": 1e6 + noise,
        "walk": noise.cumsum(),
        "step": np.ones(n),
        "ramp": 1.0 * t,
        "late impulse": 1.0 * (t == n * 3 // 4),
        "cut-off": np.sin(2 * np.pi * cut_off * t),
        "a run's period": np.sin(2 * np.pi * t / 16),
        "faded tone": np.sin(rng.choice([0.003, 0.3, 3.1]) * t) * np.hanning(n),
    }


def drawn_design(rng):
    cut_off = rng.choice([1e-4, 10 ** rng.uniform(-4, np.log10(0.45)), rng.uniform(0.01, 0.45)])
    if rng.integers(6) == 0:
        q = 10 ** rng.uniform(0.5, 3)
        return f"notch, Q {q}", cut_off, scipy.signal.tf2sos(*scipy.signal.iirnotch(cut_off, q, 1))
    family, order = rng.choice(list(FAMILIES)), int(rng.integers(1, 21))
    kind = rng.choice(["lowpass", "highpass", "bandpass", "bandstop"])
    arguments = (
        (order, cut_off) if "band" not in kind else (order // 2 or 1, [cut_off, 1.1 * cut_off])
    )
    return f"{family} {kind} of order {order}", cut_off, FAMILIES[family](*arguments, kind)


def assert_accurate(run, coefficients, x, what, of_input=1):
    """SciPy's error counts as at least half a rounding of the largest sample."""
    theirs = getattr(scipy.signal, run)
    wide = np.promote_types(x.dtype, "g")
    exact = theirs(*(np.asarray(each, wide) for each in (*coefficients, x)))
    ours, loop = (abs(f(*coefficients, x) - exact).max(-1) for f in (getattr(signal, run), theirs))
    floor = np.finfo(x.dtype).eps / 2 * np.maximum(abs(exact), of_input * abs(x)).max(-1)
    assert (ours <= 8 * np.maximum(loop, floor)).all(), (what, ours / np.maximum(loop, floor))


def check_drawn_designs(seed, count, length):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        name, cut_off, sos = drawn_design(rng)
        x = np.array(list(signals(rng, length, cut_off).values()))
        assert_accurate("sosfilt", [sos], x, (name, cut_off))
        if cut_off > 0.002 and abs(sos[0, 0]) > 1e-37:  # otherwise floats cannot hold the design
            assert_accurate("sosfilt", [sos.astype("f4")], x.astype("f4"), (name, cut_off))


def test_drawn_designs():
    check_drawn_designs(1, 20, 40_000)


def test_Slow_many_drawn_designs():
    check_drawn_designs(2, 300, 150_000)


@pytest.mark.parametrize(
    ("family", "order", "cut_off", "kind"),
    [
        ("Butterworth", 8, 0.0005, "lowpass"),
        ("Butterworth", 20, 1e-4, "highpass"),
        ("Chebyshev I", 20, 0.25, "highpass"),  # its last sections amplify errors 500 times
        ("Chebyshev I", 13, 0.003, "highpass"),
        ("Chebyshev I", 9, 0.01, "highpass"),
        ("Chebyshev I", 14, 0.1, "lowpass"),
        ("elliptic", 20, 1e-4, "lowpass"),
    ],
)
def test_hard_designs(family, order, cut_off, kind):
    x = np.array(list(signals(np.random.default_rng(0), 50_000, cut_off).values()))
    assert_accurate("sosfilt", [FAMILIES[family](order, cut_off, kind)], x, family)


@pytest.mark.parametrize("pole", [0.5, 0.999, 0.9997j, 0.9999j, -0.99999, 0.9997 * np.exp(0.01j)])
def test_one_pole(pole):
    x = np.array(list(signals(np.random.default_rng(0), 50_000, 0.25).values()), type(pole * 1.0))
    assert_accurate("lfilter", [[1], [1, -pole]], x, pole)


@pytest.mark.parametrize(
    "a", [[1, -1], [1, -2, 1], [1, -2 * np.cos(0.1), 1], [1, -1.02], [1, 0.1, 1.05]], ids=str
)
def test_integrators_oscillators_and_unstable_filters_are_the_plain_loop(a):
    x = np.random.default_rng(0).normal(size=50_000)
    y, z = np.empty_like(x), [0.0] * 3
    a1, a2 = map(float, [*a, 0][1:3])
    for i, sample in enumerate(x.tolist()):
        y[i] = out = sample + z[0]
        z = [z[1] - a1 * out, -a2 * out if len(a) > 2 else 0.0]
    assert_array_equal(signal.lfilter([1], a, x), y)
    assert_array_equal(np.isfinite(y), np.isfinite(scipy.signal.lfilter([1], a, x)))


@pytest.mark.parametrize(("order", "cut_off"), [(14, 0.001), (16, 0.002), (20, 0.0025)])
def test_subnormal_states_that_later_sections_amplify_are_kept(order, cut_off):
    sos = FAMILIES["Butterworth"](order, cut_off, "lowpass").astype("f4")
    counts = np.random.default_rng(0).integers(-2, 5, 50_000)
    x = np.array([counts, 1e-5 * counts, 1e-5 * (np.arange(50_000) == 0)], "f4")
    assert_accurate("sosfilt", [sos], x, order, of_input=0)


def test_a_subnormal_state_may_grow():
    assert signal.lfilter([1.0], [1, -1.05], np.r_[1e-315, np.zeros(40_000)])[-1] == np.inf


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("block", [4096, 2**19])
def test_silence_ends_in_zeros(dtype, block):
    for family, design in FAMILIES.items():
        for cut_off, kind in ((0.02, "lowpass"), (0.1, "highpass"), (0.3, "lowpass")):
            sos, state = design(6, cut_off, kind).astype(dtype), np.zeros((3, 2), dtype)
            for piece in np.split(np.eye(1, 2**19, dtype=dtype)[0], 2**19 // block):
                y, state = signal.sosfilt(sos, piece, zi=state)
            assert not y[-4096:].any() and not state.any(), (family, cut_off)


def test_usual_designs_are_regrouped():
    """Their bits then differ from the loop's, which pieces of 4,096 samples have."""
    x = np.random.default_rng(0).normal(size=2**16)
    for family, design in FAMILIES.items():
        for cut_off in (1e-4, 0.01, 0.1):
            sos = design(8, cut_off, "lowpass")
            state = np.zeros((4, 2))
            for piece in np.split(x, 16):
                last, state = signal.sosfilt(sos, piece, zi=state)
            assert (signal.sosfilt(sos, x)[-4096:] != last).any(), (family, cut_off)
