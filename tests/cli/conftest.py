"""Runs the built command, named by UPSWEEP_COMMAND, in an empty folder."""

import os
import subprocess

import pytest


class Scan:
    def __init__(self, program):
        self.program = program
        self.command = [program, "scan"]

    def run(self, *args, stdin=b"", **options):
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            [*self.command, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            stderr=subprocess.PIPE,
            timeout=300,
            check=False,
            **options,
        )

    def __call__(self, *args, **options):
        """The standard output of a run that must succeed."""
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def error(self, *args, **options):
        """The message of a run that must fail, print no result and leave no file."""
        before = sorted(os.listdir())
        done = self.run(*args, **options)
        assert done.returncode in (1, 2), done.stderr
        assert not done.stdout
        assert b"Sanitizer" not in done.stderr
        assert b"runtime error" not in done.stderr
        assert sorted(os.listdir()) == before
        return done.stderr.decode()


@pytest.fixture
def scan(tmp_path, monkeypatch):
    program = os.path.abspath(os.environ["UPSWEEP_COMMAND"])
    monkeypatch.chdir(tmp_path)
    yield Scan(program)
    for path in tmp_path.glob("*.npy"):  # pytest keeps the folders of its last few runs
        path.unlink()
