"""Made-up exports in each tool's layout."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

import narriva

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
PLANTED = {
    "IPAddress": "203.0.113.{}",
    "RecipientEmail": "person{}@planted.example",
    "RecipientLastName": "Plantedname{}",
    "LocationLatitude": "51.50{}731",
    "PROLIFIC_PID": "5f3a9c0e7b1d4e2a8c6f{:04}",
    "StartDate": "2031-03-07 10:{:02}:11",
    "Q9": "I live at {} Planted Street",
}


def saved(rows, name="export.csv"):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name


def questions(source, **options):
    return {question["id"]: question for question in narriva.inspect(source, **options)["questions"]}


def excluded(source, **options):
    return {entry["column"]: entry["reason"] for entry in narriva.inspect(source, **options)["excluded"]}


def qualtrics(columns, name="export.csv"):
    """From (tag, wording, import id, answers)."""
    headers = [[tag, text, json.dumps({"ImportId": source})] for tag, text, source, _ in columns]
    return saved(zip(*([*head, *column[3]] for head, column in zip(headers, columns, strict=True)), strict=True), name)


def privacy_export(people=40, ids=True):
    """Planted identifiers, a refusal, a preview, a grid with an attention check, a follow-up and sensitive answers."""
    rng = np.random.default_rng(0)
    each = range(people)
    uses = [("Yes", "No")[n % 2] for n in each]
    stem = "How far do you agree?"
    columns = [
        (tag, tag, "QID9_TEXT" if tag == "Q9" else tag, [form.format(n) for n in each]) for tag, form in PLANTED.items()
    ]
    if ids:
        columns.append(("ResponseId", "Response ID", "_recordId", [f"R_{n:05}x" for n in each]))
    columns += [
        ("Status", "Response Type", "status", ["Survey Preview", *["IP Address"] * (people - 1)]),
        ("Q1", "Do you agree to take part?", "QID1", ["I agree", "I do not agree", *["I agree"] * (people - 2)]),
        *((f"Q2_{n}", f"{stem} - Firm {n} is honest", f"QID2_{n}", rng.choice(AGREEMENT, people)) for n in range(1, 9)),
        ("Q2_9", f"{stem} - Attention check: choose Agree", "QID2_9", [*["Agree"] * (people - 3), *["Neutral"] * 3]),
        ("Q3", "Do you use a VPN?", "QID3", uses),
        (
            "Q4",
            "How often is it on?",
            "QID4",
            [rng.choice(["Always", "Rarely"]) if use == "Yes" else "" for use in uses],
        ),
        ("Q5", "Have you ever been diagnosed with asthma?", "QID5", rng.choice(["Yes", "No"], people)),
        ("Q6", "What is your gender?", "QID6", rng.choice(["Woman", "Man"], people)),
    ]
    return qualtrics(columns)


def item(number, text, kind="MC", options=(), **more):
    listed = {str(place): {"Display": label} for place, label in enumerate(options, 1)}
    base = {"QuestionID": f"QID{number}", "DataExportTag": f"Q{number}", "QuestionText": text, "QuestionType": kind}
    return base | {"Selector": "SAVR", "Choices": listed} | more


def field(**values):
    return {"Type": "EmbeddedData", "EmbeddedData": [{"Field": name, "Value": value} for name, value in values.items()]}


def qsf(blocks, flow, name="survey.qsf", options=None):
    """`blocks` has each block's items by its id. In the flow, such an id stands for its block."""

    def node(step):
        return (
            {"Type": "Block", "ID": step}
            if isinstance(step, str)
            else step | {"Flow": list(map(node, step.get("Flow", [])))}
        )

    listed = [
        {"ID": block_id, "Description": block_id, "BlockElements": items, "Options": (options or {}).get(block_id)}
        for block_id, items in blocks.items()
    ]
    elements = [
        {"Element": "SQ", "PrimaryAttribute": q["QuestionID"], "Payload": q} for b in blocks.values() for q in b
    ]
    elements += [{"Element": "BL", "Payload": listed}, {"Element": "FL", "Payload": {"Flow": list(map(node, flow))}}]
    Path(name).write_text(json.dumps({"SurveyElements": elements}))
    return name


def pew(people=200, name="ATP W49.sav"):
    rng = np.random.default_rng(0)
    form, concern = rng.integers(1, 3, people), {1: "Very concerned", 2: "Somewhat concerned", 3: "Not too concerned"}
    long_stem = "How much do you feel that you can control who has access to each of these kinds of data? " * 3
    variables = {
        "QKEY": ("Unique ID", np.arange(people) + 100260.0, None),
        "INTERVIEW_START_W49": ("Interview start time", rng.random(people) * 1e9, None),
        "DEVICE_TYPE_W49": ("Wave 49 New Device Type", rng.integers(1, 3, people), {1: "Mobile phone", 2: "Tablet"}),
        "FORM_W49": ("FORM_W49. Form Assignment", form, {1: "Form 1", 2: "Form 2"}),
        "CONCERNCO_W49": (
            "CONCERNCO_W49. How concerned are you about how companies use data?",
            np.where(form == 1, rng.choice([1, 2, 3, 99], people), np.nan),
            concern | {4: "Not at all concerned", 99: "Refused"},
        ),
        "SHARE1_W49": (
            "SHARE1. Is that acceptable?",
            rng.choice([1, 2, 3, 99], people),
            {1: "Acceptable", 2: "Unacceptable", 3: "Not sure", 99: "Refused"},
        ),
        "CTRLa_W49": (f"CTRLa_W49. {long_stem}"[:256], rng.integers(1, 4, people), concern),
        "CTRLb_W49": (f"CTRLb_W49. {long_stem}"[:256], rng.integers(1, 4, people), concern),
        "KNOWCOUNT_W49": ("Number of correct answers", rng.integers(0, 11, people), None),
        "XTABLET_W49": ("Flag to identify tablet households", rng.integers(0, 2, people), {0: "No", 1: "Yes"}),
        "F_AGECAT": ("Age category", rng.choice([1, 2, 99], people), {1: "18-29", 2: "30-49", 99: "Refused"}),
        "F_PARTYSUM_FINAL": ("Party summary", rng.integers(1, 3, people), {1: "Rep/Lean Rep", 2: "Dem/Lean Dem"}),
        "WEIGHT_W49": ("Wave 49 weight", rng.gamma(2, 0.5, people), None),
    }  # fmt: skip
    pyreadstat.write_sav(
        pd.DataFrame({variable: values * 1.0 for variable, (_, values, _) in variables.items()}),
        name,
        column_labels=[label for label, _, _ in variables.values()],
        variable_value_labels={variable: labels for variable, (_, _, labels) in variables.items() if labels},
    )
    return name
