from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from locusnet import _core
from locusnet.errors import DataWarning, InputError
from locusnet.metrics import score_graph
from locusnet.simulate import adjusted_network, demo_study, gaussian_network, propagating_network
from reference import graphs


@cache
def means(design, replicates=3, **options):
    rows = []
    for seed in range(replicates):
        truth = design(seed=seed)
        network = ln.learn_network(truth.study, threads=1, **options)
        found = {"factors": network.hidden_factors, "true_model": network.model == truth.model}
        rows.append(vars(score_graph(network, truth.equivalence_class())) | found)
    return pd.DataFrame(rows).mean()


def with_expression(truth, expression):
    return ln.Study(genotypes=truth.study.dosages(), expression=expression)


def eqtl_pairs(result):
    return set(zip(result.eqtls["gene"], result.eqtls["variant"], strict=True))


def kernel_score(study):
    genes, variants = (
        np.asfortranarray((table - table.mean()) / table.std(ddof=0), dtype=float)
        for table in (study.expression, study.dosages())
    )
    plain = {"factors": 0, "covariates": 0, "cis": [], "cis_only": False, "cis_pairs": 0, "trans_pairs": 0, "seed": 0}
    plain |= {"max_stored": 100, "nearest": [], "hotspots": False, "probabilities": False}
    nothing, model = _core.Constraints([], [], []), _core.JointModel.propagating
    found = _core.joint_network(variants, genes, model=model, constraints=nothing, run=_core.Run(1, None), **plain)
    return found.propagating_score


@pytest.mark.parametrize(("genes", "variants", "degree"), [(4, 0, 2), (6, 0, 3), (5, 2, 2)])
def test_against_exhaustive_search(genes, variants, degree):
    exact = 0
    for seed in range(10):
        study = propagating_network(200, genes, variants, degree=degree, seed=seed).study
        least, dag = graphs.best_dag(study.expression, study.dosages())
        # Arrows get cheaper as they multiply, so the search can stop one borderline arrow short of the best graph.
        gap = kernel_score(study) - least
        assert -1e-6 < gap < np.log(200)
        if gap < 1e-6:
            exact += 1
            roots = [arrow for arrow in dag if arrow[0] in study.variants.index]
            expected = graphs.shared_marks(graphs.equivalent_dags([a for a in dag if a not in roots], roots))
            options = {"hidden_factors": 0, "correlation": "pearson", "probabilities": False}
            assert graphs.marks(ln.learn_network(study, "propagating" if variants else "auto", **options)) == expected
    assert exact >= 6


@pytest.mark.parametrize(("design", "ratio"), [(propagating_network, 0.25), (adjusted_network, 0.65)])
def test_picks_the_true_model_and_beats_capc(design, ratio):
    ours, capc = means(design), means(design, method="capc", alpha=0.01)
    assert ours["true_model"] == 1
    assert ours["shd"] <= ratio * capc["shd"]
    assert ours["arrow_precision"] >= 0.9 or design is adjusted_network


def test_on_real_linked_genotypes(real_data):
    calls = ln.read_study(genotypes=real_data / "mouse_b6btbr" / "genotypes.csv.gz").dosages().iloc[:, ::4]
    design = partial(propagating_network, genotypes=calls)
    ours, capc = means(design, 2), means(design, 2, method="capc", alpha=0.01)
    assert ours["shd"] <= 0.25 * capc["shd"]
    assert ours["arrow_precision"] >= 0.9


def test_a_named_model_is_fitted_alone():
    study = propagating_network(genes=30, variants=50).study
    adjusted = ln.learn_network(study, "adjusted")
    assert adjusted.model == "adjusted"
    assert "eQTL" not in set(adjusted.edges["reason"])
    assert "eQTL" in set(ln.learn_network(study, "propagating").edges["reason"])


@pytest.mark.parametrize("count", [2, 3])
def test_finds_and_removes_hidden_factors(count):
    design = partial(propagating_network, hidden_factors=count)
    removed = means(design)
    assert removed["factors"] == count
    assert removed["false_share"] <= 0.15
    assert removed["tpr"] >= 0.85
    assert means(design, 1, hidden_factors=0, probabilities=False)["false_share"] > 0.4


