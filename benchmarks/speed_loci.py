"""A trait's LOD curve and threshold, beside R/qtl."""

import numpy as np
import pandas as pd

import locusnet as ln
import peers
from accuracy_loci import mice
from common import Tables, real_table, row, timed


def lod_scan(repeats: int) -> Tables:
    markers, traits = mice()["variants"].query("chr != 'X'"), real_table("mouse_b6btbr", "traits")
    calls, places = mice()["genotypes"][markers.index], markers.astype(float)

    def ours(trait: str, covariates: list[str]) -> ln.TraitScan:
        study = ln.Study(genotypes=calls, variants=markers, traits=traits, covariate_columns=covariates or None)
        return ln.scan_traits(study, trait, preset="plain", threads=1)

    rows = []
    for trait, covariates in [("log10_insulin_10wk", []), ("log10_insulin_10wk", ["male"]), ("tufted", [])]:
        given = [traits[covariates]] if covariates else []
        theirs = peers.run("r-qtl", "marker_regression", calls, places, traits[trait], *given)[1]
        lod = ours(trait, covariates).curves.set_index("variant")["lod"][markers.index]
        rows.append([trait, ", ".join(covariates), len(lod), lod.max(), np.abs(lod - theirs).max()])
    yield (
        "Marker regression",
        pd.DataFrame(rows, columns=["trait", "given", "markers", "top LOD", "largest difference"]),
    )

    insulin = "log10_insulin_10wk"
    runs = [peers.run("r-qtl", "lod_threshold", calls, places, traits[insulin], traits["male"]) for _ in range(repeats)]
    seconds, scan = timed(ours, insulin, ["male"], repeats=repeats)
    thresholds = f"thresholds {runs[0][1][0]:.2f} and {scan.traits['threshold'].iloc[0]:.2f}"
    timing = row("417 mice, 1,000 permutations", "R/qtl", min(run[0] for run in runs), seconds, thresholds)
    yield "A scan with its threshold", pd.DataFrame([timing])
