"""locusnet run: the main job."""

from dataclasses import replace
from typing import TYPE_CHECKING

import locusnet as ln
from locusnet.cli import options as o
from locusnet.cli.command import command
from locusnet.cli.commands.eqtls import REPORTING, SCANNING, fit_step, scan_step
from locusnet.cli.commands.genes import select_step
from locusnet.cli.commands.gwas import causal_step, colocalise_step, fine_map_step, read_with_gwas
from locusnet.cli.commands.loci import regulators_step, trait_step
from locusnet.cli.commands.networks import METHOD, add_modules
from locusnet.cli.option import count, group
from locusnet.cli.passing import pass_work
from locusnet.cli.request import Request

if TYPE_CHECKING:
    from locusnet.cli.inputs import Prepared
    from locusnet.cli.work import Work


NETWORK_SIZE = group(
    "Model",
    count(
        "--network-genes",
        "The largest number of genes in the network. Those that genotypes predict best are kept. The default is "
        "30,000, if memory allows.",
        least=2,
    ),
)


@command(
    *(o.INPUTS, o.TARGET, o.GWAS_GENES, o.CANDIDATES, o.WINDOW, SCANNING, REPORTING, METHOD, o.FACTORS, NETWORK_SIZE),
    *(o.ADJUSTING, o.PREPARATION, o.MACHINE),
    needs="genotypes expression",
)
@pass_work
def run(work: "Work") -> None:
    """Map a trait, its eQTLs, the gene network and causal genes.

    This runs scan, fit and network and, if positions are known, hotspot-regulators and fine-map. Given --traits, it
    starts with scan-traits and ends with genes. Given --gwas, it also runs colocalise and genes. Unless you give
    --graph, the learned network guides the selection of genes. Read report.html in the output folder first.
    """
    main_job(work)


def main_job(work: "Work") -> None:
    from locusnet.runtime import Job

    with Job(1):  # The memory of one step's blocks then serves the next step.
        _steps(work)


def _steps(work: "Work") -> None:
    from locusnet.cli.inputs import chosen_trait

    study, gwas = read_with_gwas(work)
    trait = chosen_trait(study, work[o.TARGET]) if _seeks_genes(work.request) else None
    data = work.prepare(study)
    capacity, peak = plan(data, work.request)
    work.estimate(peak)
    # A number of hidden factors is the network's. Only 0, which asks for none, holds for the cis tests too.
    factors = 0 if work[o.FACTORS].hidden_factors == 0 else None
    # This comes first, so that a GWAS that does not fit the study is refused before the long work.
    shared = gwas and colocalise_step(work, data, gwas, factors)
    if trait is not None:
        trait_step(work, data, trait)
    model = fit_step(work, data)  # Its pass over all pairs then serves the scan too.
    scan = scan_step(work, data, factors)
    if data.study.has_positions and len(scan.hotspots()):
        regulators_step(work, data, scan)
    if data.study.has_positions and any(map(len, data.study.cis_variants(data.window))):
        fine_map_step(work, data, factors)
    network = _network_step(work, data, work.add(model), capacity)
    if gwas and shared:
        work.add(shared)
        causal_step(work, data, gwas, factors, graph=work[o.TARGET].graph or network, aliases=work[o.TARGET].aliases)
    if trait is not None:
        select_step(work, data, trait, network)
    elif gwas is None and len(data.study.traits.columns.difference(data.study.covariate_table.columns)):
        work.closing["Trait"] = "No trait was named with --trait, so no QTLs or causal genes were sought."


def _seeks_genes(request: Request) -> bool:
    """A table of traits may also be there just for its covariates or groups."""
    inputs = request[o.INPUTS]
    if request[o.GWAS].gwas is not None:
        return request[o.TARGET].trait is not None
    has_other_use = inputs.covariate_columns or request[o.PREPARATION].differing
    return any(option in o.TARGET for option, _ in request.changed()) or (
        inputs.traits is not None and not has_other_use
    )


def plan(data: "Prepared", request: Request) -> tuple[int, float]:
    """How many genes the network may hold, and the bytes that the run should take."""
    from locusnet.cli import limits
    from locusnet.eqtl.hotspots import MAX_P
    from locusnet.eqtl.lasso import MOST_UNSCREENED
    from locusnet.runtime import thread_count

    study, threads = data.study, thread_count(request[o.RUNNING].threads)
    asked, max_p, method = request[NETWORK_SIZE].network_genes, request[SCANNING].max_p or MAX_P, request[METHOD].method
    # By default the memory decides, and a repeated run must not depend on that.
    if asked is None and (earlier := request.repeats) and "network_genes" not in earlier.options:
        asked = earlier.counts.get("network_genes") if earlier.counts.get("genes") == len(study.genes) else None
    fits_all = data.candidates == "all" or (data.candidates == "auto" and len(study.variants) <= MOST_UNSCREENED)
    demands = limits.Demands(fits_all, _seeks_genes(request), has_gwas=request[o.GWAS].gwas is not None)
    # The search for relatives takes memory itself, and must fit before its answer is known.
    limits.require_peak(study, max_p, limits.network_capacity(study, asked, max_p, method, demands), method, 1, demands)
    demands = replace(demands, related=_kinship_size(data, threads))
    capacity = limits.network_capacity(study, asked, max_p, method, demands)
    return capacity, limits.require_peak(study, max_p, capacity, method, threads, demands)


def _kinship_size(data: "Prepared", threads: int) -> int:
    """What is decided here is kept with the study, and serves every step."""
    from locusnet.model.decide import kinship_size
    from locusnet.runtime import Job

    with Job(threads) as job:
        return kinship_size(data.study, job, **data.adjustments)


def _network_step(work: "Work", data: "Prepared", model: "ln.EqtlModel", capacity: int) -> "ln.Network":
    study, method, options = data.study, work[METHOD].method, work.arguments(o.FACTORS)
    if len(study.genes) > capacity:
        ranked = model.genes["cv_r2"].round(9).sort_index().sort_values(ascending=False, kind="stable")
        study = study.subset(genes=study.genes.index[study.genes.index.isin(ranked.index[:capacity])])
        work.caution(
            f"The network holds the {capacity:,} of {len(ranked):,} genes that genotypes predict best. "
            "Change that with --network-genes, or choose genes with --gene-list."
        )
    if method != "pc" and len(study.variants):
        options |= data.variant_options
    if method not in ("pc", "capc"):
        options["eqtls"] = model
    with work.step("Learning the network"):
        network = work.add(ln.learn_network(study, method, **data.adjustments, **options))
        add_modules(work, network)
    return network
