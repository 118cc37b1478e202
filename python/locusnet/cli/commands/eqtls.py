"""locusnet scan, fit and predict: which variants move which genes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.option import Group, column, count, option, share, switch
from locusnet.cli.subcommand import subcommand

if TYPE_CHECKING:
    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


class Scanning(Group):
    panel = o.Window.panel
    max_p: float | None = share(
        "The scan keeps the pairs with a p-value up to this. Default: 1e-5, and eGenes' significant pairs."
    )
    permutations: int | None = count("For each gene's p and q. Default: 1,000 if positions are known, else none.")


class Interacting(Group):
    panel = o.Window.panel
    by: str | None = column("Test each variant's interaction with this trait or covariate.")


class Exporting(Group):
    panel = o.Output.panel
    predictdb: bool = switch("Also write the cis weights and their covariances for PrediXcan, S-PrediXcan and cTWAS.")


class CisFactors(Group):
    panel = o.Adjusting.panel
    hidden_factors: int | None = count("How many the cis tests allow for. Default: as many as help.")


class Preset(Group):
    panel = o.Adjusting.panel
    preset: Literal["default", "plain"] = option(
        "Plain is least squares on the given covariates alone, as in PLINK and MatrixEQTL.", "default"
    )


class Reporting(Group):
    panel = o.Window.panel
    eqtl_fdr: float | None = share("The false discovery rate among the genes of eqtls.tsv; 1 for none. Default: 0.05.")


class Fitting(Group):
    panel = o.Window.panel
    penalty: Literal["lasso", "elastic_net", "mcp", "scad"] = option("The penalty on the variants' effects.", "lasso")
    folds: int = count("Folds of the cross-validation.", 10, least=2)
    families: str | None = column("A trait or covariate whose groups are never split by folds.")


class Predicting(Group):
    panel = "Model"
    model: Path = option(
        "The output folder of locusnet run or fit, or its eqtl_model.json.", metavar="PATH", inside="eqtl_model.json"
    )
    strict: bool = switch("Predict from the few eQTLs of eqtls.tsv, not from the cross-validated weights.")
    min_share: float = share("A gene is missing if less of its model's variance rests on variants present.", 0.8)


@subcommand(
    o.Inputs,
    o.Candidates,
    o.Window,
    Scanning,
    Interacting,
    o.Adjusting,
    CisFactors,
    Preset,
    o.Preparation,
    o.Machine,
    needs="genotypes expression",
)
def scan(work: "Work") -> None:
    """Test each variant against each gene, and list hotspots."""
    scan_step(work, work.prepare(), work[CisFactors].hidden_factors)


@subcommand(
    o.Inputs,
    o.Candidates,
    o.Window,
    Fitting,
    Reporting,
    Exporting,
    o.Adjusting,
    Preset,
    o.Preparation,
    o.Machine,
    needs="genotypes expression",
)
def fit(work: "Work") -> None:
    """Fit each gene's eQTLs jointly, and save the model."""
    model = fit_step(work, data := work.prepare())
    if work[Exporting].predictdb:
        model.to_predictdb(work.folder / "predictdb.db", genotypes=data.study)


@subcommand(o.Genotypes, o.Layout, Predicting, needs="model genotypes")
def predict(work: "Work") -> None:
    """Predict expression from new genotypes with that model."""
    asked = work[Predicting]
    model, study, kind = ln.load_eqtl_model(asked.model), work.read(), "strict" if asked.strict else "lasso"
    with work.step("Predicting"):
        predicted = model.predict(study, fit=kind, min_share=asked.min_share)
    work.write("predictions.tsv", predicted.rename_axis("id"))
    work.write("coverage.tsv", coverage := model.coverage(study, fit=kind))
    work.counts = {"model_genes": predicted.shape[1], "predicted_genes": int(predicted.notna().any().sum())}
    work.closing["Genes"] = "{predicted_genes:,} of {model_genes:,} predicted".format_map(work.counts)
    if flat := (predicted.notna().any() & (coverage["variants"] == 0)).sum():
        work.closing["Genes"] += f"; {flat:,} of them as a constant, since their model has no variant"


def scan_step(work: "Work", data: "Prepared", hidden_factors: int | None) -> "ln.EqtlScan":
    options: dict[str, Any] = (
        work.arguments(Scanning, Interacting, Preset) | data.adjustments | {"hidden_factors": hidden_factors}
    )
    with work.step("Scanning for eQTLs"):
        found = ln.scan_eqtls(data.study, cis_only=data.candidates == "cis", window=data.window, **options)
        found.hotspots()  # Their permutations belong to this step's progress and time.
    return work.add(found)


def fit_step(work: "Work", data: "Prepared") -> "ln.EqtlModel":
    options: dict[str, Any] = work.arguments(Fitting, Preset) | data.variant_options | {"fdr": work[Reporting].eqtl_fdr}
    with work.step("Fitting eQTLs"):
        return work.add(ln.fit_eqtls(data.study, **data.adjustments, **options))
