"""Draws the manual's plots of the simulation."""

from typing import Any

import matplotlib as mpl
import plan
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from smpi import HERE, Results

IMAGES = HERE.parents[1] / "docs" / "images"

# No background, and colours of middling lightness, so that the plots suit light and dark pages.
INK = "#7d8590"
STYLE: dict[Any, Any] = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "grid.color"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "grid.alpha": 0.25,
    "svg.fonttype": "none",
    "svg.hashsalt": "upsweep",
}
LINES = (
    ("#2f81f7", "o", "-"),
    ("#db6d28", "s", "--"),
    ("#2ea043", "^", ":"),
    ("#a371f7", "x", "-."),
)

CONTENDERS = {"auto": "upsweep", "mpich": "MPICH model", "ompi": "Open MPI model"}
PANELS = (
    ("barrier", 0),
    ("broadcast", plan.MIB),
    ("reduce", 32 * plan.KIB),
    ("allreduce", 8),
    ("allreduce", plan.MIB),
    ("scan", 8),
    ("scan", plan.MIB),
    ("allgather", 8),
    ("alltoall", 8),
    ("scatter", 4 * plan.KIB),
    ("gather", 4 * plan.KIB),
    ("reduce_scatter", 256),
)


def size_name(size: int) -> str:
    unit, name = max(u for u in ((1, "B"), (plan.KIB, "KiB"), (plan.MIB, "MiB")) if u[0] <= size)
    return f"{size // unit} {name}"


def draw_panel(
    axes: Axes, title: str, results: Results, series: dict[tuple[str, int, str], str]
) -> None:
    """`series` gives the label of each work, size and entrant."""
    drawn: list[float] = []
    for order, (key, label) in enumerate(series.items()):
        ranks, times = zip(
            *sorted(
                (t.ranks, found.seconds * 1e6) for t, found in results.items() if t[1:4] == key
            ),
            strict=True,
        )
        color, marker, dashes = LINES[order]
        axes.plot(ranks, times, dashes, color=color, marker=marker, ms=3.5, lw=1.3, label=label)
        drawn += times
    axes.set_title(title, fontsize=9)
    axes.set_xscale("log", base=2)
    axes.set_xticks([16, 64, 256, 1024], ["16", "64", "256", "1024"])
    if max(drawn) > 30 * min(drawn):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
    else:
        axes.set_ylim(0, max(drawn) * 1.08)
        axes.locator_params(axis="y", nbins=4)
    axes.minorticks_off()
    axes.grid(axis="y")


def save(figure: Figure, name: str) -> None:
    figure.supxlabel("ranks, on a simulated fat tree", fontsize=9)
    figure.supylabel("simulated microseconds", fontsize=9)
    figure.savefig(IMAGES / name, transparent=True, metadata={"Date": None, "Creator": None})


def draw_all(results: Results) -> None:
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(9, 6), layout="constrained")
        for index, (work, size) in enumerate(PANELS):
            axes = figure.add_subplot(3, 4, index + 1)
            series = {(work, size, entrant): label for entrant, label in CONTENDERS.items()}
            draw_panel(axes, f"{work}, {size_name(size)}" if size else work, results, series)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
        save(figure, "simulated-collectives.svg")

        figure = Figure(figsize=(9, 3), layout="constrained")
        scans = {
            ("split_scan_double", plan.PART_BYTES, "auto"): "double",
            ("split_scan_int64", plan.PART_BYTES, "auto"): "int64",
        }
        pictures = {("compositing", plan.PICTURE_BYTES, name): name for name in plan.SCHEDULES}
        panels = {"distributed scan: messages only": scans, "compositing: messages only": pictures}
        for index, (title, lines) in enumerate(panels.items()):
            axes = figure.add_subplot(1, 2, index + 1)
            draw_panel(axes, title, results, lines)
            axes.legend(loc="lower right", ncols=2)
        save(figure, "simulated-applications.svg")
