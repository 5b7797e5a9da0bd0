"""Runs a plain MPI program with the drop-in preloaded, and reads the report."""

import os
import re
import subprocess
from pathlib import Path

import pytest

LAUNCH = Path(__file__).parent.parent / "launch"
needs_mpich = pytest.mark.skipif("MPICH_PROGRAM" not in os.environ, reason="no MPICH")
MPICH = pytest.param("MPICH_", id="mpich", marks=needs_mpich)
DEFAULT = pytest.param("", id="default")


def run(mpi, ranks, tests, built_for=None, **settings):
    library = os.environ[(mpi if built_for is None else built_for) + "DROP_IN"]
    program = [os.environ[mpi + "PROGRAM"], f"--gtest_filter={tests}"]
    return subprocess.run(
        [LAUNCH, str(ranks), "env", f"LD_PRELOAD={library}", *program],
        env={**os.environ, "MPIEXEC": os.environ[mpi + "MPIEXEC"], **settings},
        capture_output=True,
        text=True,
        timeout=280,
    )


def report(*arguments, **settings):
    """Maps each collective to its calls taken and passed on."""
    done = run(*arguments, UPSWEEP_REPORT="1", **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = re.findall(r"^upsweep: (MPI_\w+) +(\d+) +(\d+)$", done.stderr, re.MULTILINE)
    assert len(rows) == 11
    return {name: (int(taken), int(passed)) for name, taken, passed in rows}, done.stderr


@pytest.mark.parametrize("shared", ["1", "0"])
@pytest.mark.parametrize(
    ("mpi", "ranks"), [("", 2), ("", 5), pytest.param("MPICH_", 2, marks=needs_mpich)]
)
def test_keeps_the_standards_semantics(mpi, ranks, shared):
    tests = "*" if ranks == 2 else "-Churn.*"
    calls, text = report(mpi, ranks, tests, UPSWEEP_SHARED_MEMORY=shared, SEED=f"{ranks}{shared}")
    assert all(taken > 0 for taken, _ in calls.values())
    assert ("no shared memory" in text) == (shared == "0")


def test_is_silent_unless_asked():
    done = run("", 2, "*.Inter*")
    assert (done.returncode, "upsweep" in done.stderr) == (0, False)


def test_stands_aside_for_gpu_support_unless_told_otherwise():
    calls, text = report("", 2, "*.Threads*", PRETEND_CUDA="1")
    assert calls["MPI_Allreduce"] == (0, 122)
    assert "GPU support" in text
    calls, _ = report("", 2, "*.Threads*", PRETEND_CUDA="1", UPSWEEP_HOST_BUFFERS="1")
    assert calls["MPI_Allreduce"] == (122, 0)


@needs_mpich
@pytest.mark.parametrize(("mpi", "other"), [("", "MPICH_"), ("MPICH_", "")])
def test_says_so_under_the_wrong_mpi(mpi, other):
    if b"ompi_mpi_comm_world" not in Path(os.environ["PROGRAM"]).read_bytes():
        pytest.skip("both builds are for MPICH")
    done = run(mpi, 1, "-*", built_for=other)
    assert done.returncode != 0
    names = ("MPICH", "Open MPI") if other else ("Open MPI", "MPICH")
    assert "was built for {}, but this program uses {}".format(*names) in done.stderr


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_exports_only_mpi_entry_points(mpi):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", os.environ[mpi + "DROP_IN"]])
    names = {line.split()[-1].removesuffix("_c") for line in listing.decode().splitlines()}
    assert len(names) == 13
    assert all(name.startswith("MPI_") for name in names)
