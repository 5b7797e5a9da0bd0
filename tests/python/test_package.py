"""The examples in the docstrings and the manual, and the type information."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

import upsweep

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["upsweep", *upsweep.__all__])
def test_docstring_examples(name):
    text = getattr(upsweep, name, upsweep).__doc__
    test = doctest.DocTestParser().get_doctest(text, {"np": np, "upsweep": upsweep}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0 and failed == 0


def test_examples_in_the_manual():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    assert blocks
    for block in blocks:
        if "import torch" not in block:  # tests/torch runs those
            exec(block, {})


def test_the_stub_names_what_the_compiled_module_has():
    package = Path(upsweep.__file__).parent
    assert (package / "py.typed").exists()
    stub = (package / "_core.pyi").read_text()
    public = {name for name in dir(upsweep._core) if name[0] != "_"}
    assert set(re.findall(r"^(?:def |class |(?=\w+:))([a-zA-Z]\w*)", stub, re.M)) == public
    methods = {name for name in dir(upsweep._core.FloatTree) if name[0] != "_"}
    assert set(re.findall(r"^    def ([a-z]\w*)", stub, re.M)) == methods
