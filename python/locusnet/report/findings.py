"""A study with whichever results it has, and what is said of them."""

import math
import re
from dataclasses import asdict, dataclass, field
from functools import cached_property

import pandas as pd

from locusnet.effects import GeneEffects
from locusnet.eqtl import EqtlModel, EqtlScan
from locusnet.metrics import GraphScores, Scores, score_graph, score_selection
from locusnet.network import Network, NetworkComparison
from locusnet.report.section import Section
from locusnet.results import Result
from locusnet.simulate import Simulation
from locusnet.study import Study

LEVEL = 0.05
"""The false discovery rate at which summaries count findings."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(eq=False)
class Findings:
    study: Study
    scan: EqtlScan | None = None
    model: EqtlModel | None = None
    network: Network | None = None
    comparison: NetworkComparison | None = None
    effects: GeneEffects | None = None
    predictions: pd.DataFrame | None = None
    sections: list[Section] = field(default_factory=list)
    """The results of any other analysis."""
    truth: Simulation | None = None
    """What to score the results against."""
    cautions: list[str] = field(default_factory=list)
    """What the reader must know first."""

    @property
    def results(self) -> list[Result]:
        main = (self.scan, self.model, self.network, self.comparison, self.effects)
        return [result for result in main if result] + [section.result for section in self.sections]

    def counts(self) -> dict[str, int]:
        study = self.study
        counts = {"samples": len(study.samples), "variants": len(study.variants), "genes": len(study.genes)}
        counts["covariates"] = study.covariate_table.shape[1]
        if scan := self.scan:
            counts |= {"scan_pairs": len(scan.pairs), "scan_genes": scan.pairs["gene"].nunique()}
        if model := self.model:
            counts |= {"eqtls": len(model.effects), "eqtl_genes": model.effects["gene"].nunique()}
            counts |= {"cis_eqtls": model.effects["cis"].sum()} if study.has_positions else {}
        if network := self.network:
            counts |= {"network_genes": len(network.genes), "edges": len(network.edges)}
            counts |= {"directed_edges": network.edges["directed"].sum(), "hidden_factors": network.hidden_factors}
        if comparison := self.comparison:
            edges = comparison.edges
            counts |= {"compared_edges": len(edges), "differing_edges": (edges["q"] < LEVEL).sum()}
        if effects := self.effects:
            genes = effects.genes
            counts |= {"trait_samples": effects.n, "testable_genes": genes["effect"].count()}
            counts |= {"selected_genes": genes["selected"].sum()}
            counts |= {"significant_genes": (genes["q"] < LEVEL).sum()} if effects.preset != "paper" else {}
        if self.predictions is not None:
            counts |= {
                "model_genes": self.predictions.shape[1],
                "predicted_genes": self.predictions.count().gt(0).sum(),
            }
        for section in self.sections:
            counts |= section.counts
        return {name: int(count) for name, count in counts.items()}

    def summary(self) -> dict[str, str]:
        """A line for each topic."""
        n = self.counts()
        sizes = [counted(n[f"{noun}s"], noun) for noun in ("sample", "variant", "gene", "covariate") if n[f"{noun}s"]]
        lines = {"Study": ", ".join(sizes)}
        if self.scan:
            found = f"{counted(n['scan_pairs'], 'pair')} at p <= {self.scan.max_p:g}"
            lines["Scan"] = f"{found}, for {counted(n['scan_genes'], 'gene')}"
        if self.model:
            cis = f", {n['cis_eqtls']:,} in cis" if "cis_eqtls" in n else ""
            lines["eQTLs"] = f"{counted(n['eqtls'], 'eQTL')} for {counted(n['eqtl_genes'], 'gene')}{cis}"
        if self.network:
            edges = f"{counted(n['edges'], 'edge')} among {counted(n['network_genes'], 'gene')}"
            removed = counted(n["hidden_factors"], "hidden factor")
            lines["Network"] = f"{edges}, {n['directed_edges']:,} directed; {removed} removed"
        if self.comparison:
            lines["Groups"] = (
                f"{n['differing_edges']:,} of {counted(n['compared_edges'], 'edge')} differ at q < {LEVEL}"
            )
        if self.effects:
            tested = f"; {n['significant_genes']:,} with q < {LEVEL}" if "significant_genes" in n else ""
            chosen = f"{n['selected_genes']:,} of {counted(n['testable_genes'], 'testable gene')} selected"
            lines["Trait"] = f"{chosen} for {self.effects.trait}{tested}"
        if self.predictions is not None:
            lines["Genes"] = f"{n['predicted_genes']:,} of {n['model_genes']:,} predicted"
        lines |= {section.topic: section.summary for section in self.sections}
        if scores := self.scored():
            lines["Truth"] = "\n".join(
                f"{name}: {s.true_positives} of {s.true_positives + s.false_negatives} found, {s.false_positives} false"
                for name, s in scores.items()
            )
        return lines

    def scored(self) -> dict[str, Scores | GraphScores]:
        """Against the truth of a simulation in which every eQTL is in cis."""
        if not (self.truth and self.model and self.network and self.effects) or self.truth.effects is None:
            return {}
        eqtls, genes, count = self.model.effects, self.effects.genes, len(self.study.genes)
        causal = self.truth.effects.index[self.truth.effects != 0]
        return {
            "cis genes": score_selection(eqtls["gene"][eqtls["cis"]], self.truth.eqtls["gene"], count),
            "edges": score_graph(self.network, self.truth.equivalence_class()),
            "selected genes": score_selection(genes.index[genes["selected"]], causal, count),
            "significant genes": score_selection(genes.index[genes["q"] < LEVEL], causal, count),
        }

    def scores(self) -> dict[str, dict[str, float | None]]:
        """`scored`, as JSON can hold it."""
        return {
            name.replace(" ", "_"): {key: None if math.isnan(value) else value for key, value in asdict(s).items()}
            for name, s in self.scored().items()
        }

    def notes(self) -> list[str]:
        """The cautions, the study's log and the results' notes. None names a sample."""
        log = [f"{step.step}: {step.detail}" for step in self.study.log]
        said = [*self.cautions, *log, *(note for result in self.results for note in result.notes)]
        return list(dict.fromkeys(map(self.without_samples, said)))

    def without_samples(self, sentence: str) -> str:
        """Messages put names in quotes. A category's level, such as a family, may be a sample's ID."""
        return _QUOTED.sub(lambda found: "(a sample)" if found[0] in self._quoted_samples else found[0], sentence)

    @cached_property
    def _quoted_samples(self) -> set[str]:
        gone = [
            name for step in self.study.log if "samples" in (step.step, *step.detail.split()) for name in step.names
        ]
        return {repr(name[:length]) for name in (*self.study.samples, *gone) for length in (60, None)}


_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
