import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import locusnet as ln
from locusnet.runtime import random_stream
from locusnet.simulate import planted_dag
from locusnet.statistics import holm
from reference import dags

EDGE, REVERSE, CHAIN = ("gene1", "gene2"), ("gene2", "gene1"), ["gene1", "gene2", "gene3"]
SNPS = {"instrument_effect": 0.5, "noise_sd": (0.7, 1.4)}


def test_two_nodes_have_closed_forms():
    study = planted_dag(90, 2, links=[0.7]).study
    x = study.expression.to_numpy()
    (s11, s12), (_, s22) = np.cov(x.T) * 89
    variance = (s11 + s22 - s12**2 / min(s11, s22)) / (2 * 90 - 3)
    assert ln.edge_test(study, EDGE, variances="equal").statistic == pytest.approx(
        s12**2 * (1 / s11 - 1 / s22) / variance
    )
    assert ln.edge_test(study, REVERSE, variances="equal").statistic == 0
    adjacency = ln.edge_test(study, EDGE, directed=False)
    assert adjacency.statistic == pytest.approx(-90 * np.log(1 - s12**2 / s11 / s22))
    assert adjacency.p == pytest.approx(stats.pearsonr(*x.T).pvalue, rel=0.05)
    assert adjacency.edges["weight"][0] == pytest.approx(s12 / s11)
    untold = ln.edge_test(study, EDGE)
    assert (untold.statistic, untold.p, untold.identified) == (0, 1, False)
    assert "cannot tell the direction" in repr(untold)
    assert ln.edge_test(study, EDGE, tiers=[["gene1"], ["gene2"]]).statistic == pytest.approx(adjacency.statistic)


@pytest.mark.parametrize("variances", ["free", "equal"])
@pytest.mark.parametrize("directed", [True, False])
def test_statistics_equal_enumeration(variances, directed):
    links, named, largest = dags.adjacency(4), [(0, 1), (1, 2)], 0
    for seed in range(6):
        study = planted_dag(70, 4, links=[0.5, 0.5], density=0.5, seed=seed).study
        loss = dags.losses(dags.sums_of_squares(study.expression.to_numpy()), 70, variances == "equal")

        def statistic(tested, loss=loss):
            forward, backward = (sum(links[:, a, b] * 1 for a, b in pairs) for pairs in (tested, np.flip(tested)))
            score = loss + (np.log(70 * 16) if directed else 2) * (links.sum(axis=(1, 2)) - forward - backward)
            return score[forward + (0 if directed else backward) == 0].min() - score.min()

        options = {"variances": variances, "directed": directed}
        both, path = ln.edge_test(study, [CHAIN[:2], CHAIN[1:]], **options), ln.path_test(study, CHAIN, **options)
        each = [statistic([link]) for link in named]
        assert_allclose([both.statistic, *both.edges["statistic"]], [statistic(named), *each], atol=1e-5)
        assert (both.df, path.statistic, path.p) == (2, pytest.approx(min(each), abs=1e-5), both.edges["p"].max())
        assert both.null_graph.score - both.graph.score == pytest.approx(both.statistic, abs=1e-5)
        assert path.weakest == tuple(both.edges.loc[both.edges["p"].idxmax()][:2])
        largest = max(largest, both.statistic)
    assert largest > 5


def test_the_published_test_refits_one_graph():
    genes = planted_dag(100, 2, links=[0.5]).study.expression
    study = ln.Study(expression=genes / genes.std())  # Both directions now fit alike, so the unpenalised one is kept.
    a, b = study.expression.to_numpy().T
    test = ln.edge_test(study, REVERSE, preset="paper")
    assert test.statistic == pytest.approx(200 * (1 - (dags.rss(a, b) + dags.rss(b)) / (dags.rss(a) + dags.rss(b))))
    assert (test.method, test.p) == ("refit", pytest.approx(stats.chi2.sf(test.statistic, 1)))
    closing = ln.edge_test(planted_dag(300, 3, links=[1, 1], density=0).study, ("gene3", "gene1"), preset="paper")
    assert (closing.df, closing.p) == (0, 1)


