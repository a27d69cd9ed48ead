"""A tiny survey in which everybody can be told by their answers, whatever name a panel gives them."""

import json
import zipfile
from pathlib import Path

import pandas as pd

import narriva
from narriva.personas.persona import RULES_HEADING

QUESTIONS = [f"May an app use your {data}?" for data in ("location", "camera", "contacts", "calendar", "photos")]
IDS = {"no ids": None, "plain ids": "user{:02}x", "e-mail ids": "user{:02}x@example.org"}
QUICK = {"holdout": "none", "candidates": 1, "iterations": 1}
EVERYBODY = range(1, 9)


def answers_of(person):
    """The binary digits of a number that differs for each of 32 people."""
    return ["Allow" if digit == "1" else "Deny" for digit in f"{person * 11 % 32:05b}"]


def survey_of(people, ids):
    table = pd.DataFrame(map(answers_of, people), columns=QUESTIONS)
    if IDS[ids]:
        table.insert(0, "id", [IDS[ids].format(person) for person in people])
    return table


def compile_people(people, ids, out="panel", **options):
    return narriva.compile(survey_of(people, ids), out, **QUICK | options)


def names_in(panel, among=range(32)):
    """The name of each person whose answers the panel holds.

    A question with the same answer from everybody is not in a panel. Where that can happen, give the rows as `among`.
    """
    survey = narriva.open_panel(panel).split.survey
    columns = [QUESTIONS.index(question.text) for question in survey.questions]
    people = {tuple(answers_of(person)[column] for column in columns): person for person in among}
    histories = {name: tuple(answer.label for answer in survey.history(name)) for name in survey.respondents}
    return {people[history]: name for name, history in histories.items() if history}


def files_with(text, folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return [path.name for path in files if text.lower().encode() in _content(path).lower()]


def _content(path):
    if path.suffix != ".npz":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        # NumPy pads each letter of a string to four bytes.
        return b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")


def edit_export(path, respondent, change):
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    for row in rows:
        if row["respondent"] == respondent:
            row["persona"] = change(row["persona"])
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def with_rule(rule):
    return lambda text: f"{text}\n- {rule}" if RULES_HEADING in text else f"{text}\n\n{RULES_HEADING}\n- {rule}"


def rules_of(name, panel="panel"):
    return [rule.line for rule in narriva.open_panel(panel).records.get(name).rules]
