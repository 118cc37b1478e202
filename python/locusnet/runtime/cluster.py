"""Tasks on the workers of a Dask cluster."""

import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from locusnet._version import __version__
from locusnet.errors import InputError

T = TypeVar("T")

_SECONDS_A_CHECK = 3
_LOST = "The Dask scheduler is gone, or cancelled the work. Start it again, or run without it"


def require_client(client: Any) -> None:
    if not all(hasattr(client, name) for name in ("submit", "cancel", "scheduler_info")):
        raise InputError(f"client must be a dask.distributed.Client, not {client!r:.60}. Pass Client(address).")


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A client of the scheduler at an address, or of the one that wrote a scheduler file."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask. Install it with: pip install 'locusnet[dask]'") from None
    is_file = scheduler.endswith(".json")
    if is_file and not Path(scheduler).is_file():
        raise InputError(f"{scheduler}: no such file. Start `dask scheduler --scheduler-file {scheduler}` first.")
    try:
        client = Client(**{"scheduler_file" if is_file else "address": scheduler}, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one with `dask scheduler`."
        ) from None
    with client:
        yield client


def run_on(client: Any, task: Callable[[int], T], indices: Sequence[int]) -> Generator[tuple[int, T], None, None]:
    """Each number with `task(number)`, as they finish. What `task` refers to travels to each worker once."""
    import cloudpickle
    from distributed import KilledWorker, as_completed

    if not indices:
        return
    if client.status != "running":
        raise ConnectionError(_LOST)
    # As part of the graph, the scheduler can hand it out again whichever workers die. Scattered data would be lost.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(_unpack, cloudpickle.dumps(task), __version__, pure=False)
        futures = {client.submit(_call, shared, index, pure=False): index for index in indices}
    try:
        for future in _watching_workers(client, as_completed(list(futures), loop=client.loop)):
            yield futures[future], future.result()
            del futures[future]
    except KilledWorker as error:
        raise ChildProcessError("Each worker that took up one task died of it. Give the workers more memory") from error
    except CancelledError as error:
        raise ConnectionError(_LOST) from error
    finally:
        client.cancel([*futures, shared])


def _watching_workers(client: Any, finishing: Any) -> Iterator[Any]:
    """The futures as they finish. Workers may come back, so their loss is no error, but it is not met in silence."""
    while not finishing.is_empty():
        checked, is_told = time.monotonic(), False
        while not finishing.has_ready():
            time.sleep(0.005)
            if not is_told and time.monotonic() - checked > _SECONDS_A_CHECK and client.status == "running":
                if is_told := not client.nthreads():
                    warnings.warn("The scheduler has no workers left. The run will wait for them.", RuntimeWarning, 2)
                checked = time.monotonic()
        yield next(finishing)


def _unpack(task: bytes, version: str) -> Any:
    import cloudpickle

    if version != __version__:
        raise InputError(f"A worker has locusnet {__version__}, and this is {version}. Install the same on all.")
    return cloudpickle.loads(task)


def _call(task: Callable[[int], T], index: int) -> T:
    return task(index)
