from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from narriva.embedded import groups
from narriva.storage.folder import Folder
from tests.panels.people import EVERYBODY, QUESTIONS, QUICK, compile_people, edit_export, files_with, survey_of
from tests.tables import small_table


def test_an_open_person_cannot_bring_a_forgotten_one_back():
    person = narriva.open_person(compile_people(EVERYBODY, "plain ids").path, "user02x")
    narriva.forget("panel", "user02x")
    with pytest.raises(NarrivaError, match="was forgotten"):
        person.record(QUESTIONS[0], "Deny")
    with pytest.raises(NarrivaError, match="was forgotten"):
        person.add_rule('Never "Allow".')
    assert not files_with("user02x", "panel")


@pytest.mark.slow
@pytest.mark.parametrize("is_sampled", [True, False])
def test_anybody_can_be_forgotten_in_a_sweep_and_stays_out_when_it_is_run_again(is_sampled):
    table = small_table(6)

    def people_in_the_population_model():
        narriva.sweep(table, 1, limit=2, jobs=1, candidates=1, iterations=1)
        (path,) = Path("sweep").glob("population-*.npz")
        return Folder(path.parent).load_population(path.stem).respondents

    assert people_in_the_population_model() == 6
    name = next(name for name in table.respondent if Folder(Path("sweep")).mentions(name) == is_sampled)
    narriva.forget("sweep", name)
    assert not list(Path("sweep").glob("population-*"))
    assert people_in_the_population_model() == 5
    assert not files_with(name, "sweep")


def test_an_option_that_one_person_typed_is_nowhere_after_they_are_forgotten():
    table = survey_of(range(30), "plain ids")
    table.loc[2, QUESTIONS] = "Only if Quorra says so"
    narriva.forget(narriva.compile(table, **QUICK), "user02x")
    assert not files_with("quorra", "panel")


def table_with_questions_of_one_person():
    """Everybody is asked about four recipients. P0 is also asked about one that they named."""
    rng, rows = np.random.default_rng(0), []
    for person in range(24):
        recipients = ["a bank", "an insurer", "a friend", "a cousin"]
        leanings = np.repeat(rng.choice([0.05, 0.95], 2), 2).tolist()
        if person == 0:
            recipients.append("Quorra")
            leanings.append(leanings[-1])
        for recipient, leaning in zip(recipients, leanings, strict=True):
            for data in ("location", "photos", "calendar"):
                answer = "Allow" if rng.random() < leaning else "Deny"
                rows.append((f"P{person}", f"May {recipient} see your {data}?", "Allow|Deny", answer, recipient, data))
    return pd.DataFrame(rows, columns=["respondent", "question", "options", "answer", "recipient", "data"])


@pytest.mark.slow
def test_wording_that_was_one_persons_alone_leaves_the_questions_the_scopes_and_other_peoples_personas(monkeypatch):
    # Whether a value that one person met joins a group is up to chance. Here it does.
    monkeypatch.setattr(groups, "alike", lambda points: [([2, 3, 4], [2, 3, 4])] if len(points) == 5 else [])
    table = table_with_questions_of_one_person()
    panel = narriva.compile(table, holdout="none")
    assert any("Quorra" in str(persona) for name, persona in panel.personas().items() if name != "P0")
    others = table.respondent.unique()[1:]
    for name in others[::2]:
        narriva.open_person(panel, name).record("May a bank see your location?", "Deny")
    narriva.export(panel, "personas.jsonl")
    for name in others[::3]:
        edit_export("personas.jsonl", name, lambda text: text.replace("6 of 6", "5 of 6"))
    assert narriva.load(panel, "personas.jsonl").changed
    narriva.forget(panel, "P0")
    assert "Quorra" not in repr([panel.questions, narriva.scopes(panel), panel.personas()])
    assert not files_with("quorra", "panel")
    asks = table[table.respondent != "P0"]
    predicted = narriva.predict(panel, asks.drop(columns="answer"))
    assert np.mean(predicted.answer.to_numpy() == asks.answer.to_numpy()) > 0.85
