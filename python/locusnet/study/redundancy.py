"""Variants that repeat others, exactly or through linkage: one of each set is kept, and names the rest."""

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.arguments import require_between
from locusnet.errors import InputError
from locusnet.runtime.memory import require_memory
from locusnet.study.linkage import SERIAL, standardised
from locusnet.study.positions import map_order, require_window
from locusnet.study.study import Study, require_study
from locusnet.study.variants import drop_variants

_PRUNE_BLOCK = 512
_MOST_UNPLACED = 100_000
"""Each variant without a position is compared with all others, so the work grows with the square of their number."""


def group_identical(study: Study) -> Study:
    """Keep one of each group of variants with the same calls. Its `identical_to` names the others.

    Variants on different chromosomes, or more than a cis window apart, are kept apart: each is cis to other genes.
    """
    require_study(study)
    calls = fingerprints(study)
    repeated = np.flatnonzero(np.bincount(calls)[calls] > 1)
    order = repeated[map_order(study.variants.iloc[repeated])]
    table = study.variants.iloc[order][["chr", "position"]].assign(column=order, calls=calls[order])
    keys = ["chr", "calls"]
    table["gap"] = table.groupby(keys, dropna=False)["position"].diff() > study.cis_window
    table["run"] = table.groupby(keys, dropna=False)["gap"].cumsum()
    keeper = np.arange(len(calls))
    keeper[order] = table.groupby([*keys, "run"], dropna=False)["column"].transform("first")
    return _keep_representatives(study, keeper, "identical_to", "identical variants", "with the calls of a kept one")


def prune_ld(study: Study, max_r2: float = 0.8, window: float | None = None) -> Study:
    """In map order, drop each variant whose r2 with a kept one within `window` exceeds `max_r2`.

    `window` defaults to the cis window. Variants without positions are compared with all others of their chromosome,
    and so may number at most 100,000 there. A kept variant's `proxy_for` names those it stands for.
    """
    require_study(study)
    require_between(max_r2, "max_r2", 0, 1)
    reach = study.cis_window if window is None else require_window(window)
    table = study.variants.iloc[(order := map_order(study.variants))]
    if (unplaced := table["position"].isna().groupby(table["chr"], dropna=False).sum().max()) > _MOST_UNPLACED:
        raise InputError(
            f"LD pruning compares at most {_MOST_UNPLACED:,} variants without positions, and there are {unplaced:,}. "
            "Give their positions with variants=."
        )
    keeper = np.arange(len(order))
    for rows in table.groupby("chr", dropna=False).indices.values():
        keeper[order[rows]] = _keepers(study, order[rows], reach, max_r2)
    return _keep_representatives(study, keeper, "proxy_for", "LD pruning", f"with r2 above {max_r2:g} to a kept one")


def _keepers(study: Study, chromosome: Indices, reach: float, max_r2: float) -> Indices:
    """For each of a chromosome's variants, itself or the earlier kept one that it follows most closely."""
    position, keepers = study.variants["position"].to_numpy(), []
    kept: list[tuple[Indices, Floats]] = []
    for columns in np.array_split(chromosome, 1 + len(chromosome) // _PRUNE_BLOCK):
        kept = [block for block in kept if not position[columns[0]] - position[block[0][-1]] > reach]
        held = sum(block[1].nbytes for block in kept)
        require_memory(held, "LD pruning", "Give the variants' positions, or a smaller window")
        values, each = standardised(study.genotypes.read(columns)), np.arange(len(columns))
        keeper, closest = columns.copy(), np.full(len(columns), max_r2)
        for rivals, rival_values in kept:
            r2 = _r2(values, rival_values, position[columns], position[rivals], reach)
            closer = (most := r2[each, (best := r2.argmax(axis=1))]) > closest
            keeper[closer], closest[closer] = rivals[best[closer]], most[closer]
        r2 = _r2(values, values, position[columns], position[columns], reach)
        for row in each:
            if keeper[row] == columns[row]:
                later = row + 1 + np.flatnonzero(r2[row + 1 :, row] > closest[row + 1 :])
                keeper[later], closest[later] = columns[row], r2[later, row]
        if (stays := keeper == columns).any():
            kept.append((columns[stays], values[:, stays]))
        keepers.append(keeper)
    return np.concatenate(keepers)


def _r2(later: Floats, earlier: Floats, later_at: Floats, earlier_at: Floats, reach: float) -> Floats:
    """0 for a pair that is out of reach. Rounded, so that the first of equally close variants is chosen."""
    r2: Floats = np.round((later.T @ earlier) ** 2, 10)
    r2[later_at[:, None] - earlier_at > reach] = 0
    return r2


def fingerprints(study: Study) -> Indices:
    """A number for each variant, equal for those with the same calls."""
    digests = [digest for _, block in study.genotypes.blocks() for digest in column_digests(block)]
    return pd.factorize(np.array(digests, dtype=object))[0]


def column_digests(values: Floats) -> list[bytes]:
    return list(_core.digest_columns(np.asfortranarray(values), SERIAL).view("V16").ravel().tolist())


def _keep_representatives(study: Study, keeper: Indices, column: str, step: str, reason: str) -> Study:
    ids, failed = study.variants.index, keeper != np.arange(len(keeper))
    names = study.variants[column].dropna().str.split(",").to_dict() if column in study.variants else {}
    for name, kept in zip(ids[failed], ids[keeper[failed]], strict=True):
        names.setdefault(kept, []).extend([name, *names.pop(name, [])])
    joined = pd.Series({name: ",".join(sorted(filter(None, others))) for name, others in names.items()}, dtype=object)
    variants = study.variants.assign(**{column: joined.reindex(ids, fill_value="")})
    return drop_variants(study.evolve([], variants=variants), failed, step, reason)
