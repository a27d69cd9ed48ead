"""A panel of format 2 is read as it is, and converted, wholly or not at all, when a person is first changed."""

import signal
import subprocess
import sys
from dataclasses import replace

import pytest

import narriva
from narriva.storage.records import Records
from tests.storage.files import contents, query, stored_by_the_user, stored_format

QUESTION = "May a bank use your location to show adverts?"
RULE = 'On contacts: always "Deny"'
PANELS = ["model-panel", "sharing-copy", "2/panel"]

KILLED_WHILE_CONVERTING = """
import contextlib, itertools, os, signal, sys
import narriva
from narriva.storage.records import Records

write, written = Records._write, itertools.count()

def write_until_killed(*arguments):
    if next(written) == 6:
        os.kill(os.getpid(), signal.SIGKILL)
    write(*arguments)

Records._write = write_until_killed
panel = narriva.open_panel("model-panel")
# With so small a cache, the unfinished changes reach the disk, as a large panel's would.
panel.folder._database.run("PRAGMA cache_size = 1")
with panel.folder.writing() if sys.argv[1] == "long command" else contextlib.nullcontext():
    panel.records.update("synthetic-004", failure=None)
"""

pytestmark = pytest.mark.usefixtures("released", "embedded_panel")


def everything_in(path):
    """Each person's record, and the rows of the other tables."""
    stored = {table: query(path, f"SELECT * FROM {table}") for table in ("manifest", "calls", "setbacks", "results")}
    return stored | {"records": dict(narriva.open_panel(path).records)}


@pytest.mark.parametrize("path", PANELS)
def test_reading_changes_no_byte(path):
    before = contents(path)
    panel = narriva.open_panel(path)
    narriva.summary(panel)
    narriva.export(panel)
    for name, _ in panel.records:
        narriva.show(panel, name)
    assert narriva.open_person(panel, panel.first()).log == []
    assert stored_by_the_user(path) == before


@pytest.mark.parametrize("path", PANELS)
def test_logging_a_decision_converts_the_panel_and_loses_nothing(path):
    expected, name = everything_in(path), narriva.open_panel(path).first()
    narriva.decide(path, name, QUESTION)
    converted = everything_in(path)
    [entry] = converted["records"][name].log
    expected["records"][name] = replace(expected["records"][name], log=(entry,))
    assert (entry.question, stored_format(path), converted) == (QUESTION, 3, expected)


@pytest.mark.slow
def test_a_read_only_folder_opens_and_refuses_changes(released, run_read_only):
    before = contents("model-panel")
    edit = released["model-panel"]["arguments"]["load"]
    assert edit["persona"] in run_read_only("show", "model-panel", edit["respondent"]).stdout
    assert run_read_only("decide", "model-panel", "newcomer", QUESTION).returncode == 0
    assert "readonly" in run_read_only("record", "model-panel", "newcomer", QUESTION, "--answer", "Deny").stderr
    assert contents("model-panel") == before


@pytest.mark.parametrize("path", PANELS)
def test_the_first_change_converts_the_panel_and_loses_nothing(path):
    expected, name = everything_in(path), narriva.open_panel(path).first()
    assert stored_format(path) == 2
    narriva.open_person(path, name).add_rule(RULE)
    assert stored_format(path) == 3
    converted, old_record = everything_in(path), expected["records"][name]
    *old_rules, new_rule = converted["records"][name].rules
    assert (tuple(old_rules), new_rule.line) == (old_record.rules, RULE)
    expected["records"][name] = replace(old_record, rules=(*old_rules, new_rule))
    assert converted == expected


@pytest.mark.slow
def test_a_converted_panel_has_the_tables_of_a_new_one(compiled):
    narriva.open_person("model-panel", "newcomer").add_rule(RULE)
    tables = "SELECT name, trim(sql) FROM sqlite_master ORDER BY name"
    assert query("model-panel", tables) == query(compiled.path, tables)


def test_failures_and_chosen_templates_are_converted():
    query("model-panel", "DELETE FROM personas WHERE respondent = 'synthetic-004'")
    query("model-panel", "INSERT INTO failures VALUES ('synthetic-004', 'The model refused.')")
    query("model-panel", """INSERT INTO results VALUES ('template', 'synthetic-005', '"calculus"')""")
    narriva.open_person("model-panel", "newcomer").add_rule(RULE)
    panel = narriva.open_panel("model-panel")
    assert panel.failures() == {"synthetic-004": "The model refused."}
    assert panel.records.get("synthetic-005").template == "calculus"


def test_a_person_opened_before_the_conversion_sees_later_changes():
    person = narriva.open_person("model-panel", "newcomer")
    narriva.open_person("model-panel", "newcomer").record(QUESTION, "Deny")
    person.add_rule(RULE)
    assert [answer.label for answer in person.recorded] == ["Allow", "Deny"]


def test_a_refused_change_converts_nothing():
    before = contents("model-panel")
    with pytest.raises(narriva.NarrivaError, match="no such rule"):
        narriva.open_person("model-panel", "newcomer").remove_rule(RULE)
    assert stored_by_the_user("model-panel") == before


def test_forgetting_leaves_no_trace_in_the_old_tables():
    expected = everything_in("model-panel")["records"]
    narriva.forget("model-panel", "newcomer")
    del expected["newcomer"]
    assert everything_in("model-panel")["records"] == expected
    assert not any(b"newcomer" in data for data in contents("model-panel").values())


def test_ctrl_c_half_way_through_the_conversion_loses_nothing(monkeypatch):
    before, write = everything_in("model-panel"), Records._write
    person = narriva.open_person("model-panel", "newcomer")

    def write_until_interrupted(records, respondent, changes):
        if respondent == "synthetic-007":
            raise KeyboardInterrupt
        write(records, respondent, changes)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Records, "_write", write_until_interrupted)
        person.record(QUESTION, "Deny")
    assert (stored_format("model-panel"), everything_in("model-panel")) == (2, before)
    person.record(QUESTION, "Deny")
    assert (stored_format("model-panel"), len(person.recorded)) == (3, 2)


@pytest.mark.parametrize("during", ["single change", "long command"])
@pytest.mark.slow
def test_a_kill_half_way_through_the_conversion_loses_nothing(during):
    before = everything_in("model-panel")
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_CONVERTING, during]).returncode == -signal.SIGKILL
    assert (stored_format("model-panel"), everything_in("model-panel")) == (2, before)
    narriva.open_panel("model-panel").records.update("synthetic-004", failure=None)
    assert (stored_format("model-panel"), everything_in("model-panel")) == (3, before)
