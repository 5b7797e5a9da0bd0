"""associative_scan on NumPy arrays. tests/torch has it on tensors."""

import math
import subprocess
import sys
import weakref
from collections import namedtuple
from itertools import accumulate

import numpy as np
import pytest

from upsweep import associative_scan


def compose(first, then):
    return first[0] * then[0], then[0] * first[1] + then[1]


@pytest.mark.parametrize("reverse", [False, True])
def test_operands_keep_their_order_and_none_is_made_up(reverse):
    for n in range(70):
        words, sizes = np.array([f"{k}," for k in range(n)], object), []

        def join(x, y, sizes=sizes):
            assert len(x) == len(y) > 0 and all(x) and all(y)
            sizes.append(len(x))
            return x + y

        turn = slice(None, None, -1 if reverse else 1)
        found = associative_scan(join, words, reverse=reverse)
        assert found[turn].tolist() == list(accumulate(words[turn]))
        assert len(sizes) <= 2 * math.log2(max(n, 1)) and sum(sizes) <= 2 * n
        assert found.flags.carray and not np.shares_memory(found, words)


def test_an_output_depends_on_no_later_input_nor_on_the_length():
    x = np.random.default_rng(0).normal(size=100)
    whole = associative_scan(np.add, x)
    for n in range(100):
        spoiled = np.r_[x[:n], np.full(100 - n, np.nan)]
        assert associative_scan(np.add, x[:n]).tolist() == whole[:n].tolist()
        assert associative_scan(np.add, spoiled)[:n].tolist() == whole[:n].tolist()


@pytest.mark.parametrize("axis", [0, 1, -3])
def test_matrix_products_along_an_axis(axis):
    x = np.random.default_rng(1).integers(-3, 4, (5, 13, 2, 2))
    expected = np.stack(list(accumulate(np.moveaxis(x, axis, 0), np.matmul)), axis)
    assert np.array_equal(associative_scan(np.matmul, x, axis), expected)


def test_structures_come_back_as_they_went():
    Map = namedtuple("Map", "a b")
    a, b = np.full((4, 1), 2), np.arange(8).reshape(4, 2)
    expected = [[0, 1], [2, 5], [8, 15], [22, 37]]
    for xs in ((a, b), [a, b], Map(a, b)):
        found = associative_scan(compose, xs)
        assert type(found) is type(xs) and found[1].tolist() == expected

    def nested(x, y):
        return {"n": x["n"] + y["n"], "map": compose(x["map"], y["map"])}

    found = associative_scan(nested, {"map": Map(a, b), "n": [1, 1, 1, 1]})
    assert found["map"].b.tolist() == expected and found["n"].tolist() == [1, 2, 3, 4]
    assert associative_scan(np.add, [[1, 2], [3, 4]]).tolist() == [[1, 2], [4, 6]]


def test_a_wider_result_is_not_cut_to_the_type_of_the_input():
    found = associative_scan(np.hypot, np.array([3, 4, 12, 1]))
    assert found.tolist() == pytest.approx([3, 5, 13, 170**0.5])


def test_the_operator_cannot_change_the_input():
    x = np.arange(6)
    with pytest.raises(ValueError, match="read-only"):
        associative_scan(lambda p, q: np.add(p, q, out=q), x)
    assert x.tolist() == [0, 1, 2, 3, 4, 5] and x.flags.writeable


def test_no_cycle_keeps_the_input_alive():
    x = np.ones(9)
    associative_scan(np.add, x)
    alive = weakref.ref(x)
    del x
    assert alive() is None


X = np.ones((6, 2))


@pytest.mark.parametrize(
    ("f", "xs", "error", "message"),
    [
        (lambda p, q: p[0], X, ValueError, r"shape \(2,\) for xs, but its arguments had \(3, 2\)"),
        (lambda p, q: (p[0], q[1].T), (X, X), ValueError, r"shape \(2, 3\) for xs\[1\]"),
        (lambda p, q: p[0], (X, X), TypeError, "one ndarray for xs, which is a sequence of 2"),
        (lambda p, q: (*p, X), (X, X), TypeError, "a sequence of 3 for xs"),
        (lambda p, q: (p, q), X, TypeError, "returned tuple for xs, which is an array"),
        (lambda p, q: None, X, TypeError, "returned NoneType for xs"),
        (lambda p, q: {"b": p["a"]}, {"a": X}, TypeError, "keys 'b' for xs, which .* keys 'a'"),
        (compose, (X, X[1:]), ValueError, r"xs\[0\] has 6 elements .* but xs\[1\] has 5"),
        (compose, (0.5, X), ValueError, r"xs\[0\] is one value"),
        (compose, (), ValueError, "no arrays"),
        (np.add, np.ma.masked_equal(X, 0), TypeError, "mask of xs"),
    ],
)
def test_mistakes_are_named(f, xs, error, message):
    with pytest.raises(error, match=message):
        associative_scan(f, xs)


def test_a_missing_axis():
    with pytest.raises(IndexError, match="axis 2"):
        associative_scan(np.add, X, 2)


def test_without_pytorch_the_error_says_how_to_get_it():
    code = "import sys; sys.modules['torch'] = None; import upsweep.torch"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'upsweep[torch]'" in ended.stderr
