"""associative_scan on tensors. tests/python has the rest of it."""

import pytest
import torch
from loops import inputs_of, recurrence, with_gradients
from torch.testing import assert_close

import upsweep


def compose(first, then):
    return first[0] * then[0], then[0] * first[1] + then[1]


def solved(a, b, reverse=False):
    return upsweep.associative_scan(compose, (a, b), -2, reverse)[1]


@pytest.mark.parametrize("n", [1, 2, 3, 8, 21])
@pytest.mark.parametrize("reverse", [False, True])
def test_gradients_flow_through_the_operator(n, reverse):
    a, b, _ = inputs_of("linear_recurrence", (2, n, 3))
    ours = with_gradients(lambda a, b: solved(a, b, reverse) + a, (a, b), b)
    assert_close(
        ours, with_gradients(lambda a, b: recurrence(a, b, None, -2, reverse) + a, (a, b), b)
    )


def test_gradients_reach_what_the_operator_closes_over():
    def total(w):
        return upsweep.associative_scan(lambda x, y: x + y + w, torch.zeros(10))[-1]

    assert torch.func.grad(total)(torch.tensor(1.0)) == 9


def test_other_devices_vmap_and_compile():
    a, b = torch.rand(7, 3), torch.randn(4, 7, 3)
    assert solved(a.to("meta"), b.to("meta")).device.type == "meta"
    expected = recurrence(a, b, None, -2)
    assert_close(torch.func.vmap(solved, (None, 0))(a, b), expected)
    assert_close(torch.compile(solved, fullgraph=True, backend="aot_eager")(a, b), expected)


def test_an_array_is_no_result_for_a_tensor():
    with pytest.raises(TypeError, match="f returned ndarray for xs, which is a tensor"):
        upsweep.associative_scan(lambda x, y: (x + y).numpy(), torch.ones(4))
