"""The collectives on nodes of several ranks, beside a model of a two-level host."""

import itertools
import statistics
from collections.abc import Iterable, Iterator

from plan import COLLECTIVES, ELEMENTWISE, KIB
from smpi import MODELS, Results, Trial

# The selection rules are fitted to the first two.
NETWORKS = ("fat_tree", "ethernet", "torus", "tapered")
TWO_LEVEL = tuple(f"two-level-{model}" for model in MODELS)

# Nodes, and ranks on each. On 24 x 24 the nodes do not line up with the fixed grouping.
SHAPES = ((16, 16), (24, 24), (64, 16), (16, 64))
SMALL_SHAPES = ((4, 4),)

# The defaults, for a sum that rounds and for an exact one.
OURS = ("auto", "exact")
COMBINING = ("reduce", "allreduce", "reduce_scatter", "scan", "exclusive_scan")


def sizes_of(work: str, ranks: int) -> tuple[int, ...]:
    """Bytes in one block. Left out are those that take minutes or gigabytes to simulate."""
    if work == "barrier":
        return (0,)
    if ranks > 1024 and work not in ("broadcast", "reduce", "allreduce"):
        return ()
    if work in ELEMENTWISE:
        most_for_long = 64 if work.endswith("scan") else 1024
        return (8, KIB, 16 * KIB, 256 * KIB) if ranks <= most_for_long else (8, KIB, 16 * KIB)
    if work == "alltoall":
        return (8, 128) if ranks <= 256 else (8,)
    if work in ("scatter", "gather"):
        return (8, 256, 4 * KIB)
    return (8, 256, 4 * KIB) if ranks <= 256 else (8, 256)


def models_for(ranks: int, per_node: int) -> tuple[str, ...]:
    """SimGrid 3.32's MPICH model aborts in its set-up on a node of 24 ranks, and its Open MPI model
    had not started on 4,096 ranks after minutes."""
    if ranks > 1024:
        return ("two-level-mpich",)
    return TWO_LEVEL if per_node.bit_count() == 1 else ("two-level-ompi",)


def trials_of(
    works: Iterable[str],
    shapes: Iterable[tuple[int, int]],
    sizes: list[int] | None,
    more: list[str],
) -> Iterator[Trial]:
    for work, network, (nodes, per_node) in itertools.product(works, NETWORKS, shapes):
        ranks = nodes * per_node
        if work not in COLLECTIVES:
            continue
        for size in sizes if sizes and work != "barrier" else sizes_of(work, ranks):
            for entrant in (
                *(OURS if work in COMBINING else OURS[:1]),
                *models_for(ranks, per_node),
                *more,
            ):
                yield Trial(ranks, work, size, entrant, per_node, network)


def report(trials: list[Trial], results: Results) -> None:
    speeds: dict[tuple[str, str], dict[str, list[float]]] = {}
    for ours in (trial for trial in trials if trial.entrant not in TWO_LEVEL):
        model = min(
            results[ours._replace(entrant=name)].seconds
            for name in models_for(ours.ranks, ours.per_node)
        )
        seconds, choice = results[ours]
        print(
            f"{ours.work:15}{ours.network:9}{ours.ranks // ours.per_node:3} x{ours.per_node:3}"
            f"{ours.size:8} B {ours.entrant:6}{seconds * 1e6:10.1f} us, model{model * 1e6:10.1f}"
            f"{model / seconds:7.2f}x  {choice}"
        )
        row = speeds.setdefault((ours.work, ours.entrant), {})
        row.setdefault(ours.network, []).append(model / seconds)
    print("\nSimulated speed over the better two-level model: worst, geometric mean, best")
    print(f"{'':24}", *(f"{network:>20}" for network in NETWORKS))
    for (work, entrant), row in speeds.items():
        cells = (
            f"{min(s):8.2f}{statistics.geometric_mean(s):6.2f}{max(s):6.2f}" for s in row.values()
        )
        print(f"{work:16}{entrant:8}", *cells)
