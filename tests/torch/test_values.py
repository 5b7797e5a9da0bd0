"""Results and first derivatives, beside plain loops and PyTorch's own scans."""

import math
import random

import numpy as np
import pytest
import torch
from loops import (
    COMPLEX,
    HALVES,
    REALS,
    SCANS,
    inputs_of,
    pair,
    rearranged,
    recurrence,
    scan,
    with_gradients,
)
from torch.testing import assert_close

import upsweep
import upsweep.torch as ut

INF = math.inf


def wide(x):
    return x.to(torch.complex128 if x.is_complex() else torch.float64)


def assert_near(found, exact, roundings):
    """Within that many roundings, in the type of `found`, of the greatest exact value."""
    bound = roundings * torch.finfo(found.dtype).eps * exact.abs().max().item()
    assert_close(wide(found), exact, rtol=0, atol=bound)


def drawn_shape(rng, lengths):
    shape = [rng.choice([1, 2, 3, 8, 9, 40]) for _ in range(rng.randrange(3))]
    dim = rng.randrange(len(shape) + 1)
    shape.insert(dim, rng.choice(lengths))
    return shape, dim


@pytest.mark.parametrize("dtype", REALS + HALVES + COMPLEX)
def test_a_recurrence_and_its_gradients_in_any_layout(dtype):
    rng = random.Random(1)
    for _ in range(40):
        shape, dim = drawn_shape(rng, [1, 2, 3, 17, 129, 130, 300])
        reverse = rng.random() < 0.5
        a, b, initial = (x.detach() for x in inputs_of("linear_recurrence", shape, dim, dtype))
        a = a[tuple(slice(rng.choice([None, None, 1])) for _ in shape)] / 2
        inputs = [rearranged(x, rng) for x in (a, b, initial)]
        of_y = rearranged(torch.randn(shape, dtype=dtype), rng)
        ours, loop = pair("linear_recurrence", dim, reverse)
        found = with_gradients(ours, inputs, of_y)
        exact = with_gradients(loop, [wide(x) for x in inputs], of_y)
        sizes = with_gradients(loop, [wide(x).abs() for x in inputs], of_y.abs())
        for x, y, size in zip(found, exact, sizes, strict=True):
            assert x.dtype == dtype
            assert_close(wide(x), y, rtol=0, atol=4 * torch.finfo(dtype).eps * size.max().item())


@pytest.mark.parametrize("dtype", REALS)
def test_up_to_1024_steps_have_the_bits_of_the_loop(dtype):
    inputs, of_y = inputs_of("linear_recurrence", (2, 1024, 37), 1, dtype), torch.randn(2, 1024, 37)
    ours, loop = (with_gradients(call, inputs, of_y) for call in pair("linear_recurrence", 1))
    assert_close(ours, loop, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.complex64, torch.bfloat16])
