"""The default network against experiments in yeast, between halves of real studies, and beyond the linear model."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import lasso_path
from sklearn.metrics import average_precision_score

import locusnet as ln
from accuracy_joint import mouse_study
from common import DATA, Tables, real_table
from locusnet.statistics import normal_scores

_FILES = {"genotypes": "genotypes", "expression": "expression", "variants": "markers", "genes": "genes"}
_TOP, _NEAR_BP = 200, 20_000


def _standardised(table: pd.DataFrame) -> np.ndarray:
    return np.asarray(((table - table.mean()) / table.std(ddof=0)).fillna(0))


def _lasso(study: ln.Study, penalty: float = 0.1) -> np.ndarray:
    """Sources by targets: each gene's absolute coefficients on the others, plus those on the markers within them."""
    genes, p = _standardised(normal_scores(study.expression)), len(study.genes)
    x = np.asfortranarray(np.hstack([genes, _standardised(study.dosages())]) if len(study.variants) == p else genes)
    scores = np.zeros((p, p))
    for gene in range(p):
        close = np.abs(x.T @ genes[:, gene]) / len(x) > penalty
        close[gene] = False
        if len(others := np.flatnonzero(close)):
            coef = lasso_path(x[:, others], genes[:, gene], alphas=[penalty], tol=1e-3)[1][:, 0]
            np.add.at(scores[:, gene], others % p, np.abs(coef))
    return scores


def _matrix(study: ln.Study, rows: pd.DataFrame, values: object) -> np.ndarray:
    matrix = np.zeros((len(study.genes),) * 2)
    matrix[study.genes.index.get_indexer(rows["source"]), study.genes.index.get_indexer(rows["target"])] = values
    return matrix


def yeast(_: int) -> Tables:
    if not DATA.is_dir():
        return
    arrows, ranked, pairs = [], {}, {}
    for name in ("yeast_brem", "yeast_smith"):
        study = ln.read_study(**{part: DATA / name / f"{file}.csv.gz" for part, file in _FILES.items()})
        genes = study.genes
        orfs = genes["orf"] if "orf" in genes else genes.index.to_series()
        by_orf = pd.Series(orfs.index, orfs.to_numpy()).loc[lambda own: own.index.notna() & ~own.index.duplicated()]
        middle, chromosome = genes[["start", "end"]].mean(axis=1).to_numpy(), pd.factorize(genes["chr"])[0]
        scored = (chromosome[:, None] != chromosome) | (np.abs(middle[:, None] - middle) > _NEAR_BP)
        scored &= np.outer(orfs.notna(), orfs.notna())
        network, search = ln.learn_network(study), ln.learn_network(study, probabilities=False)
        bound = real_table("yeast_regulation", "bound_and_responding").reset_index()[["source", "target"]]
        truth = (_matrix(study, bound.apply(lambda end, to=by_orf: end.map(to)).dropna(), 1) > 0) & scored

        for label, found in (("default", network), ("probabilities=False", search)):
            drawn = _matrix(study, found.edges[found.edges["directed"]], 1) > 0
            counts = int((drawn & truth).sum()), int((drawn.T & truth).sum())
            arrows.append((name, label, len(found.edges), int(drawn.sum()), *counts))
            ends = (orfs[found.edges[end]] for end in ("source", "target"))
            pairs[name, label] = found.edges.set_axis(list(map(frozenset, zip(*ends, strict=True))))
        pairs[name] = set(orfs.dropna())

        sources = np.flatnonzero(truth.any(axis=1))
        targets = np.zeros(truth.shape)
        targets[sources] = [
            network.targets(gene)["score"].reindex(genes.index).fillna(0) for gene in genes.index[sources]
        ]
        likely = _matrix(study, network.probabilities, network.probabilities["probability"])
        correlation = np.abs(np.corrcoef(normal_scores(study.expression), rowvar=False))
        methods = {"targets": targets, "probabilities": likely, "probabilities, reversed": likely.T}
        for label, scores in (methods | {"absolute correlation": correlation, "lasso": _lasso(study, 0.3)}).items():
            top = np.argsort(-np.where(scored, scores, -1)[sources].ravel(), kind="stable")[:_TOP]
            ranked.setdefault(label, {})[name] = int(truth[sources].ravel()[top].sum())
    columns = ["data", "network", "edges", "arrows", "from the regulator", "into it"]
    yield "Arrows on pairs that binding experiments confirm", pd.DataFrame(arrows, columns=columns)
    yield f"Confirmed pairs among the top {_TOP}", pd.DataFrame(ranked).T.rename_axis("ranking")

    rows, shared = [], pairs["yeast_brem"] & pairs["yeast_smith"]
    for label in ("default", "probabilities=False"):
        edges = pairs["yeast_brem", label].loc[lambda own: [pair <= shared for pair in own.index]]
        returns = edges.index.isin(pairs["yeast_smith", label].index)
        sure = edges.reindex(columns=["probability"])["probability"].to_numpy() > 0.9
        rows.append((label, len(edges), returns.mean(), sure.sum(), returns[sure].mean() if sure.any() else np.nan))
    yield "Edges of Brem in Smith", pd.DataFrame(rows, columns=["network", "edges", "return", "above 0.9", "of those"])


