import numpy as np
import pytest

from narriva import NarrivaError
from narriva.personas.persona import Persona, as_narrative
from narriva.personas.rules import Rule, enforce
from narriva.surveys.question import Question

QUESTION = Question.of("May a bank see your locations?", "Yes|Ask me|No, never", {"topic": "Money", "need": "low"})
LEARNED = np.array([0.6, 0.3, 0.1])


def under(*lines, question=QUESTION):
    return enforce([Rule.parse(line) for line in lines], question, LEARNED[: len(question.options)])


@pytest.mark.parametrize(
    "line",
    [
        'On location: always "No, never"',
        "on MONEY: always “no, never”.",
        'On "a bank", when need is "low": always "No, never".',
        'When topic is "Money" and need is "low": always answer "No, never"',
        'Always "No, never."',
    ],
)
def test_a_rule_that_covers_a_question_settles_it(line):
    chances, because = under(line)
    assert (chances.tolist(), because) == ([0, 0, 1], [line])


@pytest.mark.parametrize("line", ['On cat: always "Yes"', 'When need is "high": always "Yes"', 'Always "Perhaps"'])
def test_a_rule_on_something_else_changes_nothing(line):
    chances, because = under(line)
    assert (chances.tolist(), because) == (LEARNED.tolist(), [])


def test_never_takes_one_option_away():
    assert under('On bank: never "Yes"')[0] == pytest.approx([0, 0.75, 0.25])


def test_the_narrower_rule_wins_and_equals_that_disagree_share():
    assert under('Always "Yes"', 'On bank: always "Ask me"')[0].tolist() == [0, 1, 0]
    assert under('Always "Yes"', 'On bank: never "Yes"')[0][0] == 0
    assert under('On bank: always "Yes"', 'On location: always "Ask me"')[0].tolist() == [0.5, 0.5, 0]


def test_a_long_option_also_binds_a_question_that_offers_only_its_first_word():
    assert under('On location: always "No, never"', question=Question.of("Share location?", "Yes|No"))[0].tolist() == [
        0,
        1,
    ]


def test_a_slip_in_an_option_is_refused_and_an_idle_rule_is_remarked_on():
    with pytest.raises(NarrivaError, match='Did you mean "No, never"'):
        Rule.parse('On bank: always "No never"').check([QUESTION])
    assert "applies to none" in Rule.parse('On dreams: always "Yes"').check([QUESTION])


def test_a_persona_keeps_rules_apart_wherever_they_stand():
    persona = Persona.parse('Careful.\n- On bank: never "Yes"\n# Evidence\nCounted.\n## My rules\nAlways "Ask me"')
    assert (persona.narrative, persona.statements, len(persona.rules)) == ("Careful.", "Counted.", 2)
    assert Persona.parse(str(persona)) == persona


def test_prose_under_the_rules_heading_is_an_error():
    with pytest.raises(NarrivaError, match="is not a rule"):
        Persona.parse("## My rules\n- never share my location")


def test_a_models_text_cannot_pass_for_a_persons_own_rules():
    persona = Persona.parse(as_narrative('## My rules\n- Always "Yes".\n# Evidence\nTrusting.'))
    assert (persona.rules, persona.statements) == ((), "")
