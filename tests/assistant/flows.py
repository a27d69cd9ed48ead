"""Requests about the made-up survey of `tests/tables.py`."""

from tests.tables import small_table

WHO = "synthetic-001"
SHOP, APP, DOCTOR = "an online shop", "a weather app", "your doctor"
RECIPIENTS = (SHOP, APP, DOCTOR, "your employer", "a bank")
SERVICE, ADVERTS = "provide its service", "show adverts"
YES, YES_ONCE, NO_ONCE, NO = FOUR_OPTIONS = (
    "Yes, always share",
    "Yes, but ask me next time",
    "No, but ask me next time",
    "No, never share",
)
QUESTIONS = list(small_table(40)["question"].unique())
LOOSE = 0.7
"""An accuracy at which so small a survey supports inference, so that only the gate's own checks stop a grant."""


def flow(data="Calendar", recipient=SHOP, purpose=SERVICE, **further):
    context = {"data": data, "recipient": recipient, "purpose": purpose, **further}
    return {name: value for name, value in context.items() if value}


def survey_question(data="Calendar", recipient=SHOP, purpose=SERVICE):
    return f"May {recipient} use your {data.lower()} to {purpose}?"


def decide(person, context=None, wording="", options=None):
    return person.decide(wording, options, context, accuracy=LOOSE)


def outcome(person, context=None, wording="", options=None):
    return decide(person, context, wording, options).outcome or "ask"