def _halves(study: ln.Study, splits: int) -> Iterator[pd.DataFrame]:
    for seed in range(splits):
        first = np.random.default_rng(seed).permutation(len(study.samples)) % 2 == 0
        both = [ln.learn_network(study.subset(samples=study.samples[half])).edges for half in (first, ~first)]
        pairs = [pd.Index(map(frozenset, zip(own["source"], own["target"], strict=True))) for own in both]
        for edges, own, other in zip(both, pairs, pairs[::-1], strict=True):
            yield edges.assign(returns=own.isin(other))


def _into_noisy(study: ln.Study, seed: int, share: float, **options: bool) -> tuple[int, int]:
    """Of the arrows between a gene with added noise and one without: those into it, and those out of it."""
    rng, genes = np.random.default_rng(seed), study.expression
    noisy = genes.columns[rng.permutation(genes.shape[1]) % 2 == 0]
    genes = genes + rng.normal(size=genes.shape) * (np.sqrt(share) * genes.std() * genes.columns.isin(noisy)).to_numpy()
    edges = ln.learn_network(study.evolve([], expression=genes, all_expression=genes), **options).edges.query(
        "directed"
    )
    source, target = (edges[end].isin(noisy) for end in ("source", "target"))
    return int((target & ~source).sum()), int((source & ~target).sum())


