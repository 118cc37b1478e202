from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from locusnet import results
from locusnet.io import read_graph
from locusnet.results import Result, write_table


def written(table, folder):
    write_table(table, folder / "table.tsv")
    return (
        pd.read_csv(folder / "table.tsv", sep="\t", dtype=str, keep_default_na=False, header=None).to_numpy().tolist()
    )


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1", "\n=A1"])
def test_names_that_look_like_formulas_stay_text(name, dtype, tmp_path):
    table = pd.DataFrame(
        {name: pd.array([name, "-", None], dtype), "t": [-1.5, 2, np.nan]}, pd.Index([name, "a", "b"], name="id")
    )
    safe = f"'{name}"
    assert written(table, tmp_path) == [["id", safe, "t"], [safe, safe, "-1.5"], ["a", "-", "2"], ["b", "NA", "NA"]]


def test_a_line_break_in_a_name_starts_no_row(tmp_path):
    assert written(pd.DataFrame({"gene": ["a\r=1", "b\t=1"]}), tmp_path) == [["gene"], ["a\n=1"], ["b\t=1"]]


def test_positions_keep_their_digits_and_any_name_may_head_a_column(tmp_path):
    table = pd.DataFrame({"position": [123456789.0], "id": [1 / 3], "end": ["text"]}, pd.Index(["a"], name="id"))
    assert written(table, tmp_path) == [["id", "position", "id", "end"], ["a", "123456789", "0.3333333", "text"]]


def test_a_long_table_of_every_type_is_written_as_pandas_writes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "_CELLS_AT_ONCE", 1)
    rng = np.random.default_rng(0)
    numbers = np.append(rng.normal(size=115) * 10.0 ** rng.integers(-20, 20, 115), [0, -0.0, np.nan, np.inf, -np.inf])
    table = pd.DataFrame(
        {
            "number": numbers,
            "single": numbers.astype(np.float32),
            "count": rng.integers(-(2**62), 2**62, 120),
            "some": pd.array([1, None, -3] * 40, "Int64"),
            "flag": numbers > 0,
            "cis": pd.array([True, None, False] * 40, "boolean"),
            "text": ["nan", "a b", "βЖ"] * 39 + ['5" disc', "", None],
            "level": pd.Categorical(["x", None, "y"] * 40),
            "mixed": pd.array([-1, 1.0, True, "a"] * 30, object),
        },
        pd.MultiIndex.from_product([range(60), ["a", "b"]], names=["gene", "set"]),
    )
    for part in (table, table[:0]):
        write_table(part, tmp_path / "table.tsv")
        expected = part.to_csv(sep="\t", na_rep="NA", float_format="%.7g", lineterminator="\n")
        assert (tmp_path / "table.tsv").read_bytes() == expected.encode()


@dataclass(frozen=True, kw_only=True)
class TwoTables(Result):
    second: object

    def tables(self):
        return {"a.tsv": pd.DataFrame({"n": [self.n]}), "b.tsv": self.second}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_text() for path in folder.rglob("*")}


def test_a_save_is_whole_or_leaves_nothing(tmp_path):
    folder, table = tmp_path / "new" / "results", pd.DataFrame({"x": [1]})
    with pytest.raises(AttributeError):
        TwoTables(n=1, second=None).save(folder)
    assert contents(tmp_path) == {}
    TwoTables(n=2, second=table).save(str(folder))
    with pytest.raises(AttributeError):
        TwoTables(n=3, second=None).save(folder)
    assert contents(folder) == {"a.tsv": "n\n2\n", "b.tsv": "x\n1\n"}


def test_a_save_replaces_other_contents_only_by_force(tmp_path):
    first, second = (TwoTables(n=n, second=pd.DataFrame({"x": [1]})) for n in (1, 2))
    first.save(tmp_path)
    first.save(tmp_path)
    with pytest.raises(ln.InputError, match=r"already holds 'a\.tsv', with other contents.*force=True"):
        second.save(tmp_path)
    assert contents(tmp_path) == {"a.tsv": "n\n1\n", "b.tsv": "x\n1\n"}
    second.save(tmp_path, force=True)
    assert contents(tmp_path) == {"a.tsv": "n\n2\n", "b.tsv": "x\n1\n"}


def test_guarded_names_are_read_back_as_they_were(tmp_path):
    names = ["=1+1", "-A1", "@a", "'tis", "a\x01b"]
    write_table(pd.DataFrame({"source": names, "target": names[::-1]}), tmp_path / "edges.tsv")
    assert read_graph(tmp_path / "edges.tsv")["source"].tolist() == names


def test_something_in_the_way_is_named_and_kept(tmp_path):
    result = TwoTables(n=1, second=pd.DataFrame({"x": [1]}))
    (tmp_path / "file").write_text("mine")
    (tmp_path / "b.tsv").mkdir()
    with pytest.raises(ln.InputError, match="file is a file"):
        result.save(tmp_path / "file")
    with pytest.raises(ln.InputError, match=r"b\.tsv is a folder"):
        result.save(tmp_path)
    assert contents(tmp_path) == {"file": "mine", "b.tsv": False}
