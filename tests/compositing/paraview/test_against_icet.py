"""libupsweep_icet beside the real IceT, which is ParaView's. UPSWEEP_BUILD is the build folder."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
BUILD = Path(os.environ["UPSWEEP_BUILD"]).resolve()
OURS = BUILD / "lib/libupsweep_icet.so"
REAL = sorted(Path("/usr/lib").glob("*/libvtkIceT*.so.1"))

# These take no context or image, so a preloaded process may use the real ones.
STATELESS = r"icet(Matrix\w+|GetEnv|PutEnv|Snprintf|DebugBreak|IntersectViewports|FindRankInGroup)"


def run(*command, **variables):
    done = subprocess.run(
        [str(word) for word in command],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def exports(library):
    return set(run("nm", "-Dj", "--defined-only", library).split())


def test_every_function_of_icet_that_has_state_is_ours():
    assert len(REAL) == 3
    left = set().union(*map(exports, REAL)) - exports(OURS)
    assert [name for name in left if not re.fullmatch(STATELESS, name)] == []
    assert all(name.startswith("icet") for name in exports(OURS))


def test_both_libraries_pass_the_same_tests_with_the_same_state(tmp_path):
    ranks = 7
    for name, preload in {"ours": "", "real": " ".join(map(str, REAL))}.items():
        (tmp_path / name).mkdir()
        printed = run(
            *(HERE / "../../mpi/launch", ranks, "env", f"LD_PRELOAD={preload}"),
            *(BUILD / "bin/test_compositing", "--gtest_filter=Icet.*:SlowIcet.*"),
            ICET_TRANSCRIPT=str(tmp_path / name),
            UPSWEEP_REPORT="1",
        )
        assert ("upsweep: composited" in printed) == (name == "ours")
    for rank in range(ranks):
        ours, real = ((tmp_path / f"{n}/{rank}").read_text().splitlines() for n in ("ours", "real"))
        assert len(ours) > 10_000
        assert [pair for pair in zip(ours, real, strict=True) if pair[0] != pair[1]][:5] == []


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_paraview_draws_the_same_pictures(ranks, tmp_path):
    for name, preload in {"real": "", "ours": OURS}.items():
        (tmp_path / name).mkdir()
        printed = run(HERE / "pvbatch", ranks, preload, tmp_path / name)
        assert ("upsweep:" in printed) == (name == "ours")
    pictures = sorted((tmp_path / "real").glob("*.npy"))
    assert len(pictures) == 7
    (report,) = re.findall(r"^upsweep: .*", printed, re.MULTILINE)
    found = re.fullmatch(
        r"upsweep: composited (\d+) frames on (\d+) ranks.*; (\d+) bytes sent", report
    )
    frames, reported_ranks, sent = map(int, found.groups())
    assert frames >= len(pictures)
    assert reported_ranks == ranks
    assert sent > 100_000

    for path in pictures:
        real, ours = np.load(path).astype(int), np.load(tmp_path / "ours" / path.name).astype(int)
        assert (real != real[0]).any(axis=1).mean() > 0.01, f"{path.stem} is blank"
        # IceT rounds each blend down, in the colour and in the alpha that weighs the background.
        allowed = ranks - 1 if path.stem in ("translucent", "volume") else 0
        assert abs(real - ours).max() <= allowed, path.stem