def test_only_the_published_test_affirms_a_reversed_edge():
    studies = [planted_dag(200, 6, links=[0.3], seed=seed).study for seed in range(100)]

    def rate(**options):
        return np.mean([ln.edge_test(study, REVERSE, **options).p < 0.05 for study in studies])

    assert rate(preset="paper") > 0.35
    assert max(rate(), rate(variances="equal")) <= 0.05


@pytest.mark.parametrize("found", [False, True])
def test_the_instrument_check_stops_a_confounder_and_lets_an_edge_pass(found):
    def p_values(count, **design):
        truths = [planted_dag(300, 4, seed=seed, **SNPS, **design) for seed in range(count)]
        tests = [ln.edge_test(t.study, EDGE, instruments="auto" if found else t.eqtls, threads=1) for t in truths]
        return np.mean([(test.p_model < 0.05, test.p < 0.05) for test in tests], axis=0)

    alone, checked = p_values(80, links=[0], confounder=0.8)
    assert checked <= stats.binom.ppf(0.999, 80, 0.05) / 80 < 0.2 < alone
    assert p_values(30, links=[0.6])[1] >= 0.8


def test_a_confounded_edge_is_checked_though_its_source_reaches_the_target_by_another_gene():
    rng, p = np.random.default_rng(0), []
    for _ in range(20):
        snps, hidden = rng.binomial(2, 0.5, (3, 600)), rng.normal(size=600)
        source = snps[0] + hidden + rng.normal(size=600)
        between = snps[2] + source + rng.normal(size=600)
        target = snps[1] + between + 1.5 * hidden + rng.normal(size=600)
        genes = pd.DataFrame({"gene1": source, "gene2": target, "gene3": between})
        test = ln.edge_test(ln.Study(genotypes=pd.DataFrame(snps.T), expression=genes), EDGE, threads=1)
        p.append((test.p_model, test.p))
    alone, checked = (np.array(p) < 0.05).sum(axis=0)
    assert checked <= stats.binom.ppf(0.999, 20, 0.05) < alone


def test_the_check_is_an_f_test_or_the_least_one_over_the_other_parents_weight():
    truth = planted_dag(200, 2, links=[0.4], **SNPS)
    y, z = truth.study.expression["gene2"], truth.study.dosages()
    test = ln.edge_test(truth.study, EDGE, instruments=truth.eqtls)
    assert test.p_instruments == pytest.approx(stats.f.sf(197 * (dags.rss(y, z["snp2"]) / dags.rss(y, z) - 1), 1, 197))
    assert test.p == max(test.p_model, test.p_instruments)
    assert ln.edge_test(truth.study, EDGE, instruments=truth.eqtls, check=False).p == test.p_model

    truth = planted_dag(2000, 3, links=[1, 1], density=0, **SNPS)
    x, z = truth.study.expression, truth.study.dosages()

    def f(weight):
        left = x["gene3"] - weight * x["gene2"]
        return 1996 * (dags.rss(left, z["snp3"]) / dags.rss(left, z) - 1)

    least = optimize.minimize_scalar(f, (0.5, 1.5)).fun
    indirect = ln.edge_test(truth.study, ("gene1", "gene3"), instruments=truth.eqtls)
    assert stats.f.isf(indirect.p_instruments, 1, 1996) == pytest.approx(least, rel=1e-4, abs=1e-4)
    # The first p-value is uniform. The correlation is at least 0.19, which is 8 standard errors.
    assert indirect.p_instruments > 0.001 > 1e-4 > stats.pearsonr(z["snp1"], x["gene3"]).pvalue


def test_a_shared_instrument_neither_directs_nor_checks():
    truth = planted_dag(200, 2, links=[0.8], **SNPS)
    test = ln.edge_test(truth.study, EDGE, instruments={"gene1": "snp1", "gene2": "snp1"})
    assert (test.p, test.identified, np.isnan(test.p_instruments)) == (1, False, True)


