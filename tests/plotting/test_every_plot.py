"""What holds for each plot method of each result. A new method is found, and tested, by itself."""

import inspect
import io
import itertools
import re
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.text import Text

import locusnet as ln
from locusnet.plotting import BAND, MARKS, PALE, Figure
from locusnet.results import Result

CLASSES = [own for _, own in inspect.getmembers(ln, inspect.isclass) if issubclass(own, Result | ln.Study)]
PLOTS = [(own, name) for own in CLASSES for name in dir(own) if name.startswith("plot")]
PLOTS.remove((ln.VaryingEffects, "plot_stability"))  # Curves are never resampled.
TABLES = {ln.HotspotRegulators, ln.BreedingValues}  # These are DataFrames.
PLOTS += [(own, "plot") for own in sorted(TABLES, key=str)]
PALETTE = {colour.lower() for colour, _ in MARKS} | {BAND.lower(), PALE.lower(), "#ffffff", "#000000"}


@pytest.fixture
def drawn_texts(monkeypatch):
    """The words that were really drawn, each with the box of its latest drawing."""
    boxes, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer).transformed(text.figure.transFigure.inverted())

    monkeypatch.setattr(Text, "draw", record)
    return boxes


@pytest.fixture(scope="module")
def book():
    """One PDF for all plots, since embedding a font costs more than drawing a page."""
    with PdfPages(io.BytesIO()) as pages:
        yield pages


def test_every_result_has_a_plot_and_the_arguments_agree():
    assert len(CLASSES) > 15
    assert {own for own, name in PLOTS if name == "plot"} == set(CLASSES) - {ln.Study} | TABLES
    for own, name in PLOTS:
        _, *arguments = inspect.signature(getattr(own, name)).parameters.values()
        leading = [argument.name for argument in arguments if argument.kind != argument.KEYWORD_ONLY]
        assert own is ln.Study or leading in ([], ["genes"], ["gene"], ["traits"], ["trait"])
        assert getattr(own, name).__doc__


def test_the_manual_lists_every_plot(request):
    page = (request.config.rootpath / "docs" / "figures.md").read_text(encoding="utf-8")
    listed = set()
    for results, shows, others in re.findall(r"^\| (`.*?)\|(.*?)\|(.*?)\|$", page, re.MULTILINE):
        names = re.findall(r"`(\w+)`", others) + ["plot"] * bool(shows.strip())
        listed |= {(own, name) for own in re.findall(r"`(\w+)`", results) for name in names}
    assert listed == {(own.__name__, name) for own, name in PLOTS}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "method"), [(own.__name__, name) for own, name in PLOTS])
def test_a_plot_is_labelled_legible_and_editable(results, kind, method, drawn_texts, book, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    result, settings = results[kind], dict(dict.items(mpl.rcParams))
    plot = getattr(result, method)
    arguments = [result.genes.index[0], result.variants.index[0]] if method == "plot_expression" else []
    figure = plot(*arguments, **({"count": 4} if "count" in inspect.signature(plot).parameters else {}))

    panels = [axes for axes in figure.axes if axes.axison]
    assert panels or figure.legends, "a graph has a key, and nothing here is empty"
    for axes in panels:
        assert figure.get_supxlabel() or any(own.get_xlabel() for own in axes.get_shared_x_axes().get_siblings(axes))
        assert (
            figure.get_supylabel()
            or axes.get_ylabel()
            or not any(t.get_text()[0].isdigit() for t in axes.get_yticklabels()[:1])
        )
    assert figure.get_figwidth() <= 7.2

    figure.savefig(drawing := io.StringIO(), format="svg")
    svg = drawing.getvalue()
    assert len(svg) < 200_000
    assert set(re.findall(r"(?:fill|stroke): (#\w{6})", svg)) <= PALETTE
    lines = {element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert lines == {line for text in drawn_texts for line in text.get_text().splitlines()}
    for text, box in drawn_texts.items():
        assert min(box.x0, box.y0, 1 - box.x1, 1 - box.y1) >= 0, f"{text} is cut off"
    for (one, box), (other, second) in itertools.combinations(drawn_texts.items(), 2):
        assert not box.padded(-0.001).overlaps(second), f"{one} and {other} collide"

    figure.set_layout_engine("none")  # It is laid out already.
    pages = book.get_pagecount()
    book.savefig(figure)
    assert book.get_pagecount() == pages + 1
    assert type(figure) is Figure, "whose own PDFs have TrueType text"
    assert dict(dict.items(mpl.rcParams)) == settings
