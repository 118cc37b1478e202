import pandas as pd
from numpy.testing import assert_allclose

import locusnet as ln


def test_writes_what_the_library_finds(cli, given, study, tmp_path):
    result = cli("mssl", *given(), "--hidden-factors", 1, "--out", tmp_path)
    assert result.status == 0, result.err
    expected = ln.fit_mssl(study, hidden_factors=1)
    assert len(expected.eqtls) > 5
    assert_allclose(pd.read_csv(tmp_path / "eqtls.tsv", sep="\t")["effect"], expected.eqtls["effect"], rtol=1e-5)
    assert len(pd.read_csv(tmp_path / "edges.tsv", sep="\t")) == len(expected.edges)
    assert "spike-and-slab" in (tmp_path / "report.html").read_text()
