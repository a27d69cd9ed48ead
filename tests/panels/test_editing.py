from pathlib import Path

import pytest

import narriva
from narriva import NarrivaError
from tests.panels.people import EVERYBODY, compile_people, edit_export, rules_of, with_rule

TYPED, LATER = 'On camera: always "Deny".', 'On location: never "Allow".'


@pytest.fixture(autouse=True)
def exported(untracked):
    narriva.export(compile_people(EVERYBODY, "no ids"), "personas.jsonl")


def test_an_export_replaces_an_edited_file_only_by_force():
    edit_export("personas.jsonl", "R1", with_rule(TYPED))
    with pytest.raises(NarrivaError, match="--force"):
        narriva.export("panel", "personas.jsonl")
    assert "On camera: always" in Path("personas.jsonl").read_text()
    narriva.export("panel", "personas.jsonl", force=True)
    assert "On camera: always" not in Path("personas.jsonl").read_text()


def test_an_export_replaces_a_file_that_is_unchanged_or_whose_edits_are_loaded():
    narriva.open_person("panel", "R2").add_rule(LATER)
    narriva.export("panel", "personas.jsonl")
    assert "On location: never" in Path("personas.jsonl").read_text()
    edit_export("personas.jsonl", "R1", with_rule(TYPED))
    narriva.load("panel", "personas.jsonl")
    narriva.export("panel", "personas.jsonl")
    assert "On camera: always" in Path("personas.jsonl").read_text()


def test_loading_an_older_export_keeps_a_rule_that_was_added_since():
    narriva.open_person("panel", "R1").add_rule(LATER)
    assert narriva.load("panel", "personas.jsonl").changed == []
    edit_export("personas.jsonl", "R1", with_rule(TYPED))
    narriva.load("panel", "personas.jsonl")
    assert rules_of("R1") == [LATER, TYPED]
    narriva.load("panel", "personas.jsonl", force=True)
    assert rules_of("R1") == [TYPED]


def test_a_rule_can_be_typed_into_a_file_deleted_and_typed_again():
    original = Path("personas.jsonl").read_text()
    for _ in range(2):
        edit_export("personas.jsonl", "R1", with_rule(TYPED))
        narriva.load("panel", "personas.jsonl")
        assert rules_of("R1") == [TYPED]
        Path("personas.jsonl").write_text(original)
        narriva.load("panel", "personas.jsonl")
        assert rules_of("R1") == []


def test_what_was_loaded_from_a_file_does_not_count_for_a_new_export_of_the_same_name():
    edit_export("personas.jsonl", "R1", with_rule(TYPED))
    narriva.load("panel", "personas.jsonl")
    narriva.open_person("panel", "R1").remove_rule(TYPED)
    narriva.export("panel", "personas.jsonl", force=True)
    narriva.open_person("panel", "R1").add_rule(TYPED)
    narriva.load("panel", "personas.jsonl")
    assert rules_of("R1") == [TYPED]


def test_an_export_from_before_the_names_moved_is_not_loaded():
    edit_export("personas.jsonl", "R1", with_rule(TYPED))
    compile_people(EVERYBODY[::-1], "no ids", recompile=True)
    with pytest.raises(NarrivaError, match="may have been somebody else"):
        narriva.load("panel", "personas.jsonl")
    assert rules_of("R1") == []
