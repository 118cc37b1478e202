"""locusnet fine-map and colocalise, and what other subcommands do with a GWAS."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.commands.eqtls import CisFactors
from locusnet.cli.option import Group, count, share
from locusnet.cli.request import Request
from locusnet.cli.subcommand import subcommand
from locusnet.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


class Sets(Group):
    panel = "Credible sets"
    coverage: float = share("The probability that a set holds the causal variant.", 0.95)
    min_purity: float = share("Drop a set in which two variants have a smaller |r|.", 0.5)
    max_signals: int = count("The most eQTLs that a gene may have.", 10, least=1)


@dataclass(frozen=True, eq=False)
class GwasFiles:
    table: "pd.DataFrame"
    panel: "ln.Study | None"


@subcommand(o.Inputs, o.Window, Sets, o.Adjusting, CisFactors, o.Preparation, o.Machine, needs="genotypes expression")
def fine_map(work: "Work") -> None:
    """Find the credible sets of each gene's cis eQTLs."""
    fine_map_step(work, work.prepare(), work[CisFactors].hidden_factors)


@subcommand(
    o.Inputs, o.Gwas, o.Window, o.Adjusting, CisFactors, o.Preparation, o.Machine, needs="genotypes expression gwas"
)
def colocalise(work: "Work") -> None:
    """Find the eQTLs that share a variant with a GWAS.

    Sharing is not causing. For causes, give the same files to locusnet genes.
    """
    study, gwas = read_with_gwas(work)
    assert gwas is not None
    work.add(colocalise_step(work, work.prepare(study), gwas, work[CisFactors].hidden_factors))


def read_gwas_files(request: Request) -> GwasFiles | None:
    from locusnet.cli.inputs import pairs
    from locusnet.finemap.panel import read_panel

    asked = request[o.Gwas]
    if asked.gwas is None:
        if idle := [option.flag for option, _ in request.changed() if option.name in o.GwasGenes.options]:
            raise InputError(f"{idle[0]} is for a GWAS. Give --gwas, or leave it out.")
        return None
    named = pairs(asked.gwas_columns, "--gwas-columns", "effect_allele=ALT")
    columns = {role: None if name.upper() in ("NA", "NONE") else name for role, name in named.items()}
    panel = None if asked.ld is None else read_panel(asked.ld)
    return GwasFiles(ln.read_gwas(asked.gwas, columns=columns, n=asked.gwas_n), panel)


def read_with_gwas(work: "Work") -> tuple["ln.Study", GwasFiles | None]:
    """Without --genotypes, the LD panel is the study."""
    from locusnet.cli import inputs

    with work.step("Reading the files", logged=False):
        gwas = read_gwas_files(work.request)
        if gwas is None or gwas.panel is None:
            return work.begin(inputs.read(work.request)), gwas
        if work[o.Inputs].expression and not work[o.Inputs].genotypes:
            raise InputError("--expression needs the --genotypes of its own samples.")
        study = inputs.read(work.request) if work[o.Inputs].genotypes else gwas.panel
        return work.begin(study, {"ld": gwas.panel.sources["genotypes"]}), gwas


def fine_map_step(work: "Work", data: "Prepared", hidden_factors: int | None) -> None:
    with work.step("Fine-mapping eQTLs"):
        work.add(ln.fine_map(data.study, **vars(work[Sets]), **_cis_options(work, data, hidden_factors)))


def colocalise_step(work: "Work", data: "Prepared", gwas: GwasFiles, hidden_factors: int | None) -> "ln.Colocalisation":
    with work.step("Colocalising with the GWAS"):
        return ln.colocalise(data.study, gwas.table, ld=gwas.panel, **_cis_options(work, data, hidden_factors))


def causal_step(work: "Work", data: "Prepared", gwas: GwasFiles, hidden_factors: int | None, **options: Any) -> None:
    options |= _cis_options(work, data, hidden_factors) | {"seed": work[o.Running].seed}
    direct = work[o.GwasGenes].direct_eqtls is not False
    with work.step("Selecting genes for the GWAS"):
        work.add(ln.select_genes(data.study, gwas=gwas.table, ld=gwas.panel, direct_eqtls=direct, **options))


def _cis_options(work: "Work", data: "Prepared", hidden_factors: int | None) -> dict[str, Any]:
    return data.adjustments | {
        "window": data.window,
        "hidden_factors": hidden_factors,
        "threads": work[o.Running].threads,
    }
