"""No file is read or written as another format or type than it seems to have."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from conftest import Scan


def npz() -> bytes:
    file = io.BytesIO()
    np.savez(file, np.ones(4, "f4"))
    return file.getvalue()


def tar() -> bytes:
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("x"))
    return file.getvalue()


NOT_RAW = {
    "header": (b"values\n1\n2\n3\n44\n", "text"),
    "one line": (b"1.5 2.5 ", "text"),
    "accents": ("Größe;Maß\n1;2\n".encode(), "text"),
    "UTF-16": ("x\n1\n2\n3".encode("utf-16"), "text"),
    "npz": (npz(), ".npz"),
    "gzip": (gzip.compress(b"1\n", mtime=0), "gzip"),
    "bzip2": (bz2.compress(b"1\n"), "bzip2"),
    "xz": (lzma.compress(b"1\n", preset=0), "xz"),
    "tar": (tar(), "tar"),
}


@pytest.mark.parametrize("form", NOT_RAW)
def test_text_and_archives_are_not_raw_unless_the_user_insists(scan: Scan, form: str) -> None:
    content, cause = NOT_RAW[form]
    content += b" " * (-len(content) % 4)
    assert cause in scan.error("--dtype", "float32", stdin=content)
    sums = np.cumsum(np.frombuffer(content, "u1"))
    assert scan("--dtype", "uint8", "--raw", stdin=content) == sums.tobytes()


def test_printable_bytes_are_raw(scan: Scan) -> None:
    x = np.random.default_rng(1).integers(32, 256, 5000, "u1")
    assert scan("--dtype", "uint8", stdin=x.tobytes()) == np.cumsum(x).tobytes()


def test_extensions_in_any_letter_case(scan: Scan) -> None:
    for name in ("OUT.NPY", "out.Bin", "out.Tsv"):
        scan("--axis", 1, "-o", name, stdin="1 2")
    assert np.load("OUT.NPY").tolist() == [[1, 3]]
    assert np.fromfile("out.Bin", "i8").tolist() == [1, 3]
    assert Path("out.Tsv").read_text() == "1\t3\n"
    Path("EMPTY.NPY").touch()
    assert "truncated" in scan.error("EMPTY.NPY")
    subprocess.run([scan.program, "draw", "sklansky", "4", "-o", "NET.JSON"], check=True)
    assert isinstance(json.loads(Path("NET.JSON").read_text()), dict)


@pytest.mark.parametrize("name", ["y.npz", "y.csv.gz", "Y.XLSX"])
def test_an_output_is_not_named_for_a_format_it_lacks(scan: Scan, name: str) -> None:
    assert "does not write" in scan.error("-o", name, stdin="1 2")
    scan("-o", name, "--format", "text", stdin="1 2")
    assert Path(name).read_text() == "1\n3\n"


@pytest.mark.parametrize(("dtype", "op"), [("u4", "sum"), (">i8", "sum")])
def test_a_raw_file_is_not_replaced_by_another_type(scan: Scan, dtype: str, op: str) -> None:
    x = np.arange(4).astype(dtype)
    x.tofile("x.bin")
    Path("link").symlink_to("x.bin")
    for name in ("x.bin", "link"):
        assert "another file" in scan.error("x.bin", "--dtype", dtype, "--op", op, "-o", name)
    assert Path("x.bin").read_bytes() == x.tobytes()
    assert b"the result is" in scan.run("x.bin", "--dtype", dtype, "--op", op, "-o", "y").stderr


def test_other_files_are_replaced(scan: Scan) -> None:
    np.arange(4, dtype="f4").tofile("x.bin")
    scan("x.bin", "--dtype", "f4", "-o", "x.bin")
    assert np.fromfile("x.bin", "f4").tolist() == [0, 1, 3, 6]
    np.save("x.npy", np.arange(4, dtype="u4"))
    assert b"uint64, not uint32" in scan.run("x.npy", "-o", "x.npy").stderr
    assert np.load("x.npy").tolist() == [0, 1, 3, 6]
