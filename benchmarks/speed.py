"""Speed beside the fastest peers: from arrays in memory to the result, best of the repeats, interleaved.

Times are CPU seconds on one thread, except those for threads, which are wall time.
"""

import os
import platform
import sys
import time

# A forced OpenBLAS kernel can halve everyone's speed. It has to go before NumPy loads.
if os.environ.pop("OPENBLAS_CORETYPE", None) or os.environ.pop("OPENBLAS_L2_SIZE", None):
    os.execv(sys.executable, [sys.executable, *sys.argv])

import pandas as pd
from threadpoolctl import threadpool_info

import locusnet as ln
import speed_eqtls
import speed_networks
from common import Tables, arguments, show, timed
from speed_breeding import gblup, programme
from speed_cis import cis, linkage, mixed_scan
from speed_eqtls import kinship, lasso, peak, scan
from speed_genes import groups
from speed_gwas import fine_mapping, whole_gwas
from speed_loci import lod_scan
from speed_networks import glasso, pc, search
from speed_posterior import large_posterior, posterior
from speed_traits import traits


def growth(repeats: int) -> Tables:
    yield from speed_eqtls.growth(repeats)
    yield from speed_networks.growth(repeats)


def threads(repeats: int) -> Tables:
    linked, network = ln.simulate.linked_eqtls(genes=500), ln.simulate.propagating_network(2000, 1000, 3000, degree=3)
    calls, expression = linked.study.dosages().to_numpy(), linked.study.expression.to_numpy()
    wide = ln.simulate.propagating_network(500, 5000, 5000, hidden_factors=1).study
    genes_only = ln.simulate.adjusted_network(1000, 5000, 0, degree=3).study
    tasks = {
        "lasso": (lambda k: ln.fit_eqtls(ln.Study(genotypes=calls, expression=expression), threads=k).weights, 1),
        **{name: (task, 1) for name, task in speed_eqtls.long_kernels().items()},
        "PC, 5,000 genes": (lambda k: ln.learn_network(genes_only, "pc", alpha=0.01, threads=k).edges, 3),
        "order search, 1,000 genes": (lambda k: ln.learn_network(network.study, threads=k).edges, 1),
        "order search, 5,000 genes": (lambda k: ln.learn_network(wide, threads=k).edges, 1),
    }
    rows = []
    for name, (task, inner) in tasks.items():
        runs = [
            [timed(task, count, repeats=inner, clock=time.perf_counter) for count in (1, 2)] for _ in range(repeats)
        ]
        one, two = (min(run[k][0] for run in runs) for k in range(2))
        rows.append((name, one, two, one / two, runs[0][0][1].equals(runs[0][1][1])))
    yield "Threads", pd.DataFrame(rows, columns=["workload", "1 thread (s)", "2 threads (s)", "speed-up", "identical"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lasso, groups, glasso, scan, pc, search, growth, peak, threads, traits)}
    parts |= {"kinship": kinship, "posterior": posterior, "large-posterior": large_posterior}
    parts |= {"fine-map": fine_mapping, "gwas": whole_gwas, "loci": lod_scan}
    parts |= {"gblup": gblup, "programme": programme, "cis": cis, "gemma": mixed_scan, "ld": linkage}
    chosen = arguments(__doc__, parts, repeats=3)
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"{platform.machine()}, {os.cpu_count()} cores, SIMD {ln.simd_level()}, BLAS kernel {', '.join(kernels)}")
    for name in chosen.parts:
        show(parts[name](chosen.repeats))
