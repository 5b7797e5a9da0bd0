"""Usage: summary.py GRID.md

Prints a grid's geometric mean, its worst cells and those that miss a floor. The table's columns
start: operator, shape, elements, the peer's time, upsweep's, their ratio, the speed over one
thread, the floor.
"""

import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LEAST_RATED = 256  # below this, a call's fixed cost matters more than its ratio
THREADS_FLOOR = 0.9


@dataclass
class Cell:
    operator: str
    shape: str
    size: int
    speed: float
    over_one_thread: float
    missed: bool

    @property
    def rated(self) -> bool:
        return self.size >= LEAST_RATED


def read_cells(table: str) -> list[Cell]:
    lines = Path(table).read_text(encoding="utf-8").splitlines()
    rows = [[text.strip() for text in line.strip("|").split("|")] for line in lines[2:]]
    return [Cell(r[0], r[1], int(r[2]), float(r[5]), float(r[6]), "missed" in r[7]) for r in rows]


def print_least(title: str, cells: list[Cell], figure: Callable[[Cell], float]) -> None:
    print(f"\n{title}")
    for cell in sorted(cells, key=figure)[:15]:
        print(f"  {figure(cell):.2f}x  {cell.operator}, {cell.shape}, {cell.size:,}")


def summarise(cells: list[Cell]) -> None:
    rated = [cell for cell in cells if cell.rated]
    if rated:
        speeds = [cell.speed for cell in rated]
        print(
            f"\nOf {len(rated)} cells from {LEAST_RATED} elements, "
            f"{sum(speed < 1 for speed in speeds)} are slower than the peer and "
            f"{sum(cell.missed for cell in rated)} miss their floor. The geometric mean is "
            f"{statistics.geometric_mean(speeds):.2f}x, and the best {max(speeds):.1f}x."
        )
        print_least("The worst:", rated, lambda cell: cell.speed)
    short = [cell for cell in cells if not cell.rated]
    missed = [cell for cell in short if cell.missed]
    print_least(f"Of {len(short)} shorter cells, {len(missed)} miss.", missed, lambda c: c.speed)
    hurt = [cell for cell in cells if cell.over_one_thread < THREADS_FLOOR]
    title = f"In {len(hurt)} cells the default threads are under {THREADS_FLOOR}x one."
    print_least(title, hurt, lambda cell: cell.over_one_thread)


if __name__ == "__main__":
    summarise(read_cells(sys.argv[1]))
