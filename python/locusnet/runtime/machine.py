"""The memory and the cores that this process may use: the least that the machine, its container and its job allow."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_MIB = 2**20


def memory_bytes() -> float:
    """With SLURM's limit and that of ulimit -v."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), cgroup_limits(_MEMBERSHIP, _CGROUPS)[0]]
    cpus = _slurm("CPUS_ON_NODE") or _slurm("CPUS_PER_TASK") or 1
    limits.append(_MIB * (_slurm("MEM_PER_NODE") or cpus * _slurm("MEM_PER_CPU") or math.inf))
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(max(address_space - _reserved_bytes(), address_space / 4))
    return min(limits)


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(allowed, cgroup_limits(_MEMBERSHIP, _CGROUPS)[1], _slurm("CPUS_PER_TASK") or math.inf))


@cache
def cgroup_limits(membership: Path, root: Path) -> tuple[float, float]:
    """Bytes and cores: the least of the process's control groups and all above them, in version 1 or 2."""
    memory, cpus = [math.inf], [math.inf]
    for folder in _cgroup_folders(membership, root):
        memory += _numbers(folder, "memory.max") + _numbers(folder, "memory.limit_in_bytes")
        for quota in (_numbers(folder, "cpu.max"), _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")):
            if len(quota) == 2:
                cpus.append(quota[0] / quota[1])
    return min(memory), min(cpus)


def _cgroup_folders(membership: Path, root: Path) -> Iterator[Path]:
    """Within a container, the path may be the host's, and only its top then exists."""
    lines = ["0::/"]
    with suppress(OSError):
        lines += membership.read_text().splitlines()
    for _, controllers, path in (line.split(":", 2) for line in lines if line.count(":") >= 2):
        own = PurePosixPath(path.lstrip("/"))
        yield from (root / controllers / level for level in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[float]:
    """Empty if a file is absent or sets no limit, as with "max" and -1."""
    with suppress(OSError, ValueError):
        found = [float(word) for name in names for word in (folder / name).read_text().split()]
        return found if min(found) > 0 else []
    return []


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


@cache
def _reserved_bytes() -> float:
    """The address space that libraries have mapped without using it."""
    pages = [0.0, 0.0]
    with suppress(OSError):
        pages = list(map(float, Path("/proc/self/statm").read_text().split()))
    return (pages[0] - pages[1]) * os.sysconf("SC_PAGE_SIZE")
