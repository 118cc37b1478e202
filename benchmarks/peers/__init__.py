"""Installs and runs the peers, each in an environment of its own under benchmarks/.peers."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

HERE = Path(__file__).parent
HOME = Path(os.environ.get("LOCUSNET_PEERS", HERE.parent / ".peers"))
PYTHON_PACKAGES = {
    "graphs": ["andrey-core", "flopsearch"],
    "lasso": ["adelie"],
    "torch": ["torch", "tensorqtl", "pandas-plink"],
}
R_PACKAGES = {
    "r": ["r-base=4.5", "r-bnlearn", "r-glmnet", "r-matrixeqtl"],
    "r-mixed": ["r-lme4", "r-rrblup"],
    "r-qtl": ["r-qtl"],
    "r-susie": ["r-susier"],
    "r-glasso": ["r-glassofast"],
}  # glassoFast needs an older R.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}


def _interpreter(environment: str) -> list[str | Path]:
    folder = HOME / environment
    program = folder / "bin" / ("Rscript" if environment in R_PACKAGES else "python")
    if not program.exists():
        print(f"Installing the {environment} peers in {folder}", file=sys.stderr)
        if environment not in R_PACKAGES:
            steps = [
                [sys.executable, "-m", "venv", folder],
                [program, "-m", "pip", "install", *PYTHON_PACKAGES[environment]],
            ]
        elif manager := next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None):
            steps = [[manager, "create", "-y", "-p", folder, "-c", "conda-forge", *R_PACKAGES[environment]]]
        else:
            raise SystemExit("The R peers come from conda-forge: install micromamba, mamba or conda.")
        try:
            for step in steps:
                subprocess.run([*step, "-q"] if "venv" not in step else step, check=True)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return [program, HERE / ("run.R" if environment in R_PACKAGES else "run.py")]


def run(environment: str, task: str, *matrices: ArrayLike) -> tuple[float, NDArray[np.float64]]:
    """The CPU seconds that a peer's task took from arrays in memory, and its result as a flat array."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("out", *map(str, range(len(matrices))))]
        for file, matrix in zip(files[1:], matrices, strict=True):
            values = np.asarray(matrix, dtype=float).reshape(len(np.asarray(matrix)), -1)
            np.concatenate([values.shape, values.ravel(order="F")]).tofile(file)
        subprocess.run([*_interpreter(environment), task, *files], check=True, env=os.environ | ONE_THREAD)
        output = np.fromfile(files[0])
    return float(output[0]), output[1:]