@pytest.mark.parametrize("method", ["capc", "pc"])
def test_pc_removes_hidden_factors_unless_alpha_is_given(method):
    design = partial(propagating_network, 250, 60, 60, hidden_factors=2)
    default, published = means(design, 1, method=method), means(design, 1, method=method, alpha=0.01)
    assert (default["factors"], published["factors"]) == (2, 0)
    assert default["false_share"] < 0.1 < published["false_share"]


@pytest.mark.parametrize("design", [{}, {"hubs": 3}, {"hotspot_share": 0.5}], ids=str)
def test_removal_costs_nothing_where_there_are_no_factors(design):
    design = partial(propagating_network, **design) if design else propagating_network
    assert means(design)["shd"] <= 1.15 * means(design, hidden_factors=0)["shd"] + 1


@pytest.mark.parametrize("name", ["ecoli70", "arth150"])
def test_removal_costs_nothing_on_known_networks(real_data, name):
    nodes, arcs = (pd.read_csv(real_data / "gaussian_networks" / f"{name}.{part}.csv") for part in ("nodes", "arcs"))
    edges = arcs.rename(columns={"from": "source", "to": "target", "coefficient": "weight"})
    design = partial(gaussian_network, edges, nodes.set_index("node")["variance"])
    default = means(design)
    assert default["shd"] <= 1.15 * means(design, hidden_factors=0)["shd"] + 1
    assert default["false_share"] < 0.15 < default["tpr"]


def test_a_set_number_of_factors():
    study = propagating_network(genes=45, variants=50, hidden_factors=2).study
    for count in (0, 1, 4):
        assert ln.learn_network(study, hidden_factors=count).factors.shape == (250, count)
    with pytest.raises(InputError, match="45 genes and 250 samples allow 15"):
        ln.learn_network(study, hidden_factors=16)


def test_factors_are_labelled_by_sample():
    rng = np.random.default_rng(0)
    batch = pd.Series(rng.normal(size=150), [f"s{k}" for k in rng.permutation(150)])
    expression = pd.DataFrame(rng.normal(size=(150, 60)) + np.outer(batch, rng.normal(size=60)), batch.index)
    factors = ln.learn_network(ln.Study(expression=expression)).factors
    assert list(factors.index) == list(batch.index)
    assert abs(factors["factor1"].corr(batch)) > 0.95


@pytest.mark.parametrize("variants", [100, 4050])
def test_factors_come_from_all_genes_and_spare_a_hotspot(variants):
    truth = propagating_network(700, 60, variants, degree=0, eqtl_share=0, hidden_factors=2, hotspot_share=1)
    chosen = truth.study.subset(genes=truth.study.genes.index[:5])
    network = ln.learn_network(chosen)
    assert network.hidden_factors == 2
    assert len(eqtl_pairs(network) & eqtl_pairs(truth)) >= 4
    assert len(network.edges) <= 1 < len(ln.learn_network(chosen, hidden_factors=0).edges)


def test_removing_factors_fakes_no_edges_where_samples_far_outnumber_genes():
    study = propagating_network(2000, 60, 0, degree=0, hidden_factors=3).study
    networks = [ln.learn_network(study, "pc"), ln.learn_network(study.subset(genes=study.genes.index[:30]))]
    networks += ln.compare_networks(study, np.arange(2000) % 2).networks.values()
    assert max(len(network.edges) for network in networks) <= 1


def test_a_hotspot_and_a_hub_survive_the_removal_of_factors():
    truth = propagating_network(400, hidden_factors=2, hotspot_share=0.5, hubs=1)
    network = ln.learn_network(truth.study)
    hotspot, hub = truth.eqtls["variant"].mode()[0], truth.edges["source"].mode()[0]
    assert network.hidden_factors == 2
    assert (network.eqtls["variant"] == hotspot).sum() >= 40
    assert network.genes["children"][hub] + network.genes["undirected"][hub] >= 26
    assert network.genes["parents"][hub] <= 2


@pytest.mark.parametrize("hotspot_share", [0, 1])
@pytest.mark.parametrize("tails", ["normal", "heavy"])
def test_100_independent_genes(hotspot_share, tails):
    counts = []
    for seed in range(4):
        truth = propagating_network(200, degree=0, hotspot_share=hotspot_share, seed=seed)
        noise = np.random.default_rng(seed).standard_t(2, (200, 100)) * (tails == "heavy")
        counts.append(len(ln.learn_network(with_expression(truth, truth.study.expression + noise)).edges))
    assert np.mean(counts) <= 1.5


