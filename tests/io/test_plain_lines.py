"""Parsing many lines at once gives what reading them cell by cell gives, wherever the plain lines end."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from locusnet.errors import InputError
from locusnet.io import plain_lines, tables
from locusnet.io.tables import Table

HEADER = "gene\t1\t2\t3"
PLAIN = ["a\t1\t-2.5e-310\t+.5", '"b-1"\tNA\t\t0.1234567890123456789', "", "c.2\t1.\tinf\t-0", "7\t.\t\t"]
ODD = [
    HEADER,
    "Total\t1\t2\t3",
    "# remark",
    "## remark\t1\t2\t3",
    "made by hand\t\t\t",
    "\t\t\t",
    " d \t 1\t2 \t3",
    "'=e\t1\t2\t3",
    "e\u0301\t\u22121\t2\t3",
    '"f\tg"\t"1"\t2\t3',
    "h\t1 234.5\t2\t3",
    "i\t1\t2\t3\t",
    "j\t1\t2",
    "k\t1\t2\t3\t4",
    "l\t1_0\t2\t3",
    "m\t0x10\t2\t3",
    "n\t1\tlow\t3",
    'o\t1\t2\t"3',
]


def outcome(path, labels=1, threads=1):
    try:
        names, rows = zip(*Table(path).numbers(labels, 16, threads), strict=True)
    except InputError as error:
        return str(error)
    return names, [list(map(repr, row)) for row in rows]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(plain_lines, "_BATCH_LETTERS", 40)


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("odd", ODD)
def test_an_odd_line_is_read_with_care(odd, separator, tmp_path, monkeypatch):
    paths = [tmp_path / f"{at}.txt" for at in (0, 7, 15)]
    for path in paths:
        lines = PLAIN * 3
        lines.insert(int(path.stem), odd)
        path.write_text("\n".join(["## made today", "", HEADER, *lines]).replace("\t", separator), encoding="utf-8")
    found = [outcome(path, labels, threads) for path in paths for labels, threads in ((1, 1), (2, 3))]
    monkeypatch.setattr(tables, "plain_batches", lambda *_: [(None, 1)])
    assert found == [outcome(path, labels) for path in paths for labels in (1, 2)]


def test_decimal_commas_further_down_still_put_earlier_points_in_doubt(tmp_path):
    (path := tmp_path / "a.tsv").write_text("\n".join([HEADER, *["a\t1.234\t2\t3"] * 9, "b\t0,5\t2\t3"]))
    assert "'1.234' may have a decimal mark" in outcome(path)


@pytest.mark.parametrize("threads", [1, 3])
def test_plain_lines_keep_every_bit_and_are_never_split_into_cells(threads, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(50, 3)) * 10.0 ** rng.integers(-300, 300, (50, 3))
    values[20, 1] = np.nan
    lines = [f'"g{k}"\t' + "\t".join(map(repr, row)).replace("nan", "NA") for k, row in enumerate(values.tolist())]
    (path := tmp_path / "a.tsv").write_bytes("\r\n".join([HEADER, *lines, "", ""]).encode())
    monkeypatch.delattr(Table, "rows")
    names, rows = zip(*Table(path).numbers(1, 16, threads), strict=True)
    assert list(names) == [[f"g{k}"] for k in range(50)]
    assert_array_equal(rows, values)
