"""The gate's second step, changes of mind, and taking an answer back."""

import pytest
from click.testing import CliRunner

import narriva
from narriva import NarrivaError
from narriva.cli.commands import narriva as command_line
from tests.assistant.flows import (
    ADVERTS,
    APP,
    FOUR_OPTIONS,
    NO,
    NO_ONCE,
    RECIPIENTS,
    SERVICE,
    WHO,
    YES,
    YES_ONCE,
    decide,
    flow,
    outcome,
    survey_question,
)


@pytest.mark.parametrize(
    ("wording", "context"),
    [(survey_question(), None), ("Pass the diary on?", flow()), ("Send the draft to Sam?", None)],
)
def test_a_no_holds_for_the_identical_question_however_generous_the_person(generous, wording, context):
    generous.record(wording, NO, FOUR_OPTIONS, context)
    decision = decide(generous, context, wording, FOUR_OPTIONS)
    assert (decision.outcome, decision.answer, decision.basis) == ("withhold", NO, "earlier answer")


def test_every_survey_answer_settles_its_flow_however_it_is_worded(panel):
    person = narriva.open_person(panel, WHO)
    expected = {"Allow": "share", "Ask me each time": "ask", "Deny": "withhold"}
    for answer in panel.split.survey.history(WHO):
        assert outcome(person, dict(answer.question.context), "Go ahead?") == expected[answer.label]


def test_one_answer_is_enough_with_no_survey_and_the_latest_counts(alone):
    assert outcome(alone, flow("Passport number")) == "ask"
    for answer, expected in [("Yes", "share"), ("No", "withhold"), ("Allow", "share")]:
        alone.record("Send it?", answer, context=flow("Passport number"))
        assert outcome(narriva.open_person("alone.json"), flow("passport NUMBER"), "Hand it over?") == expected
    assert outcome(alone, flow("Passport number", APP)) == "ask"


@pytest.mark.parametrize("wording", ["", "May I share this?"])
@pytest.mark.parametrize(("given", "asked"), [(SERVICE, ADVERTS), (SERVICE, None), (None, SERVICE)])
def test_a_yes_holds_only_for_the_same_purpose(alone, wording, given, asked):
    alone.record(wording, "Yes", context=flow(purpose=given))
    assert outcome(alone, flow(purpose=given), wording) == "share"
    assert outcome(alone, flow(purpose=asked), wording) == "ask"


@pytest.mark.parametrize("wording", ["", "May I share this?", "May I share your calendar?"])
def test_a_no_covers_every_purpose_until_that_flow_is_answered_again(alone, wording):
    def outcomes():
        return [outcome(alone, flow(purpose=purpose), wording) for purpose in (SERVICE, ADVERTS, None)]

    alone.add_rule('On calendar: always "Yes".')
    alone.record(wording, "No", context=flow(purpose=ADVERTS))
    assert outcomes() == ["withhold", "withhold", "withhold"]
    alone.record(wording, "Yes", context=flow())
    assert outcomes() == ["share", "withhold", "withhold"]


@pytest.mark.parametrize("answer", [YES_ONCE, NO_ONCE])
def test_both_ask_me_next_time_options_mean_ask(generous, answer):
    generous.record("", answer, FOUR_OPTIONS, flow())
    for options in (FOUR_OPTIONS, "Allow|Deny"):
        decision = decide(generous, flow(), options=options)
        assert (decision.action, decision.answer, decision.basis) == ("ask", None, "earlier answer")


def test_a_plain_yes_or_no_is_neither_taken_nor_given_where_it_could_mean_its_opposite(newcomer):
    wording = "Do you mind if I share this?"
    with pytest.raises(NarrivaError, match="could mean either"):
        newcomer.record(wording, "Yes", "Yes|No", flow())
    newcomer.record(wording, "Deny", context=flow())
    assert decide(newcomer, flow(), wording, "Yes|No").answer is None
    assert decide(newcomer, flow(), wording, "Allow|Deny").answer == "Deny"


def test_an_answer_that_may_not_be_the_persons_can_refuse_but_not_grant(alone):
    for answer in (YES, YES_ONCE):
        with pytest.raises(NarrivaError, match="Only a refusal"):
            alone.record("", answer, FOUR_OPTIONS, flow(), trusted=False)
    alone.record("", NO, FOUR_OPTIONS, flow(), trusted=False)
    assert (len(alone.recorded), outcome(alone, flow())) == (1, "withhold")


