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
PLATFORM = HERE / "fat_tree.xml"
MODELS = ("mpich", "ompi")
NODES = 1024


class Trial(NamedTuple):
    ranks: int
    work: str
    size: int
    entrant: str


class Outcome(NamedTuple):
    seconds: float
    choice: str


Results = dict[Trial, Outcome]


def read_results(path: Path) -> Results:
    with path.open(newline="") as file:
        return {
            Trial(int(ranks), work, int(size), entrant): Outcome(float(seconds), choice)
            for ranks, work, size, entrant, seconds, choice in csv.reader(file)
        }


def launch(ranks: int, selector: str, trials: list[Trial]) -> Iterable[tuple[Trial, Outcome]]:
    """One simulation, with a rank on each of the first nodes."""
    hosts = BUILD / "hosts"
    hosts.write_text("".join(f"node{i}\n" for i in range(NODES)))
    command = [
        *("smpirun", "-np", str(ranks), "-platform", os.path.relpath(PLATFORM, BUILD)),
        *("-wrapper", "env LD_PRELOAD=./libsimulation.so"),  # see quick_start.cpp
        *("-hostfile", hosts.name, "-no-privatize", "./libsimulation.so"),
        *("--log=root.thresh:error", "--cfg=contexts/stack-size:256"),
        "--cfg=network/model:CM02",  # smpirun's own choice is calibrated on Gigabit Ethernet
        f"--cfg=smpi/coll-selector:{selector}",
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
    jobs: dict[tuple[int, str], list[Trial]] = defaultdict(list)
    for trial in dict.fromkeys(trials):
        if trial not in results:
            jobs[trial.ranks, trial.entrant if trial.entrant in MODELS else "default"].append(trial)
    with path.open("a", newline="", buffering=1) as file:
        for (ranks, selector), job in jobs.items():
            print(f"simulating {len(job)} trials on {ranks} ranks", file=sys.stderr)
            for trial, outcome in launch(ranks, selector, job):
                results[trial] = outcome
                csv.writer(file).writerow([*trial, *outcome])
    return results
