import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import signal, sparse
from support import LAYOUTS, assert_same, laid_out, sample

import upsweep

layouts = st.sampled_from(list(LAYOUTS))
types = st.sampled_from(["f8", "f4", "f2", "c16", "c8", "i8", "u8"])


@given(st.data(), types, st.lists(st.sampled_from([1, 2, 3, 9, 0]), min_size=1, max_size=3))
def test_recurrence_along_any_axis_is_the_plain_loop(data, dtype, shape):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    reverse = data.draw(st.booleans())
    shape_of_a = [data.draw(st.sampled_from([n, 1])) for n in shape]
    a = laid_out(sample(dtype, shape_of_a, "prod"), data.draw(layouts))
    b = laid_out(sample(dtype, shape, seed=1), data.draw(layouts))
    initial = sample(dtype, data.draw(st.sampled_from([(), np.delete(shape, axis)])), seed=2)

    expected, y = np.empty(shape, dtype), initial
    rows = [np.moveaxis(x, axis, 0) for x in (np.broadcast_to(a, shape), b, expected)]
    with np.errstate(over="ignore"):
        for i in range(shape[axis])[:: -1 if reverse else 1]:
            rows[2][i] = y = rows[0][i] * y + rows[1][i]

    options = {"axis": axis, "reverse": reverse}
    assert_same(upsweep.linear_recurrence(a, b, initial, **options), expected)
    out = b if data.draw(st.booleans()) else LAYOUTS[data.draw(layouts)](expected)
    assert upsweep.linear_recurrence(a, b, initial, **options, out=out) is out
    assert_same(out.astype(dtype), expected)


def test_recurrence_matches_lfilter_on_any_threads():
    b = np.random.default_rng(3).random(300_000)
    expected = signal.lfilter([1], [1, -0.99], b, zi=[0.99 * 7])[0]
    got = upsweep.linear_recurrence(0.99, b, initial=7)
    assert_allclose(got, expected, rtol=1e-13)
    assert_same(got, upsweep.linear_recurrence(np.full(len(b), 0.99), b, 7, threads=1))
    b = b.reshape(500, 600)
    expected = signal.lfilter([1], [1, -0.5], b, axis=0)
    assert_allclose(upsweep.linear_recurrence(0.5, b, axis=0), expected, rtol=1e-13)


def test_recurrence_gives_the_moving_average_of_pandas():
    s = pd.Series([1.0, 2, 5, 3])
    got = upsweep.linear_recurrence(1 - 0.3, 0.3 * s, initial=s.iloc[0])
    assert_allclose(got, s.ewm(alpha=0.3, adjust=False).mean())


def test_recurrence_types_do_not_depend_on_the_numpy_version():
    for a, b, initial, dtype in [
        (0.5, np.ones(2, "f4"), 0.0, "f4"),
        (np.float64(0.5), np.ones(2, "f4"), 0.0, "f8"),
        (1j, np.ones(2, "f4"), 0.0, "c8"),
        (2, [1, 1], 0.0, "f8"),
        (1000, np.ones(2, "i1"), 0, "i8"),
        (-1, np.ones(2, "u1"), 0, "i8"),
        (2, np.ones(2, "u1"), 0, "u8"),
        (0.5, [True, True], 0, "f8"),
    ]:
        assert_same(upsweep.linear_recurrence(a, b, initial), np.array([1, a + 1], dtype))


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_the_average_of_a_constant_is_that_constant(dtype):
    k = 1e-5
    x = np.full(1_000_000, 100, dtype)
    y = upsweep.linear_recurrence(1 - k, k * x, 100)
    assert y.dtype == dtype
    assert_allclose(y, 100, rtol=1e-5)
    assert_allclose(upsweep.linear_recurrence(1 - k, k * x, 99)[-1], 100, rtol=1e-5)


