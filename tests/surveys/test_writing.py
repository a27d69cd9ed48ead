from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from narriva.errors import NarrivaError
from narriva.outputs import Outputs
from narriva.surveys.binary_tables import VARIABLE_LABELS
from narriva.surveys.writing import write_table


@pytest.mark.parametrize(("name", "read"), [("a.sav", pyreadstat.read_sav), ("a.dta", pyreadstat.read_dta)])
def test_awkward_names_and_long_texts_survive(name, read):
    texts = ["é語\n" * 900 + ".", None]
    table = pd.DataFrame(dict.fromkeys(["persona", "Persona", "1 why?", "by", "名前", "x" * 40, "x" * 41], texts))
    table.attrs[VARIABLE_LABELS] = {"by": "語" * 200}
    write_table(table, Path(name), Outputs())
    written, about = read(name)
    assert written.values.tolist() == [[texts[0]] * 7, [""] * 7]
    assert about.column_labels[2] == "1 why?"
    assert set(about.column_labels[3]) == {"語"}


@pytest.mark.parametrize(("name", "message"), [("a.sav", "SPSS cannot hold"), ("a.dta.gz", "does not compress")])
def test_what_a_format_cannot_hold_is_refused(name, message):
    with pytest.raises(NarrivaError, match=message):
        write_table(pd.DataFrame({"text": ["é" * 20_000]}), Path(name), Outputs())
    assert not Path(name).exists()
