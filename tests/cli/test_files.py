"""Where output goes, and what a failed run leaves behind."""

import contextlib
import io
import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


def test_info(scan):
    env = os.environ | {"UPSWEEP_ISA": "scalar", "UPSWEEP_NUM_THREADS": "1"}
    lines = subprocess.check_output([scan.program, "info"], env=env, text=True).splitlines()
    assert lines[0].startswith("version: ")
    assert {"instruction set: scalar", "threads: 1"} <= set(lines)


def test_bad_arguments(scan):
    Path("folder").mkdir()
    assert "missing.npy: No such file" in scan.error("missing.npy", "-o", "y.npy")
    assert "folder: Is a directory" in scan.error("folder")
    assert "folder: Is a directory" in scan.error("-o", "folder")
    assert "nowhere/y: No such file" in scan.error("-o", "nowhere/y")
    assert "empty" in scan.error("-o", "")
    assert "logsumexp" in scan.error("--op", "mean")
    assert "positive" in scan.error("--threads", 0)
    assert "UPSWEEP_ISA" in scan.error(env=os.environ | {"UPSWEEP_ISA": "mmx"})


@pytest.mark.parametrize("closed", [(2,), (1, 2), (0, 2), (0, 1, 2)])
def test_messages_for_a_closed_stream_reach_no_file(scan, closed):
    Path("x.txt").write_text("heading\n1\n2\n")
    Path("y.txt").touch(mode=0o640)
    scan("x.txt", "-o", "y.txt", preexec_fn=lambda: [os.close(fd) for fd in closed])
    assert Path("y.txt").read_text() == "1\n3\n"
    assert Path("y.txt").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("options", [[], ["--reverse"]])
def test_the_output_may_be_the_input(scan, options):
    np.save("x.npy", np.ones(2**20 + 5, "i1"))
    scan("x.npy", "-o", "x.npy", *options)
    assert np.array_equal(np.load("x.npy")[:: -1 if options else 1], np.arange(2**20 + 5) + 1)
    assert os.listdir() == ["x.npy"]


def test_appending_to_the_input_is_refused(scan):
    Path("x").write_text("1 2")
    with open("x", "ab") as same_file:
        assert "use -o" in scan.error("x", stdout=same_file)
    assert Path("x").read_text() == "1 2"


def test_a_failed_run_keeps_the_old_output(scan):
    Path("y").write_text("old")
    scan.error("-o", "y", stdin="1 2 x")
    assert Path("y").read_text() == "old"


def test_running_out_of_space_keeps_the_old_output(scan):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("y").write_text("old")
    assert "cannot write y" in scan.error("-o", "y", stdin="1 " * 1000, preexec_fn=limit_file_size)
    assert Path("y").read_text() == "old"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_failed_write_to_standard_output_is_an_error(scan):
    with open("/dev/full", "wb") as full:
        assert "No space left" in scan.error(stdin="1", stdout=full)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary(scan, number):
    Path("y.npy").write_text("old")
    file = io.BytesIO()
    np.save(file, np.ones(2**21, "i1"))
    with subprocess.Popen(
        [*scan.command, "-o", "y.npy"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(file.getvalue()[:-1])  # it writes one block, then waits
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not any(os.path.getsize(name) > 2**20 for name in os.listdir()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait() == -number
    assert os.listdir() == ["y.npy"]
    assert Path("y.npy").read_text() == "old"


def test_permissions(scan):
    scan("-o", "y", stdin="1", umask=0o027)
    assert os.stat("y").st_mode & 0o777 == 0o640
    os.chmod("y", 0o664)
    scan("-o", "y", stdin="1", umask=0o077)
    assert os.stat("y").st_mode & 0o777 == 0o664


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anything")
def test_a_read_only_output_is_refused(scan):
    Path("y").touch(0o444)
    assert "Permission denied" in scan.error("-o", "y", stdin="1")


def test_symbolic_links_are_followed(scan):
    Path("data").mkdir()
    os.symlink("real", "data/inner")
    os.symlink("data/inner", "outer")
    for text in ("1\n", "2\n"):  # dangling, then not
        scan("-o", "outer", stdin=text)
        assert Path("data/real").read_text() == text
    assert os.path.islink("outer")
    assert os.path.islink("data/inner")
    os.symlink("loop", "loop")
    assert "symbolic links" in scan.error("-o", "loop")


def test_the_longest_file_name(scan):
    scan("-o", "y" * 255, stdin="1")
    assert Path("y" * 255).read_text() == "1\n"


def test_dev_stdout_keeps_what_was_there(scan):
    assert scan("/dev/stdin", "-o", "/dev/stdout", stdin="1 2") == b"1\n3\n"
    Path("log").write_text("old\n")
    with open("log", "ab") as log:
        scan("-o", "/dev/stdout", stdin="1 2", stdout=log)
    assert Path("log").read_text() == "old\n1\n3\n"


def test_a_named_pipe_is_written_to(scan):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        scan("-o", "pipe", stdin="1 2")
        assert reader.read() == b"1\n3\n"
    assert Path("pipe").is_fifo()


def on_a_terminal(command):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal ends
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    assert process.returncode == 0
    return shown


def test_progress_shows_only_on_a_terminal(scan):
    np.save("x.npy", np.ones(2**21, "f4"))
    assert b"100%" in on_a_terminal([*scan.command, "x.npy", "-o", "y.npy"])
    assert scan.run("x.npy", "-o", "y.npy").stderr == b""


def test_a_terminal_gets_text(scan):
    np.save("x.npy", [1, 2])
    assert on_a_terminal([*scan.command, "x.npy"]).split() == [b"1", b"3"]
