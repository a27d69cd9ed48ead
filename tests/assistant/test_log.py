import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import narriva
from narriva.assistant import homes
from narriva.cli.commands import narriva as command_line
from tests.assistant.flows import flow
from tests.panels.people import EVERYBODY, compile_people, files_with, names_in

WORDING = "Send the zorblax report?"


def test_review_shows_each_decision_with_its_reason(newcomer, panel):
    asked = newcomer.decide(WORDING)
    newcomer.add_rule(rule := 'On calendar: always "Deny".')
    refused = newcomer.decide(WORDING, context=flow())
    command = ["review", str(panel.path), "newcomer"]
    entries = json.loads(CliRunner().invoke(command_line, [*command, "--json"]).stdout)["decisions"]
    assert [(entry["result"], entry["reason"], entry["context"]) for entry in entries] == [
        ("ask", asked.reason, {}),
        ("withhold", refused.reason, flow()),
    ]
    assert rule in CliRunner().invoke(command_line, command).stdout


def test_the_log_keeps_the_latest_decisions_and_leaves_a_portable_file_as_it_was(generous, newcomer, monkeypatch):
    monkeypatch.setattr(homes, "LOGGED_DECISIONS", 2)
    before = Path("generous.json").read_bytes()
    for person in (generous, newcomer):
        for wording in ("One?", "Two?", "Three?"):
            person.decide(wording)
        assert [entry.question for entry in person.log] == ["Two?", "Three?"]
    assert Path("generous.json").read_bytes() == before


@pytest.mark.slow
def test_the_log_is_not_shared_and_forget_erases_it():
    panel = compile_people(EVERYBODY, "no ids")
    person = narriva.open_person(panel, "R1")
    person.decide(WORDING)
    narriva.export(panel, "shared", share=True)
    person.export("me.json")
    assert not files_with("zorblax", "shared")
    assert "zorblax" not in Path("me.json").read_text()
    assert files_with("zorblax", "panel")
    narriva.forget("panel", "R1")
    with pytest.raises(narriva.NarrivaError, match="forgotten"):
        person.decide(WORDING)
    assert not files_with("zorblax", "panel")


@pytest.mark.slow
def test_the_log_follows_its_person_through_a_recompile_and_leaves_with_them():
    names = names_in(compile_people(EVERYBODY, "no ids").path)
    for number in (1, 3):
        narriva.decide("panel", names[number], f"Send report {number}?")
    names = names_in(compile_people(EVERYBODY[1:], "no ids", recompile=True).path)
    logs = {number: narriva.open_person("panel", name).log for number, name in names.items()}
    assert {number: [entry.question for entry in log] for number, log in logs.items() if log} == {3: ["Send report 3?"]}
