"""Usage: heat_map.py GRID.md OUTPUT.svg PEER

Draws each operator and shape at its worst size, from 256 elements.
"""

import math
import sys

import matplotlib.pyplot as plt
from matplotlib.colors import LogNorm
from summary import read_cells

table, output, peer = sys.argv[1:]
worst: dict[tuple[str, str], float] = {}
for cell in read_cells(table):
    if cell.rated:
        key = cell.operator, cell.shape
        worst[key] = min(cell.speed, worst.get(key, math.inf))
ops, shapes = (list(dict.fromkeys(names)) for names in zip(*worst, strict=True))

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "upsweep", "font.size": 8})
figure, axes = plt.subplots(figsize=(9, 1.2 + len(ops) / 3), layout="constrained")
ratios = [[worst.get((op, shape), math.nan) for shape in shapes] for op in ops]
axes.pcolormesh(ratios, cmap="RdBu", norm=LogNorm(1 / 10, 10))
for (op, shape), least in worst.items():
    place = shapes.index(shape) + 0.5, ops.index(op) + 0.5
    color = "black" if 1 / 4 < least < 4 else "white"
    axes.text(*place, f"{least:.2g}", ha="center", va="center", color=color)
axes.set_xticks([k + 0.5 for k in range(len(shapes))], shapes, rotation=45, ha="right")
axes.set_yticks([k + 0.5 for k in range(len(ops))], ops)
axes.invert_yaxis()
axes.set_title(f"upsweep's speed over {peer}, at the worst size")
figure.savefig(output, metadata={"Date": None})
