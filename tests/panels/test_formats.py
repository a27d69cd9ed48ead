"""What a release stored must open, whole, in every later one. A fixture here is never made anew."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import narriva
from tests.tables import chances

FIXTURES = Path(__file__).parent / "formats"


@pytest.mark.parametrize("name", ["1", "2"])
def test_a_stored_panel_keeps_its_personas_edits_rules_and_predictions(name):
    panel = shutil.copytree(FIXTURES / name / "panel", "panel")
    expected = json.loads((FIXTURES / name / "expected.json").read_text())
    assert narriva.export(panel).to_dict("records") == expected["personas"]
    predictions = pd.DataFrame(expected["predictions"])
    found = narriva.predict(panel, predictions[["respondent", "question", "options"]])
    assert chances(found) == pytest.approx(chances(predictions), abs=1e-3)
    assert narriva.evaluate(panel).log_loss == pytest.approx(expected["log_loss"], abs=1e-3)


def test_the_first_format_is_upgraded_when_written_to_and_keeps_everything():
    panel = narriva.open_panel(shutil.copytree(FIXTURES / "1/panel", "panel"))
    before, (name, *_) = panel.personas(), panel.personas()
    narriva.open_person(panel, name).record(panel.questions[0].text, "Deny")
    assert (panel.folder.version, panel.personas()) == (2, before)
    assert len(narriva.open_person("panel", name).recorded) == 1


@pytest.mark.parametrize("home", [("2/panel", "synthetic-001"), ("2/person.json", None)])
def test_a_stored_person_keeps_their_recorded_answers_and_their_decision(home):
    shutil.copytree(FIXTURES / "2", "2")
    person, expected = narriva.open_person(*home), json.loads(Path("2/expected.json").read_text())["person"]
    assert (person.persona, [own.label for own in person.recorded]) == (expected["persona"], ["Deny"])
    decision = person.decide(expected["question"], accuracy=0.8)
    assert (decision.answer, decision.confidence) == (
        expected["answer"],
        pytest.approx(expected["confidence"], abs=1e-3),
    )
