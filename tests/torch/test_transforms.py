"""PyTorch's own checks of an operator, and its transforms beside those of the references."""

import math

import pytest
import torch
from loops import SCANS, inputs_of, pair, with_gradients
from torch import func
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import upsweep.torch as ut

NAMES = [*SCANS, "linear_recurrence"]
OPS = torch.ops.upsweep


def special(name, x):
    """With zeros, or where those are nothing special, with an infinity that stays."""
    x = x.detach().clone()
    x[0, 1] = x[1, 0] = x[1, 2] = 0
    if name == "logcumsumexp":
        x[0, 1] = x[1, 2] = -math.inf
    return x.requires_grad_()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("reverse", [False, True])
def test_gradcheck(name, dtype, reverse):
    first, *rest = inputs_of(name, (2, 4), -1, dtype)
    call, _ = pair(name, -1, reverse)
    for inputs in ((first, *rest), (special(name, first), *rest)):
        assert gradcheck(
            call, inputs, check_forward_ad=True, check_batched_grad=True, fast_mode=dtype.is_complex
        )
        assert gradgradcheck(call, inputs, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3, 1)])
def test_gradcheck_of_empty_and_single(name, shape):
    inputs, call = inputs_of(name, shape), pair(name)[0]
    assert gradcheck(call, inputs, check_forward_ad=True) and gradgradcheck(call, inputs)
    y, *gradients = with_gradients(call, inputs, torch.ones(shape))
    assert y.shape == shape and (y.numel() or not any(g.any() for g in gradients))


def test_gradcheck_of_broadcast_coefficients():
    inputs = [torch.rand(s, dtype=torch.float64).requires_grad_() for s in ((3,), (2, 4, 1), ())]
    for wanted in ((0, 1, 2), (0,), (1,), (2,)):
        given = [x if k in wanted else x.detach() for k, x in enumerate(inputs)]
        assert gradcheck(pair("linear_recurrence", 1)[0], given, check_forward_ad=True)
        assert gradgradcheck(pair("linear_recurrence", 1)[0], given, fast_mode=True)


def operands(kind):
    shape = (3, 0) if kind == "empty" else (3, 4)
    dtype = {"complex": torch.complex64, "narrow": torch.bfloat16}.get(kind, torch.float32)
    x, z = (torch.randn(shape[::-1], dtype=dtype).T for _ in range(2))
    if kind == "special":
        x[0, 1], z[1, 2], z[2, 0] = 0, 0, -math.inf
    return x.requires_grad_(), z.requires_grad_(), torch.ones(3, 1, dtype=dtype).requires_grad_()


@pytest.mark.parametrize("kind", ["special", "empty", "complex", "narrow"])
def test_opcheck(kind):
    x, z, initial = operands(kind)
    torch.library.opcheck(OPS.linear_recurrence, (x, x.detach() + 1, initial, 1, kind == "narrow"))
    torch.library.opcheck(OPS.cumsum, (z, 1, False))
    torch.library.opcheck(OPS.cumprod, (x, 1, True))
    if kind != "complex":
        torch.library.opcheck(OPS.logcumsumexp, (z, 1, False))
    x, initial = x.detach(), initial.detach()
    torch.library.opcheck(OPS.linear_recurrence_backward, (x, x, x, initial, 1, False))
    torch.library.opcheck(OPS.cumprod_backward, (x, x, x, 1, False))


@pytest.mark.parametrize("name", NAMES)
def test_second_derivatives_in_every_pair_of_modes(name):
    first, *rest = (x.detach() for x in inputs_of(name, (2, 3)))
    ours, theirs = (lambda x, f=f: f(x, *rest).sin().sum() for f in pair(name))
    expected = torch.autograd.functional.hessian(theirs, first)
    for outer in (func.jacrev, func.jacfwd):
        for inner in (func.jacrev, func.jacfwd):
            assert_close(outer(inner(ours))(first), expected)
    assert_close(torch.autograd.functional.hessian(ours, first, vectorize=True), expected)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.filterwarnings("error:.*batching rule")
def test_vmap_over_any_input_and_of_gradients(name):
    ours, theirs = pair(name, 0, True)
    inputs = [x.detach() for x in inputs_of(name, (5, 3), 0)]
    for k, x in enumerate(inputs):
        batch = [*inputs[:k], torch.rand(*x.shape, 4, dtype=x.dtype), *inputs[k + 1 :]]
        places = tuple(-1 if j == k else None for j in range(len(inputs)))
        for wrap in (lambda f: f, lambda f: func.grad(lambda *xs: f(*xs).square().sum())):
            each = [wrap(theirs)(*batch[:k], one, *batch[k + 1 :]) for one in batch[k].unbind(-1)]
            assert_close(func.vmap(wrap(ours), places)(*batch), torch.stack(each))


