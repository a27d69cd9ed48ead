from pathlib import Path

import pytest

import narriva
from tests.panels.people import EVERYBODY, compile_people, edit_export, with_rule


def test_a_new_export_deletes_a_forgotten_persons_unchanged_file():
    compile_people(EVERYBODY, "no ids")
    narriva.open_person("panel", "R3").add_rule('On location: never "Allow".')
    narriva.export("panel", "personas")
    Path("personas/notes.md").write_text("Mine")
    narriva.forget("panel", "R3")
    narriva.export("panel", "personas")
    assert {path.stem for path in Path("personas").glob("*.md")} == {"R1", "R2", "R4", "R5", "R6", "R7", "R8", "notes"}


@pytest.mark.parametrize("edit", ['- On location: never "Allow".', "<!-- A note -->"])
def test_a_new_export_keeps_and_names_a_forgotten_persons_edited_file(edit):
    narriva.export(compile_people(EVERYBODY, "no ids"), "personas")
    path = Path("personas/R3.md")
    path.write_text(path.read_text() + edit)
    narriva.forget("panel", "R3")
    with pytest.warns(UserWarning, match="R3.md"):
        narriva.export("panel", "personas")
    assert path.read_text().endswith(edit)


@pytest.mark.parametrize("out", ["personas", "personas.jsonl"])
def test_a_forgotten_persons_persona_stops_neither_load_nor_export(out):
    narriva.export(compile_people(EVERYBODY, "no ids"), out)
    rule = with_rule('On location: never "Allow".')
    if out == "personas":
        Path("personas/R1.md").write_text(rule(Path("personas/R1.md").read_text()))
    else:
        edit_export(out, "R1", rule)
    narriva.forget("panel", "R3")
    loaded = narriva.load("panel", out)
    assert loaded.changed == ["R1"]
    assert any('"R3" was forgotten' in remark for remark in loaded.remarks)
    narriva.export("panel", out)
    assert narriva.load("panel", out).remarks == []
