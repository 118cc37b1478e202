import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from locusnet.model.adjustments import Adjustment
from locusnet.report import Findings, render_report, tables
from locusnet.report.methods import methods_paragraph
from locusnet.report.packing import packed
from locusnet.report.papers import PAPERS
from locusnet.report.section import Table
from locusnet.report.wording import counted, listed
from locusnet.study import prepare


def unpacked(value):
    if "columns" in value:
        return list(map(list, zip(*value["columns"], strict=True)))
    if "codes" in value:
        return [value["levels"][code] for code in value["codes"]]
    return value["joined"].split("|") if "joined" in value else value


class Page(HTMLParser):
    """As a reader without JavaScript has it."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.links, self.text, self.data = html, [], [], [], []
        self._is_data = False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]
        self._is_data = ("type", "application/json") in attributes

    def handle_data(self, data):
        if self._is_data:
            self.data.append(json.loads(data, object_hook=unpacked))
        elif self.lasttag not in ("script", "style"):
            self.text.append(data)

    def handle_endtag(self, tag):
        self._is_data = False


@pytest.fixture(scope="module")
def page(awkward):
    return Page(awkward.path.read_text(encoding="utf-8"))


def test_names_stay_text(page, awkward):
    assert "img" not in page.tags
    assert page.tags.count("script") == len(page.data) + 2
    assert f"Which genes change {awkward.trait}" in page.text
    network = next(data for data in page.data if "nodes" in data)
    for name in awkward.names:
        assert name in page.text
        assert name in [node[0] for node in network["nodes"]]


def test_the_page_loads_nothing_and_runs_only_its_own_scripts(page):
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert "@import" not in page.html
    assert re.search(r"default-src 'none'; script-src 'sha256-\S+' 'sha256-\S+';", page.html)


def test_the_library_comes_with_its_licence(page):
    assert any("Mike Bostock" in text and "Redistributions in binary form" in text for text in page.text)


def test_no_sample_is_named(page, awkward):
    study = awkward.study
    assert any("sire=sample002" in step.names for step in study.log)
    assert any("sample001" in step.names for step in study.log)
    assert "dropped 1 that are in the genotypes" in page.html
    said = page.html + str(Findings(study, list(awkward.results)).notes())
    assert not [name for name in ["sample001", *study.samples] if name in said]


def test_every_result_has_a_section_that_names_no_sample(everything):
    html = everything.path.read_text(encoding="utf-8")
    assert html.count('<section id="section') == len(everything.results)
    assert "between the groups #1 and #2" in html
    assert "Group #1 (n = 60)" in html
    assert not [name for name in everything.study.samples if name in html]


def test_no_figure_of_single_samples_is_drawn(everything):
    per_sample = [result for result in everything.results if isinstance(result, ln.Kinship | ln.TraitValidation)]
    sections = Findings(everything.study, per_sample).sections
    drawn = [part.draw for section in sections for part in section.parts if not isinstance(part, Table)]
    assert len(per_sample) == 2
    assert not [result for result in per_sample if result.plot in drawn]


def test_the_page_is_repeatable(page, awkward, tmp_path):
    ln.write_report(tmp_path / "new" / "again.html", awkward.study, *awkward.results)
    assert (tmp_path / "new" / "again.html").read_text(encoding="utf-8") == page.html


def test_the_first_section_does_not_repeat_the_finding_above_it(page, awkward):
    assert page.text.count(Findings(awkward.study, list(awkward.results)).sections[0].finding) == 1


def test_it_opens_with_the_findings(page, awkward):
    genes = awkward.effects.genes
    opening = page.html[page.html.index('id="findings"') : page.html.index('id="data"')]
    assert f"A network of {len(awkward.network.edges)} edges" in opening
    assert f"Of {genes['effect'].count()} testable genes, {(genes['q'] < 0.05).sum()} change" in opening


def test_an_adjustment_names_the_analyses_that_made_it_unless_all_did(awkward):
    by_all, by_two, by_one = (Adjustment(f"Allowed for {what}.") for what in ("kinship", "noise", "dominance"))
    notes = (by_all, by_two), (by_all, by_two, by_one), (by_all,)
    results = [replace(result, notes=own) for result, own in zip(awkward.results, notes, strict=True)]
    findings = Findings(awkward.study, results)
    findings.sections = [replace(section, parts=()) for section in findings.sections]
    listed = render_report(findings).split("<h3>What the analyses adjusted for</h3>")[1].split("</ul>")[0]
    assert re.sub("<.*?>", "", listed.replace("</li>", "\n")).strip().splitlines() == [
        "Allowed for kinship.",
        "Allowed for noise. (eQTLs, Network)",
        "Allowed for dominance. (Network)",
    ]


def test_the_finding_says_which_way_each_gene_acts(awkward):
    genes = awkward.effects.genes.dropna(subset="effect").iloc[:3].set_axis(pd.Index(list("abc"), name="gene"))
    genes = genes.assign(effect=[1.0, 0.0, -1.0], iv_effect=[-1.0, 1.0, 2.0], selected=[True, False, True])
    genes = genes.assign(
        p=[1e-9, 1e-8, 1e-7], q=[0.01, None, 0.01], status=["ok", "one locus", "ok"], f=[50.0, 50.0, 4.0]
    )
    findings = Findings(awkward.study, [replace(awkward.effects, genes=genes)])
    assert findings.sections[0].finding.endswith(": a raises it, and c lowers it.")
    one_locus, weak = findings.warnings()
    assert one_locus.startswith("The evidence for b rests on one locus")
    assert weak.startswith("The eQTLs of c are weak")


def test_only_the_methods_used_are_cited(page):
    assert "best order score search" in page.html
    assert "Colombo" not in page.html


def test_every_citation_has_its_paper(awkward, everything):
    for report in (awkward, everything):
        methods = " ".join(section.methods for section in Findings(report.study, list(report.results)).sections)
        cited = re.findall(r"[(;] ?(?:after )?([A-Z][^();]* \d{4})(?=[);])", methods)
        assert len(cited) > 3
        assert set(cited) <= set(PAPERS)


def test_a_study_alone_has_a_page_without_the_library(awkward):
    html = render_report(Findings(awkward.study))
    assert "What went in" in html
    assert "Bostock" not in html


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("results", lambda report: [report.study], "Name a file such as report.html"),
        ("a.html", lambda report: [report.network], "Give the study before its results"),
        ("a.html", lambda report: [report.study, [report.network]], "cannot show a list"),
    ],
)
def test_a_wrong_call_says_what_to_give(awkward, tmp_path, name, given, message):
    with pytest.raises(ln.InputError, match=message):
        ln.write_report(tmp_path / name, *given(awkward))
    assert not list(tmp_path.iterdir())


def test_a_long_table_says_what_it_leaves_out(awkward, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 20)
    effects = Findings(awkward.study, [awkward.effects])
    effects.sections[0].parts.pop(0)  # The figure takes time.
    assert "This page holds the first 20 of 60." in render_report(effects)


def test_numbers_are_rounded_for_reading():
    table = pd.DataFrame({"log10_p": [-412.3, -5.00001, -1.0], "effect": [0.012345, 123456.7, None], "q": None})
    found = tables.table_data(Table("", table, {"log10_p": "p", "effect": "Effect", "q": "q"}))
    assert found["headings"] == ["p", "Effect"]
    assert found["rows"] == [["5.0e-413", "0.0123"], ["1.0e-05", "123,457"], ["0.1", ""]]


def test_packing_loses_nothing_and_halves_a_table():
    rows = [[f"g{n}", "cis" if n % 3 else "trans", n / 2, [f"a|{n}", ""], []] for n in range(500)]
    data = {"rows": rows, "few": rows[:3], "none": [], "within": [{"rows": rows}], "flag": True}
    assert json.loads(json.dumps(packed(data)), object_hook=unpacked) == data
    plain = [row[:2] for row in rows]
    assert len(json.dumps(packed(plain))) < len(json.dumps(plain, separators=(",", ":"))) / 2


def test_an_empty_result_tells_how_near_a_gene_came(awkward):
    genes = awkward.effects.genes.dropna(subset="effect").assign(selected=False, status="ok", q=1.0, group=None)

    def section(genes):
        return Findings(awkward.study, [replace(awkward.effects, genes=genes)]).sections[0]

    assert "smallest" not in section(genes).summary
    genes.loc[name := genes.index[3], ["q", "group"]] = 0.2, "group1"
    said = f"The smallest q-value is 0.2, for {name} and the other genes of its group."
    assert said in section(genes).summary
    assert said in section(genes).about


def test_the_forest_plot_is_for_one_sd_of_each_gene(awkward):
    axes = Findings(awkward.study, [awkward.effects]).sections[0].parts[0].draw().axes[0]
    drawn = awkward.effects.top(15)
    estimates = next(line for line in axes.lines if line.get_label() == "Mendelian randomisation").get_xdata()
    assert list(estimates) == pytest.approx(list(drawn["iv_effect"] * awkward.study.expression[drawn.index].std()))
    assert "per SD of expression" in axes.get_xlabel()


def test_the_scan_says_what_chance_would_give_and_what_permutations_confirm(awkward):
    scan = awkward.results[0]
    assert "Chance" not in Findings(awkward.study, [scan]).sections[0].about
    wide = replace(scan, tests=4_000_000, genes=scan.genes.assign(q=[0.01] * 3 + [0.5] * 57, log10_p=-3.0))
    section = Findings(awkward.study, [wide]).sections[0]
    assert section.about.endswith(f"about 40 pairs at the nominal threshold, against the {len(scan.pairs)} found.")
    assert section.finding.startswith("3 of 60 genes are eGenes, with a cis eQTL at a false discovery rate of 5%.")


def test_the_methods_tell_of_filters_relatedness_and_the_preset(everything):
    calls = everything.study.dosages().assign(rare=[1] + [0] * 119)
    study = ln.Study(genotypes=calls, expression=everything.study.expression)
    study = prepare(study, inverse_normal=True, check_swaps=False)
    findings = Findings(study, [ln.scan_eqtls(study, kinship="genotypes", permutations=0)])
    methods = methods_paragraph(findings, findings.censor(), "paper")
    assert f"removed 1 of {calls.shape[1]} variants with minor allele" in methods
    for said in ("rank-transformed", "Relatedness was modelled", "published method"):
        assert said in methods


def test_accuracy_says_whether_whole_families_were_held_out(everything):
    study, by_line = everything.study, everything.results[-1]
    by_family = ln.cross_validate_traits(study, methods=["gblup"], folds=3, repeats=1, families=np.arange(120) // 4)
    sections = Findings(study, [by_line, by_family]).sections
    assert ["held-out families" in own.finding for own in sections] == [False, True]
    assert ["No family was split" in own.methods for own in sections] == [False, True]


def test_wording():
    assert [counted(count, "line") for count in np.array([1, 1200])] == ["1 line", "1,200 lines"]
    assert [listed(names, 3) for names in ("", "a", "abc", "abcd")] == ["", "a", "a, b and c", "a, b and 2 more"]
