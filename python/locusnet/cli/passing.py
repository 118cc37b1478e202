"""Decorators that, like `click.pass_context`, give a subcommand what it works with. They load the slow libraries."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
from click.core import ParameterSource

from locusnet.cli.command import Command
from locusnet.cli.garbage import collecting_seldom
from locusnet.cli.option import Option, expanded
from locusnet.cli.request import Request
from locusnet.errors import command_line

if TYPE_CHECKING:
    from locusnet.cli.work import Work


def pass_request(body: Callable[[Request], None]) -> Callable[..., None]:
    """The options from the command line and from --config. A failure ends the program with one message."""

    @click.pass_context
    @wraps(body)
    def callback(context: click.Context, /, **values: Any) -> None:
        with collecting_seldom():
            from locusnet.cli.config import with_config
            from locusnet.cli.terminal import showing_failures, showing_warnings

        command, program = cast(Command, context.command), cast(click.Group, context.find_root().command)
        # Even a default value overrides --config if it is typed.
        typed = {
            name: _plain(command.options[name], value)
            for name, value in values.items()
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        with command_line(command.spelling), showing_failures(), showing_warnings():
            request = with_config(Request(command, typed), cast(dict[str, Command], program.commands))
            request.require_needs()
            body(request)

    return callback


def pass_work(steps: Callable[["Work"], None]) -> Callable[..., None]:
    """The work on an output folder, which gets the results, the report and run.json if the steps end well."""

    @wraps(steps)
    def body(request: Request) -> None:
        with collecting_seldom():
            from locusnet.cli.work import working

        with working(request) as work:
            steps(work)

    return pass_request(body)


def _plain(option: Option, value: Any) -> Any:
    if option.repeats:
        return [expanded(item) if isinstance(item, Path) else item for item in value]
    return expanded(value) if isinstance(value, Path) else value
