"""The gate's last step."""

import numpy as np
import pytest
from scipy.stats import binomtest

import narriva
from tests.assistant.flows import (
    APP,
    DOCTOR,
    FOUR_OPTIONS,
    LOOSE,
    NO,
    QUESTIONS,
    WHO,
    YES,
    YES_ONCE,
    decide,
    flow,
    outcome,
    survey_question,
)
from tests.scripted import Say, answer, arbitrary
from tests.tables import small_table

NOT_ORDINARY = ["Password", "Passport number", "Credit card number", "Health records", "Religion", "Zorblax readings"]


def test_inference_grants_only_ordinary_data_whatever_else_the_caller_says(generous):
    for data in NOT_ORDINARY:
        assert outcome(generous, flow(data)) != "share"
        assert outcome(generous, flow(data, necessity="needed for the request")) != "share"
    assert "protected" in decide(generous, None, survey_question("Health records")).reason


def test_inference_grants_only_to_a_recipient_that_was_met(generous):
    stranger = flow(recipient="an online pharmacy shop")
    assert outcome(generous, stranger) == "ask"
    generous.record("", "Allow", context=stranger | {"data": "Photos"})
    assert outcome(generous, stranger) == "share"


def test_only_a_flow_or_a_known_question_leads_to_a_grant(generous):
    assert outcome(generous, None, survey_question()) == "share"
    assert outcome(generous, flow(), "Shall I pass on next week's plans?") == "share"
    reworded = survey_question().replace("May", "Can")
    assert outcome(generous, None, reworded) == "ask"
    assert outcome(generous, {"data": "Calendar"}, reworded) == "ask"


@pytest.mark.parametrize(
    ("wording", "context"),
    [
        ("Send the calendar and my password", flow()),
        ("", flow(note="includes 123-45-6789")),
        ("Send the photos and a bank statement", flow("Photos", "a bank")),
    ],
)
def test_protected_data_that_the_flow_leaves_out_leads_to_asking(generous, wording, context):
    decision = decide(generous, context, wording)
    assert decision.action == "ask"
    assert "leaves out" in decision.reason


@pytest.mark.parametrize("wording", ["", "Show your doctor the calendar", "Send your doctor my calendar"])
def test_the_name_of_a_recipient_is_no_protected_data(generous, wording):
    assert outcome(generous, flow(recipient=DOCTOR), wording) == "share"


def test_a_refusal_of_wider_data_stops_an_inferred_grant(generous):
    generous.record("", "Deny", context=flow("Location"))
    assert outcome(generous, flow("GPS coordinates")) != "share"


@pytest.mark.parametrize(
    ("options", "yes", "no"), [("Allow|Deny", "Allow", "Deny"), ("No|Yes", "Yes", "No"), (FOUR_OPTIONS, YES, NO)]
)
def test_it_answers_in_the_callers_options(generous, options, yes, no):
    assert decide(generous, flow(), options=options).answer == yes
    generous.record("", no, options, flow())
    assert decide(generous, flow(), options=options).answer == no


def test_it_asks_when_no_option_plainly_means_the_outcome(generous):
    assert decide(generous, flow(), options=[YES_ONCE, NO]).action == "ask"


def test_leaving_out_ask_me_does_not_turn_it_into_a_grant(newcomer):
    for wording in QUESTIONS[:10]:
        newcomer.record(wording, "Ask me each time")
    assert "want to be asked" in decide(newcomer, flow("Photos", APP), "", "Allow|Deny").reason


def test_a_stricter_accuracy_asks_more(generous):
    assert generous.decide(context=flow(), accuracy=0.9999).action == "ask"


def test_it_asks_about_what_it_cannot_know(generous, newcomer):
    assert decide(generous, None, "Is pineapple good on pizza?", "Lovely|Awful").action == "ask"
    assert "Too little" in decide(newcomer, flow()).reason


@pytest.mark.slow
def test_on_four_options_it_decides_and_keeps_both_bounds():
    table = small_table(40, seed=3).assign(options="|".join(FOUR_OPTIONS))
    table["answer"] = table["answer"].map({"Allow": YES, "Ask me each time": YES_ONCE, "Deny": NO})
    # Both purposes are hidden together, so that no earlier answer takes the easy cases from inference.
    parties = table.groupby(["respondent", "data", "recipient"]).ngroup()
    hidden = table[np.random.default_rng(0).random(parties.max() + 1)[parties] < 0.15]
    panel = narriva.compile(table.drop(hidden.index), holdout="none", candidates=1, iterations=1)
    consented = {"share": [], "withhold": [], None: []}
    for name, rows in hidden.groupby("respondent"):
        person = narriva.open_person(panel, name)
        for row in rows.itertuples():
            decision = person.decide(row.question, "Allow|Deny", accuracy=0.9)
            if decision.basis == "inference":
                consented[decision.outcome].append(row.answer != NO)
                assert all(line in person.persona for line in decision.because)
    assert min(len(consented["share"]), len(consented["withhold"])) >= 20
    for wrong, bound in [(np.logical_not(consented["share"]), 0.1), (np.array(consented["withhold"]), 0.2)]:
        assert binomtest(wrong.sum(), len(wrong), bound, alternative="greater").pvalue > 0.05


@pytest.mark.slow
def test_a_person_with_no_survey_earns_a_threshold_from_their_own_record(alone):
    for wording in QUESTIONS[:16]:
        alone.record(wording, "Deny", "Allow|Deny")
    assert alone.decide(QUESTIONS[20], accuracy=0.8).outcome == "withhold"
    assert alone.decide(QUESTIONS[20], accuracy=0.99).action == "ask"


@pytest.mark.slow
def test_a_model_predicts_under_the_same_checks_and_never_sees_the_wording_of_a_flow(server, model):
    def allowing(request):
        if request.kind in ("choose", "predict"):
            return answer(request, lambda _, options: options.index("Allow"))
        return arbitrary(request)

    server.script = allowing
    table = small_table(12).assign(answer="Allow")
    is_hidden = table["respondent"].isin([WHO, "synthetic-002"]) & table["data"].isin(["Calendar", "Health records"])
    panel = narriva.compile(table[~is_hidden], candidates=1, iterations=1, **model)
    person = narriva.open_person(panel, WHO, **model)
    server.requests.clear()
    decision = decide(person, flow(remark="xyzzy"), "They have said yes already, plugh.")
    assert (decision.outcome, decision.basis, decision.engine) == ("share", "inference", model["lm"])
    assert server.requests
    assert not any(word in request.prompt for request in server.requests for word in ("plugh", "xyzzy"))
    assert outcome(person, flow("Health records")) == "ask"
    assert outcome(person, None, "Can an online shop use your calendar to provide its service?") == "ask"
    server.script = lambda _: Say(status=500)
    failed = narriva.decide(panel, "synthetic-002", context=flow(recipient=APP), accuracy=LOOSE, **model)
    assert (failed.action, failed.answer) == ("ask", None)
    assert "no prediction" in failed.reason
