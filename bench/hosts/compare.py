"""compare.py BUILD_DIR [traffic|time]: the drop-in beside Open MPI, on test hosts."""

import math
import re
import statistics
import subprocess
import sys
from pathlib import Path

HOSTS = Path(__file__).resolve().parents[2] / "scripts" / "hosts"
HAN = ("--mca", "coll_han_priority", "100")
PLACEMENTS = [
    *((slots, "slot") for slots in ("4,4", "3,3", "4,4,4", "3,3,3", "2,2,2,2", "3,3,3,3")),
    *((slots, "slot") for slots in ("11,11", "5,2", "1,4,2", "3,1,4,2")),
    *((slots, "node") for slots in ("4,4", "3,3,3", "2,2,2,2")),
]
SIZES = [8 << i for i in range(22)]
SHOWN = [8, 4 << 10, 64 << 10, 256 << 10, 1 << 20, 16 << 20]


def output_of(launch: list[str], *command: str) -> list[str]:
    return subprocess.check_output([str(HOSTS), *launch, *command], text=True).splitlines()


def with_drop_in(build: Path, program: str) -> list[str]:
    return ["env", f"LD_PRELOAD={build}/lib/libupsweep_pmpi.so", f"{build}/bin/{program}"]


def print_traffic(build: Path) -> None:
    print("Sent between hosts, in multiples of the result: upsweep (Open MPI's default, han)")
    for placement in PLACEMENTS:
        launch = [placement[0], "--map-by", placement[1]]
        plain = [line.split() for line in output_of(launch, *with_drop_in(build, "bench_hosts"))]
        try:
            han = [line.split()[1] for line in output_of(launch, *HAN, f"{build}/bin/bench_hosts")]
        except subprocess.CalledProcessError:  # as Open MPI 4.1's may on uneven hosts
            han = ["nan"] * len(plain)
        if placement == PLACEMENTS[0]:
            print(f"{'':16}", *(f"{row[0]:>21}" for row in plain))
        cells = [
            f"{float(ours):.2f} ({float(default):.2f}, {float(other):.2f})"
            for (_, default, ours), other in zip(plain, han, strict=True)
        ]
        print(f"{' by '.join(placement):16}", *(f"{cell:>21}" for cell in cells), flush=True)


def print_times(build: Path, runs: int = 3) -> None:
    """With one rank on each host, han stands aside."""
    speeds: dict[str, list[list[float]]] = {}
    for _ in range(runs):
        for line in output_of(
            ["--pin", "1,1"], *with_drop_in(build, "bench_drop_in"), *map(str, SIZES)
        ):
            if found := re.findall(r"([\d.]+)x \(", line):
                speeds.setdefault(line.split()[0], []).append([float(x) for x in found])
    print(f"Speed over Open MPI's by TCP, one rank on each of two hosts; medians of {runs} runs")
    print(f"{'bytes':21}", *(f"{size:>8}" for size in SHOWN), "    mean  worst")
    for name, rows in speeds.items():
        at = dict(zip(SIZES, map(statistics.median, zip(*rows, strict=True)), strict=False))
        worst = min(at, key=lambda size: at[size])
        mean = math.exp(statistics.mean(map(math.log, at.values())))
        cells = (f"{at[size]:8.2f}" if size in at else " " * 8 for size in SHOWN)
        print(f"{name:21}", *cells, f"{mean:8.2f}  {at[worst]:.2f} at {worst} B")


def main() -> None:
    parts = {"traffic": print_traffic, "time": print_times}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        raise SystemExit(__doc__)
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]).resolve())


if __name__ == "__main__":
    main()
