"""A subcommand, and a request to run one."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from locusnet.cli.option import Group, Option, flag
from locusnet.cli.options import Repeating
from locusnet.errors import InputError

G = TypeVar("G", bound=Group)


@dataclass(eq=False)
class Subcommand:
    name: str
    help: str
    """The first paragraph is its line in the list of subcommands."""
    options: dict[str, Option]
    needs: list[list[str]]
    """One option of each list must be given."""
    body: Callable[["Request"], None]


@dataclass
class Config:
    """The fields after `options` are empty unless the file is the record of a run."""

    path: Path
    command: Subcommand
    options: dict[str, Any]
    """As checked, but with the paths as stored."""
    folder: Path | None = None
    """Where the record was written."""
    inputs: dict[str, dict[Path, str]] = field(default_factory=dict)
    """By option, the checksum of each file."""
    outputs: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


@dataclass(eq=False)
class Request:
    command: Subcommand
    given: Mapping[str, Any]
    """The values from the command line and from --config, by option."""
    repeats: Config | None = None
    """The record of the earlier run of this subcommand from which it was made."""

    def __getitem__(self, group: type[G]) -> G:
        """The values of a group. An option that this subcommand does not take is at its default."""
        return group({name: value for name, value in self.given.items() if self.takes(group.options.get(name))})

    def takes(self, option: Option | None) -> bool:
        """Subcommands may each have an option of the same name, such as --method, that means something else."""
        return option is not None and self.command.options.get(option.name) is option

    def changed(self) -> Iterator[tuple[Option, Any]]:
        """Each option that is not at its default, once for each of its values."""
        for name, option in self.command.options.items():
            if (value := self.given.get(name, option.default)) != option.default:
                yield from ((option, item) for item in (value if option.repeats else [value]))

    def require_needs(self) -> None:
        missing = [either for either in self.command.needs if all(self.given.get(name) is None for name in either)]
        if missing:
            wanted = " and ".join(" or ".join(map(flag, either)) for either in missing)
            is_breeding = missing[0][0] == "expression" and self.given.get("genotypes") and self.given.get("traits")
            hint = " For markers and traits without expression, use locusnet traits." if is_breeding else ""
            raise InputError(f"locusnet {self.command.name} needs {wanted}.{hint}")

    def command_line(self, *, absolute: bool = False) -> str:
        """Quoted for a POSIX shell. It never has --force, so that running it destroys nothing."""
        words = ["locusnet", self.command.name]
        for option, value in self.changed():
            if option.name not in ("force", *Repeating.options):
                shown = value.absolute() if absolute and isinstance(value, Path) else value
                word = option.negation if value is False and option.negation else option.flag
                words += [word] if isinstance(value, bool) else [word, str(shown)]
        return shlex.join(words)
