"""The examples in the docstrings, the manual and examples/, and what importing costs."""

import doctest
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import upsweep.torch

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["", *upsweep.torch.__all__])
def test_docstring_examples(name):
    text = getattr(upsweep.torch, name, upsweep.torch).__doc__
    names = {"torch": torch, "upsweep": upsweep}
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    )
    assert attempted > 0 and failed == 0


def test_examples_in_the_manual():
    text = "".join(p.read_text("utf-8") for p in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    blocks = [
        b for b in re.findall(r"^```python\n(.*?)^```", text, re.M | re.S) if "import torch" in b
    ]
    assert blocks
    for block in blocks:
        exec(block, {})


def test_the_min_gru_learns_as_well_as_with_a_loop(capsys):
    runpy.run_path(str(ROOT / "examples/min_gru.py"))["main"](["--steps=80", "--length=100"])
    printed = capsys.readouterr()
    ours, loop = map(float, re.findall(r"loss (\S+) after \S+ s", printed.out))
    assert ours == pytest.approx(loop, abs=1e-3) and ours < 0.2  # chance is 2.08
    assert "80/80" in printed.err


def test_importing_leaves_pytorch_alone_and_makes_no_tensor():
    code = """
import sys, upsweep
assert 'torch' not in sys.modules
import torch
with torch._subclasses.FakeTensorMode():
    import upsweep.torch
x = torch.tensor([2.0, 3, 4], requires_grad=True)
assert torch.autograd.grad(upsweep.torch.cumprod(x, 0).sum(), x)[0].tolist() == [16, 10, 6]
"""
    subprocess.run([sys.executable, "-c", code], check=True)