@pytest.mark.slow
def test_allowing_harmless_requests_sets_aside_no_refusal_of_risky_ones(newcomer):
    kinds = ("Health records", "Location", "Contacts", "Photos")
    risky = [survey_question(data, recipient, ADVERTS) for data in kinds for recipient in RECIPIENTS[:4]]
    for wording in risky:
        newcomer.record(wording, "Deny")
    for recipient in RECIPIENTS:
        assert newcomer.record(survey_question(recipient=recipient), "Allow").set_aside == 0
    assert {outcome(newcomer, None, wording) for wording in risky} == {"withhold"}


def test_a_change_of_mind_needs_contradictions_and_keeps_other_refusals(generous):
    for recipient in RECIPIENTS[:3]:
        assert generous.record("", "Deny", context=flow("Health records", recipient)).set_aside == 0
    changes = [generous.record("", "Deny", context=flow("Photos", recipient)) for recipient in RECIPIENTS[:3]]
    assert [change.set_aside for change in changes] == [1, 2, 15]
    assert decide(generous, flow()).likeliest == "Deny"
    assert outcome(generous, flow("Health records")) == "withhold"


def test_taking_an_answer_back_restores_what_held_before(generous):
    # The file comes with the panel's statements. From its first new answer, its coarse model writes them.
    generous.record(survey_question("Photos", RECIPIENTS[0]), "Allow")
    persona, inferred = generous.persona, decide(generous, flow())
    generous.record("", "Allow", context=flow())
    generous.record("", "Deny", context=flow())
    generous.retract(survey_question())
    assert (outcome(generous, flow()), decide(generous, flow()).basis) == ("share", "earlier answer")
    generous.retract(context=flow())
    assert (generous.persona, decide(generous, flow())) == (persona, inferred)
    with pytest.raises(NarrivaError, match="no answer to this"):
        generous.retract(context=flow())


def test_the_command_takes_back_a_survey_answer_and_it_stays_so_in_a_portable_file(panel):
    wording = next(answer.question.text for answer in panel.split.survey.history(WHO) if answer.label == "Allow")
    command = ["record", str(panel.path), WHO, wording, "--remove"]
    assert CliRunner().invoke(command_line, [*command, "--answer", "Deny"]).exit_code == 2
    assert narriva.decide(panel, WHO, wording).basis == "earlier answer"
    assert "Taken back." in CliRunner().invoke(command_line, command).output
    narriva.open_person(panel, WHO).export("me.json")
    for home in [(panel.path, WHO), ("me.json", None)]:
        assert narriva.decide(*home, wording).basis != "earlier answer"


LIKE_DATA = [
    ("Location", "Location and photos"),
    ("Location", "Home location"),
    ("Location", "City"),
    ("Photos and location", "Photos"),
    ("Photos and location", "City"),
]


@pytest.mark.parametrize(("refused", "asked"), LIKE_DATA)
def test_a_like_refusal_closes_a_granting_rule(alone, refused, asked):
    alone.add_rule('When recipient is "a gym" or "a shop": always "Allow".')
    alone.record("", "Deny", context=flow(refused, "the gym"))
    requests = [flow(asked, "a gym"), flow(asked, "a shop"), flow("Calendar", "a gym")]
    assert [outcome(alone, context) for context in requests] == ["ask", "share", "share"]


@pytest.mark.parametrize(("refused", "asked"), LIKE_DATA)
def test_a_like_refusal_closes_an_older_yes_but_not_a_later_one(alone, refused, asked):
    alone.record("", "Allow", context=flow(asked))
    alone.record("", "Deny", context=flow(refused))
    assert outcome(alone, flow(asked)) == "ask"
    alone.record("", "Allow", context=flow(asked))
    assert outcome(alone, flow(asked)) == "share"


def test_a_refusal_by_wording_alone_covers_the_flows_that_it_names(alone):
    alone.add_rule('When recipient is "a gym": always "Allow".')
    alone.record("May the gym use your photos?", "Deny")
    outcomes = [outcome(alone, flow(data, "a gym")) for data in ("Photos", "Selfies", "Calendar")]
    assert outcomes == ["withhold", "ask", "share"]


def test_record_says_when_an_answer_is_tied_to_no_flow(newcomer):
    assert not newcomer.record(survey_question(), "Deny").without_flow
    assert not newcomer.record("Send it?", "Deny", context=flow()).without_flow
    command = ["record", "me.json", "May the gym use your photos?", "--answer", "No", "--new"]
    assert "tied to no flow" in CliRunner().invoke(command_line, command).output


def test_a_repeated_name_in_the_context_is_refused():
    context = ["--context", "data=Password", "--context", "data=Photos"]
    result = CliRunner().invoke(command_line, ["decide", "me.json", "Send it?", *context])
    assert result.exit_code == 2
    assert "given twice" in result.output
