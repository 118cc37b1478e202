"""The benchmarks are too slow to run here, but they must start."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.skipif(not FOLDER.is_dir(), reason="The sdist has no benchmarks.")
@pytest.mark.parametrize("command", ["accuracy", "speed", "whole_genome"])
def test_a_benchmark_finds_what_it_imports(command):
    done = subprocess.run(
        [sys.executable, FOLDER / f"{command}.py", "--help"], capture_output=True, text=True, check=False
    )
    assert done.stdout.startswith("usage:"), done.stderr
