"""Runs upsweep on a simulated fat tree, beside models of MPICH and Open MPI."""

import argparse
import itertools
import math
from collections.abc import Iterable

import nodes
import plan
import smpi
from smpi import MODELS, Results, Trial

# What the default selection must reach on many ranks. The simulation fails otherwise.
SLOWEST_ALLOWED = 1.1
GAIN_OVER_CHAIN, MANY_RANKS = 10, 256


def parse_arguments() -> argparse.Namespace:
    def numbers(text: str) -> list[int]:
        return [int(word) for word in text.split(",")]

    def shapes(text: str) -> list[tuple[int, int]]:
        return [(int(n), int(k)) for n, k in (word.split("x") for word in text.split(","))]

    parser = argparse.ArgumentParser(prog="./dev simulate", description=__doc__)
    add = parser.add_argument
    add("works", nargs="*", metavar="WORK", help=f"any of {', '.join(plan.WORKS)}; all by default")
    add("--small", action="store_true", help="a few rank counts, for a quick check")
    add("--ranks", type=numbers, metavar="N,...", help=f"rank counts, from 2 to {smpi.NODES}")
    add(
        "--nodes",
        type=shapes,
        nargs="?",
        const=nodes.SHAPES,
        metavar="NxK,...",
        help="N nodes of K ranks, on four networks, beside a model of a two-level host",
    )
    add("--sizes", type=numbers, metavar="BYTES,...", help="block sizes of the collectives")
    add(
        "--algorithms",
        type=lambda text: text.split(","),
        default=[],
        metavar="NAME,...",
        help="also run these of one collective's algorithms; chain/32768 gives a segment size",
    )
    add("--resume", action="store_true", help="keep the results of the last run")
    add("--plots", action="store_true", help="redraw the plots in docs/images")
    arguments = parser.parse_args()

    if unknown := set(arguments.works) - set(plan.WORKS):
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(plan.WORKS)}")
    if not all(2 <= ranks <= smpi.NODES for ranks in arguments.ranks or []):
        parser.error(f"--ranks must be from 2 to {smpi.NODES}")
    if not all(2 <= n <= smpi.NODES and k >= 2 for n, k in arguments.nodes or []):
        parser.error(f"--nodes needs 2 to {smpi.NODES} nodes of at least 2 ranks, as in 16x32")
    if arguments.nodes and (arguments.small or arguments.ranks or arguments.plots):
        parser.error("--nodes does not go with --small, --ranks or --plots")
    if not all(size > 0 and size % 4 == 0 for size in arguments.sizes or []):
        parser.error("--sizes must be whole numbers of floats: 4, 8, 12, ...")
    if arguments.algorithms and len(arguments.works) != 1:
        parser.error("--algorithms needs one collective, as in: scan --algorithms tree,chain")
    if arguments.plots and (
        arguments.works or arguments.small or arguments.ranks or arguments.sizes
    ):
        parser.error("--plots needs the whole simulation")
    return arguments


def speed_over(results: Results, ours: Trial, models: Iterable[str] = MODELS) -> float:
    best = min(results[ours._replace(entrant=model)].seconds for model in models)
    return best / results[ours].seconds


def print_table(work: str, trials: list[Trial], results: Results) -> None:
    entrants = list(dict.fromkeys(trial.entrant for trial in trials))
    compared = work in plan.COLLECTIVES
    print(f"\n{work}: simulated microseconds\n{'ranks':>6}{'bytes':>9}", end="")
    print(*(f"{name:>12}" for name in entrants), "  over the better model" if compared else "")
    for row in dict.fromkeys(trial._replace(entrant="auto") for trial in trials):
        found = (results.get(row._replace(entrant=name)) for name in entrants)
        cells = [f"{one.seconds * 1e6:12.1f}" if one else f"{'-':>12}" for one in found]
        if compared:
            cells.append(f"  {speed_over(results, row):.2f}x  {results[row].choice}")
        print(f"{row.ranks:6}{row.size:9}", *cells)


def shortfalls(trials: list[Trial], results: Results) -> list[str]:
    """Prints a summary of the collectives, and returns what misses the promises."""
    ours = [t for t in trials if t.entrant == "auto" and t.work in plan.COLLECTIVES]
    speeds = {trial: speed_over(results, trial) for trial in ours}
    for label, group in (
        ("Under", [speeds[t] for t in ours if t.ranks < MANY_RANKS]),
        ("From", [speeds[t] for t in ours if t.ranks >= MANY_RANKS]),
    ):
        if group:
            mean = math.exp(sum(map(math.log, group)) / len(group))
            print(
                f"\n{label} {MANY_RANKS} ranks, simulated speed over the better model in "
                f"{len(group)} cases: {min(group):.2f}x to {max(group):.2f}x, "
                f"geometric mean {mean:.2f}x"
            )
    many = [t for t in ours if t.ranks >= MANY_RANKS]
    return [f"{t} is at {speeds[t]:.2f}x" for t in many if speeds[t] * SLOWEST_ALLOWED < 1] + [
        f"{t} is under {GAIN_OVER_CHAIN}x the linear chain"
        for t in many
        if t.work.endswith("scan") and speed_over(results, t, ["ompi"]) < GAIN_OVER_CHAIN
    ]


def main() -> None:
    arguments = parse_arguments()
    works = arguments.works or plan.WORKS
    path = smpi.BUILD / "results.csv"
    if not arguments.resume:
        path.unlink(missing_ok=True)
    placements = arguments.nodes or (nodes.SMALL_SHAPES if arguments.small else ())
    more = arguments.algorithms
    if placed := list(nodes.trials_of(works, placements, arguments.sizes, more)):
        nodes.report(placed, smpi.run(placed, path))
    if arguments.nodes:
        return

    counts = arguments.ranks or ((16, 31) if arguments.small else plan.RANKS)
    trials = [
        trial
        for work, ranks in itertools.product(works, counts)
        for trial in plan.trials_of(work, ranks, arguments.sizes, arguments.algorithms)
    ]
    if arguments.small and not arguments.ranks:
        for work in (work for work in works if work in plan.COLLECTIVES):
            trials += plan.trials_of(work, MANY_RANKS, [8], [])

    results = smpi.run(trials, path)
    for work in works:
        print_table(work, [trial for trial in trials if trial.work == work], results)
    missed = shortfalls(trials, results)
    if arguments.plots:
        import plots  # matplotlib is slow to import

        plots.draw_all({trial: results[trial] for trial in trials})
    if missed:
        raise SystemExit("\n".join(["Slower than promised:", *missed]))


if __name__ == "__main__":
    main()