@pytest.mark.parametrize("axis", [0, 1])
def test_only_a_number_that_needs_it_widens_a_recurrence(axis):
    b = np.random.default_rng(6).random((1100, 1100), "f4")
    for a, terms, initial in [(0.99, b, 0.0), (0.5, b, 0.1), (b, 0.1, 0.0)]:
        wide = (np.asarray(x, "f8") for x in (a, terms, initial))
        expected = upsweep.linear_recurrence(*wide, axis=axis, reverse=True).astype("f4")
        assert_same(upsweep.linear_recurrence(a, terms, initial, axis=axis, reverse=True), expected)
    narrow = upsweep.linear_recurrence(np.float32(0.96875), b, np.float32(3), axis=axis)
    assert_same(upsweep.linear_recurrence(0.96875, b, 3, axis=axis), narrow)


def test_python_numbers_keep_their_range_and_digits():
    assert upsweep.linear_recurrence(2.0**-100, np.zeros(1, "f4"), 2.0**200)[0] == 2.0**100
    assert upsweep.linear_recurrence(1, np.array([-(2**24)], "f4"), 2**24 + 1)[0] == 1
    assert upsweep.linear_recurrence(1, np.array([-2048], "f2"), 2049.5)[0] == 1.5


def test_integers_that_a_float_would_round_are_refused():
    odd, ones = np.array([2**53 + 1, -(2**53)]), np.ones(2)
    for name, call in [
        ("a", lambda: upsweep.linear_recurrence(odd, ones)),
        ("b", lambda: upsweep.linear_recurrence(1.0, odd)),
        ("initial", lambda: upsweep.linear_recurrence(1, ones, 2**53 + 1)),
        ("coefficients", lambda: upsweep.polyval(odd, 1.0)),
        ("x", lambda: upsweep.polyval(ones, odd)),
        ("x", lambda: upsweep.polyval([1, 0], np.array([2**53 + 1], "u8"))),
        ("the matrix", lambda: upsweep.spmv(sparse.csr_array([odd]), ones)),
        ("x", lambda: upsweep.spmv(sparse.csr_array([ones]), odd)),
    ]:
        with pytest.raises(ValueError, match=f"^{name} holds 9007199254740993"):
            call()
    assert upsweep.linear_recurrence(1, odd, 0)[-1] == 1
    assert upsweep.polyval(np.array([2**60, 0]), 0.5) == 2.0**59


