"""Recursive filters on Python's own numbers, such as Decimal and Fraction."""

from typing import Any

import numpy as np

from ._arrays import Array


def filter_objects(
    stages: list[tuple[Array, Array]],
    x: Array,
    along: int,
    states: Array | None,
    out: Array | None = None,
) -> Array:
    """Direct form II transposed through each (b, a) in turn. Replaces `states`, one for each."""
    y = x.astype(object) if out is None else out
    samples = y[np.newaxis].swapaxes(0, along + 1)  # each is an array, whatever the dimensions
    for k, (b, a) in enumerate(stages):
        order = max(len(a), len(b)) - 1
        fed, back = ([c / a[0] if a[0] != 1 else c for c in each] + [0] * order for each in (b, a))
        held = None if states is None else states[k][np.newaxis].swapaxes(0, along + 1)
        z: list[Any] = [0] * order if held is None else list(held)
        for i, sample in enumerate(samples):
            output = fed[0] * sample + z[0]
            z = [fed[j] * sample - back[j] * output + z for j, z in enumerate([*z[1:], 0], 1)]
            samples[i] = output
        if held is not None:
            held[...] = z
    return y
