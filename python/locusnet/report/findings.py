"""A study with whichever results it has, and what is said of them."""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property

from locusnet.effects import GeneEffects
from locusnet.errors import Caution, Reading
from locusnet.loci import TraitScan
from locusnet.model.adjustments import Adjustment
from locusnet.report.privacy import Censor
from locusnet.report.section import Section
from locusnet.report.sections import describe, truth
from locusnet.report.wording import counted
from locusnet.results import Result
from locusnet.simulate import Simulation
from locusnet.study import Kinship, Study


def with_loci(results: list[Result]) -> list[Result]:
    """Where no gene is found for a trait, its loci come first, unless they are among the results already."""
    if any(isinstance(result, TraitScan) for result in results):
        return results
    return [*(own.loci for own in results if isinstance(own, GeneEffects) and own.ends_at_loci), *results]


@dataclass(eq=False)
class Findings:
    """Gather the results first: what is said of them is worked out once."""

    study: Study
    results: list[Result] = field(default_factory=list)
    truth: Simulation | None = None
    """What to score the results against."""
    cautions: list[str] = field(default_factory=list)
    """What was decided for the user or warned of, beyond the study's log and the results' notes."""

    @cached_property
    def sections(self) -> list[Section]:
        sections = [describe(result, self.study, self.results) for result in self.results]
        return sections + ([truth.section(scores)] if (scores := truth.scored(self.truth, self.results)) else [])

    def sizes(self) -> dict[str, int]:
        study = self.study
        sizes = {"samples": len(study.samples), "variants": len(study.variants), "genes": len(study.genes)}
        return sizes | {"covariates": study.covariate_table.shape[1]}

    def counts(self) -> dict[str, int]:
        return self.sizes() | {name: int(n) for section in self.sections for name, n in section.counts.items()}

    def summary(self) -> dict[str, str]:
        """A line for each topic."""
        sizes = ", ".join(counted(count, nouns[:-1]) for nouns, count in self.sizes().items() if count)
        briefs: dict[str, str] = {}
        for note in self.adjustments():  # Where analyses differ in a count, such as that of ranked genes, it goes.
            kind = note.brief.partition(" (")[0]
            briefs[kind] = note.brief if briefs.get(kind, note.brief) == note.brief else kind
        allowed = ", ".join(briefs.values())
        read = "\n".join(self.decisions())
        lines = {"Study": sizes, "Input": read, "Adjusted for": allowed}
        lines = {topic: line for topic, line in lines.items() if line or topic == "Study"}
        return lines | {section.topic: section.summary for section in self.sections}

    def main_tables(self) -> list[str]:
        """The few files that hold the findings."""
        return list(dict.fromkeys(file for own in self.sections for file in (own.file, own.second_file) if file))

    def decisions(self) -> list[str]:
        """How the input was read, wherever another reading was conceivable."""
        said = [f"{step.step}: {step.detail}" for step in self.study.log if step.decision]
        said += [note for result in self.results for note in result.notes if isinstance(note, Reading)]
        return list(dict.fromkeys(said))

    def adjustments(self) -> list[Adjustment]:
        """What the analyses allowed for, and why."""
        notes = (note for result in self.results for note in result.notes)
        return list(dict.fromkeys(note for note in notes if isinstance(note, Adjustment)))

    def made_for(self, adjustment: Adjustment) -> list[str]:
        """The topics of the analyses that made it, unless all did."""
        topics = [section.topic for section in self.sections if adjustment in section.notes]
        return topics if len(topics) < len(self.results) else []

    def scores(self) -> dict[str, dict[str, float | None]]:
        """Against the truth, as JSON can hold them."""
        return {
            name.lower().replace(" ", "_"): {
                key: None if math.isnan(value) else value for key, value in asdict(s).items()
            }
            for name, s in truth.scored(self.truth, self.results).items()
        }

    def warnings(self) -> list[str]:
        """What the reader must know first."""
        said = [step.sentence for step in self.study.log if step.warning] + self.cautions
        for section in self.sections:
            said += [*section.cautions, *(note for note in section.notes if isinstance(note, Caution))]
        return list(dict.fromkeys(said))

    def notes(self) -> list[str]:
        """The cautions, the study's log and the results' notes. None names a sample or a folder."""
        said = [*self.cautions, *(f"{step.step}: {step.detail}" for step in self.study.log)]
        said += [note for section in self.sections for note in (*section.cautions, *section.notes)]
        return list(dict.fromkeys(map(self.censor(), said)))

    def censor(self, *files: str) -> Censor:
        relatives = [name for result in self.results if isinstance(result, Kinship) for name in result.samples]
        return Censor(self.study, relatives, files)
