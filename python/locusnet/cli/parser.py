"""The Typer app: how words become a request, how the help reads, and how a subcommand fails."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

import typer
from typer.core import TyperCommand, TyperGroup

from locusnet._version import __version__
from locusnet.cli.option import Option, expanded
from locusnet.cli.options import PANEL_PLACES
from locusnet.cli.request import Request, Subcommand
from locusnet.errors import InputError

_ABOUT = """eQTLs, directed gene networks and causal genes from genotypes, expression and traits.

\b
  locusnet demo --out demo
  locusnet run --genotypes mice.bed --expression liver.csv \\
      --traits clinic.csv --trait insulin --out results
"""


def build_app(topics: Mapping[str, Sequence[Subcommand]]) -> typer.Typer:
    app = typer.Typer(
        cls=_Program,
        help=_ABOUT,
        epilog="locusnet COMMAND --help lists a command's options, and locusnet --version gives the version.",
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Loading Rich would double the time that the help takes.
    )

    @app.callback()
    def _(version: Annotated[bool, typer.Option("--version", callback=_show_version)] = False) -> None: ...

    for topic, commands in topics.items():
        for command in commands:
            _register(app, command, topic)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"locusnet {__version__}")
        raise typer.Exit


def _register(app: typer.Typer, command: Subcommand, topic: str) -> None:
    def invoke(context: typer.Context, **values: Any) -> None:
        _execute(command, _typed(command, context, values))

    options = ordered_options(command)
    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    vars(invoke)["__signature__"] = inspect.Signature([context, *map(_parameter, options)])
    app.command(
        command.name,
        cls=type(command.name, (_Command,), {"options": options}),
        help=command.help,
        options_metavar=needs_of(command),
        no_args_is_help=True,
        rich_help_panel=topic,
    )(invoke)


def _parameter(option: Option) -> inspect.Parameter:
    """None is required of the parser, since --config may bring it."""
    limits: dict[str, Any] = {"min": option.least, "max": option.most, "metavar": option.metavar}
    flags = "/".join(filter(None, (option.flag, option.negation)))
    default = typer.Option(option.default, flags, help=option.help, rich_help_panel=option.panel, **limits)
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=option.annotation)


def _typed(command: Subcommand, context: typer.Context, values: dict[str, Any]) -> dict[str, Any]:
    """Just what is on the command line, since even a default value there overrides --config."""
    typed = {}
    for name, value in values.items():
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            if (option := command.options[name]).kind is Path:
                value = list(map(expanded, value)) if option.repeats else expanded(value)
            typed[name] = value
    return typed


def _execute(command: Subcommand, typed: dict[str, Any]) -> None:
    from locusnet.cli.config import with_config
    from locusnet.cli.terminal import fail, showing_warnings

    try:
        with showing_warnings():
            request = with_config(Request(command, typed))
            request.require_needs()
            command.body(request)
    except InputError as error:
        fail(str(error), error)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.", error)
    except MemoryError as error:
        fail("The memory ran out. Take fewer genes (--top-genes) or variants (--candidates cis, --max-r2).", error)
    except KeyboardInterrupt as error:
        fail("Interrupted. No results were written.", error, status=130)


class _Program(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands: Mapping[str, Any] = self.commands
        rows = [(one.rich_help_panel, name, one.help.partition("\n")[0]) for name, one in commands.items()]
        _write_panels(formatter, rows, max(map(len, commands)))

    def get_help_option(self, ctx: Any) -> Any:
        """With a default other than False, Typer loads pydantic to check it, before any subcommand's help."""
        option: Any = super().get_help_option(ctx)
        option.default = False
        return option


class _Command(TyperCommand):
    options: ClassVar[list[Option]]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser takes one word for each option, but people write `--genotypes chr*.bed` and `--nodes A B`."""
        several = {option.flag: option for option in self.options if option.repeats}
        words: list[str] = []
        for word in args:
            option = several.get(words[-2]) if len(words) > 1 else None
            if option is None or word.startswith("-"):
                words.append(word)
            elif option.kind is Path:
                words += [option.flag, word]
            else:
                words[-1] = f"{words[-1].rstrip(',')},{word}"
        self._require_one_each(ctx, words)
        return super().parse_args(ctx, words)

    def _require_one_each(self, ctx: Any, words: list[str]) -> None:
        """The parser would keep the last of two files or names in silence, and so drop a table of covariates."""
        single = {one.flag: one for one in self.options if not one.repeats and (one.is_input or one.kind is str)}
        values: dict[str, list[str]] = {}
        taken: list[str] = []
        for word in words:
            if word.startswith("-"):
                flag, has_value, value = word.partition("=")
                taken = values.setdefault(flag, []) if flag in single else []
                if has_value:
                    taken.append(value)
            else:
                taken.append(word)
        for flag, given in values.items():
            if len(set(given)) > 1:
                cure = "Join them in one file" if single[flag].is_input else "Put a value with spaces in quotes"
                shown = ", ".join(map(repr, given))
                ctx.fail(f"{flag} takes one value, and has {shown}. {cure}, or run the command for each.")

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_panels(formatter, [(option.panel, usage_of(option), meaning_of(option)) for option in self.options], 24)


def ordered_options(command: Subcommand) -> list[Option]:
    return sorted(command.options.values(), key=lambda option: PANEL_PLACES.get(option.panel, 0))


def needs_of(command: Subcommand) -> str:
    needed = [[usage_of(command.options[name]) for name in either] for either in command.needs]
    return " ".join([*(f"({' | '.join(either)})" if len(either) > 1 else either[0] for either in needed), "[OPTIONS]"])


def usage_of(option: Option) -> str:
    if option.negation:
        return f"{option.flag} / {option.negation}"
    return f"{option.flag} {option.metavar or '|'.join(option.choices)}".rstrip()


def meaning_of(option: Option) -> str:
    is_plain = option.default is None or option.default is False or option.default == "default"
    return option.help if is_plain else f"{option.help} Default: {option.default}."


def _write_panels(formatter: Any, rows: Iterable[tuple[str, str, str]], width: int) -> None:
    panels: dict[str, list[tuple[str, str]]] = {}
    for panel, term, meaning in rows:
        panels.setdefault(panel, []).append((term.ljust(width), meaning))
    for panel, terms in panels.items():
        with formatter.section(typer.style(panel, bold=True)):
            formatter.write_dl(terms, col_max=width)
