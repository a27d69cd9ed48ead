from pathlib import Path

import pandas as pd
import pytest

import narriva
from narriva.storage import mlruns
from tests.panels.people import EVERYBODY, QUESTIONS, compile_people


def modes(*paths):
    return {Path(path).stat().st_mode & 0o777 for path in paths}


def test_exports_and_predictions_are_for_their_owner_alone():
    panel = compile_people(EVERYBODY, "no ids")
    narriva.export(panel, "personas.jsonl")
    narriva.export(panel, "personas")
    narriva.open_person(panel, "R1").export("one.json")
    narriva.predict(panel, pd.DataFrame({"respondent": ["R1"], "question": QUESTIONS[:1]}), "predictions.csv")
    assert modes("personas.jsonl", "personas/R1.md", "one.json", "predictions.csv", "panel/panel.sqlite") == {0o600}
    assert modes("panel", "personas") == {0o700}


@pytest.mark.slow
@pytest.mark.parametrize("folder_exists", [False, True])
def test_batch_requests_and_their_folder_are_for_their_owner_alone(folder_exists):
    if folder_exists:
        Path("batch").mkdir()
    with pytest.raises(narriva.Pending) as waiting:
        compile_people(EVERYBODY, "no ids", lm="openai/gpt-4o-mini", max_cost=1, batch="batch")
    assert (modes(*waiting.value.files), modes("batch")) == ({0o600}, {0o700})


def test_the_tracking_database_is_for_its_owner_alone():
    with mlruns.repaired():
        assert modes(mlruns.DATABASE) == {0o600}
