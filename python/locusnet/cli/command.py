"""Click's command and group, with help under headings and with options that take several words."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import click

from locusnet.cli.option import Option
from locusnet.cli.options import FIRST_HEADINGS, LAST_HEADINGS, OTHER_NAMES, OUTPUT, REPEATING


class Command(click.Command):
    """`needs` is as in "genotypes expression|model". Click's `required` cannot serve, since --config may give them."""

    name: str

    def __init__(self, name: str, *, params: list[Any], needs: str = "", **settings: Any) -> None:
        self.options: dict[str, Option] = {option.name: option for option in params}
        self.needs = [[self.options[name] for name in any_of.split("|")] for any_of in needs.split()]
        needed = [" | ".join(f"{option.flag} {option.metavar}" for option in any_of) for any_of in self.needs]
        usage = " ".join([*(f"({text})" if " | " in text else text for text in needed), "[OPTIONS]"])
        super().__init__(name, params=params, options_metavar=usage, no_args_is_help=True, **settings)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click takes one word for each option, but people write `--genotypes chr*.bed` and `--nodes A B`."""
        multiple = {option.flag: option for option in self.options.values() if option.multiple}
        words: list[str] = []
        for word in args:
            option = multiple.get(words[-2]) if len(words) > 1 else None
            if option is None or word.startswith("-"):
                words.append(word)
            elif option.repeats and option.kind is not Path:
                words[-1] = f"{words[-1].rstrip(',')},{word}"
            else:
                words += [option.flag, word]
        try:
            return super().parse_args(ctx, words)
        except click.NoSuchOption as error:
            if advice := self._advice(error.option_name, cast(Program, ctx.find_root().command)):
                ctx.fail(f"locusnet {self.name} has no option {error.option_name}. {advice}")
            raise

    def _advice(self, flag: str, program: "Program") -> str:
        """Click suggests by spelling, which answers --map with --max-p."""
        for meant, others in OTHER_NAMES.items():
            if flag in others.split() and self.has(meant.split()[0]):
                return f"Use {meant}."
        owners = [own.name for commands in program.topics.values() for own in commands if own.has(flag)]
        return f"These commands have it: {', '.join(owners)}." if owners else ""

    def has(self, flag: str) -> bool:
        return any(flag in (*option.opts, *option.secondary_opts) for option in self.options.values())

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in self.by_heading().items():
            _write_section(formatter, heading, list(filter(None, (own.get_help_record(ctx) for own in options))), 24)

    def by_heading(self) -> dict[str, list[Option]]:
        options = self.options.values()
        own = [option.heading for option in options if option.heading not in LAST_HEADINGS]
        headings = (*FIRST_HEADINGS, *own, *LAST_HEADINGS)
        return {name: under for name in headings if (under := [one for one in options if one.heading == name])}

    def spelling(self, argument: str, value: Any) -> str | None:
        """The option that stands for an argument of the library, for `errors.command_line`."""
        for option in self.options.values():
            if argument in (option.argument, option.name):
                return option.flag if value is ... else shlex.join(option.words(value))
        return None


class Program(click.Group):
    def __init__(self, name: str, *, topics: Mapping[str, Sequence[Command]], **settings: Any) -> None:
        super().__init__(name, [command for commands in topics.values() for command in commands], **settings)
        self.topics = topics

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """People type their subject, such as eqtl or twas, in place of a command."""
        if args[0] not in self.commands:
            subject = re.compile(rf"\b{re.escape(args[0].removesuffix('s'))}s?\b", re.IGNORECASE)
            summaries = {own.name: own.get_short_help_str(100) for topic in self.topics.values() for own in topic}
            if rows := [f"  {name:<20}{summary}" for name, summary in summaries.items() if subject.search(summary)]:
                ctx.fail("\n".join([f"No such command {args[0]!r}. These deal with it:", *rows]))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, commands in self.topics.items():
            rows = [(command.name, command.get_short_help_str(100)) for command in commands]
            _write_section(formatter, topic, rows, max(map(len, self.commands)))


def command(*groups: list[Option], needs: str = "") -> Callable[[Callable[..., None]], Command]:
    """Declares a subcommand that takes these groups of options, and writes a folder of results."""
    options = [option for group in (*groups, OUTPUT, REPEATING) for option in group]
    return click.command(cls=Command, params=options, needs=f"{needs} out")


def _write_section(formatter: click.HelpFormatter, heading: str, rows: list[tuple[str, str]], width: int) -> None:
    with formatter.section(click.style(heading, bold=True)):
        formatter.write_dl([(term.ljust(width), meaning) for term, meaning in rows], col_max=width)