@pytest.mark.parametrize(
    ("shape", "dim"), [((300_001,), 0), ((2, 70_000), 1), ((70_000, 5), 0), ((2, 1100, 1030), 1)]
)
@pytest.mark.parametrize("growth", [0, 100])
def test_long_slices_have_the_bits_of_the_numpy_call(dtype, shape, dim, growth):
    """A growth makes the order hand over to the loop, after it has written some outputs."""
    a, b, _ = (x.detach() for x in inputs_of("linear_recurrence", shape, dim, dtype))
    a, of_y = a.sgn() * 0.9, torch.randn(shape, dtype=dtype)
    a.select(dim, 40).fill_(growth)
    found = with_gradients(lambda a, b: ut.linear_recurrence(a, b, dim=dim), (a, b), of_y)

    a, b, of_y = (
        np.moveaxis((x if x.itemsize > 2 else x.float()).numpy(), dim, 0) for x in (a, b, of_y)
    )
    y, of_b = upsweep.linear_recurrence(a, b, axis=0), of_y.copy()
    of_b[:-1] = upsweep.linear_recurrence(a[1:].conj(), of_y[:-1], of_y[-1], axis=0, reverse=True)
    y, of_b = (torch.from_numpy(x).movedim(0, dim) for x in (y, of_b))
    before = torch.cat([torch.zeros_like(y.narrow(dim, 0, 1)), y.to(dtype)], dim)
    of_a = of_b * before.narrow(dim, 0, shape[dim]).conj()
    assert_close((found[0], found[2]), (y.to(dtype), of_b.to(dtype)), rtol=0, atol=0)
    assert_near(found[1], wide(of_a), 1)


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("dtype", REALS + HALVES + COMPLEX)
def test_a_scan_and_its_gradient_in_any_layout(name, dtype):
    rng = random.Random(2)
    for _ in range(25):
        shape, dim = drawn_shape(rng, [1, 2, 5, 33, 200, 1500])
        x = torch.randn(shape, dtype=dtype)
        x = (x / 50).exp() if name == "cumprod" else x / 4 if dtype.is_complex else x
        x, of_y = rearranged(x, rng), rearranged(torch.randn(shape, dtype=dtype), rng)
        ours, theirs = pair(name, dim - len(shape), rng.random() < 0.5)
        y, of_x = with_gradients(ours, [x], of_y)
        assert y.dtype == dtype and y.is_contiguous()
        exact = with_gradients(theirs, [wide(x)], of_y)
        assert_near(y, exact[0], 4 if dtype in HALVES else 200)
        assert_near(of_x, exact[1], 8 if dtype in HALVES else 2000)


@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
)
def test_integers_and_dtype_are_as_in_pytorch(name, dtype):
    x = torch.randint(-100, 100, (3, 70)).to(dtype)
    for asked in (None, torch.int16, torch.float64):
        part = x[:, :6] if asked == torch.float64 else x
        assert_close(
            getattr(ut, name)(part, 1, dtype=asked), getattr(torch, name)(part, 1, dtype=asked)
        )


@pytest.mark.parametrize(("dtype", "n"), [(torch.bfloat16, 1000), (torch.float16, 3000)])
def test_narrow_floats_keep_counting(dtype, n):
    ones = torch.ones(n, dtype=dtype, requires_grad=True)
    for y in (ut.cumsum(ones, 0), ut.linear_recurrence(1, ones)):
        assert y[-1] == n and torch.autograd.grad(y.sum(), ones)[0][0] == n


@pytest.mark.parametrize("shape", [(2000,), (2000, 3)])
def test_a_number_is_not_rounded_to_16_bits(shape):
    b = torch.ones(shape, dtype=torch.bfloat16)
    exact = recurrence(torch.tensor(0.999).double(), b.double(), dim=0)
    for a in (0.999, torch.tensor(0.999)):
        assert_close(ut.linear_recurrence(a, b, dim=0), exact.bfloat16())


def test_nor_is_a_term_or_the_gradient_of_a_wider_coefficient():
    assert ut.linear_recurrence(torch.ones(300, dtype=torch.bfloat16), 1.003)[199] == 201
    a, b = torch.tensor(0.99), torch.full((200,), 10.0)
    found = with_gradients(lambda a: ut.linear_recurrence(a, b.half()), [a], b)
    expected = with_gradients(lambda a: recurrence(a, b), [a], b)
    assert_close(found, (expected[0].half(), expected[1]))


def test_numpy_scalars_are_numbers_and_flags():
    y = ut.linear_recurrence(np.float32(0.5), torch.ones(2), np.int64(2), reverse=np.True_)
    assert y.tolist() == [2, 2] and ut.cumsum(y, np.int64(0), reverse=1).tolist() == [4, 2]


def test_the_result_has_the_type_of_the_loop():
    tensors = [torch.ones(1, dtype=t) for t in (torch.bool, torch.int32, *REALS, *HALVES, *COMPLEX)]
    others = [*tensors, *(x[0] for x in tensors), 2, 0.5, 1j]
    for b in tensors[2:]:
        for other in others:
            if b.dtype not in HALVES or not torch.as_tensor(other).is_complex():
                assert ut.linear_recurrence(other, b).dtype == (other * b).dtype
                assert ut.linear_recurrence(b, b, other).dtype == (other * b).dtype
    assert_close(ut.linear_recurrence(0.5, torch.tensor([2, 2])), torch.tensor([2.0, 3.0]))


