"""Runs trials under SimGrid, and keeps their results in a file."""

import csv
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build" / "simulation"
MODELS = ("mpich", "ompi")
NODES = 1024


class Trial(NamedTuple):
    ranks: int
    work: str
    size: int
    entrant: str
    per_node: int = 1
    network: str = "fat_tree"


class Outcome(NamedTuple):
    seconds: float
    choice: str


Results = dict[Trial, Outcome]


def read_results(path: Path) -> Results:
    with path.open(newline="") as file:
        return {
            Trial(int(ranks), work, int(size), entrant, int(per_node), network): Outcome(
                float(seconds), choice
            )
            for ranks, work, size, entrant, per_node, network, seconds, choice in csv.reader(file)
        }


def launch(selector: str, trials: list[Trial]) -> Iterable[tuple[Trial, Outcome]]:
    """One simulation, on the first nodes. The trials agree on the ranks and the network."""
    ranks, per_node, platform = (
        trials[0].ranks,
        trials[0].per_node,
        HERE / f"{trials[0].network}.xml",
    )
    hosts = BUILD / "hosts"
    hosts.write_text("".join(f"node{i // per_node}\n" for i in range(ranks)))
    command = [
        *("smpirun", "-np", str(ranks), "-platform", os.path.relpath(platform, BUILD)),
        *("-wrapper", "env LD_PRELOAD=./libsimulation.so"),  # see quick_start.cpp
        *("-hostfile", hosts.name, "-no-privatize", "./libsimulation.so"),
        *("--log=root.thresh:error", "--cfg=contexts/stack-size:256"),
        "--cfg=network/model:CM02",  # smpirun's own choice is calibrated on Gigabit Ethernet
        f"--cfg=smpi/coll-selector:{selector}",
        # A communicator starts with an allgather, and the default one has ranks^2 messages.
        *(["--cfg=smpi/allgather:bruck"] if selector == "default" else []),
        *(str(word) for trial in trials for word in (trial.work, trial.size, trial.entrant)),
    ]
    # A wait on shared memory would never end, as the simulated clock stands still while it spins.
    settings = {**os.environ, "UPSWEEP_SHARED_MEMORY": "0"}
    done = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings, cwd=BUILD) as p:
        assert p.stdout is not None
        for line in p.stdout:
            if not line.startswith("result "):
                print(line, end="", file=sys.stderr)
                continue
            _, seconds, choice = line.rstrip("\n").split(" ")
            yield trials[done], Outcome(float(seconds), choice)
            done += 1
    if p.returncode != 0 or done < len(trials):
        raise SystemExit(f"the simulation failed at {trials[min(done, len(trials) - 1)]}")


def run(trials: Iterable[Trial], path: Path) -> Results:
    """Runs the trials that the file at `path` lacks, and adds each to it as soon as it ends."""
    path.touch()
    results = read_results(path)
    jobs: dict[tuple[str, int, int, str], list[Trial]] = defaultdict(list)
    for trial in dict.fromkeys(trials):
        if trial not in results:
            selector = next(filter(trial.entrant.endswith, MODELS), "default")
            jobs[selector, trial.ranks, trial.per_node, trial.network].append(trial)
    with path.open("a", newline="", buffering=1) as file:
        for (selector, ranks, *_), job in jobs.items():
            print(f"simulating {len(job)} trials on {ranks} ranks", file=sys.stderr)
            for trial, outcome in launch(selector, job):
                results[trial] = outcome
                csv.writer(file).writerow([*trial, *outcome])
    return results
