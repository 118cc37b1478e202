"""The page: findings in, HTML out."""

import io
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from locusnet._version import __version__
from locusnet.graph import GraphResult
from locusnet.report.findings import LEVEL, Findings
from locusnet.report.methods import methods, papers
from locusnet.report.tables import shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_report(
    findings: Findings, record: Mapping[str, Any] | None = None, reword: Callable[[str], str] = str
) -> str:
    """The page's text. `record` is as in run.json, and `reword` is applied to each note."""
    import jinja2
    import matplotlib as mpl

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("locusnet.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["note"] = lambda sentence: reword(findings.without_samples(sentence))
    pages.filters["file_name"] = lambda path: Path(path).name
    pages.filters["thousands"] = "{:,}".format
    text = methods(findings)
    # Text stays text, so the browser can search it and supplies the letters that matplotlib's font lacks.
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "locusnet", "svg.image_inline": True, "text.usetex": False}
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figures = {name: _svg(figure) for name, figure in _figures(findings).items()}
    return pages.get_template("report.html").render(
        found=findings,
        n=findings.counts(),
        figures=figures,
        tables=_tables(findings),
        methods=text,
        papers=papers(findings, text),
        record=record,
        version=__version__,
        level=LEVEL,
    )


def _figures(found: Findings) -> dict[str, "Figure"]:
    from locusnet.eqtl.plots import plot_model, plot_scan
    from locusnet.graph.plots import MOST_EDGES

    figures = {}
    if found.scan:
        figures["scan"] = plot_scan(found.scan, found.study)
    elif found.model:
        figures["model"] = plot_model(found.model, found.study)
    if network := found.network:
        figures["network"] = network.plot()
        if len(network.edges) > MOST_EDGES:
            figures["hubs"] = network.plot(list(_hubs(network).index[:3]))
    if found.comparison:
        figures["network"] = found.comparison.pooled.plot()
    if found.effects:
        figures["effects"] = found.effects.plot(15)
        if found.effects.resamples:
            figures["stability"] = found.effects.plot_stability(15)
    for section in found.sections:
        figures |= {f"{section.topic}: {caption}": draw() for caption, draw in section.figures.items()}
    return figures


def _svg(figure: "Figure") -> str:
    """For inlining, which needs no prologue and no namespaces. Matplotlib has escaped the text."""
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", dpi=170, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    drawing = buffer.getvalue()
    return re.sub(r' xmlns(:xlink)?="[^"]*"', "", drawing[drawing.index("<svg") :], count=2)


def _hubs(network: GraphResult) -> pd.DataFrame:
    genes = network.genes.sort_index().sort_values("children", ascending=False, kind="stable")
    return genes[genes["children"] > 1]


def _tables(found: Findings) -> dict[str, Any]:
    unit, tables = found.study.position_unit, {}
    place = {"variant": "Variant", "chr": "Chr", "position": f"Position ({unit})"}
    pair = {"gene": "Gene", **place, "cis": "Kind", "counted_allele": "Allele", "effect": "Effect", "se": "SE"}
    ends = {"source": "Source", "arrow": "", "target": "Target"}
    if found.scan:
        tables["pairs"] = shown(found.scan.pairs.drop_duplicates("gene"), pair | {"t": "t", "log10_p": "p"})
        hotspots = found.scan.hotspots()
        tables["hotspots"] = shown(hotspots[hotspots["genes"] > 1], place | {"genes": "Genes"}, 8)
    elif found.model:
        eqtls = found.model.effects
        tables["pairs"] = shown(eqtls.iloc[np.argsort(-(eqtls["effect"] / eqtls["se"]).abs(), kind="stable")], pair)
    if found.network:
        columns = {"weight": "Weight", "se": "SE", "partial_r": "Partial r", "q": "q", "frequency": "Frequency"}
        tables["edges"] = shown(with_arrows(found.network), ends | columns | {"reason": "Direction from"})
        degrees = {"gene": "Gene", "children": "Children", "parents": "Parents", "undirected": "Undirected"}
        tables["hubs"] = shown(_hubs(found.network), degrees, 8)
    if found.comparison:
        weights = {f"weight_{name}": found.without_samples(repr(name)) for name in found.comparison.networks}
        tables["differences"] = shown(with_arrows(found.comparison), ends | weights | {"p": "p", "q": "q"})
    if found.effects:
        columns = {"gene": "Gene", "selected": "Selected", "effect": "Joint effect", "iv_effect": "Own effect"}
        columns |= {"iv_low": "95% from", "iv_high": "to", "p": "p", "q": "q", "instruments": "Instruments", "f": "F"}
        columns |= {"conditional_f": "Conditional F", "pleiotropy_p": "Pleiotropy p", "stability": "Stability"}
        columns |= {"p_varying": "Varies: p", "q_varying": "Varies: q"}
        tables["genes"] = shown(
            found.effects.top(len(found.effects.genes)), columns | {"status": "Status", "group": "Group"}
        )
    for section in found.sections:
        tables |= {f"{section.topic}: {own.title}": shown(own.table, own.columns) for own in section.tables}
    return tables


def with_arrows(result: GraphResult) -> pd.DataFrame:
    edges = result.edges
    return edges.assign(arrow=np.where(edges["directed"], np.where(edges["weight"] < 0, "⊣", "→"), "⋯"))
