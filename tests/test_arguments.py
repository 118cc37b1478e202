"""A wrong type or an absurd value is an InputError, whichever argument of whichever call it is given to."""

import inspect
import warnings

import numpy as np
import pytest

import locusnet as ln
from locusnet import study as steps
from locusnet.arguments import require_between, require_count, require_flag, require_seed, require_share
from reference.gwas import linked_people
from reference.studies import parts

WRONG = [10**30, 10**400, -1.5, np.nan, "no such", object(), [[object()]], np.ones((2, 2, 2))]
EDGES = [("g0000", "g0001")]


@pytest.fixture(scope="module")
def calls():
    """Each call, with arguments that it accepts."""
    tables = parts(n=44, m=60, genes=4)
    study = ln.Study(**tables)
    model, network, given = ln.fit_eqtls(study), ln.learn_network(study), {"study": study}
    pedigree = {"id": ["a"], "father": ["f"], "mother": ["m"]}
    loci = ln.simulate.gwas_loci(linked_people(60, 40), 44, loci=2, variants=20, genes=2, panel=20)
    gwas = loci.gwas()[0]
    simple = (ln.scan_eqtls, ln.fit_eqtls, ln.fine_map, ln.learn_network, ln.kinship_from_genotypes, steps.prepare)
    simple += (steps.filter_variants, steps.prune_ld, steps.check_study, steps.principal_components)
    return [
        *((call, given) for call in simple),
        (ln.learn_network, given | {"method": "pc"}),
        (ln.compare_networks, given | {"group": np.arange(44) % 2}),
        (ln.scan_traits, {"study": ln.Study(**tables, traits=tables["expression"].iloc[:, :1]), "permutations": 100}),
        (ln.mediate, given | {"target": "g0001", "variant": "v0010"}),
        (ln.hotspot_regulators, given),
        (ln.read_study, tables),
        (ln.kinship_from_pedigree, {"table": pedigree}),
        (ln.read_kinship, {"source": np.eye(2), "samples": ["a", "b"]}),
        (ln.load_eqtl_model, {}),
        (ln.read_gwas, {"path": gwas}),
        (ln.colocalise, {"study": loci.study, "gwas": gwas}),
        (ln.metrics.score_graph, {"found": EDGES, "true": EDGES, "genes": 4}),
        (steps.choose_genes, given | {"top": 2}),
        (steps.add_genotype_pcs, given | {"count": 1}),
        (steps.match_graph, given | {"graph": EDGES}),
        (study.subset, {}),
        (model.predict, {"genotypes": study}),
        (
            ln.fit_traits(ln.simulate.connected_traits(30, 1, 9).study, "gblup").breeding_values,
            {"genotypes": ln.simulate.connected_traits(30, 1, 9).study},
        ),
        (network.ranked_pairs, {}),
        (network.targets, {"gene": "g0000"}),
        (network.describe_modules, {}),
        (network.total_effects, {"gene": "g0000"}),
    ]


def test_no_wrong_argument_gives_another_error(calls):
    faults = {}
    for call, good in calls:
        for name in inspect.signature(call).parameters:
            for value in WRONG:
                try:
                    with warnings.catch_warnings(action="ignore"):
                        call(**good | {name: value})
                    if not (name == "window" and value is WRONG[0]):
                        faults.setdefault(f"{call.__name__}({name})", []).append(f"took {value!r:.20}")
                except ln.InputError:
                    pass
                except Exception as error:
                    faults.setdefault(f"{call.__name__}({name})", []).append(f"{value!r:.20}: {error!r:.80}")
    assert not faults, "\n".join(f"{key}: {found}" for key, found in faults.items())


def test_numpy_numbers_come_back_plain():
    checked = [
        require_count(np.int8(3), "count"),
        require_seed(np.uint64(2**64 - 1)),
        require_share(np.float32(0.5), "share"),
        require_between(np.int64(2), "size", 0),
        require_flag(np.True_, "flag"),
    ]
    assert checked == [3, 2**64 - 1, 0.5, 2.0, True]
    assert list(map(type, checked)) == [int, int, float, float, bool]