def replication(replicates: int) -> Tables:
    studies = {"propagating_network": ln.simulate.propagating_network(500).study}
    if DATA.is_dir():
        human = ln.read_study(
            **{part: DATA / "human_geuvadis_eur" / f"{part}.csv.gz" for part in ("genotypes", "expression")}
        )
        real, rows = {"mouse_b6btbr": mouse_study(), "human_geuvadis_eur": human}, {}
        for name, study in real.items():
            edges = pd.concat(_halves(study, splits := max(replicates // 2, 1)))
            levels = edges.groupby(pd.cut(edges["probability"], [0, 0.5, 0.9, 1]), observed=False)["returns"]
            counts = {"edges": len(edges), "arrows": edges["directed"].sum(), "above 0.9": levels.size().iloc[-1]}
            rows[name] = {key: count / 2 / splits for key, count in counts.items()} | levels.mean().rename(
                str
            ).to_dict()
        yield (
            "The share of edges that return in the other half, by probability",
            pd.DataFrame(rows).T.rename_axis("data"),
        )
        studies |= real
    rows = []
    for name, study in studies.items():
        for label, options in (("default", {}), ("probabilities=False", {"probabilities": False})):
            counts = [_into_noisy(study, seed, 0.25, **options) for seed in range(max(replicates // 5, 1))]
            rows.append((name, label, *np.sum(counts, axis=0)))
    columns = ["data", "network", "into a noisy gene", "out of one"]
    yield "Arrows, with a fifth of half the genes' variance added as noise", pd.DataFrame(rows, columns=columns)


def _scores(study: ln.Study, edges: pd.DataFrame) -> dict[str, float]:
    off, truth = ~np.eye(len(study.genes), dtype=bool), _matrix(study, edges, 1) > 0
    times = [time.process_time()]
    for probabilities in (False, False, True):  # The first also makes the decisions that a study keeps.
        network = ln.learn_network(study, probabilities=probabilities, threads=1)
        times.append(time.process_time())
    likely = _matrix(study, network.probabilities, network.probabilities["probability"])
    methods = {
        "AUPR": likely,
        "reversed": likely.T,
        "lasso": _lasso(study),
        "correlation": np.abs(study.expression.corr()),
    }
    row = {name: average_precision_score(truth[off], np.asarray(scores)[off]) for name, scores in methods.items()}
    graph = ln.metrics.score_graph(network, edges)
    row |= {"true above 0.9": truth[likely > 0.9].mean(), "false edges": graph.false_share}
    return row | {"arrows right": graph.arrow_precision, "probabilities (s)": np.diff(times, 2)[-1]}


def crosses(replicates: int) -> Tables:
    rows = {}
    if (folder := DATA / "nonlinear_cross").is_dir():
        places, edges = (
            {"variants": folder / "markers.csv.gz", "genes": folder / "genes.csv.gz"},
            real_table(folder.name, "edges"),
        )
        files = [{part: folder / f"{part}_{k}.csv.gz" for part in ("genotypes", "expression")} for k in range(1, 6)]
        rows[folder.name] = [_scores(ln.read_study(**own, **places), edges.loc[k + 1]) for k, own in enumerate(files)]
    for label, options in {
        "150 lines, 100 genes": {"samples": 150, "genes": 100},
        "100 lines": {"samples": 100},
        "600 lines, 600 genes": {"samples": 600, "genes": 600},
        "1.2 arrows a gene": {"arrows": 1.2},
        "4 arrows a gene": {"arrows": 4},
        "error 0.03": {"error": 0.03},
        "error 0.2": {"error": 0.2},
        "three quarters cis": {"cis_share": 0.75},
    }.items():
        truths = (ln.simulate.nonlinear_cross(**options, seed=seed) for seed in range(max(replicates // 7, 1)))
        rows[label] = [_scores(truth.study, truth.edges) for truth in truths]
    yield (
        "Non-linear crosses",
        pd.DataFrame({label: pd.DataFrame(own).mean() for label, own in rows.items()}).T.rename_axis("design"),
    )


def _noisy_regulators(seed: int, error: float, samples: int = 360) -> tuple[ln.Study, pd.DataFrame]:
    """25 regulators with an eQTL, each with two targets at r = 0.8."""
    rng = np.random.default_rng(seed)
    calls = pd.DataFrame(rng.binomial(2, 0.3, (samples, 100)))

    def mixed(signal: np.ndarray, share: float) -> np.ndarray:
        return np.sqrt(share) * signal + np.sqrt(1 - share) * rng.normal(size=signal.shape)

    true = mixed(_standardised(calls)[:, :25], 0.25)
    study = ln.Study(genotypes=calls, expression=np.hstack([mixed(true, 1 - error), mixed(np.tile(true, 2), 0.64)]))
    return study, pd.DataFrame({"source": np.tile(study.genes.index[:25], 2), "target": study.genes.index[25:]})


def errors(replicates: int) -> Tables:
    rows = []
    for error in (0, 0.1, 0.2, 0.4):
        for label, options in (("default", {}), ("probabilities=False", {"probabilities": False})):
            for seed in range(replicates):
                study, edges = _noisy_regulators(seed, error)
                score = ln.metrics.score_graph(network := ln.learn_network(study, **options), edges)
                right = 50 * score.arrow_recall
                rows.append(
                    (error, label, score.false_share, score.tpr, right, network.edges["directed"].sum() - right)
                )
    table = pd.DataFrame(rows, columns=["error", "network", "false edges", "TPR", "right arrows", "wrong arrows"])
    yield "A regulator measured with error", table.groupby(["error", "network"]).mean()


PARTS = {"yeast": yeast, "replication": replication, "crosses": crosses, "errors": errors}
