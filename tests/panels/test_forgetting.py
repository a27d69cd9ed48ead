from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from narriva.embedded.fitting import fit_population
from narriva.embedded.population import Trait
from narriva.panels import forgetting
from narriva.storage.folder import Folder
from tests.panels.people import EVERYBODY, QUESTIONS, QUICK, compile_people, files_with, survey_of
from tests.tables import asks_for, chances, small_table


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
        narriva.sweep(table, 1, limit=2, jobs=1, candidates=1, iterations=1, traits=1)
        (path,) = Path("sweep").glob("population-*.npz")
        return Folder(path.parent).load_population(path.stem).n_respondents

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
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_wording_that_was_one_persons_alone_leaves_the_names_and_other_peoples_personas(monkeypatch, is_interrupted):
    table = table_with_questions_of_one_person()
    panel = narriva.compile(table, holdout="none", candidates=1, iterations=1)
    first, *others = panel.engine.population.traits
    named_after_them = Trait('Quorra see ("Allow")', (first.name,))
    panel.save_population(replace(panel.engine.population, traits=(named_after_them, *others)))
    lines = [
        'Quorra see ("Allow"): far higher than most.',
        'When recipient is "a bank" or "Quorra": "Allow" (5 of 6).',
        'On questions like "May Quorra see…": "Allow" (7 of 12).',
        'When recipient is "Quorra": "Deny" (3 of 3).',
    ]
    panel.save_edits({"P1": replace(panel.persona("P1"), statements="\n".join(f"- {line}" for line in lines))})
    narriva.open_person(panel, "P1").record("May a bank see your location?", "Deny")
    asks = table[table.respondent != "P0"]
    if is_interrupted:
        rewrite = forgetting.rewrite_statements

        def rewrite_and_stop(records, how):
            rewrite(records, how)
            patch.setattr(type(panel), "save_population", lambda *_: pytest.fail("Stopped."))

        with monkeypatch.context() as patch, pytest.raises(pytest.fail.Exception):
            patch.setattr(forgetting, "rewrite_statements", rewrite_and_stop)
            narriva.forget("panel", "P0")
        assert narriva.predict("panel", asks.drop(columns="answer")).answer.notna().all()
    narriva.forget(panel, "P0")
    assert not files_with("quorra", "panel")
    assert len(panel.persona("P1").statements.splitlines()) == 3
    assert "Unnamed trait 1: far higher than most." in panel.persona("P1").statements
    predicted = narriva.predict(panel, asks.drop(columns="answer"))
    assert np.mean(predicted.answer.to_numpy() == asks.answer.to_numpy()) > 0.85


def table_with_three_equal_traits():
    """No trait is stronger than another, so a plain refit has no reason to keep their order."""
    rng = np.random.default_rng(0)
    answers = rng.normal(size=(120, 3)).repeat(6, axis=1) + 0.5 * rng.normal(size=(120, 18)) > 0
    topics = [f"Do you {verb} {thing}?" for verb in ("trust", "fear", "block") for thing in "ABCDEF"]
    rows = [
        (f"P{row}", topics[column], "Yes|No", "Yes" if yes else "No") for (row, column), yes in np.ndenumerate(answers)
    ]
    return pd.DataFrame(rows, columns=["respondent", "question", "options", "answer"])


@pytest.mark.slow
def test_traits_keep_their_names_and_meaning_so_that_others_predictions_barely_move():
    table = table_with_three_equal_traits()
    panel = narriva.compile(table, holdout="none", candidates=1, iterations=1)
    old = panel.engine.population
    # In reverse order and renamed, they read the same personas, and no plain refit would give them.
    traits = tuple(Trait(f"Outlook {number}", (trait.name,)) for number, trait in enumerate(old.traits))[::-1]
    by_trait = {name: getattr(old, name)[::-1] for name in ("level_cuts", "level_values")}
    by_trait |= {name: getattr(old, name)[:, :, ::-1] for name in ("loadings", "slopes")}
    panel.save_population(replace(old, traits=traits, **by_trait))
    asks = table[table.respondent != "P0"].drop(columns="answer")
    before = chances(narriva.predict(panel, asks))
    narriva.forget(panel, "P0")
    assert (panel.engine.population.traits, panel.engine.population.n_respondents) == (traits, 119)
    assert len(traits) >= 3
    assert np.abs(chances(narriva.predict(panel, asks)) - before).mean() < 0.03


@pytest.mark.slow
def test_personas_still_load_when_too_few_people_are_left_for_traits():
    table = table_with_three_equal_traits().head(5 * 18)
    panel = narriva.compile(table, holdout="none", candidates=1, iterations=1)
    panel.save_population(fit_population(panel.split.generation, n_traits=2))
    traits = panel.engine.population.traits
    panel.save_edits({"P1": replace(panel.persona("P1"), statements=f"- {traits[1].name}: lower than most.")})
    narriva.forget(panel, "P0")
    assert panel.engine.population.traits == traits != ()
    assert narriva.predict(panel, asks_for(table, "P1")).answer.notna().all()
