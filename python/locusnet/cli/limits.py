"""What a study will cost, and what to do with one that is too large to analyse whole. Decided before the long work."""

import math
from dataclasses import dataclass

from locusnet import _core
from locusnet.errors import InputError
from locusnet.io.genotypes import BLOCK_CELLS
from locusnet.model.markers import most_markers
from locusnet.network.size import network_memory
from locusnet.runtime.memory import memory_limit
from locusnet.study import Study

MOST_PRODUCTS = 3e13
"""Samples times variants times genes. Testing more, in every fold, takes hours of a core."""
MOST_NETWORK_GENES = 30_000

_PROGRAM_BYTES, _VARIANT_BYTES, _PAIR_BYTES, _DRAW_BYTES = 3e8, 500, 300, 30_000


def candidates_for(study: Study, genes: int, asked: str) -> tuple[str, str]:
    """Which variants to try for each gene and, if that was decided here, why."""
    if asked != "auto" or len(study.samples) * len(study.variants) * genes <= MOST_PRODUCTS:
        return asked, ""
    size = f"{len(study.variants):,} variants by {genes:,} genes"
    if study.has_positions:
        return "cis", f"With {size}, only cis variants are tested. To test all variants, pass --candidates screened."
    raise InputError(
        f"Testing {size} would take hours. Give positions (--variants, --genes) so that only cis variants are tested, "
        "take fewer genes (--top-genes, --gene-list), or test them all with --candidates screened."
    )


def memory_cap() -> float:
    """The bytes of --memory, or of the machine. One table may take half."""
    return 2 * memory_limit()


def held_bytes(study: Study, max_p: float) -> float:
    """What stays in memory from step to step: the program, the study without its genotypes, and the results."""
    n, m, p = len(study.samples), len(study.variants), len(study.genes)
    return _PROGRAM_BYTES + _VARIANT_BYTES * m + 40 * n * p + _PAIR_BYTES * (max_p * m + 30) * p


@dataclass(frozen=True)
class Demands:
    """What the steps of the main job will hold beside the network. The defaults are those of the least demanding."""

    fits_all_variants: bool = False
    selects_genes: bool = False
    related: int = 0
    """The size of the kinship that is decomposed."""
    has_gwas: bool = False


def peak_bytes(study: Study, max_p: float, network_genes: int, method: str, threads: int, demands: Demands) -> float:
    """Of the main job. Blocks run side by side only as far as they fit, so threads cannot push it past the cap.

    The bytes for each cell were fitted to the measured peaks of each step.
    """
    n, m, held = len(study.samples), len(study.variants), held_bytes(study, max_p)
    held += _VARIANT_BYTES * m if demands.has_gwas else 0  # For the LD panel and the GWAS.
    markers = min(m, most_markers(n))
    block = 24 * (min(max(2 * BLOCK_CELLS, n * min(len(study.genes), 4000)), n * m) + n * len(study.genes))
    steps = [max(block, min(threads * block, memory_limit())), 24 * n * markers]
    steps.append((48 if demands.related else 32) * n * m if demands.fits_all_variants else 0)
    steps.append(32 * n * min(m, _core.most_spaced_variants) if demands.selects_genes else 0)
    steps.append(_DRAW_BYTES * len(study.genes) if demands.has_gwas else 0)
    steps.append(network_memory(n, network_genes, m, method))
    held += (threads > 1) * 24 * n * len(study.genes)  # Threads each fit a penalty of their own.
    peak = held + 16 * n * markers + max(steps) + 90 * demands.related**2
    # Decompositions for the chromosomes are kept while they take under a sixteenth of the cap.
    return peak + min(200 * n * demands.related, max(peak / 15, memory_cap() / 16))


def network_capacity(study: Study, asked: int | None, max_p: float, method: str, demands: Demands | None = None) -> int:
    """How many genes the network may hold."""
    genes = min(asked or MOST_NETWORK_GENES, len(study.genes))
    least = peak_bytes(study, max_p, 0, method, 1, demands := demands or Demands())

    def fits(count: int) -> bool:
        is_table_small = network_memory(len(study.samples), count, len(study.variants), method) <= memory_limit()
        return is_table_small and peak_bytes(study, max_p, count, method, 1, demands) <= max(memory_cap(), least)

    while asked is None and genes > 100 and not fits(genes):
        genes = (genes - 1) // 100 * 100
    return genes


def require_peak(
    study: Study, max_p: float, network_genes: int, method: str, threads: int, demands: Demands | None = None
) -> float:
    """The estimate for the main job, which is refused if even one thread, or any one table, would pass the cap."""
    n, m, demands = len(study.samples), len(study.variants), demands or Demands()
    tables = [network_memory(n, network_genes, m, method), 40 * demands.related**2]
    tables.append(32 * n * m if demands.fits_all_variants else 0)
    least = max(peak_bytes(study, max_p, network_genes, method, 1, demands), 2 * max(tables))
    if least > memory_cap():
        raise InputError(
            f"This run needs more than its {memory_cap() / 1e9:.3g} GB of memory. It would fit in --memory "
            f"{math.ceil(1.01 * least / 1e8) / 10:g}. Or take fewer variants (--candidates cis, --max-r2), genes "
            "(--network-genes, --top-genes) or pairs (--max-p)."
        )
    return min(peak_bytes(study, max_p, network_genes, method, threads, demands), memory_cap())
