"""A GWAS's variants on an LD panel's."""

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from locusnet.finemap.panel import GWAS, PanelGwas, gwas_table
from locusnet.runtime import Job
from reference.gwas import rebuilt

OTHER_STRAND = {"A": "T", "C": "G", "G": "C", "T": "A"}
PAIRS = np.array([["A", "G"], ["C", "A"], ["T", "C"], ["A", "T"], ["G", "GT"]])


@pytest.fixture(scope="module")
def panel(people):
    alleles = PAIRS[np.arange(1200) % 5]
    return rebuilt(people, variants=people.variants.assign(counted_allele=alleles[:, 0], other_allele=alleles[:, 1]))


@pytest.fixture(scope="module")
def gwas(panel):
    table = panel.variants.rename(columns={"counted_allele": "effect_allele"}).rename_axis("variant").reset_index()
    return table.assign(z=np.arange(1.0, 1201), frequency=panel.dosages().mean().to_numpy() / 2, n=1000)


def matched(gwas, panel):
    """The signs by variant, which are all 1 if it is right, and the counts."""
    with Job(1) as job:
        found = PanelGwas.of(gwas_table(gwas), panel, job)
    assert np.array_equal(np.abs(found.z), found.columns + 1)
    return pd.Series(np.sign(found.z), found.columns), found.matches[GWAS].counts


def swapped(gwas):
    other = gwas.rename(columns={"effect_allele": "other_allele", "other_allele": "effect_allele"})
    return other.assign(z=-gwas["z"], frequency=1 - gwas["frequency"])


def on_other_strand(gwas):
    is_snp = gwas["other_allele"].str.len() == 1
    return gwas.assign(
        **{name: gwas[name].mask(is_snp, gwas[name].map(OTHER_STRAND)) for name in ("effect_allele", "other_allele")}
    )


def test_swapped_alleles_change_the_sign(gwas, panel):
    signs, counts = matched(pd.concat([gwas[:500], swapped(gwas[500:])]), panel)
    assert (len(signs), signs.min(), counts["with swapped alleles"]) == (1200, 1, 700)


def test_on_mixed_strands_ambiguous_snps_go_by_frequency_or_are_dropped(gwas, panel):
    mixed = pd.concat([gwas[:600], on_other_strand(gwas[600:])])
    signs, counts = matched(mixed, panel)
    unclear = ((gwas.index % 5 == 3) & (np.abs(gwas["frequency"] - 0.5) <= 0.1)).sum()
    assert signs.min() == 1
    assert counts["dropped: A/T or C/G of unknown strand"] == pytest.approx(unclear, abs=2)
    signs, counts = matched(mixed.drop(columns="frequency"), panel)
    assert (len(signs), signs.min(), counts["on the other strand"]) == (960, 1, 360)


@pytest.mark.parametrize(
    "change",
    [
        lambda own: own.assign(variant="other" + own["variant"]),
        lambda own: own.assign(chr="chr1").drop(columns="variant"),
        lambda own: own.drop(columns=["chr", "position"]),
        lambda own: own.assign(position=own["position"] + 777),
        lambda own: own.assign(variant="chr1_" + own["position"].astype(int).astype(str) + "_A_G_b38").drop(
            columns=["chr", "position"]
        ),
        lambda own: own.assign(frequency=np.minimum(own["frequency"], 1 - own["frequency"])),
    ],
    ids=["other IDs", "no IDs", "no positions", "another build with IDs", "positions in IDs", "minor frequencies"],
)
def test_every_variant_is_found(gwas, panel, change):
    signs, _ = matched(change(gwas), panel)
    assert (len(signs), signs.min()) == (1200, 1)


@pytest.mark.parametrize(("ours", "theirs"), [("23", "X"), ("X", "23")])
def test_the_x_may_be_numbered(gwas, panel, ours, theirs):
    panel = rebuilt(panel, variants=panel.variants.assign(chr=theirs))
    assert len(matched(gwas.assign(chr=ours).drop(columns="variant"), panel)[0]) == 1200


def test_doubtful_variants_are_dropped_and_counted(gwas, panel):
    gwas, calls = gwas.copy(), panel.dosages().copy()
    gwas.loc[:4, "n"], gwas.loc[10, "other_allele"], calls["rs20"] = 600, "AAA", 1
    gwas.loc[30:32, "frequency"] = (gwas["frequency"] + 0.5) % 1
    signs, counts = matched(gwas, rebuilt(panel, calls))
    dropped = {why.removeprefix("dropped: "): count for why, count in counts.items() if "dropped" in why and count}
    expected = {"other alleles": 1, "under 70% of the usual sample size": 5, "constant in the panel": 1}
    assert dropped == expected | {"frequency differs by over 0.2": 3}
    assert len(signs) == 1190


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda own: own.assign(position=own["position"] + np.where(own.index < 30, 0, 777)).drop(columns="variant"),
            "Only 30 of.*builds",
        ),
        (lambda own: own.assign(chr="2", variant="x" + own["variant"]), "share no variant"),
        (lambda own: own.assign(effect_allele="I", other_allele="D"), "with other alleles"),
        (lambda own: own.assign(frequency=1 - own["frequency"]), "frequencies are those of the other allele"),
    ],
)
def test_a_gwas_that_does_not_fit_is_refused(gwas, panel, change, message):
    with pytest.raises(ln.InputError, match=message):
        matched(change(gwas), panel)


def test_an_autosome_is_not_taken_for_the_x(gwas, panel):
    panel = rebuilt(panel, variants=panel.variants.assign(chr=np.repeat(["21", "X"], 600)))
    signs, _ = matched(gwas.assign(chr=np.repeat(["21", "22"], 600)).drop(columns="variant"), panel)
    assert len(signs) == 600


def test_the_order_of_rows_does_not_choose_between_two_of_one_id(gwas, panel):
    moved = gwas.assign(position=gwas["position"] + 777)
    table = pd.concat([moved, swapped(moved[:3]).assign(position=[1, 2, 3]), moved[3:6].assign(other_allele="TT")])
    for rows in (table, table[::-1]):
        assert list(matched(rows, panel)[0].index) == list(range(3, 1200))
