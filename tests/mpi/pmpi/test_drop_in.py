"""Runs a plain MPI program with the drop-in preloaded, and reads the report."""

import os
import re
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LAUNCH = HERE.parent / "launch"
TAKEN_COLLECTIVES = 13
Row = namedtuple("Row", "calls seconds reasons")
needs_mpich = pytest.mark.skipif("MPICH_PROGRAM" not in os.environ, reason="no MPICH")
MPICH = pytest.param("MPICH_", id="mpich", marks=needs_mpich)
DEFAULT = pytest.param("", id="default")


def launch(mpi, ranks, preloaded, program, **settings):
    return subprocess.run(
        [LAUNCH, str(ranks), "env", f"LD_PRELOAD={preloaded}", *program],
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


def run(mpi, ranks, tests, built_for=None, ahead="", beside="", **settings):
    library = os.environ[(mpi if built_for is None else built_for) + "DROP_IN"]
    program = [os.environ[mpi + "PROGRAM"], f"--gtest_filter={tests}"]
    return launch(mpi, ranks, f"{ahead} {library} {beside}", program, **settings)


def rows_of(done):
    """Maps each collective to its calls and seconds, taken and passed on, and to its reasons."""
    assert done.returncode == 0, done.stdout + done.stderr
    pattern = r"^upsweep: (MPI_\w+) +(\d+) +(\d+) +(\S+) +(\S+)\n((?:upsweep:  .*\n)*)"
    rows = re.findall(pattern, done.stderr, re.MULTILINE)
    assert len(rows) >= TAKEN_COLLECTIVES
    return {
        name: Row((int(taken), int(passed)), (float(own), float(hosts)), reasons)
        for name, taken, passed, own, hosts, reasons in rows
    }


def report(*arguments, **settings):
    """Maps each collective to its calls taken and passed on."""
    done = run(*arguments, UPSWEEP_REPORT="1", **settings)
    return {name: row.calls for name, row in rows_of(done).items()}, done.stderr


def compile_with(mpi, wrapper, *arguments, folder):
    """Runs the compiler that lies beside that MPI's mpicxx."""
    mpicxx = Path(os.environ[mpi + "MPICXX"])
    path = mpicxx.with_name(mpicxx.name.replace("mpicxx", wrapper))
    if path == mpicxx or shutil.which(path) is None:
        pytest.skip(f"this MPI has no {wrapper}")
    subprocess.run([path, *arguments], cwd=folder, check=True)


@pytest.mark.parametrize("shared", ["1", "0"])
@pytest.mark.parametrize(
    ("mpi", "ranks"), [("", 2), ("", 5), pytest.param("MPICH_", 2, marks=needs_mpich)]
)
def test_keeps_the_standards_semantics(mpi, ranks, shared):
    tests = "-Reported.*" if ranks == 2 else "-Reported.*:*Churn.*"
    calls, text = report(mpi, ranks, tests, UPSWEEP_SHARED_MEMORY=shared, SEED=f"{ranks}{shared}")
    assert sum(taken > 0 for taken, _ in calls.values()) == TAKEN_COLLECTIVES
    assert ("no shared memory" in text) == (shared == "0")


def test_iallreduce_needs_no_hook_in_the_host():
    ranks = 7 if is_open_mpi() else 2  # MPICH polls
    tests = "Iallreduce.Has*:Iallreduce.Goes*:Iallreduce.Out*:Sequence.Matches*"
    calls, _ = report("", ranks, tests, UPSWEEP_NO_PROGRESS_HOOK="1", STEPS="100")
    assert calls["MPI_Iallreduce"][0] > 0


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_reports_the_calls_and_time_of_every_collective(mpi):
    rows = rows_of(run(mpi, 2, "Reported.*", UPSWEEP_REPORT="1"))
    for name, calls, reason in [
        ("Allgatherv", (0, 2), "does not replace"),
        ("Ibarrier", (0, 2), "does not replace"),
        ("Iallreduce", (2, 0), ""),
        ("Scan", (2, 2), "has one rank"),
        ("Exscan", (0, 2), "no such operator"),
        ("Reduce", (0, 2), "invalid arguments"),
        ("Bcast", (0, 2), "datatype that must be packed"),
        ("Alltoall", (0, 0), ""),  # called by its PMPI name
    ]:
        row = rows["MPI_" + name]
        assert row.calls == calls, name
        assert reason in row.reasons and row.reasons.count("\n") == (reason != ""), name
    # A rank came 0.1 s late to each of these.
    assert min(rows["MPI_Allgatherv"].seconds[1], rows["MPI_Ibarrier"].seconds[1]) > 0.02
    assert min(rows["MPI_Iallreduce"].seconds[0], rows["MPI_Scan"].seconds[0]) > 0.02
    assert "MPI_Gatherv" not in rows
    if mpi or not is_open_mpi(4):
        assert rows["MPI_Allreduce_init"].calls == (0, 6)


@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_takes_fortrans_calls(tmp_path, mpi, binding):
    if "__asan_init" in symbols(mpi, "-u"):
        pytest.skip("a Fortran program would lack the sanitizer's runtime")
    if has_standard_abi(mpi):
        pytest.skip("MPICH has no Fortran bindings for the standard ABI")
    compile_with(mpi, "mpicc", "-c", HERE / "from_c.c", folder=tmp_path)
    flags = [f"-D{binding}", "-fallow-argument-mismatch", "-ffree-line-length-none", "-w"]
    under_mpich = mpi or not is_open_mpi()
    flags += ["-DSUBARRAYS"] if under_mpich and binding == "F08" else []
    compile_with(mpi, "mpifort", *flags, HERE / "fortran.F90", "from_c.o", folder=tmp_path)
    ranks = 2 if under_mpich else 5
    for start in [[], ["in C"]] if binding == "MODULE" else [[]]:
        program = [tmp_path / "a.out", *start]
        rows = rows_of(launch(mpi, ranks, os.environ[mpi + "DROP_IN"], program, UPSWEEP_REPORT="1"))
        assert all(row.calls[0] >= ranks and row.calls[1] == 0 for row in rows.values()), rows


@pytest.mark.parametrize(
    ("mpi", "way", "place"),
    [
        *[("", way, place) for way in ("PMPI", "NEXT") for place in ("ahead", "beside")],
        ("", "HOST", "ahead"),
        pytest.param("MPICH_", "PMPI", "ahead", marks=needs_mpich),
        pytest.param("MPICH_", "PMPI", "beside", marks=needs_mpich),
    ],
)
def test_works_with_a_profiling_library_or_names_it(tmp_path, mpi, way, place):
    tool = tmp_path / "libtool.so"
    flags = ["-O2", "-fPIC", "-shared", f"-DLOOKS_UP_{way}"]
    compile_with(mpi, "mpicc", *flags, "-o", tool, HERE / "tool.c", folder=tmp_path)
    done = run(mpi, 2, "Reported.*", UPSWEEP_REPORT="1", **{place: tool})
    is_left_out = (way, place) == ("NEXT", "beside")
    seen = f"tool: {1 if is_left_out else 2} scans, 1 gathers, 1 waits, 0 strays"
    assert done.stdout.count(seen) == 2, done.stdout + done.stderr
    assert done.stderr.count(f"library {tool} will not see") == is_left_out
    if way == "HOST":
        assert re.search(f"took no calls.*{tool}", done.stderr)
        return
    rows = rows_of(done)
    assert (rows["MPI_Scan"].calls, rows["MPI_Allgatherv"].calls) == ((2, 2), (0, 2))
    assert f"under {tool}" in done.stderr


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


def has_standard_abi(mpi):
    return os.environ[mpi + "MPICXX"].endswith("_abi")


def is_open_mpi(major=""):
    version = subprocess.check_output([os.environ["MPIEXEC"], "--version"], text=True)
    return re.search(rf"\(Open ?(MPI|RTE)\) {major}", version) is not None


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_says_so_under_the_standard_abi(tmp_path, mpi):
    if has_standard_abi(mpi):
        pytest.skip("it is built for that")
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


def symbols(mpi, which):
    listing = subprocess.check_output(["nm", "-D", which, os.environ[mpi + "DROP_IN"]], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_exports_only_mpi_entry_points_by_both_names(mpi):
    names = {name for name in symbols(mpi, "--defined-only") if "_f08ts_" not in name}
    plain = {name for name in names if name.startswith("MPI_")}
    assert names == plain | {"P" + name for name in plain}
    assert "MPI_Allreduce" in names and "MPI_Send" not in names


@pytest.mark.parametrize("mpi", [DEFAULT, MPICH])
def test_hides_its_own_calls_from_tools(mpi):
    # A unity build also brings in the compositor, which the drop-in never runs.
    sources = "".join(path.read_text() for path in (HERE.parents[2] / "src/mpi").rglob("*.?pp"))
    missing = symbols(mpi, "-u") & set(re.findall(r"\b(MPI_[A-Z][a-z]\w*)\(", sources))
    assert not missing, "add these to src/mpi/pmpi/own_calls.cpp"
