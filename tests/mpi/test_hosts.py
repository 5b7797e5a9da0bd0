"""The drop-in on several nodes: test hosts, and nodes that UPSWEEP_NODES makes of one machine."""

import functools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

HOSTS = Path(__file__).parents[2] / "scripts" / "hosts"
LAUNCH = Path(__file__).parent / "launch"
RANKS, NO_HOSTS = 6, 77


def run(launch, tests="Sequence.*", **settings):
    settings = {
        "LD_PRELOAD": os.environ["DROP_IN"],
        "UPSWEEP_HOST_BUFFERS": 1,
        "STEPS": os.environ.get("STEPS", 150),
        "SEED": os.environ.get("SEED", 18),
    } | settings
    words = [f"{name}={value}" for name, value in settings.items()]
    command = [*launch, "env", *words, os.environ["PROGRAM"], f"--gtest_filter={tests}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    if done.returncode == NO_HOSTS and launch[0] == HOSTS:
        pytest.skip(done.stderr.strip())
    return done


def digest_of(done):
    """Each result has been compared with the host's; this covers the rounded ones too."""
    assert done.returncode == 0, done.stdout + done.stderr
    (digest,) = re.findall(r"^digest: (\w+)$", done.stdout, re.MULTILINE)
    return digest


@functools.cache
def digest_on_one_node():
    return digest_of(run([LAUNCH, str(RANKS)], "Sequence.MatchesTheHost"))


@pytest.mark.parametrize(
    ("slots", "mapping"), [("3,3", "slot"), ("2,2,2", "node"), ("1,2,1,2", "slot")]
)
def test_every_placement_on_hosts_gives_one_digest(slots, mapping):
    assert digest_of(run([HOSTS, slots, "--map-by", mapping])) == digest_on_one_node()


def test_on_hosts_one_may_lack_shared_memory_and_the_report_says_so():
    shrink = '[ $(hostname) = host0 ] || mount -o remount,size=20m /dev/shm; exec "$@"'
    done = run([HOSTS, "3,3", "sh", "-c", shrink, "sh"], UPSWEEP_REPORT=1)
    assert digest_of(done) == digest_on_one_node()
    assert "; shared memory within only some nodes" in done.stderr


@pytest.mark.parametrize(("nodes", "shared"), [("0,1,1,1,1,2", 1), ("0,1", 1), ("0,0,0,1,1,0", 0)])
def test_every_placement_on_one_machine_gives_that_digest(nodes, shared):
    done = run([LAUNCH, str(RANKS)], UPSWEEP_NODES=nodes, UPSWEEP_SHARED_MEMORY=shared)
    assert digest_of(done) == digest_on_one_node()


@pytest.mark.parametrize(
    ("nodes", "algorithms"),
    [
        ("0,1", ["binomial", "binomial", "rabenseifner", "chain", "chain"]),
        ("0,1,0,0,2", ["leaders", "leaders", "lanes", "transpose", "transpose"]),
    ],
)
def test_types_with_gaps_cross_nodes_in_segments(nodes, algorithms, tmp_path):
    kinds = ["broadcast", "reduce", "allreduce", "scan", "exclusive_scan"]
    rules = [
        {"collective": kind, "algorithm": name, "segment_bytes": 30000}
        for kind, name in zip(kinds, algorithms, strict=True)
    ]
    table = tmp_path / "table.json"
    table.write_text(json.dumps({"format": "upsweep-tuning", "version": 1, "rules": rules}))
    ranks = str(nodes.count(",") + 1)
    done = run([LAUNCH, ranks], "Packing.*", UPSWEEP_NODES=nodes, UPSWEEP_TUNING=table)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_bad_list_of_nodes_stops_the_program():
    done = run([LAUNCH, "2"], UPSWEEP_NODES="0;1")
    assert done.returncode != 0
    assert "UPSWEEP_NODES is not a list of node numbers" in done.stderr


@pytest.mark.parametrize(("slots", "mapping"), [("2,2", "node"), ("1,3,2", "slot")])
def test_on_hosts_each_byte_goes_to_each_other_one_once(slots, mapping):
    preload = "LD_PRELOAD=" + os.environ["DROP_IN"]
    program = ["env", preload, "UPSWEEP_HOST_BUFFERS=1", os.environ["TRAFFIC"]]
    done = subprocess.run(
        [HOSTS, slots, "--map-by", mapping, *program], capture_output=True, text=True, timeout=280
    )
    if done.returncode == NO_HOSTS:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stderr
    sent = {name: float(ours) for name, _, ours in map(str.split, done.stdout.splitlines())}
    others = slots.count(",")
    for name, least in [
        ("broadcast", others),
        ("allgather", others),
        ("int_allreduce", 2 * others),
    ]:
        assert 0.99 * least < sent[name] < 1.2 * least, name  # headers, and what TCP sends again
