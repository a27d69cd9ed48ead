"""What a release stored must open, whole, in every later one. A fixture here is never made anew."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import narriva
from tests.tables import chances

FIXTURES = Path(__file__).parent / "formats"


@pytest.mark.parametrize("name", ["1"])
def test_a_stored_panel_keeps_its_personas_edits_rules_and_predictions(name):
    panel = shutil.copytree(FIXTURES / name / "panel", "panel")
    expected = json.loads((FIXTURES / name / "expected.json").read_text())
    assert narriva.export(panel).to_dict("records") == expected["personas"]
    predictions = pd.DataFrame(expected["predictions"])
    found = narriva.predict(panel, predictions[["respondent", "question", "options"]])
    assert chances(found) == pytest.approx(chances(predictions), abs=1e-3)
    assert narriva.evaluate(panel).log_loss == pytest.approx(expected["log_loss"], abs=1e-3)
