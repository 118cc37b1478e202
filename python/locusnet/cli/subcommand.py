"""The decorator that makes a subcommand of its steps."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING

from locusnet.cli.option import Group
from locusnet.cli.options import Output, Repeating
from locusnet.cli.request import Request, Subcommand

if TYPE_CHECKING:
    from locusnet.cli.work import Work


def subcommand(*groups: type[Group], needs: str = "") -> Callable[[Callable[["Work"], None]], Subcommand]:
    """Makes a subcommand that writes a folder of results. `needs` is as in "genotypes expression|model"."""

    def declare(steps: Callable[["Work"], None]) -> Subcommand:
        def body(request: Request) -> None:
            from locusnet.cli.work import working

            with working(request) as work:
                steps(work)

        options = {name: one for group in groups for name, one in group.options.items()}
        options |= Output.options | Repeating.options
        needed = [either.split("|") for either in (*needs.split(), "out")]
        return Subcommand(steps.__name__.replace("_", "-"), inspect.getdoc(steps) or "", options, needed, body)

    return declare
