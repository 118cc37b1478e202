import warnings

import pytest

import locusnet as ln
from locusnet import simulate
from reference.gwas import linked_people


def awkward(names, start):
    """Long names that differ only at the end, and that would be broken formulas."""
    return [rf"{start}_$\oops$_βЖ_of_a_rather_long_kind_{k}" for k in range(len(names))]


def with_hotspot(study):
    """The first gene moves those on the other chromosome."""
    distant = study.genes["chr"] != study.genes["chr"].iloc[0]
    expression = study.expression + 3 * study.expression.iloc[:, [0]].to_numpy() * distant.to_numpy()
    return ln.Study(genotypes=study.dosages(), expression=expression, variants=study.variants, genes=study.genes)


@pytest.fixture(scope="package")
def study():
    whole = simulate.demo_study(200).study
    genes, variants = whole.genes.iloc[:20], whole.variants.iloc[:300:3]
    gene_names, variant_names = awkward(genes, "gene"), awkward(variants, "snp")
    trait = 2 * whole.expression["gene06"] + whole.traits["insulin"] / 4  # Its eQTL is a strong instrument.
    return ln.Study(
        genotypes=whole.dosages(variants.index).set_axis(variant_names, axis=1),
        expression=whole.expression[genes.index].set_axis(gene_names, axis=1),
        traits=trait.to_frame("$trait$").assign(age=range(200)),
        covariates=whole.covariate_table,
        variants=variants.set_axis(variant_names),
        genes=genes.set_axis(gene_names),
    )


@pytest.fixture(scope="package")
def results(study):
    """One of each class that can be drawn, by the name of the class."""
    few, lines = study.subset(genes=study.genes.index[:8]), simulate.connected_traits(120, 2, 40).study
    lines = ln.Study(genotypes=lines.dosages(), traits=lines.traits.set_axis(awkward("ab", "trait"), axis=1))
    kinship = ln.kinship_from_genotypes(study)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ln.ConvergenceWarning)
        posterior = ln.sample_posterior(few, "obfbf", chains=2, draws=40, burn_in=20, threads=1)
        warnings.simplefilter("ignore", ln.DataWarning)
        loci = simulate.gwas_loci(linked_people(), loci=4, variants=60, genes=3, panel=300)
        gwas = loci.gwas(causal=0.5, size=15)[0]
        with_gwas = [ln.colocalise(loci.study, gwas), ln.select_genes(loci.study, gwas)]
    found = [
        *with_gwas,
        ln.fine_map(study),
        mapped := ln.scan_traits(study, "$trait$", permutations=100),
        ln.mediate(study, "$trait$", mapped.peaks["variant"][0]),
        ln.hotspot_regulators(with_hotspot(study)),
        study,
        kinship,
        posterior,
        ln.scan_eqtls(study, permutations=100),
        ln.fit_eqtls(few),
        network := ln.learn_network(study),
        network.describe_modules(),
        ln.compare_networks(few, "sex"),
        ln.select_genes(study, "$trait$", resamples=5),
        ln.select_genes(simulate.varying_trait(400, 15, 30).study, "trait", by="z"),
        ln.fit_mssl(few),
        ln.fit_dag(few),
        ln.edge_test(few, [tuple(few.genes.index[:2]), tuple(few.genes.index[2:4])]),
        ln.graphical_model(few.expression),
        ln.heritability(few.expression, kinship),
        ln.trait_network(lines),
        model := ln.fit_traits(lines, "gblup"),
        model.breeding_values(lines),
        ln.cross_validate_traits(lines, folds=2, repeats=1),
    ]
    return {type(result).__name__: result for result in found}
