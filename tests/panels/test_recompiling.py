import pytest

import narriva
from narriva import NarrivaError
from tests.panels.people import EVERYBODY, IDS, QUESTIONS, compile_people, files_with, names_in, rules_of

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
