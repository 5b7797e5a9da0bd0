"""Usage: plot.py TABLE OUTPUT. Draws the all-core sums from the table that bench_scan prints."""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

BYTES = 256 << 20
ROW = r"\| 256 MiB of (\w+), all cores +\| (.+?) +\| +([\d.]+) ms"


def read_speeds(table: str) -> dict[str, dict[str, float]]:
    """GB/s by element type and entrant, with the copies reduced to the fastest."""
    speeds: dict[str, dict[str, float]] = {}
    for element, entrant, milliseconds in re.findall(ROW, table):
        name = "fastest copy" if entrant.startswith("copy") else entrant
        row = speeds.setdefault(element, {})
        row[name] = max(row.get(name, 0), BYTES / float(milliseconds) / 1e6)
    return speeds


def draw(speeds: dict[str, dict[str, float]], output: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, panels = plt.subplots(
        1, len(speeds), figsize=(9, 2.3), sharex=True, sharey=True, layout="constrained"
    )
    for panel, (element, row) in zip(panels, speeds.items(), strict=True):
        colours = [{"upsweep": "#1f6feb", "fastest copy": "#d0d7de"}.get(n, "#8c959f") for n in row]
        bars = panel.barh(list(row), list(row.values()), color=colours)
        panel.bar_label(bars, fmt="%.1f", padding=2)
        panel.set(title=element, xticks=[])
        panel.margins(x=0.2)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.suptitle("Prefix sum of 256 MiB on all cores, in GB/s of input")
    figure.savefig(output, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(read_speeds(Path(sys.argv[1]).read_text(encoding="utf-8")), sys.argv[2])
