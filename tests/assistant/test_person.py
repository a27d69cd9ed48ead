"""Opening a person, recording their answers, and their portable file."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import narriva
from narriva import NarrivaError
from narriva.cli.commands import narriva as command_line
from tests.assistant.flows import QUESTIONS, WHO
from tests.tables import OPTIONS

KNOWN = "May your employer use your health records to show adverts?"


def test_a_slip_in_a_name_starts_nobody_and_a_newcomer_changes_no_score(panel):
    with pytest.raises(NarrivaError, match="no persona"):
        narriva.open_person(panel, "newcomer")
    narriva.open_person(panel, "newcomer", new=True).record(KNOWN, "Deny")
    assert narriva.decide(panel.path, "newcomer", KNOWN).answer == "Deny"
    assert narriva.evaluate(panel)["respondents"]["scored"] == 40


def test_recording_shows_what_changed_and_keeps_edits_rules_and_the_compiled_persona(panel):
    edited = f'{panel.persona(WHO).body}\n- On "{KNOWN}": "Allow" (9 of 9).\n- On photos: never "Allow".'
    Path("edit.jsonl").write_text(json.dumps({"respondent": WHO, "persona": edited}))
    narriva.load(panel, "edit.jsonl")
    person, compiled = narriva.open_person(panel, WHO), panel.persona(WHO)
    before, change = person.persona, person.record("May a gym use your pulse to show adverts?", "Allow", OPTIONS)
    assert change.added
    assert all(line in person.persona and line not in before for line in change.added)
    assert '"Allow" (9 of 9)' in person.persona
    assert 'On photos: never "Allow".' in narriva.show(panel, WHO)
    assert panel.persona(WHO) == compiled


def test_a_portable_file_predicts_nearly_as_the_panel_did_and_can_be_edited(panel):
    person = narriva.open_person(panel, WHO)
    person.record("May a gym use your location to show adverts?", "Deny")
    person.export("me.json")
    assert "synthetic-00" not in Path("me.json").read_text()
    from_file, from_panel = narriva.decide("me.json", None, KNOWN), person.decide(KNOWN)
    assert from_file.likeliest == from_panel.likeliest
    assert from_file.confidence == pytest.approx(from_panel.confidence, abs=0.1)
    fields = json.loads(Path("me.json").read_text())
    Path("me.json").write_text(json.dumps(fields | {"persona": [*fields["persona"], 'On health: always "Deny".']}))
    assert narriva.decide("me.json", None, KNOWN).because == ['On health: always "Deny".']
    Path("me.json").write_text("{")
    with pytest.raises(NarrivaError, match=r"me\.json.*damaged"):
        narriva.open_person("me.json")


def test_it_lists_contradictions_and_unanswered_questions(panel):
    person = narriva.open_person(panel, "torn", new=True)
    for wording in QUESTIONS[:6]:
        person.record(wording, "Deny")
    assert not person.inconsistencies()
    person.record(QUESTIONS[0], "Allow")
    assert {answer.question.text for answer in person.inconsistencies()[0]} == {QUESTIONS[0]}
    assert len({question.text for question in person.worth_asking()} - set(QUESTIONS[:6])) == 3


@pytest.mark.parametrize("portable", [False, True])
@pytest.mark.slow
def test_two_processes_that_record_at_once_lose_nothing(panel, portable):
    narriva.open_person(panel, WHO).export("me.json")
    home = ("me.json",) if portable else (str(panel.path), WHO)
    script = (
        f"import narriva, sys\nme = narriva.open_person(*{home})\nfor text in sys.argv[1:]: me.record(text, 'Deny')"
    )
    texts = QUESTIONS[:12]
    both = [subprocess.Popen([sys.executable, "-c", script, *texts[half::2]]) for half in (0, 1)]
    assert [process.wait() for process in both] == [0, 0]
    assert sorted(answer.question.text for answer in narriva.open_person(*home).recorded) == sorted(texts)


def test_the_command_prints_the_decision_as_json(panel):
    command = ["decide", str(panel.path), WHO, KNOWN, "--options", "|".join(OPTIONS), "--json"]
    printed = json.loads(CliRunner().invoke(command_line, command).stdout)
    assert printed == vars(narriva.decide(panel, WHO, KNOWN, OPTIONS))


def test_a_misplaced_or_misspelt_option_is_refused(tmp_path):
    with pytest.raises(NarrivaError, match="accuracy"):
        narriva.open_person(tmp_path / "me.json", new=True, accuracy=0.99)
    with pytest.raises(NarrivaError, match="acuracy"):
        narriva.decide(tmp_path / "me.json", None, "May we?", ["Yes", "No"], acuracy=0.99)
