"""The limits of a container or a job, from control groups that the tests lay out."""

import math
import subprocess
import sys

import pytest

from locusnet.runtime import machine, thread_count
from locusnet.runtime.memory import memory_limit

JOB = "system.slice/slurmstepd.scope/job_7"


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        (
            f"0::/{JOB}/step_0",
            {f"{JOB}/memory.max": "4000", f"{JOB}/step_0/memory.max": "max", "memory.max": "9000"},
            (4000, math.inf),
        ),
        ("0::/outside/the/container", {"memory.max": "9000", "cpu.max": "150000 100000"}, (9000, 1.5)),
        ("0::/", {"cpu.max": "max 100000"}, (math.inf, math.inf)),
        (
            "4:memory:/slurm/job_7\n3:cpu,cpuacct:/pod",
            {"memory/slurm/job_7/memory.limit_in_bytes": "5000"}
            | {"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "100"}
            | {"cpu,cpuacct/pod/cpu.cfs_quota_us": "300", "cpu,cpuacct/pod/cpu.cfs_period_us": "100"},
            (5000, 3),
        ),
    ],
)
def test_the_least_limit_from_the_own_group_upward(tmp_path, membership, files, expected):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.cgroup_limits(tmp_path / "membership", tmp_path) == expected


@pytest.mark.parametrize("memory", [{"MEM_PER_NODE": "600"}, {"MEM_PER_CPU": "300", "CPUS_ON_NODE": "2"}])
def test_the_limits_of_a_slurm_job(monkeypatch, memory):
    for name, value in (memory | {"CPUS_PER_TASK": "1"}).items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert (memory_limit(), thread_count(None)) == (300 * 2**20, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce it")
def test_a_limit_on_the_address_space():
    code = "import resource, locusnet.runtime.memory as m; resource.setrlimit(resource.RLIMIT_AS, (3 << 30,) * 2)"
    printed = subprocess.run(
        [sys.executable, "-c", f"{code}; print(m.memory_limit())"], capture_output=True, check=True
    )
    assert 0.3e9 < float(printed.stdout) <= 1.5 * 2**30