def test_order_search_tests_agree_with_exact_ones_and_keep_their_level():
    for seed in range(5):
        study = planted_dag(300, 8, links=[0.5], seed=seed).study
        exact, heuristic = (ln.edge_test(study, EDGE, search=search) for search in ("exact", "order"))
        assert heuristic.statistic == pytest.approx(exact.statistic, abs=1e-5)
    nulls = (planted_dag(200, 9, links=[0], seed=seed).study for seed in range(150))
    assert np.mean([ln.edge_test(s, EDGE, directed=False, search="order", starts=2).p < 0.05 for s in nulls]) < 0.08


def test_the_peeling_test_affirms_an_edge_and_not_its_reverse_or_a_missing_one():
    truth = planted_dag(400, 5, links=[0.6, 0], instrument_effect=1, pleiotropic=1, idle=5, seed=1)
    edges = ln.edge_test(truth.study, [EDGE, REVERSE, CHAIN[1:]], method="peeling", draws=200).edges
    assert list(edges["p"] < 0.05) == [True, False, False]
    assert edges["statistic"][1] == 0
    nulls = (planted_dag(300, 4, links=[0], instrument_effect=1, seed=seed).study for seed in range(60))
    p = np.array([ln.edge_test(s, EDGE, method="peeling", draws=100, threads=1).p_model for s in nulls])
    assert np.mean(p < 0.1) < 0.2 < np.mean(p < 0.5) < 0.65


@pytest.mark.parametrize("variances", ["free", "equal"])
def test_the_universal_statistic_is_held_out_likelihood_over_the_enumerated_supremum(variances):
    truth = planted_dag(120, 3, links=[1.5, 1.5], density=0, instrument_effect=1)
    x, z = truth.study.expression.to_numpy(), truth.study.dosages().to_numpy()
    shuffled, logs = random_stream(7, 0).permutation(120), []

    def pooled(squares, df):
        return np.broadcast_to(squares.sum(-1, keepdims=True) / df.sum(), squares.shape) if equal else squares / df

    equal = variances == "equal"
    for held, train in ((shuffled[:60], shuffled[60:]), (shuffled[60:], shuffled[:60])):
        designs = [np.column_stack([np.ones(120), z[:, j], x[:, max(j - 1, 0) : j]]) for j in range(3)]
        errors = np.array(
            [y - d @ np.linalg.lstsq(d[train], y[train], rcond=None)[0] for y, d in zip(x.T, designs, strict=True)]
        ).T
        spread = np.sqrt(pooled((errors[train] ** 2).sum(axis=0), np.array([58, 57, 57])))
        squares = dags.sums_of_squares(x[held], list(z[held].T))
        greatest = -30 * (np.log(2 * np.pi * pooled(squares, np.full(3, 60))) + 1).sum(axis=1)
        nulls = [greatest[~dags.adjacency(3)[:, k, k + 1]].max() for k in (0, 1)]
        logs.append(stats.norm.logpdf(errors[held], scale=spread).sum() - max(nulls))
    options = {"instruments": truth.eqtls, "variances": variances, "seed": 7, "check": False}
    assert ln.path_test(truth.study, CHAIN, method="split", **options).statistic == pytest.approx(logs[0])
    both = ln.path_test(truth.study, CHAIN, method="universal", **options)
    assert both.statistic == pytest.approx(np.log(np.exp(logs).mean()))
    assert both.p == pytest.approx(min(1, np.exp(-both.statistic)))


# Of 130 pairs of nodes with truly equal variances, one has them so close by chance that it draws the warning.
@pytest.mark.filterwarnings("ignore:The nodes seem to be standardised")
def test_under_the_null_the_universal_statistic_has_a_mean_of_at_most_one():
    def u(weight, edge, count):
        studies = (planted_dag(200, 2, links=[weight], seed=seed).study for seed in range(count))
        return np.exp(
            [ln.edge_test(s, edge, method="universal", variances="equal", threads=1).statistic for s in studies]
        )

    assert max(u(0, EDGE, 60).mean(), u(0.3, REVERSE, 60).mean()) <= 1
    assert np.mean(u(1, EDGE, 10) > 20) >= 0.8


