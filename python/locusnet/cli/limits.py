"""What a study will cost, and what to do with one that is too large to analyse whole. Decided before the long work."""

from locusnet.errors import InputError
from locusnet.io.genotypes import BLOCK_CELLS
from locusnet.network.size import network_memory
from locusnet.runtime.memory import memory_limit
from locusnet.study import Study

MOST_PRODUCTS = 3e13
"""Samples times variants times genes. Testing more, in every fold, takes hours of a core."""
MOST_NETWORK_GENES = 30_000

_PROGRAM_BYTES, _VARIANT_BYTES, _PAIR_BYTES = 3e8, 500, 300


def candidates_for(study: Study, genes: int, asked: str) -> tuple[str, str]:
    """Which variants to try for each gene and, if that was decided here, why."""
    if asked == "cis" and len(study.genes) and not study.has_positions:
        raise InputError("--candidates cis needs the positions of variants and genes. Give --variants and --genes.")
    if asked != "auto" or len(study.samples) * len(study.variants) * genes <= MOST_PRODUCTS:
        return asked, ""
    size = f"{len(study.variants):,} variants by {genes:,} genes"
    if study.has_positions:
        return "cis", f"With {size}, only cis variants are tried. For all of them, pass --candidates screened."
    raise InputError(
        f"Testing {size} would take hours. Give positions (--variants, --genes) so that only cis variants are tried, "
        "take fewer genes (--top-genes, --gene-list), or insist with --candidates screened."
    )


def memory_cap() -> float:
    """The bytes of --memory, or of the machine. One table may take half."""
    return 2 * memory_limit()


def held_bytes(study: Study, max_p: float) -> float:
    """What stays in memory from step to step: the program, the study without its genotypes, and the results."""
    n, m, p = len(study.samples), len(study.variants), len(study.genes)
    return _PROGRAM_BYTES + _VARIANT_BYTES * m + 24 * n * p + _PAIR_BYTES * (max_p * m + 30) * p


def peak_bytes(study: Study, max_p: float, network_genes: int, method: str, threads: int) -> float:
    """Of the main job. Blocks run side by side only as far as they fit, so threads cannot push it past the cap."""
    n, m, held = len(study.samples), len(study.variants), held_bytes(study, max_p)
    block = 24 * (min(max(2 * BLOCK_CELLS, n * min(len(study.genes), 4000)), n * m) + n * len(study.genes))
    blocks = max(block, min(threads * block, memory_limit()))
    return held + max(blocks, network_memory(n, network_genes, m, method))


def network_capacity(study: Study, asked: int | None, max_p: float, method: str) -> int:
    """How many genes the network may hold."""
    genes, capacity = min(asked or MOST_NETWORK_GENES, len(study.genes)), memory_cap() - held_bytes(study, max_p)

    def fits(count: int) -> bool:
        return network_memory(len(study.samples), count, len(study.variants), method) <= min(capacity, memory_limit())

    while asked is None and genes > 100 and not fits(genes):
        genes = (genes - 1) // 100 * 100
    return genes


def require_peak(study: Study, max_p: float, network_genes: int, method: str, threads: int) -> float:
    """The estimate for the main job, which is refused if even one thread would pass the cap."""
    least = peak_bytes(study, max_p, network_genes, method, 1)
    least = max(least, 2 * network_memory(len(study.samples), network_genes, len(study.variants), method))
    if least > memory_cap():
        raise InputError(
            f"This run needs about {least / 1e9:.2g} GB of memory, and has {memory_cap() / 1e9:.2g}. Raise --memory, "
            "or take fewer genes (--network-genes, --top-genes) or pairs (--max-p)."
        )
    return min(peak_bytes(study, max_p, network_genes, method, threads), memory_cap())
