"""LD groups. Linked variants split an eQTL's probability between them, and their group has the whole of it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.eqtl.cis import describe_pairs
from locusnet.model.prepared import Data
from locusnet.model.windows import cis_windows
from locusnet.posterior.chains import Pooled
from locusnet.posterior.tables import by_fdr

_LEAST_PIP, _KEPT_MASS, _MOST_CANDIDATES = 0.1, 0.99, 1000


def group_table(data: Data, chains: list[_core.Chain], shared: bool, least_r2: float, fdr: float) -> pd.DataFrame:
    """A group's pip is the share of draws that held any of its members. With shared variants it has no gene."""
    study, variants, owners = data.null.study, data.variants, 1 if shared else data.genes.width
    pooled = Pooled.of(chains, _core.Chain.variant_tally if shared else _core.Chain.effect_tally)
    column, owner = np.divmod(pooled.items, owners)
    presence, pip = _presence(chains, pooled.items), pooled.pip
    looks = -(-chains[0].draws // chains[0].presence_stride)
    names = study.variants.index.to_numpy()[variants.indices]
    starts, copies = variants.columns.searchsorted(np.arange(variants.width)), variants.copies

    rows = []
    order = np.lexsort((-pip, owner))
    for own in np.split(order, np.flatnonzero(np.diff(owner[order])) + 1) if len(order) else ():
        own = own[:_MOST_CANDIDATES]
        for indices in _groups(variants.values[:, column[own]], pip[own], least_r2):
            group = own[indices]
            shares = np.unpackbits(np.bitwise_or.reduce(presence[group]), axis=1).sum(axis=1) / looks
            # Only some draws of a long run are kept, while the members' own probabilities come from all.
            whole = np.clip(shares.mean(), pip[group[0]], pip[group].sum())
            members = np.concatenate([starts[k] + np.arange(copies[k]) for k in column[group]])
            lead = variants.indices[members[(copies[column[group[0]]] - 1) // 2]]
            gene = data.genes.indices[owner[group[0]]]
            rows.append((gene, lead, whole, len(members), np.ptp(shares), ",".join(names[members])))

    kinds = {"gene": np.intp, "variant": np.intp, "pip": float, "size": int, "pip_range": float, "members": str}
    table = pd.DataFrame(rows, columns=list(kinds)).astype(kinds).query(f"pip >= {_LEAST_PIP}")
    table.insert(3, "selected", by_fdr(table["pip"].to_numpy(), fdr))
    table = describe_pairs(study, cis_windows(study, None), table.sort_values("pip", ascending=False, kind="stable"))
    columns = ["gene", "variant", "pip", "selected", "size", "pip_range", "cis", "chr", "position", "members"]
    return table[[name for name in columns if not (shared and name in ("gene", "cis"))]]


def _presence(chains: list[_core.Chain], items: Indices) -> NDArray[np.uint8]:
    """Items by chains by bytes, with a bit for each kept draw."""
    kept = [chain.presence() for chain in chains]
    words = np.zeros((len(items), len(chains), kept[0][1].shape[1]), dtype=np.uint64)
    for k, (own, bits) in enumerate(kept):
        words[items.searchsorted(own), k] = bits
    return words.view(np.uint8)


def _groups(calls: Floats, pip: Floats, least_r2: float) -> Iterator[Indices]:
    """The most probable variant leads those linked to it, and so on among the rest. They come sorted by `pip`."""
    calls = calls - calls.mean(axis=0)
    calls /= np.linalg.norm(calls, axis=0)
    linked, free = (calls.T @ calls) ** 2 >= least_r2 - 1e-9, np.ones(len(pip), dtype=bool)
    for lead in np.flatnonzero(linked @ pip >= _LEAST_PIP):
        if free[lead]:
            members = np.flatnonzero(linked[lead] & free)
            members = np.append(lead, members[members != lead])
            free[members] = False
            mass = np.cumsum(pip[members])
            if mass[-1] >= _LEAST_PIP:
                yield members[: np.searchsorted(mass, _KEPT_MASS * mass[-1]) + 1]