def test_initial_may_keep_the_dimension_or_be_shared():
    a, b, initial = inputs_of("linear_recurrence", (2, 5, 3), 1)
    for given, meant in ((initial[:, None], initial), (initial[0], initial[0]), (2.5, 2.5)):
        assert_close(ut.linear_recurrence(a, b, given, 1), recurrence(a, b, meant, 1))


@pytest.mark.parametrize("name", [*SCANS, "linear_recurrence"])
def test_a_tensor_of_no_dimensions(name):
    x = torch.tensor(3.0, requires_grad=True)
    y = ut.linear_recurrence(0.5, x) if name == "linear_recurrence" else getattr(ut, name)(x, -1)
    assert y.shape == () and y == 3 and torch.autograd.grad(y, x)[0] == 1


def test_views_that_conjugate_or_negate_lazily():
    z = torch.randn(9, dtype=torch.complex128)
    for x in (z.conj(), z.conj().imag):
        assert_close(ut.cumsum(x, 0), torch.cumsum(x, 0))
        assert_close(ut.linear_recurrence(x, x), recurrence(x, x))


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize(
    "factors",
    [[2, 0, 3, 4], [0, 0, 5], [3, 0, 2, 0, 7], [2, 0, 1e30, 1e30, 1e30], [1e-30, 1, 1e20, 1e20]],
)
def test_the_gradient_of_a_product_at_zeros_and_past_overflow(factors, create_graph):
    x = torch.tensor(factors, dtype=torch.float32, requires_grad=True)
    (found,) = torch.autograd.grad(ut.cumprod(x, 0).sum(), x, create_graph=create_graph)
    others = [
        sum(math.prod(factors[:i] + factors[i + 1 : j + 1]) for j in range(i, len(x)))
        for i in range(len(x))
    ]
    assert_close(found, torch.tensor(others, dtype=torch.float64).float())


def test_a_zero_coefficient_cuts_the_gradient():
    a, b = torch.tensor([0.5, 0, 2, 0]), torch.tensor([1.0, 2, 3, 4])
    ours, loop = (with_gradients(f, (a, b, b[0]), b) for f in pair("linear_recurrence"))
    assert_close(ours, loop, rtol=0, atol=0)
    assert ours[1].tolist() == [1, 12, 6, 28]


def test_infinities_spread_through_a_recurrence_as_in_the_loop():
    a, b = torch.tensor([0.5, 2, 0, 1, 3]), torch.tensor([1, INF, 3, 4, 5])
    for of_y in (torch.ones(5), b):
        ours, loop = (with_gradients(f, (a, b, a[0]), of_y) for f in pair("linear_recurrence"))
        assert_close(ours, loop, equal_nan=True)
    _, tangent = torch.func.jvp(lambda b: ut.linear_recurrence(a, b), (b,), (torch.ones(5),))
    assert tangent.tolist() == [1, 3, 1, 2, 7]


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_masked_inputs_of_logcumsumexp_get_no_gradient(dtype):
    x = torch.tensor([-INF, -INF, 0.5, -INF, 1], dtype=dtype)
    y, of_x = with_gradients(lambda x: ut.logcumsumexp(x, 0), [x], torch.ones(5))
    assert_close(y.real, torch.logcumsumexp(x.real, 0))
    _, present = with_gradients(lambda x: scan("logcumsumexp", x, 0), [x[2:].real], torch.ones(3))
    assert_close(of_x.real, torch.cat([torch.zeros(2), present]))