@pytest.mark.parametrize("placed", [False, True])
def test_the_universal_test_directs_an_edge_only_by_instruments_with_known_targets(placed):
    study = planted_dag(1500, 3, links=[1], instrument_effect=1, placed=placed).study
    test = ln.edge_test(study, EDGE, method="universal", splits=2)
    assert (test.identified, test.p < 1e-6) == (placed, placed)
    assert ln.edge_test(study, REVERSE, method="universal").p == 1


@pytest.mark.parametrize("method", ["likelihood", "universal", "peeling"])
def test_results_ignore_order_units_and_threads(method):
    study = planted_dag(300, 5, links=[0.2, 0.8], instrument_effect=1, seed=2).study
    x, z = study.expression, study.dosages()
    batch = pd.Series(np.resize(["a", "b", "c"], 300), x.index, name="batch")
    moved = (x * [-3, 0.01, 1, 50, 2]).add(batch == "a", axis=0) + 5
    options = {"method": method, "draws": 64, "directed": method != "universal"}
    first = ln.path_test(ln.Study(expression=x, genotypes=z, covariates=batch), CHAIN, threads=1, **options)
    other = ln.Study(expression=moved.iloc[::-1, ::-1], genotypes=2 - z.iloc[:, ::-1], covariates=batch)
    columns = ["statistic", "p", "p_model", "p_instruments"]
    assert_allclose(first.edges[columns], ln.path_test(other, CHAIN, threads=2, **options).edges[columns], rtol=1e-6)


def test_holm_is_the_step_down_of_bonferroni():
    assert_allclose(holm([0.04, 0.01, np.nan, 0.03, 0.6]), [0.09, 0.04, np.nan, 0.09, 0.6])


def test_edges_come_in_any_form_and_the_result_is_saved_and_drawn(tmp_path):
    truth = planted_dag(200, 4, links=[0.8], **SNPS)
    table = pd.DataFrame([EDGE], columns=["source", "target"])
    table.to_csv(tmp_path / "asked.csv", index=False)
    tests = [ln.edge_test(truth.study, form) for form in (EDGE, [EDGE, EDGE], {EDGE}, table, tmp_path / "asked.csv")]
    assert len({test.p for test in (*tests, ln.path_test(truth.study, [EDGE]))}) == 1
    tests[0].save(tmp_path)
    assert pd.read_csv(tmp_path / "test.tsv", sep="\t")["p"][0] == pytest.approx(tests[0].p, rel=1e-6)
    assert "gene1 → gene2" in tests[0].plot().legends[0].get_title().get_text()


@pytest.mark.parametrize("call", [ln.edge_test, ln.path_test])
@pytest.mark.parametrize(
    "asked",
    [
        "gene1->gene2 -> gene3",
        ["gene1 -> gene2", "gene2→gene3"],
        {"gene1": "gene2", "gene2": ["gene3"]},
        pd.DataFrame({"target": CHAIN[1:], "source": CHAIN[:2]}),
    ],
)
def test_arrows_dicts_and_tables_name_the_same_links(call, asked):
    edges = call(planted_dag(50, 3).study, asked).edges
    assert edges[["source", "target"]].to_numpy().tolist() == [CHAIN[:2], CHAIN[1:]]


def test_a_table_of_eqtls_may_be_a_file_and_cover_other_genes(tmp_path):
    truth = planted_dag(200, 3, links=[0.8], **SNPS)
    pairs = pd.DataFrame({"Gene": [*CHAIN, "other"], "SNP": ["snp1", "snp2", "snp3", "rs9"]})
    pairs.to_csv(tmp_path / "cis.csv", index=False)
    expected = ln.edge_test(truth.study, EDGE, instruments=truth.eqtls).p
    for given in (pairs, tmp_path / "cis.csv", str(tmp_path / "cis.csv")):
        with pytest.warns(ln.DataWarning, match="Ignored the instruments of 'other'"):
            assert ln.edge_test(truth.study, EDGE, instruments=given).p == expected
    with pytest.raises(ln.InputError, match="no gene or trait named 'other'"):
        ln.edge_test(truth.study, EDGE, instruments=pairs[3:])
    with pytest.raises(ln.InputError, match="row of 'gene2' lacks"):
        ln.edge_test(truth.study, EDGE, instruments=pairs.replace("snp2", "NA"))