def test_periodic_coefficients_keep_the_accuracy_of_the_loop():
    b = np.random.default_rng(7).standard_normal(600_000, "f4")
    a = np.tile(np.array([1 / 1.3, 1.3], "f4"), len(b) // 2)
    exact = upsweep.linear_recurrence(a.astype("f8"), b)
    rows = zip(a, b, strict=True)
    zero = np.float32(0)
    loop = list(itertools.accumulate(rows, lambda y, row: row[0] * y + row[1], initial=zero))
    error = abs(upsweep.linear_recurrence(a, b) - exact).max()
    assert error <= 8 * abs(loop[1:] - exact).max()


def test_recurrence_out_may_overlap_any_input():
    for target in (np.s_[:4], np.s_[1:], np.s_[3::-1]):
        memory = np.array([1.0, 2, 3, 4, 5])
        upsweep.linear_recurrence(
            memory[1:2], memory[:4], memory[4:].reshape(()), out=memory[target]
        )
        assert memory[target].tolist() == [11, 24, 51, 106]


def test_bad_recurrences():
    for kind, options in [
        (ValueError, {"a": [1, 2]}),
        (ValueError, {"initial": [1, 2]}),
        (ValueError, {"out": np.empty(2)}),
        (IndexError, {"axis": 1}),
        (TypeError, {"out": np.empty(3, int)}),
        (TypeError, {"a": np.longdouble(1)}),
    ]:
        with pytest.raises(kind):
            upsweep.linear_recurrence(**{"a": 0.5, "b": [1, 2, 3], **options})


@given(types, st.integers(0, 40), st.sampled_from([(), (0,), (5,), (3, 20)]), layouts)
def test_polyval_matches_numpy(dtype, length, shape, layout):
    coefficients = laid_out(sample(dtype, length), layout)
    x = laid_out(sample(dtype, shape, "prod"), layout)
    with np.errstate(over="ignore"):
        expected = np.asarray(np.polyval(coefficients, x), dtype)
    got = upsweep.polyval(coefficients, x)
    assert np.isscalar(got) == (shape == ())
    assert_same(np.asarray(got), expected)


def test_a_long_polynomial_ends_its_recurrence():
    coefficients = np.random.default_rng(4).random(300_000)
    assert (
        upsweep.polyval(coefficients, 0.999) == upsweep.linear_recurrence(0.999, coefficients)[-1]
    )
    assert upsweep.polyval(np.poly1d([1, 2]), 3) == 5
    with pytest.raises(ValueError, match="one-dimensional"):
        upsweep.polyval([[1, 2]], 3)


def test_a_polynomial_is_no_point():
    for x in (np.poly1d([1, 2]), np.polynomial.Polynomial([1, 2])):
        with pytest.raises(TypeError):
            upsweep.polyval([1, 0, 1], x)
    with pytest.raises(TypeError):  # whose coefficients come lowest power first
        upsweep.polyval(np.polynomial.Polynomial([1, 2]), 3)


def test_spmv_matches_scipy():
    kinds = ["f8", "f4", "c16", "c8", "i8", "i2", "u4", "?"]
    pattern = np.random.default_rng(5).random((30, 50)) < 0.3
    pattern[[0, 7, 8, 29]] = False
    for (of_matrix, of_x), layout, index in zip(
        itertools.product(kinds, kinds),
        itertools.cycle(LAYOUTS),
        itertools.cycle(["i4", "i8", "i8"]),
    ):
        values, x = sample(of_matrix, pattern.shape) * pattern, sample(of_x, 50)
        if np.result_type(values, x).kind in "fc":  # keep the sums exact
            values, x = (y % 5 if y.dtype.kind in "iu" else y for y in (values, x))
        matrix = sparse.csr_array(values)
        expected = matrix @ x
        matrix.indptr, matrix.indices = matrix.indptr.astype(index), matrix.indices.astype(index)
        assert_same(upsweep.spmv(matrix, laid_out(x, layout)), expected)
        out = LAYOUTS[layout](expected)
        assert upsweep.spmv(matrix, x, out=out) is out
        assert_same(out.astype(expected.dtype), expected)


def test_spmv_takes_what_scipy_allows():
    repeated = sparse.csr_matrix(([1.0, 2, 4], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    repeated.data, repeated.indices = np.append(repeated.data, 9), np.append(repeated.indices, 0)
    x = np.array([1.0, 10])
    assert upsweep.spmv(repeated, x, out=x).tolist() == [52, 0]
    for part in ("indptr", "indices", "data"):
        setattr(repeated, part, getattr(repeated, part).view(np.memmap))
        assert upsweep.spmv(repeated, np.array([1.0, 10])).tolist() == [52, 0]
    for shape in [(0, 3), (3, 0), (3, 3)]:
        assert_same(upsweep.spmv(sparse.csr_array(shape), np.ones(shape[1])), np.zeros(shape[0]))


@pytest.mark.parametrize("dtype", [float, int])
def test_bad_matrices(dtype):
    matrix, x = sparse.csr_array(np.ones((2, 2), dtype)), np.ones(2, dtype)
    for other in (matrix.T, matrix.tocoo(), matrix.toarray()):
        with pytest.raises(TypeError, match="CSR"):
            upsweep.spmv(other, x)
    with pytest.raises(ValueError, match="shape"):
        upsweep.spmv(matrix, np.ones(3))
    for part, at, value in [
        ("indices", 1, 2),
        ("indices", 1, -1),
        ("indptr", 1, 5),
        ("indptr", 2, 9),
    ]:
        broken = matrix.copy()
        getattr(broken, part)[at] = value
        with pytest.raises(ValueError, match=r"column|offsets"):
            upsweep.spmv(broken, x)


@pytest.mark.parametrize("size", [999_999, 1_000_000])
def test_a_bad_column_of_a_large_matrix_leaves_out_as_it_was(size):
    matrix, out = sparse.identity(size, format="csr"), np.zeros(size)
    matrix.indices[-1] = size
    with pytest.raises(ValueError, match="column"):
        upsweep.spmv(matrix, np.ones(size), out=out)
    assert not out.any()
