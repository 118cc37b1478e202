"""The locusnet command. Until a subcommand runs, nothing heavier than Click is imported."""

import gc
import signal
import sys
from collections.abc import Sequence

from locusnet.cli.commands import program


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command with these words, or else with those of the process, and exit with its status."""
    # Schedulers end a job with SIGTERM. As an exception, it lets the unfinished files be removed.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        program(arguments, prog_name="locusnet")
    finally:
        signal.signal(signal.SIGTERM, before)
        if arguments is not None:  # The process goes on.
            gc.unfreeze()
