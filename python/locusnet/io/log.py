"""The record of what was done to a study."""

from collections.abc import Iterable
from dataclasses import dataclass

from locusnet.errors import caution, examples


@dataclass(frozen=True)
class Step:
    """One thing that reading or preparation did."""

    step: str
    """A short label, such as "MAF"."""
    detail: str
    """What was done, with its counts. Reports show it, so it holds no sample's ID or value."""
    dropped: int = 0
    """How many samples, variants, genes or covariates it removed."""
    names: tuple[str, ...] = ()
    """The samples, variants, genes or covariates concerned."""
    warning: bool = False
    """Whether it needs the user's attention."""
    decision: bool = False
    """Whether it chose between several possible interpretations of the input. Summaries list these steps."""

    @property
    def sentence(self) -> str:
        """The step as a sentence, without the `names`."""
        return f"{self.step}: {self.detail}" + "." * (not self.detail.endswith("?"))

    def __str__(self) -> str:
        return f"{self.step}: {self.detail}" + (f" ({examples(self.names)})" if self.names else "")


def dropped(step: str, names: Iterable[str], what: str) -> list[Step]:
    """The step that records a removal, or no step if nothing was removed."""
    gone = tuple(names)
    return [Step(step, f"dropped {len(gone):,} {what}", len(gone), gone)] if gone else []


def decided(step: str, detail: str, names: Iterable[str] = ()) -> Step:
    return Step(step, detail, 0, tuple(names), decision=True)


def warn(step: str, detail: str, names: Iterable[str] = ()) -> Step:
    """A step that the user must not miss: it is also raised as a DataWarning."""
    noted = Step(step, detail, 0, tuple(names), warning=True)
    caution(noted.sentence, names=noted.names, stacklevel=3)
    return noted
