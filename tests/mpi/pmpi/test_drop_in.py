"""Runs a plain MPI program with the drop-in preloaded, and reads the report."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

LAUNCH = Path(__file__).parent.parent / "launch"
needs_mpich = pytest.mark.skipif("MPICH_PROGRAM" not in os.environ, reason="no MPICH")
MPICH = pytest.param("MPICH_", id="mpich", marks=needs_mpich)
DEFAULT = pytest.param("", id="default")


def run(mpi, ranks, tests, built_for=None, beside="", **settings):
    library = os.environ[(mpi if built_for is None else built_for) + "DROP_IN"]
    program = [os.environ[mpi + "PROGRAM"], f"--gtest_filter={tests}"]
    return subprocess.run(
        [LAUNCH, str(ranks), "env", f"LD_PRELOAD={library} {beside}", *program],
        env={
            **os.environ,
            "MPIEXEC": os.environ[mpi + "MPIEXEC"],
            "UPSWEEP_HOST_BUFFERS": "1",
            **settings,
        },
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
    tests = "*" if ranks == 2 else "-*Churn.*"
    calls, text = report(mpi, ranks, tests, UPSWEEP_SHARED_MEMORY=shared, SEED=f"{ranks}{shared}")
    assert all(taken > 0 for taken, _ in calls.values())
    assert ("no shared memory" in text) == (shared == "0")


def test_the_check_finds_a_disagreement_that_the_call_would_not():
    calls, _ = report("", 2, "Checked.*", UPSWEEP_CHECK="1")
    assert calls["MPI_Bcast"] == (8, 0)


def test_is_silent_unless_asked():
    done = run("", 2, "*.Inter*")
    assert (done.returncode, "upsweep" in done.stderr) == (0, False)


def stand_in(folder, name):
    return shutil.copy(os.environ["STAND_IN"], folder / name)


CUDA, ROCM, LEVEL_ZERO = "libcuda.so.1", "libhsa-runtime64.so.1", "libze_loader.so.1"
GPU_FILES = ("nvidia[0-9]*", "nvgpu", "nvhost-gpu", "kfd", "dxg", "dri/renderD*")
has_gpu = any(list(Path("/dev").glob(pattern)) for pattern in GPU_FILES)


@pytest.mark.skipif(has_gpu, reason="the machine has a real GPU")
@pytest.mark.parametrize(
    ("mpi", "files", "settings", "reason"),
    [
        ("", [], "PRETEND_CUDA MPICH_GPU_SUPPORT_ENABLED", None),
        ("", [CUDA, ROCM, LEVEL_ZERO], "PRETEND_CUDA", None),
        ("", [CUDA], "PRETEND_GPU", None),
        ("", [CUDA], "PRETEND_GPU PRETEND_CUDA UPSWEEP_HOST_BUFFERS", None),
        ("", [CUDA], "PRETEND_GPU PRETEND_CUDA", "a CUDA GPU, and an MPI that supports it"),
        ("", [CUDA], "PRETEND_GPU MV2_USE_CUDA", "GPU support is switched on"),
        ("", [CUDA, "libuct_cuda.so.0"], "PRETEND_GPU", "a CUDA GPU, and a UCX that supports it"),
        ("", [ROCM], "PRETEND_GPU", "a ROCm GPU, and an MPI that does not say"),
        ("", [LEVEL_ZERO], "PRETEND_GPU", "a Level Zero GPU, and an MPI that does not say"),
        pytest.param("MPICH_", [ROCM, LEVEL_ZERO], "PRETEND_GPU", None, marks=needs_mpich),
        pytest.param("MPICH_", [], "PRETEND_HIP", None, marks=needs_mpich),
        pytest.param("MPICH_", [ROCM], "PRETEND_GPU PRETEND_HIP", "a ROCm GPU", marks=needs_mpich),
    ],
)
def test_stands_aside_only_where_a_buffer_may_be_on_a_gpu(tmp_path, mpi, files, settings, reason):
    if "does not say" in (reason or "") and not is_open_mpi(4):
        pytest.skip("this MPI may have the query")
    copies = [stand_in(tmp_path, name) for name in files]
    calls, text = report(
        mpi,
        2,
        "-*",
        beside=" ".join(str(path) for path in copies if "libuct" in path.name),
        LD_LIBRARY_PATH=f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        **{"UPSWEEP_HOST_BUFFERS": "0"} | dict.fromkeys(settings.split(), "1"),
    )
    assert calls["MPI_Allreduce"] == ((2, 0) if reason is None else (0, 2))
    assert text.count("standing aside") == (reason is not None)
    assert (reason or "") in text


def is_open_mpi(major=""):
    version = subprocess.check_output([os.environ["MPIEXEC"], "--version"], text=True)
    return re.search(rf"\(Open ?(MPI|RTE)\) {major}", version) is not None


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_says_so_under_the_standard_abi(tmp_path, mpi):
    library = stand_in(tmp_path, "libmpi_abi.so.1")
    done = run(mpi, 1, "-*", beside=library)
    assert done.returncode != 0
    assert f"but this program uses the MPI standard ABI ({library})" in done.stderr


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_works_beside_a_tool_that_defines_pmpi_init(tmp_path, mpi):
    calls, _ = report(mpi, 2, "-*", beside=stand_in(tmp_path, "libtool.so"))
    assert calls["MPI_Allreduce"] == (2, 0)


@needs_mpich
@pytest.mark.parametrize(("mpi", "other"), [("", "MPICH_"), ("MPICH_", "")])
def test_says_so_under_the_wrong_mpi(mpi, other):
    if not is_open_mpi():
        pytest.skip("both builds are for MPICH")
    done = run(mpi, 1, "-*", built_for=other)
    assert done.returncode != 0
    names = ("MPICH", "Open MPI") if other else ("Open MPI", "MPICH")
    assert "was built for {}, but this program uses {}".format(*names) in done.stderr


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_exports_only_mpi_entry_points(mpi):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", os.environ[mpi + "DROP_IN"]])
    names = {line.split()[-1].removesuffix("_c") for line in listing.decode().splitlines()}
    assert len(names) == 17
    others = {name for name in names if not name.startswith("MPI_")}
    assert others == {"PMPI_Comm_free", "PMPI_Comm_disconnect"}
