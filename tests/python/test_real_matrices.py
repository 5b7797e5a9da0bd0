"""Compares spmv with SciPy on each .mtx file in the folder that UPSWEEP_MATRICES names."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import upsweep

FOLDER = os.environ.get("UPSWEEP_MATRICES")
FILES = sorted(Path(FOLDER).glob("*.mtx")) if FOLDER else []


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("path", FILES, ids=[path.stem for path in FILES])
def test_agrees_with_scipy(path, dtype):
    # Repeated, so that threads share it.
    matrix = scipy.sparse.block_diag([scipy.io.mmread(path)] * 20, format="csr").astype(dtype)
    real, imaginary = np.random.default_rng(1).normal(size=(2, matrix.shape[1]))
    x = (real + 1j * imaginary if np.iscomplexobj(matrix) else real).astype(dtype)
    error = abs(upsweep.spmv(matrix, x) - matrix @ x)
    assert np.all(error <= 16 * np.finfo(dtype).eps * (abs(matrix) @ abs(x)))
