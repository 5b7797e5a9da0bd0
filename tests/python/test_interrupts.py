"""Ctrl-C, and other signals, during a call. A timer's signal stands for the key."""

import contextlib
import os
import resource
import signal
import sys
import threading
import time

import numpy as np
import pytest
from support import assert_same

import upsweep

DELAY = 0.03
TREE_SIZE = 2**22  # so that a batch mostly misses the cache


@contextlib.contextmanager
def signalled(handler, every=0.0):
    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, DELAY, every)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def interrupt(call):
    """Returns this thread's own CPU time, which neither a busy machine nor new pages stretch."""
    start = resource.getrusage(resource.RUSAGE_THREAD).ru_utime
    with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
        call()
        time.sleep(1)
    return resource.getrusage(resource.RUSAGE_THREAD).ru_utime - start


def same(value, *shape):
    """A large array that takes no memory."""
    return np.broadcast_to(value, shape)


def untouched(size, dtype=float):
    """Zeros, which take no memory until they are written."""
    return np.zeros(size, dtype)


N = 2**27
SLOW = np.longdouble("nan")  # x87 takes a hundred cycles over it
# Each would take seconds.
LONG_CALLS = {
    "scan": lambda t: upsweep.logcumsumexp(untouched(N), threads=t),
    "strided": lambda t: upsweep.logcumsumexp(same(1.0, N), 0, threads=t),
    "few slices": lambda t: upsweep.logcumsumexp(same(1.0, 3, N // 3), 1, threads=t),
    "short slices": lambda t: upsweep.logcumsumexp(same(1.0, N // 4, 4), 1, threads=t),
    "bands": lambda t: upsweep.logcumsumexp(untouched((N // 64, 64)), 0, threads=t),
    "long double": lambda t: upsweep.cumsum(same(SLOW, N // 2), threads=t),
    "converted": lambda t: upsweep.logcumsumexp(same(np.int32(1), N), threads=t),
    "segments": lambda t: upsweep.segmented_scan(
        untouched(N), np.r_[0:N:100, N], op="logsumexp", threads=t
    ),
    "one segment": lambda t: upsweep.segmented_scan(
        untouched(N), [0, N], op="logsumexp", threads=t
    ),
    "keys": lambda t: upsweep.segmented_scan(same(1, N), keys=same(np.array("a", object), N)),
    "table keys": lambda t: upsweep.tables.cumcount(same(np.array("a", object), N), threads=t),
    "table groups": lambda t: upsweep.tables.ewm(
        same(1.0, N), span=9, by=same(np.array("a" * 99), N), threads=t
    ).var(),
    "recurrence": lambda t: upsweep.linear_recurrence(same(1e-310j, N), 1 + 1j, threads=t),
    "slices": lambda t: upsweep.linear_recurrence(
        same(1e-310j, N // 16, 16), 1j, axis=0, threads=t
    ),
    "filter": lambda t: upsweep.signal.sosfilt(
        [[0.5, 0, 0, 1, -0.5, 0]] * 99, same(1.0, N // 4), threads=t
    ),
    "filter in sequence": lambda t: upsweep.signal.lfilter(
        [1.0], np.r_[1, np.zeros(999)], same(1.0, N // 4), threads=t
    ),
    "points": lambda t: upsweep.polyval(untouched(2**22), untouched(2**15), threads=t),
    "integer points": lambda t: upsweep.polyval(
        untouched(2**25, int), untouched(256, int), threads=t
    ),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_long_call_stops_soon(name):
    x = np.random.default_rng(1).random(2**19)
    expected = upsweep.cumsum(x, threads=1)
    for threads in (1, None):
        assert interrupt(lambda: LONG_CALLS[name](threads)) < 0.8  # noqa: B023
        assert_same(upsweep.cumsum(x), expected)


def test_a_handler_that_returns_runs_meanwhile_and_changes_no_bit():
    rng = np.random.default_rng(2)
    terms, points = rng.normal(size=2**17), rng.random(256)
    expected, written = upsweep.polyval(terms, points), []
    for repeats in (2**k for k in range(5, 12)):
        written.clear()

        def handler(number, frame):
            written.append(upsweep.cumsum(terms)[-1])

        with signalled(handler, every=0.05):
            got = upsweep.polyval(terms, np.tile(points, repeats))
        assert_same(got, np.tile(expected, repeats))
        if len(written) >= 3:  # signals that wait for the end of the call count as one
            break
    assert written[:3] == [upsweep.cumsum(terms)[-1]] * 3


def test_the_exception_is_the_handlers_own():
    def handler(number, frame):
        raise TimeoutError("mine")

    with pytest.raises(TimeoutError, match="mine"), signalled(handler):
        LONG_CALLS["points"](None)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: upsweep.logcumsumexp(x, out=x, threads=1),
        lambda x: upsweep.logcumsumexp(x.view(np.int64), out=x, threads=1),
        lambda x: upsweep.segmented_scan(x, [0, 5, len(x)], op="logsumexp", out=x, threads=1),
        lambda x: upsweep.linear_recurrence(0.3j, x.view("c8"), out=x.view("c8")),
    ],
    ids=["scan", "other type", "segments", "recurrence"],
)
def test_a_call_in_place_finishes_or_changes_nothing(call):
    x, finished = np.ones(2**24), np.ones(2**24)
    call(finished)
    interrupt(lambda: call(x))
    assert np.array_equal(x, finished) or (x == 1).all()


# A matrix of ones in column order, whose columns overlap.
CROSSED = np.lib.stride_tricks.as_strided(np.ones(2**22 + 2**13), (2**13, 2**13), (8, 4096))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: upsweep.logcumsumexp(x, out=x, threads=1),
        lambda x: upsweep.logcumsumexp(same(1.0, len(x)), out=x, threads=1),
        lambda x: upsweep.segmented_scan(x, [0, 5, len(x)], op="logsumexp", out=x, threads=1),
        lambda x: upsweep.linear_recurrence(
            same(1e-310j, N // 4), 1j, out=x.view(complex), threads=1
        ),
        lambda x: upsweep.cumsum(CROSSED, 0, out=x.reshape(2**13, 2**13), threads=1),
    ],
    ids=["in place", "apart", "segments", "recurrence", "transposed"],
)
def test_a_long_call_stops_soon_and_leaves_out_as_it_was(call):
    x = untouched(N // 2)
    assert interrupt(lambda: call(x)) < 0.8
    assert not x.any()


@pytest.mark.parametrize(
    "call",
    [
        lambda x, out: upsweep.cumsum(x[1:], out=out, include_initial=True),
        lambda x, out: upsweep.cumprod(x[1:].astype(">f4"), out=out, include_initial=True),
        lambda x, out: upsweep.cummax(x.reshape(2, -1).T, out=out, reverse=True),
        lambda x, out: upsweep.segmented_scan(x, [0, 5, len(x)], out=out),
        lambda x, out: upsweep.linear_recurrence(0.5, x, out=out),
    ],
    ids=["initial", "converted", "flattened", "segments", "recurrence"],
)
def test_no_line_of_python_sees_out_half_written(call):
    """A handler may raise an exception before any of them."""
    x, out, written = np.ones(2**21 + 2), np.full(2**21 + 2, -1.0), set()

    def look(frame, event, argument):
        written.add(tuple(out[[0, 1, -2, -1]] != -1))
        return look

    before = sys.gettrace()
    sys.settrace(look)
    try:
        call(x, out)
    finally:
        sys.settrace(before)
    assert written == {(False,) * 4, (True,) * 4}


def test_a_call_that_writes_out_finishes_before_the_handler_runs():
    x, out, seen = same(SLOW, 2**22), np.zeros(2**22, np.longdouble), []
    with signalled(lambda number, frame: seen.append(tuple(np.isnan(out[[0, -1]])))):
        upsweep.cumsum(x, out=out)
        while not seen:
            time.sleep(0.01)
    assert seen[0] in [(False, False), (True, True)]


@pytest.fixture(scope="module")
def batch():
    return np.random.default_rng(4).integers(0, TREE_SIZE, 2**24)


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_a_batch_that_stops_leaves_the_tree_as_it_was(dtype, batch):
    values = (np.random.default_rng(5).random(TREE_SIZE) * 100).astype(dtype)
    tree, everywhere = upsweep.Fenwick(values, threads=1), np.arange(0, TREE_SIZE, 61)
    sums, amounts = tree.prefix(everywhere), batch.astype(dtype)
    for call in (tree.add, tree.set):
        assert interrupt(lambda: call(batch, amounts)) < 0.8  # noqa: B023
        assert_same(tree.values(), values)
        assert_same(tree.prefix(everywhere), sums)
    for call in (lambda: tree.upper_bound(amounts), lambda: tree.range(0, batch)):
        assert interrupt(call) < 0.8
    more = untouched(2**28, dtype)
    assert interrupt(lambda: tree.append(more)) < 0.8
    assert_same(tree.values(), values)


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
@pytest.mark.parametrize("size", [1000, 2**23 + 1000], ids=["copied", "recorded"])
def test_a_long_batch_is_whole_or_with_a_bad_last_index_nothing(dtype, size):
    rng = np.random.default_rng(6)
    values, indices = rng.integers(0, 100, size).astype(dtype), rng.integers(0, 1000, 2**20 + 9)
    tree = upsweep.Fenwick(values)
    for call in (tree.add, tree.set):
        with pytest.raises(IndexError):
            call(np.r_[indices, size], 1)
        assert_same(tree.prefix(np.arange(1000) + 1), values[:1000].cumsum())
    tree.add(indices, 1)
    assert_same(tree.values(), values + np.bincount(indices, minlength=size))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_handler_sees_a_whole_batch_and_may_fork(batch):
    tree, ones, seen = upsweep.Fenwick(np.zeros(TREE_SIZE)), np.ones(2**21), []

    def handler(number, frame):
        child = os.fork()
        if child == 0:
            os._exit(tree.total() not in (0, len(ones)))
        seen.extend([tree.total() in (0, len(ones)), os.waitpid(child, 0)[1] == 0])

    with signalled(handler):
        tree.add(batch[: len(ones)], ones)
        while not seen:
            time.sleep(0.01)
    assert seen == [True, True]
    assert_same(tree.values(), np.bincount(batch[: len(ones)], minlength=TREE_SIZE).astype(float))


def test_waiting_for_another_threads_batch_can_be_stopped(batch):
    tree, ones = upsweep.Fenwick(np.zeros(TREE_SIZE)), np.ones(2**21)
    other = threading.Thread(target=tree.add, args=(batch[: len(ones)], ones))
    totals = set()

    def look():
        while other.is_alive():
            totals.add(tree.total())

    other.start()
    interrupt(look)
    other.join()
    assert totals <= {0, len(ones)} and tree.total() == len(ones)
