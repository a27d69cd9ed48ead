import pytest

import narriva
from narriva import NarrivaError
from tests.panels.people import (
    EVERYBODY,
    IDS,
    QUESTIONS,
    QUICK,
    compile_people,
    files_with,
    names_in,
    rules_of,
    survey_of,
)

RULE = 'On location: never "Allow".'
RECORDED = "May an app use your zeppelin?"


def give_belongings(name):
    person = narriva.open_person("panel", name)
    person.add_rule(RULE)
    person.record(RECORDED, "Deny", "Allow|Deny")


def test_the_next_row_does_not_inherit_a_rule_when_a_forgotten_row_is_deleted():
    compile_people(EVERYBODY, "no ids")
    give_belongings("R5")
    narriva.forget("panel", "R2")
    names = names_in(compile_people([1, 3, 4, 5, 6, 7, 8], "no ids", recompile=True))
    assert (names[5], names[6]) == ("R4", "R5")
    assert (rules_of("R4"), rules_of("R5")) == ([RULE], [])
    assert [answer.question.text for answer in narriva.open_person("panel", "R4").recorded] == [RECORDED]
    assert narriva.open_person("panel", "R5").recorded == []


def test_with_email_ids_a_rule_follows_its_person_and_their_answer_can_still_be_erased():
    give_belongings(names_in(compile_people(EVERYBODY, "e-mail ids"))[5])
    name = names_in(compile_people([9, 8, 7, 6, 5, 4, 3, 1], "e-mail ids", recompile=True))[5]
    assert rules_of(name) == [RULE]
    assert files_with("zeppelin", "panel")
    narriva.forget("panel", name)
    assert not files_with("zeppelin", "panel")


def test_a_recompile_is_refused_when_no_row_is_surely_that_of_somebody_with_a_rule():
    names = names_in(compile_people(EVERYBODY, "no ids"))
    give_belongings("R5")
    with pytest.raises(NarrivaError, match='"R5" has rules or recorded answers'):
        compile_people([1, 2, 3, 4, 20, 6, 7, 8], "no ids", recompile=True)
    assert (names_in("panel"), rules_of("R5")) == (names, [RULE])


@pytest.mark.parametrize("ids", IDS)
def test_a_forgotten_person_does_not_return_with_a_recompile(ids):
    narriva.forget("panel", names_in(compile_people(EVERYBODY, ids))[2])
    panel = compile_people([9, *reversed(EVERYBODY)], ids, recompile=True)
    assert sorted(names_in(panel)) == [1, 3, 4, 5, 6, 7, 8, 9]
    assert len(panel.personas()) == 8


def test_a_person_who_was_open_during_a_recompile_cannot_record_under_their_old_name():
    compile_people(EVERYBODY, "no ids")
    person = narriva.open_person("panel", "R1")
    compile_people(EVERYBODY[::-1], "no ids", recompile=True)
    with pytest.raises(NarrivaError, match="recompiled"):
        person.record(QUESTIONS[0], "Deny")
    assert narriva.open_person("panel", "R1").recorded == []


def compile_table(table):
    return narriva.compile(table, "panel", recompile=True, **QUICK)


def numbered(people):
    return survey_of(people, "plain ids").assign(id=range(1, len(people) + 1))


@pytest.mark.parametrize("cell", [None, "Allow"])
def test_a_forgotten_person_does_not_return_when_their_row_is_edited(cell):
    compile_people(EVERYBODY, "no ids")
    narriva.forget("panel", "R2")
    table = survey_of([*EVERYBODY, 9], "no ids")
    compile_table(table)
    table.iloc[1, 1] = cell
    with pytest.raises(NarrivaError, match="once without those rows"):
        compile_table(table)


def test_rows_can_be_added_after_one_recompile_without_the_forgotten_row():
    compile_people(EVERYBODY, "no ids")
    narriva.forget("panel", "R1")
    with pytest.raises(NarrivaError, match="once without those rows"):
        compile_people(range(2, 10), "no ids", recompile=True)
    compile_people(range(2, 9), "no ids", recompile=True)
    assert list(names_in(compile_people(range(2, 10), "no ids", recompile=True))) == list(range(2, 10))


def test_a_forgotten_email_address_stays_out_in_other_letter_case():
    narriva.forget("panel", names_in(compile_people(EVERYBODY, "e-mail ids"))[2])
    table = survey_of(EVERYBODY, "e-mail ids")
    table.loc[1, "id"] = table.loc[1, "id"].upper()
    assert sorted(names_in(compile_table(table))) == [1, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("gone", [2, 7])
def test_renumbering_does_not_drop_the_person_who_gets_a_forgotten_id(gone):
    compile_table(numbered(EVERYBODY))
    narriva.forget("panel", str(gone))
    with pytest.raises(NarrivaError, match="passed to other people"):
        compile_table(numbered([person for person in EVERYBODY if person != gone]))


def test_renumbering_is_refused_only_if_a_rule_could_pass_to_somebody_else():
    compile_table(numbered(EVERYBODY))
    assert names_in(compile_table(numbered(EVERYBODY[1:])))[5] == "4"
    give_belongings("4")
    with pytest.raises(NarrivaError, match="passed to other people"):
        compile_table(numbered(EVERYBODY[2:]))
    assert rules_of(names_in("panel")[5]) == [RULE]


def test_a_rule_stays_with_an_id_whose_answers_were_corrected():
    compile_table(numbered(EVERYBODY))
    give_belongings("5")
    narriva.forget("panel", "2")
    assert names_in(compile_table(numbered([1, 2, 3, 4, 20, 6, 7, 8])))[20] == "5"
    assert rules_of("5") == [RULE]