@pytest.mark.parametrize("method", ["auto", "pc"])
@pytest.mark.parametrize("samples", [100, 400])
def test_genes_that_few_samples_express_make_no_flood_of_edges(method, samples):
    rng = np.random.default_rng(0)
    expression = rng.exponential(size=(samples, 100)) * (rng.random((samples, 100)) < np.geomspace(0.01, 0.5, 100))
    with pytest.warns(DataWarning, match="nearly constant"):
        network = ln.learn_network(ln.Study(expression=expression), method)
    assert len(network.edges) <= 2
    assert (network.genes["status"][-15:] == "ok").all()


def test_one_outlying_sample_makes_no_edge():
    expression = np.random.default_rng(0).normal(size=(200, 20))
    expression[7, :2] = 30
    study = ln.Study(expression=expression)
    assert ln.learn_network(study).edges.empty
    assert graphs.skeleton(ln.learn_network(study, correlation="pearson")) == {frozenset(("gene0", "gene1"))}


def test_cis_windows():
    truth = demo_study()
    everywhere, near = (ln.learn_network(truth.study, candidates=choice) for choice in ("all", "cis"))
    assert near.eqtls["cis"].all()
    for network in (everywhere, near):
        assert len(eqtl_pairs(network) & eqtl_pairs(truth)) >= 44
        assert score_graph(network, truth.equivalence_class()).shd <= 6
    with pytest.raises(InputError, match="no variant lies within 0 bp"):
        ln.learn_network(truth.study, candidates="cis", window=0)
    with pytest.raises(InputError, match="needs positions"):
        ln.learn_network(propagating_network(50, 5, 5).study, candidates="cis")


def test_of_identical_variants_the_nearby_one_is_named():
    rng = np.random.default_rng(0)
    call = rng.integers(0, 3, 200)
    study = ln.Study(
        genotypes=pd.DataFrame({"far": call, "near": call}),
        expression=pd.DataFrame({"gene": call + rng.normal(size=200)}),
        variants=pd.DataFrame({"chr": ["1", "2"], "position": [5000, 5000]}, ["far", "near"]),
        genes=pd.DataFrame({"chr": ["2"], "start": [4000], "end": [4500]}, ["gene"]),
    )
    assert list(ln.learn_network(study).eqtls["variant"]) == ["near"]


def test_more_variants_than_the_pool_holds():
    truth = propagating_network(300, 20, 4500)
    network = ln.learn_network(truth.study)
    assert any("of 4,500 variants" in note for note in network.notes)
    assert score_graph(network, truth.equivalence_class()).shd <= 4
    assert len(eqtl_pairs(network) & eqtl_pairs(truth)) >= 10
    assert len(eqtl_pairs(network) - eqtl_pairs(truth)) <= 1


def test_without_genotypes():
    truth = propagating_network(1000, 30, 0)
    network = ln.learn_network(truth.study)
    assert (network.model, len(network.eqtls)) == (None, 0)
    assert score_graph(network, truth.equivalence_class()).shd <= 3
    for method in ("propagating", "adjusted", "capc"):
        with pytest.raises(InputError, match="no genotypes"):
            ln.learn_network(truth.study, method)


def test_many_more_genes_than_samples():
    found = means(partial(propagating_network, 50, 600, 100), 1)
    assert found["true_positives"] > 100
    assert found["false_share"] < 0.15


@pytest.mark.parametrize("method", ["auto", "capc", "pc"])
@pytest.mark.parametrize("samples", [10, 15, 30])
def test_few_samples_give_few_false_edges(method, samples):
    found = means(partial(propagating_network, samples, 100, 50), method=method)
    assert found["false_positives"] <= 1.5 + 0.2 * found["true_positives"]


@pytest.mark.parametrize("method", ["auto", "adjusted", "capc", "pc"])
def test_a_gene_that_others_or_a_variant_determine(method):
    truth = propagating_network(250, 30, 50)
    x, call = truth.study.expression, truth.study.dosages()["snp01"]
    plain = ln.learn_network(truth.study, method)
    total = ln.learn_network(with_expression(truth, x.assign(z=x["gene01"] + x["gene02"] - x["gene03"])), method)
    assert score_graph(total, plain).false_positives <= 8
    assert np.isfinite(total.edges[["weight", "se"]]).all(axis=None)
    if method == "auto":
        assert any("exactly" in note for note in total.notes)

    copy = ln.learn_network(with_expression(truth, x.assign(z=3 * call)), method)
    assert score_graph(copy, plain).false_positives <= 2
    if method != "pc":
        assert copy.eqtls.query("gene == 'z'")[["variant", "effect"]].to_numpy().tolist() == [
            ["snp01", pytest.approx(3)]
        ]


