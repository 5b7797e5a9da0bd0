"""`upsweep draw`. Set UPSWEEP_REDRAW=1 to regenerate the manual's pictures."""

import itertools
import json
import os
import pty
from pathlib import Path
from xml.etree import ElementTree

import pytest

NETWORKS = [
    "serial",
    "two-pass",
    "brent-kung",
    "kogge-stone",
    "sklansky",
    "han-carlson",
    "ladner-fischer",
]
VALUES = [3, -1, 7, 0, 4, 1.5, 6, 3, 20, 11, 9]
WITH_VALUES = "--values=" + ",".join(map(str, VALUES))

PICTURES = {name: [name, 16] for name in NETWORKS} | {
    "serial": ["serial", 8],
    "two-pass": ["two-pass", "--values=3,1,7,0,4,1,6,3"],
    "fenwick": ["brent-kung", "--values=" + ",".join("1" * 16)],
}


@pytest.fixture
def draw(scan):
    scan.command = [scan.program, "draw"]
    return scan


def test_lists_the_networks(draw):
    assert [line.split()[0] for line in draw().decode().splitlines()] == NETWORKS


@pytest.mark.parametrize("name", NETWORKS)
def test_json_is_enough_to_run_the_network(draw, name):
    net = json.loads(draw(name, "--format=json", WITH_VALUES))
    wires = dict(enumerate(VALUES))
    operations = 0
    for level in net["levels"]:
        before = dict(wires)
        for step in level["steps"]:
            terms = [before[w] for w in (step["left"], step["right"]) if w is not None]
            wires[step["wire"]] = sum(terms) if terms else None
            operations += len(terms) == 2
            assert step["value"] == wires[step["wire"]]
    assert [wires[i] for i in range(net["size"])] == list(itertools.accumulate(VALUES))
    assert net["outputs"] == list(itertools.accumulate(VALUES))
    assert net["operations"] == operations


@pytest.mark.parametrize("name", NETWORKS)
def test_svg_puts_each_number_on_a_node(draw, name):
    net = json.loads(draw(name, "--format=json", WITH_VALUES))
    steps = [step["value"] for level in net["levels"] for step in level["steps"]]
    expected = [value for value in steps if value is not None] + VALUES + net["outputs"]
    svg = ElementTree.fromstring(draw(name, len(VALUES), WITH_VALUES))
    centres = {
        (int(r.get("x")) + int(r.get("width")) // 2, int(r.get("y")) + int(r.get("height")) // 2)
        for r in svg.findall("{*}rect")
    }
    texts = svg.findall("{*}text")
    shown = [float(t.text) for t in texts if (int(t.get("x")), int(t.get("y")) - 4) in centres]
    assert sorted(shown) == sorted(expected)


def test_values_are_spelled_as_scan_reads_them(draw):
    net = json.loads(draw("serial", "--format=json", "--values=+1,-2,1E1,.5"))
    assert net["inputs"] == [1, -2, 10, 0.5]


def test_a_terminal_gets_text(draw):
    reader, terminal = pty.openpty()
    draw("brent-kung", 4, "--values", stdout=terminal)
    os.close(terminal)
    first_line = os.read(reader, 4096).decode(errors="replace").splitlines()[0]
    os.close(reader)
    assert first_line == "brent-kung, 4 inputs: depth 2, 4 operations, fan-out 2"


def test_text(draw):
    draw("brent-kung", 4, "--values", "-o", "net.txt")
    assert Path("net.txt").read_text(encoding="utf-8").splitlines()[2:] == [
        "         0  1  2  3",
        "in       1  2  3  4",
        "         │  │  │  │",
        "0 up     ├──●  ├──●",
        "         │  3  │  7",
        "         │  │  │  │",
        "1 up     │  ├──┼──●",
        "         │  │  │ 10",
        "         │  │  │  │",
        "2 down   │  ├──●  │",
        "         │  │  6  │",
        "         │  │  │  │",
        "out      1  3  6 10",
    ]


@pytest.mark.parametrize("name", NETWORKS)
def test_smallest_and_largest(draw, name):
    for kind, most in [("svg", 256), ("text", 64), ("json", 1024)]:
        for n in (1, most):
            assert name.encode() in draw(name, n, "--format", kind, "--values")
        assert f"the limit is {most}" in draw.error(name, most + 1, "--format", kind)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["bogus", 8], "unknown network 'bogus'; the networks are serial"),
        (["serial", "9" * 30], "too large to draw"),
        (["serial", 0], "not a positive whole number"),
        (["serial", -3], "not a positive whole number"),
        (["serial", "8x"], "not a positive whole number"),
        (["serial", 3, "--values=1,2"], "2 given for 3 inputs"),
        (["serial", "--values=1,<b>"], "not a finite number"),
        (["serial", "--values=1e308,1e308"], "overflow"),
        (["serial", "--format=png"], "not svg, text or json"),
        (["--values", "serial", 8], "name a network first"),
    ],
)
def test_refusals_name_the_cause_and_keep_the_old_file(draw, args, cause):
    Path("old.svg").write_text("old")
    assert cause in draw.error(*args, "-o", "old.svg")
    assert Path("old.svg").read_text() == "old"


def test_an_unknown_extension_is_refused(draw):
    assert "--format" in draw.error("serial", "-o", "net.png")


@pytest.mark.parametrize("picture", PICTURES)
def test_the_manual_shows_what_the_command_draws(draw, picture):
    path = Path(__file__).parents[2] / "docs" / "images" / f"{picture}.svg"
    if os.environ.get("UPSWEEP_REDRAW"):
        draw(*PICTURES[picture], "-o", path)
    assert path.read_bytes() == draw(*PICTURES[picture])
