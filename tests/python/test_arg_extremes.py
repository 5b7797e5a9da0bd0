"""cumargmax and cumargmin, against np.argmax and np.argmin of each prefix."""

import itertools

import numpy as np
import pytest
from support import LAYOUTS, REALS, assert_same, laid_out, sample

import upsweep

both = pytest.mark.parametrize(
    ("ours", "numpys"), [(upsweep.cumargmax, np.argmax), (upsweep.cumargmin, np.argmin)]
)


def reference(pick, x, axis, reverse=False):
    def one(line):
        met = line[::-1] if reverse else line
        places = np.array([pick(met[: i + 1]) for i in range(len(met))], np.int64)
        return (len(met) - 1 - places)[::-1] if reverse else places

    return one(x.ravel()) if axis is None else np.apply_along_axis(one, axis, x)


@both
def test_every_type_in_every_layout(ours, numpys):
    for dtype, axis, reverse in itertools.product(REALS, [None, 0, 1], [False, True]):
        x = sample(dtype, (6, 19))
        if x.dtype.kind == "f":
            x[3, [8, 12]] = np.nan
        expected = reference(numpys, x, axis, reverse)
        for layout in LAYOUTS:
            assert_same(ours(laid_out(x, layout), axis, reverse=reverse), expected)
            out = LAYOUTS[layout](expected)
            assert ours(x, axis, out=out, reverse=reverse) is out
            assert_same(out.astype(np.int64), expected)


@both
def test_the_initial_index_is_minus_one(ours, numpys):
    x = np.array([2.0, -np.inf, np.inf, 2])
    assert_same(ours(x, include_initial=True), np.r_[-1, reference(numpys, x, 0)])
    backwards = np.r_[reference(numpys, x, 0, reverse=True), -1]
    assert_same(ours(x, reverse=True, include_initial=True), backwards)
    assert ours([], include_initial=True).tolist() == [-1]


@both
def test_ties_keep_the_first(ours, numpys):
    mask = np.array([1, 255, 2], np.uint8).view(bool)
    for x in ([-0.0, 0.0, -0.0], [np.inf] * 3, [-np.inf] * 3, [np.nan] * 3, mask):
        assert ours(x).tolist() == [0, 0, 0]
        assert ours(x, reverse=True).tolist() == [2, 2, 2]


@both
def test_dtype_and_out_change_only_the_type_of_the_index(ours, numpys):
    x = np.array([0.5, 0.75, 0.25])
    expected = reference(numpys, x, 0)
    assert_same(ours(x, dtype=np.int32), expected.astype(np.int32))
    assert_same(ours(x, out=x), expected.astype(float))
    whole = np.array([2**62 + 1, 2**62 + 2, 2**62])
    assert_same(ours(whole, out=whole), expected)


def test_a_long_array_on_any_threads():
    x = np.random.default_rng(1).integers(-9, 10, 2**21 + 5).cumsum().astype(np.float32)
    rises = np.r_[True, x[1:] > np.maximum.accumulate(x)[:-1]]
    expected = np.maximum.accumulate(np.where(rises, np.arange(len(x)), 0))
    for threads in (1, None):
        assert_same(upsweep.cumargmax(x, threads=threads), expected)
        backwards = upsweep.cumargmin(-x[::-1], reverse=True, threads=threads)
        assert_same(backwards, len(x) - 1 - expected[::-1])


def test_an_index_counts_from_the_start_of_its_segment():
    assert upsweep.segmented_scan([1, 5, 2, 7], [0, 2, 4], op="argmax").tolist() == [0, 1, 0, 1]


def test_what_is_refused():
    for x, cause in [([1j], "order"), (np.array([1], "m8[s]"), "numbers")]:
        with pytest.raises(TypeError, match=cause):
            upsweep.cumargmax(x)