def test_genes_with_the_same_missing_values_gain_few_false_edges():
    scores = []
    for seed in range(3):
        truth = propagating_network(400, seed=seed)
        expression = truth.study.expression.copy()
        expression.iloc[:160, :30] = np.nan
        scores.append(vars(score_graph(ln.learn_network(with_expression(truth, expression)), truth.edges)))
    found = pd.DataFrame(scores).mean()
    assert found["false_share"] < 0.08
    assert found["tpr"] > 0.9


def test_weights_of_genes_with_missing_values_are_those_of_the_complete_samples_given_the_covariates():
    rng = np.random.default_rng(0)
    covariates, genes = rng.normal(size=(90, 25)), rng.normal(size=(90, 2))
    genes[:, 1] += 3 * genes[:, 0]
    genes += covariates @ rng.normal(size=(25, 2))
    genes[:13, 0] = genes[13:26, 1] = np.nan
    study = ln.Study(expression=genes, covariates=covariates)
    network = ln.learn_network(study, required=[tuple(study.genes.index)])
    seen = ~np.isnan(genes).any(axis=1)
    x = np.column_stack([genes[:, 0], covariates, np.ones(90)])[seen]
    coef, square = np.linalg.lstsq(x, genes[seen, 1], rcond=None)[:2]
    se = np.sqrt(np.linalg.inv(x.T @ x)[0, 0] * square[0] / (len(x) - x.shape[1]))
    assert network.edges[["weight", "se"]].iloc[0].tolist() == pytest.approx([coef[0], se])
    assert network.total_effects(study.genes.index[0])["effect"].iloc[0] == pytest.approx(coef[0])


def test_an_empty_network_says_what_an_edge_would_need():
    noise = np.random.default_rng(0).normal(size=(60, 30))
    uncorrelated = np.linalg.qr(noise - noise.mean(axis=0))[0]
    network = ln.learn_network(ln.Study(expression=uncorrelated))
    assert len(network.edges) == 0
    (note,) = (note for note in network.notes if "No edge was found" in note)
    assert "at least 0.49" in note  # 1 - r^2 = (59 * 435^2)^(-1 / 59)


@pytest.mark.parametrize("strength", [2, 4])
def test_a_very_strong_factor_is_found(strength):
    for seed in range(3):
        truth, rng = propagating_network(200, 150, 0, seed=seed), np.random.default_rng(seed)
        genes = truth.study.expression + strength * rng.normal(size=(200, 1)) * rng.uniform(0.5, 1.5, 150)
        network = ln.learn_network(ln.Study(expression=genes), probabilities=False)
        assert network.hidden_factors == 1
        assert score_graph(network, truth.edges).false_share < 0.15


def test_many_eqtls_a_gene_with_few_samples():
    found = means(partial(adjusted_network, 200, 100, 400, kappa=20), 1)
    assert found["true_model"] == 1
    assert found["tpr"] > 0.5
    assert found["false_share"] < 0.2


def test_the_adjusted_model_is_chosen_where_each_variant_acts_on_a_tenth_of_the_genes():
    studies = [adjusted_network(250, 400, 200, degree=2.5, kappa=20, seed=seed).study for seed in (0, 2)]
    assert {ln.learn_network(study, probabilities=False).model for study in studies} == {"adjusted"}


def test_scattered_eqtls_make_few_false_edges():
    found = means(ln.simulate.scattered_eqtls, 2)
    assert found["factors"] == 0
    assert found["tpr"] > 0.9
    assert found["false_share"] < 0.12


def test_the_targets_of_noisy_hubs_do_not_pass_for_factors():
    studies = (ln.simulate.nonlinear_cross(arrows=arrows).study for arrows in (2.5, 4))
    assert sum(ln.learn_network(study, probabilities=False).hidden_factors for study in studies) <= 2


def test_a_warning_of_unusable_genes_points_at_the_caller():
    expression = propagating_network(60, 8, 0).study.expression.assign(flat=1.0)
    with pytest.warns(DataWarning, match="Left out 1 of 9") as raised:
        ln.learn_network(ln.Study(expression=expression))
    assert [warning.filename for warning in raised] == [__file__]
