"""The subcommands, each beside its own options. They import what is slow to load only when they run."""

from locusnet.cli.commands import check, dag, demo, eqtls, family, genes, gwas, loci, networks, posterior, run, traits

TOPICS = {
    "The main job": (run.run, check.check, demo.demo),
    "Which variants move which genes": (eqtls.scan, gwas.fine_map, eqtls.fit, eqtls.predict),
    "From a locus to its gene": (loci.scan_traits, loci.mediate, loci.hotspot_regulators),
    "How genes drive one another": (networks.network, networks.compare, posterior.posterior, posterior.mssl),
    "Which genes change a trait": (genes.genes, gwas.colocalise),
    "A few genes or traits": (dag.dag, dag.test, family.graph),
    "Breeding and relatives": (traits.traits, traits.validate_traits, traits.predict_traits, family.kinship),
}
SUBCOMMANDS = {command.name: command for commands in TOPICS.values() for command in commands}
