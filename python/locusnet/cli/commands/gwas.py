"""locusnet fine-map and colocalise, and what other subcommands do with a GWAS."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.command import command
from locusnet.cli.commands.eqtls import CIS_FACTORS
from locusnet.cli.option import count, group, share
from locusnet.cli.passing import pass_work
from locusnet.cli.request import Request
from locusnet.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


SETS = group(
    "Credible sets",
    share("--coverage", "The probability that a credible set holds the causal variant.", 0.95),
    share("--min-purity", "Drop a set if any two of its variants have an absolute correlation below this.", 0.5),
    count("--max-signals", "The largest number of independent eQTLs for a gene (L in SuSiE).", 10, least=1),
)


@dataclass(frozen=True, eq=False)
class GwasFiles:
    table: "pd.DataFrame"
    panel: "ln.Study | None"


@command(o.INPUTS, o.WINDOW, SETS, o.ADJUSTING, CIS_FACTORS, o.PREPARATION, o.MACHINE, needs="genotypes expression")
@pass_work
def fine_map(work: "Work") -> None:
    """Fine-map cis eQTLs into credible sets (SuSiE)."""
    from locusnet.cli.inputs import require_positions

    require_positions(study := work.read(), "Fine-mapping")
    fine_map_step(work, work.prepare(study), work[CIS_FACTORS].hidden_factors)


@command(
    o.INPUTS, o.GWAS, o.WINDOW, o.ADJUSTING, CIS_FACTORS, o.PREPARATION, o.MACHINE, needs="genotypes expression gwas"
)
@pass_work
def colocalise(work: "Work") -> None:
    """Test which eQTLs colocalise with GWAS signals.

    A shared causal variant does not show that the gene causes the trait. To test that, give the same files to
    locusnet genes.
    """
    study, gwas = read_with_gwas(work)
    assert gwas is not None
    work.add(colocalise_step(work, work.prepare(study), gwas, work[CIS_FACTORS].hidden_factors))


def read_gwas_files(request: Request) -> GwasFiles | None:
    from locusnet.cli.inputs import pairs
    from locusnet.finemap.panel import read_panel

    asked = request[o.GWAS]
    if asked.gwas is None:
        if idle := [option.flag for option, _ in request.changed() if option in o.GWAS_GENES]:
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
        if work[o.INPUTS].expression and not work[o.INPUTS].genotypes:
            raise InputError("--expression needs the --genotypes of its own samples.")
        study = inputs.read(work.request) if work[o.INPUTS].genotypes else gwas.panel
        return work.begin(study, {"ld": gwas.panel.sources["genotypes"]}), gwas


def fine_map_step(work: "Work", data: "Prepared", hidden_factors: int | None) -> None:
    with work.step("Fine-mapping eQTLs"):
        work.add(ln.fine_map(data.study, **vars(work[SETS]), **_cis_options(work, data, hidden_factors)))


def colocalise_step(work: "Work", data: "Prepared", gwas: GwasFiles, hidden_factors: int | None) -> "ln.Colocalisation":
    with work.step("Colocalising with the GWAS"):
        return ln.colocalise(data.study, gwas.table, ld=gwas.panel, **_cis_options(work, data, hidden_factors))


def causal_step(work: "Work", data: "Prepared", gwas: GwasFiles, hidden_factors: int | None, **options: Any) -> None:
    options |= _cis_options(work, data, hidden_factors) | {"seed": work[o.RUNNING].seed}
    direct = work[o.GWAS_GENES].direct_eqtls is not False
    with work.step("Testing for causal genes of the GWAS"):
        work.add(ln.select_genes(data.study, gwas=gwas.table, ld=gwas.panel, direct_eqtls=direct, **options))


def _cis_options(work: "Work", data: "Prepared", hidden_factors: int | None) -> dict[str, Any]:
    return data.adjustments | {
        "window": data.window,
        "hidden_factors": hidden_factors,
        "threads": work[o.RUNNING].threads,
    }
