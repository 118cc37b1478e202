"""Small tables and files for the tests of the readers."""

import numpy as np
import pandas as pd


def table(values, prefix, ids=None):
    n, m = np.shape(values)
    ids = [f"s{i}" for i in range(n)] if ids is None else list(map(str, ids))
    return pd.DataFrame(values, pd.Index(ids, name="id"), [f"{prefix}{j}" for j in range(m)])


def outbred(rng, n, m, inbreeding=0.0, frequency=None):
    p = rng.uniform(0.05, 0.95, m) if frequency is None else np.broadcast_to(frequency, m)
    return np.where(rng.random((n, m)) < inbreeding, 2 * rng.binomial(1, p, (n, m)), rng.binomial(2, p, (n, m))) * 1.0


def gametes(rng, n, chromosomes, markers, recombination=0.1):
    """Of a two-parent cross."""
    switches = rng.random((n, chromosomes, markers)) < np.r_[0.5, [recombination] * (markers - 1)]
    return (switches.cumsum(axis=-1) % 2).reshape(n, -1) * 1.0


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def saved(folder, name, frame, **options):
    frame.to_csv(folder / name, **options)
    return folder / name


def vcf(folder, records, version="4.2", name="a.vcf"):
    """Each record is "CHROM FILTER INFO FORMAT call call ...". The samples are s0, s1..., and the variants v0, v1..."""
    rows = [record.split() for record in records]
    kinds = {"GT": "1,Type=String", "DS": "A,Type=Float", "GP": "G,Type=Float", "AD": "R,Type=Integer"}
    kinds |= dict.fromkeys(("DP", "GQ"), "1,Type=Integer")
    lines = [f"##fileformat=VCFv{version}", '##INFO=<ID=R2,Number=1,Type=Float,Description="">']
    lines += [f'##FORMAT=<ID={key},Number={kind},Description="">' for key, kind in kinds.items()]
    lines += [
        "\t".join(
            ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *(f"s{i}" for i in range(len(rows[0]) - 4))]
        )
    ]
    lines += ["\t".join([row[0], str(k + 1), f"v{k}", "A", "C", ".", *row[1:]]) for k, row in enumerate(rows)]
    return written(folder, name, "\n".join(lines) + "\n")


def decisions(study):
    return " | ".join(step.sentence for step in study.log if step.decision)
