"""Fails if modules import one another in a circle. Imports inside functions count; those only for types do not."""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

graph = grimp.build_graph("locusnet", exclude_type_checking_imports=True, cache_dir=None)
try:
    TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in graph.modules}).prepare()
except CycleError as error:
    sys.exit(f"These modules import one another: {' -> '.join(reversed(error.args[1]))}")
