"""Runs upsweep-mpi, from the folder named by UPSWEEP_BIN. A launch is slow, so there are few."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

BIN = Path(os.environ["UPSWEEP_BIN"]).resolve()
LAUNCH = Path(__file__).resolve().with_name("launch")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")  # a failed job ends at once
    yield
    for path in tmp_path.glob("*.npy"):
        path.unlink()


def run(ranks, *args, status=0, **options):
    done = subprocess.run(
        [LAUNCH, str(ranks), BIN / "upsweep-mpi", *args],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stderr
    assert not list(Path().glob(".upsweep-*"))
    return done


rng = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("ranks", "values", "flags"),
    [
        (2, rng.random(2_500_001, np.float32), []),
        (3, rng.random((50, 301)).astype(">f8"), ["--reverse", "--exclusive"]),
        (3, np.array([5, -7], np.int8), ["--op", "min", "--exclusive"]),
        (2, np.zeros(0, np.complex64), []),
        (3, np.array([-0.0, -0.0, -0.0, 1]), ["--exclusive"]),
    ],
)
def test_writes_the_file_that_one_process_does(ranks, values, flags):
    np.save("x.npy", values)
    subprocess.run([BIN / "upsweep", "scan", "x.npy", "-o", "one.npy", *flags], check=True)
    run(ranks, "scan", "x.npy", "-o", "x.npy", *flags)
    assert Path("x.npy").read_bytes() == Path("one.npy").read_bytes()


@pytest.mark.parametrize(
    ("ranks", "count", "name", "step"),
    [(3, 1000, "out.txt", 1), (2, 2**21 + 9, "OUT.CSV", -1), (3, 2, "out.bin", 1)],
)
def test_the_extension_chooses_the_format(ranks: int, count: int, name: str, step: int) -> None:
    values = rng.integers(0, 9, count, np.int8)
    np.save("x.npy", values)
    run(ranks, "scan", "x.npy", "-o", name, *(["--reverse"] if step < 0 else []))
    written = np.fromfile(name, np.int64, sep="" if name == "out.bin" else "\n")
    assert np.array_equal(written, np.cumsum(values[::step])[::step])


HELP = subprocess.check_output([BIN / "upsweep", "scan", "--help"], text=True)


@pytest.mark.parametrize("op", re.search(r"--op\s[^{]*\{(.*?)\}", HELP)[1].split(","))
def test_every_operator_gives_what_it_does_in_one_process(op):
    flags = ["--op", op, "--reverse", "--exclusive"]
    reals = rng.uniform(0.5, 1.6, 20_000).astype(np.float32)
    reals[100] = np.nan
    for values in (reals, rng.integers(0, 256, 20_000, np.uint8)):
        np.save("x.npy", values)
        command = [BIN / "upsweep", "scan", "x.npy", "-o", "one.npy", *flags]
        if subprocess.run(command, check=False).returncode == 0:
            break
    run(3, "scan", "x.npy", "-o", "y.npy", *flags)
    assert Path("y.npy").read_bytes() == Path("one.npy").read_bytes()


def test_integers_wrap_as_in_numpy_with_a_warning():
    values = np.array([2**62, 0, 2**62, 1])
    np.save("x.npy", values)
    assert run(2, "scan", "x.npy", "-o", "y.npy").stderr.count("overflows int64") == 1
    assert np.array_equal(np.load("y.npy"), np.cumsum(values))


@pytest.mark.parametrize(
    ("values", "warnings"), [([0, 0, 2**62, 2**62], 0), ([2**62, 2**62, 0], 1)]
)
def test_an_exclusive_scan_checks_only_the_steps_that_it_shows(values, warnings):
    np.save("x.npy", np.array(values))
    assert run(2, "scan", "x.npy", "-o", "y.npy", "-e").stderr.count("overflows") == warnings


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["scan", "missing.npy", "-o", "y.npy"], "missing.npy"),
        (["scan", "fortran.npy", "-o", "y.npy"], "Fortran order"),
        (["scan", "x.npy", "-o", "-"], "must be a file"),
        (["scan", "x.npy", "-o", "y.npz"], "does not write .npz"),
        (["bench", "barrier", "-a", "ring"], "choose from dissemination"),
        (["tune", "-o", "no/y.npy"], "no/y.npy"),
        (["tune", "-o", "y.npy", "--ranks", "3"], "from 2 to the job's 2"),
    ],
)
def test_bad_input_is_reported_once(args, cause):
    np.save("x.npy", np.ones(3))
    np.save("fortran.npy", np.ones((2, 3), order="F"))
    assert run(2, *args, status=1).stderr.count(cause) == 1
    assert not Path("y.npy").exists()


def test_a_failed_write_on_one_rank_keeps_the_old_file():
    limit = 48 << 20  # above the files that MPI itself makes
    np.save("x.npy", np.ones(limit // 8 + 1000, np.int8))
    np.save("y.npy", [7])

    def set_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    done = run(2, "scan", "x.npy", "-o", "y.npy", status=1, preexec_fn=set_limit)
    assert "rank 1: cannot write y.npy: File too large" in done.stderr
    assert np.load("y.npy").tolist() == [7]


def test_bench_prints_each_algorithm_beside_the_host():
    args = ["bench", "allreduce", "-a", "auto,all", "--min", "1KiB", "--max", "2KiB", "--ms", "0"]
    rows = [line.split() for line in run(2, *args).stdout.splitlines()]
    assert [
        "bytes",
        "host",
        "auto",
        "recursive-doubling",
        "radix-4",
        "rabenseifner",
        "ring",
    ] in rows
    assert [row[0] for row in rows if len(row) == 12 and row[0].isdigit()] == ["1024", "2048"]


def test_tune_shows_progress_and_writes_a_file_that_communicators_read(monkeypatch):
    args = ["tune", "barrier", "scan", "--max", "16", "--ms", "0", "-o", "t.json"]
    assert "[4/4] scan on 3 ranks" in run(3, *args).stderr
    table = json.loads(Path("t.json").read_text())
    assert table["note"].endswith(" on 2, 3 ranks")

    table["rules"].append({"collective": "gather", "algorithm": "linear", "min_ranks": 77})
    Path("t.json").write_text(json.dumps(table))
    monkeypatch.setenv("UPSWEEP_TUNING", "t.json")
    assert "gather: linear (from 77 ranks)" in run(2, "algorithms").stdout

    Path("t.json").write_text(json.dumps(table | {"version": 2}))
    assert run(2, "algorithms", status=1).stderr.count('t.json: its "version" is 2') == 1