def test_logcumsumexp_of_extreme_inputs():
    least = torch.finfo(torch.float32).min
    for values, expected in (([0, INF, 1], [1, 2, 0]), ([least, 0, 1e30], [1, 1, 1])):
        x = torch.tensor(values)
        y, of_x = with_gradients(lambda x: ut.logcumsumexp(x, 0), [x], torch.ones(3))
        assert y.tolist() == torch.logcumsumexp(x, 0).tolist() and of_x.tolist() == expected


@pytest.mark.parametrize(
    "x",
    [
        torch.cat([torch.zeros(1), torch.full((10**6,), -17.5)]),
        torch.linspace(0, 1, 10**6),
        torch.full((1000,), -1e9),
        torch.full((1000,), torch.finfo(torch.float32).min),
        torch.linspace(100, 103, 1000).bfloat16(),
    ],
)
def test_the_gradient_of_the_last_logcumsumexp_is_the_softmax(x):
    of_y = torch.arange(len(x)) == len(x) - 1
    _, found = with_gradients(lambda x: ut.logcumsumexp(x, 0), [x], of_y)
    assert_close(found, x.double().softmax(0).to(x.dtype), atol=0, rtol=torch.finfo(x.dtype).eps)


def test_an_infinity_stays_in_complex_logcumsumexp():
    x = torch.tensor([1, INF, 2], dtype=torch.complex64)
    assert ut.logcumsumexp(x, 0).tolist() == [1, INF, INF]


def test_complex_logcumsumexp_gives_the_recurrence_in_log_space():
    a, b = torch.rand(200, dtype=torch.float64) / 100, torch.randn(200, dtype=torch.float64)
    decay = a.log().cumsum(0)
    assert decay[-1] < -1000
    found = (decay + ut.logcumsumexp((b + 0j).log() - decay, 0)).exp().real
    assert_close(found, recurrence(a, b))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ut.cumsum(x.numpy(), 0), TypeError, "input must be a tensor, not ndarray"),
        (lambda x: ut.cumsum(x, 2), IndexError, "dim is 2, but must be from -2 to 1"),
        (lambda x: ut.cumprod(x.to(torch.float8_e5m2), 0), TypeError, "holds torch.float8_e5m2"),
        (lambda x: ut.logcumsumexp(x.long(), 0), TypeError, "not torch.int64"),
        (lambda x: ut.linear_recurrence(2, x.long()), TypeError, "needs real or complex floats"),
        (lambda x: ut.linear_recurrence(0.5, 1.0), TypeError, "a or b must be a tensor"),
        (lambda x: ut.linear_recurrence(x, [1.0]), TypeError, "b must be a tensor, not list"),
        (lambda x: ut.linear_recurrence(x.to("meta"), x), TypeError, "a is on meta"),
        (lambda x: ut.linear_recurrence(x.T, x), RuntimeError, "must match"),
        (lambda x: ut.linear_recurrence(x, x, x[0]), ValueError, r"\(3,\), but .* have \(2,\)"),
        (lambda x: torch.ops.upsweep.cumsum(x, 2, False), IndexError, "dim"),
        (
            lambda x: torch.ops.upsweep.linear_recurrence(x[:1], x, None, 1, False),
            ValueError,
            "shape",
        ),
        (lambda x: torch.ops.upsweep.linear_recurrence(x, x, x, 1, False), ValueError, "shape"),
        (
            lambda x: torch.ops.upsweep.linear_recurrence(x.half(), x, None, 1, False),
            TypeError,
            "type",
        ),
        (lambda x: torch.ops.upsweep.cumprod_backward(x, x, x[:1], 1, False), ValueError, "shape"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(torch.ones(2, 3))


def test_a_tensor_on_a_gpu_is_refused():
    with torch._subclasses.FakeTensorMode():
        here, there = torch.ones(3), torch.empty(3, device="cuda")
        for name in SCANS:
            with pytest.raises(TypeError, match=r"input is on cuda.* only on the CPU"):
                getattr(ut, name)(there, 0)
        with pytest.raises(TypeError, match=r"a is on cuda.* only on the CPU"):
            ut.linear_recurrence(there, here)