def test_with_instruments_adjacency_takes_the_lesser_statistic_of_two_penalties():
    links, capped = dags.adjacency(4), 0
    tested = links[:, 0, 1] | links[:, 1, 0]
    for seed in range(12):
        truth = planted_dag(70, 4, links=[0.3], density=0.5, seed=seed, **SNPS)
        x, z = truth.study.expression.to_numpy(), truth.study.dosages().to_numpy()
        loss = dags.losses(dags.sums_of_squares(x, list(z.T)), 70, False)
        scores = [loss + penalty * (links.sum(axis=(1, 2)) - tested) for penalty in (2, 1.5)]
        higher, lower = (score[~tested].min() - score.min() for score in scores)
        test = ln.edge_test(truth.study, EDGE, directed=False, instruments=truth.eqtls, skip="dominance")
        assert test.statistic == pytest.approx(min(higher, lower), abs=1e-5)
        capped += lower < higher - 0.01
    assert capped


@pytest.mark.parametrize(
    ("call", "asked", "options", "message"),
    [
        (ln.edge_test, ("gene01", "Gene02"), {}, "no gene or trait named 'Gene02'. Did you mean 'gene02'"),
        (ln.edge_test, ("gene01", "gene01"), {}, "self-loop"),
        (ln.edge_test, [], {}, "no edge"),
        (ln.edge_test, ["gene01", "gene02", "gene03"], {}, "pair"),
        (ln.edge_test, {"gene01", "gene02"}, {}, "which node is the source"),
        (ln.edge_test, "gene01,gene02", {}, "no arrow"),
        (ln.edge_test, ("gene01", "flat"), {}, "constant"),
        (ln.edge_test, ("gene01", "gene02"), {"tiers": [["gene02"], ["gene01"]]}, "nothing to test"),
        (ln.edge_test, ("gene01", "gene02"), {"method": "universal"}, "at most 20 nodes"),
        (ln.edge_test, ("gene01", "gene02"), {"method": "split", "search": "order"}, "only with the exact search"),
        (ln.edge_test, ("gene01", "gene02"), {"method": "split", "nodes": range(10, 25)}, "half of the samples"),
        (ln.edge_test, ("gene01", "gene02"), {"method": "peeling"}, "needs genotypes"),
        (ln.edge_test, ("gene01", "gene02"), {"splits": 3}, "only to the universal"),
        (ln.path_test, ["gene01", "gene02", "gene01"], {}, "returns to gene01"),
        (ln.path_test, ["gene01", "gene01"], {}, "self-loop"),
        (ln.path_test, ["gene01"], {}, "two or more"),
        (ln.path_test, [("gene01", "gene02"), ("gene03", "gene04")], {}, "do not join"),
    ],
)
def test_bad_hypotheses_are_refused(call, asked, options, message):
    x = planted_dag(30, 25).study.expression
    if "nodes" in options:
        options = options | {"nodes": [f"gene{number}" for number in options["nodes"]]}
    with pytest.raises(ln.InputError, match=message):
        call(ln.Study(expression=x, traits=pd.Series(1.0, x.index, name="flat")), asked, **options)


def test_a_variant_that_bypasses_its_genes_mrna_leaves_the_edge_untold():
    rng = np.random.default_rng(0)
    calls = rng.integers(0, 2, (120, 10))
    genes = pd.DataFrame(rng.normal(size=(120, 2)) + np.outer(calls[:, 0], [-5, 3]), columns=["a", "b"])
    genes["a"] += calls[:, 1] + 0.3 * genes["b"]  # The best graph then has the edge reversed.
    test = ln.edge_test(ln.Study(genotypes=calls, expression=genes), ("a", "b"))
    assert test.p > 0.05
    assert not test.identified
    assert any("no evidence against the edge" in note for note in test.notes)
