"""A request to run a subcommand: the values of its options, wherever they came from."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from locusnet.cli.command import Command
from locusnet.cli.option import Option
from locusnet.cli.options import REPEATING
from locusnet.errors import InputError


@dataclass
class Config:
    """The fields after `options` are empty unless the file is the record of a run."""

    path: Path
    command: Command
    options: dict[str, Any]
    """As checked, but with the paths as stored."""
    version: str | None = None
    """Of the locusnet that wrote the record."""
    folder: Path | None = None
    """Where the record was written."""
    inputs: dict[str, dict[Path, str]] = field(default_factory=dict)
    """By option, the checksum of each file."""
    outputs: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


@dataclass(eq=False)
class Request:
    command: Command
    given: Mapping[str, Any]
    """The values from the command line and from --config, by option."""
    repeats: Config | None = None
    """The record of the earlier run of this subcommand from which it was made."""

    def __getitem__(self, group: list[Option]) -> SimpleNamespace:
        """The values of a group of options. One that this subcommand does not take is at its default."""
        given = {option.name for option in group if self.takes(option)} & self.given.keys()
        return SimpleNamespace(
            **{one.name: self.given[one.name] if one.name in given else one.default for one in group}
        )

    def takes(self, option: Option) -> bool:
        """Subcommands may each have an option of the same name, such as --method, that means something else."""
        return self.command.options.get(option.name) is option

    def changed(self) -> Iterator[tuple[Option, Any]]:
        """Each option that is not at its default, once for each of its values."""
        for name, option in self.command.options.items():
            if (value := self.given.get(name, option.default)) != option.default:
                yield from ((option, item) for item in (value if option.repeats else [value]))

    def require_needs(self) -> None:
        missing = [any_of for any_of in self.command.needs if all(self.given.get(one.name) is None for one in any_of)]
        if missing:
            wanted = " and ".join(" or ".join(option.flag for option in any_of) for any_of in missing)
            is_breeding = (
                missing[0][0].name == "expression" and self.given.get("genotypes") and self.given.get("traits")
            )
            hint = " For markers and traits without expression, use locusnet traits or scan-traits." * bool(is_breeding)
            if missing[-1][0].name == "out":
                wanted += ", the folder for the results"
            raise InputError(f"locusnet {self.command.name} needs {wanted}.{hint}")

    def command_line(self, *, absolute: bool = False) -> str:
        """Quoted for a POSIX shell. It never has --force, so that running it destroys nothing."""
        words = ["locusnet", self.command.name]
        for option, value in self.changed():
            if option.name != "force" and option not in REPEATING:
                words += option.words(value.absolute() if absolute and isinstance(value, Path) else value)
        return shlex.join(words)