def model(a, b, initial, front=ut):
    h = (pair("linear_recurrence", 1)[front is torch])(a.sigmoid(), b, initial)
    return front.logcumsumexp(h, 1) + front.cumsum(h.mT, -1).mT + front.cumprod(h.tanh(), 1)


@pytest.mark.parametrize(("backend", "dynamic"), [("inductor", False), ("aot_eager", True)])
def test_compile_with_no_break(backend, dynamic):
    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, backend=backend, dynamic=dynamic)
    for shape in [(2, 7, 3), (4, 9, 5)][: 1 + dynamic]:
        inputs, of_y = inputs_of("linear_recurrence", shape, 1), torch.randn(shape)
        expected = with_gradients(lambda *xs: model(*xs, front=torch), inputs, of_y)
        assert_close(with_gradients(compiled, inputs, of_y), expected)


def test_compile_of_numbers_broadcasts_and_transforms():
    def loss(a, b):
        return ut.linear_recurrence(a, ut.linear_recurrence(0.9, b, 1.5), reverse=True).sum()

    a, b = torch.rand(1), torch.randn(3, 6)
    for f in (loss, func.vmap(func.grad(loss), (None, 0))):
        torch.compiler.reset()
        assert_close(torch.compile(f, fullgraph=True, backend="aot_eager")(a, b), f(a, b))


def test_compile_of_a_number_that_changes():
    torch.compiler.reset()
    compiled = torch.compile(ut.linear_recurrence, fullgraph=True, backend="aot_eager")
    for a in (0.5, 0.25, 2.0):
        assert compiled(a, torch.ones(2), a).tolist() == [a * a + 1, a**3 + a + 1]


@pytest.mark.parametrize("name", NAMES)
def test_compiled_autograd_of_an_eager_call(name):
    torch.compiler.reset()
    inputs, (ours, theirs) = inputs_of(name, (2, 5)), pair(name)
    total = ours(*inputs).sum()
    with torch._dynamo.config.patch(compiled_autograd=True):
        torch.compile(lambda: total.backward(), backend="aot_eager")()
    assert_close([x.grad for x in inputs], torch.autograd.grad(theirs(*inputs).sum(), inputs))


def test_a_trace_records_the_operator_and_not_its_result():
    from torch.fx.experimental.proxy_tensor import make_fx

    traced = make_fx(lambda x: ut.cumsum(x, 0))(torch.zeros(3))
    assert traced(torch.ones(3)).tolist() == [1, 2, 3]
    assert ut.linear_recurrence(0.5, torch.ones(2, 3, device="meta")).shape == (2, 3)


def test_autocast_and_inference_mode():
    layer, x = torch.nn.Linear(4, 4), torch.randn(2, 30, 4)
    decay = torch.full((4,), 0.999, requires_grad=True)
    ours, loop = pair("linear_recurrence", 1)
    with torch.autocast("cpu", torch.bfloat16):
        h = layer(x)
        for name in SCANS:
            assert getattr(ut, name)(h, 1).dtype == getattr(torch, name)(h, 1).dtype
        assert ours(h.sigmoid(), h, None).dtype == torch.bfloat16
        found, expected = (f(decay, h, None) for f in (ours, loop))
    assert_close(found, expected)
    assert_close(*(torch.autograd.grad(y.sum(), decay) for y in (found, expected)))
    with torch.inference_mode():
        assert_close(ours(decay, x, None), loop(decay, x, None))


def test_only_what_the_gradients_need_is_kept():
    def kept(call, *inputs):
        saved = []
        with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
            y = call(*inputs)
        names = {x.data_ptr(): name for name, x in zip("aby", (a, b, y), strict=True)}
        return "".join(names[x.data_ptr()] for x in saved)

    a, b, _ = inputs_of("linear_recurrence", (4, 9))
    assert kept(ut.linear_recurrence, a, b) == "ay"
    assert kept(ut.linear_recurrence, a.detach(), b) == "a"
    assert kept(ut.cumsum, a, 0) == ""
    y = ut.linear_recurrence(a, b)
    y += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()
