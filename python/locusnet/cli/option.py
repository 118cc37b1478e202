"""How options are declared: as the fields of groups, which subcommands take whole."""

import csv
import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import NoneType
from typing import Any, ClassVar, Literal, get_args, get_origin


@dataclass(eq=False)
class Option:
    help: str
    default: Any = None
    metavar: str | None = None
    least: float | None = None
    most: float | None = None
    inside: str | None = None
    """The file that is meant when a folder is named."""
    recorded: bool = True
    """False if the results do not depend on it. A repeated run then does not inherit it."""
    name: str = field(init=False)
    panel: str = field(init=False)
    annotation: Any = field(init=False)

    @property
    def flag(self) -> str:
        return flag(self.name)

    @property
    def negation(self) -> str | None:
        """Of a switch that is neither on nor off unless it is given."""
        return flag(f"no_{self.name}") if self.kind is bool and self.default is None else None

    @property
    def repeats(self) -> bool:
        return get_origin(self._type) is list

    @property
    def kind(self) -> Any:
        """The type of one value."""
        return get_args(self._type)[0] if self.repeats else self._type

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    @property
    def is_input(self) -> bool:
        return self.kind is Path and self.recorded

    @property
    def _type(self) -> Any:
        parts = get_args(self.annotation)
        return parts[0] if NoneType in parts else self.annotation


class Group:
    """The field `max_p` is the option --max-p. On an instance it holds the value, and `vars` gives all of them."""

    panel: ClassVar[str]
    """The heading in --help, for the fields that this class adds."""
    options: ClassVar[dict[str, Option]] = {}
    declared: ClassVar[set[str]] = set()
    """The names of the options of all groups."""

    def __init_subclass__(cls) -> None:
        cls.options = {name: one for base in cls.__bases__ for name, one in vars(base)["options"].items()}
        for name, annotation in inspect.get_annotations(cls).items():
            own = cls.options[name] = vars(cls)[name]
            own.name, own.panel, own.annotation = name, cls.panel, annotation
            Group.declared.add(name)

    def __init__(self, values: Mapping[str, Any]) -> None:
        vars(self).update({name: values.get(name, one.default) for name, one in self.options.items()})


def option(help: str, default: Any = None, metavar: str | None = None, **settings: Any) -> Any:
    return Option(help, default, metavar, **settings)


def switch(help: str, **settings: Any) -> Any:
    return Option(help, False, **settings)


def file(help: str, **settings: Any) -> Any:
    return Option(help, None, "FILE", **settings)


def column(help: str) -> Any:
    return Option(help, None, "COLUMN")


def names(help: str, **settings: Any) -> Any:
    """Read the value with `listed`."""
    return Option(help, None, "A,B", **settings)


def count(help: str, default: int | None = None, least: int = 0, **settings: Any) -> Any:
    return Option(help, default, "N", least, **settings)


def share(help: str, default: float | None = None) -> Any:
    return Option(help, default, "X", 0, 1)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def name_of(typed: str) -> str:
    """From an option as people write it: --max-p, max-p or max_p."""
    return typed.strip().lstrip("-").replace("-", "_").lower()


def expanded(path: str | Path) -> Path:
    """Without a leading ~, which `Path.expanduser` refuses if it names no user, as in Excel's ~$traits.xlsx."""
    text = os.path.expanduser(path)  # noqa: PTH111
    return Path(text).absolute() if text.startswith("~") else Path(text)


def listed(values: list[str] | None) -> list[str]:
    """The names in a repeatable option, each use of which may hold several. A name with a comma is put in quotes."""
    rows = csv.reader((" ".join(value.splitlines()) for value in values or ()), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name]
