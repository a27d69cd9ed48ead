"""The embedded engine beside two standard learners, on one split of a long table.

    python -m benchmarks.accuracy TABLE --hide answers|questions|requests|marked [--seed N] [--splitter FILE]

`marked` hides the rows whose `split` is `test`; `requests` hides whole values of the `request` column. To match another
scorer's splits exactly, give its file as --splitter: its `split(rows, hide, seed)` returns the rows shown and hidden.
"""

import argparse
import json
import runpy
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narriva
from benchmarks.learners import gradient_boosting, logistic_regression
from narriva.arrays import Floats
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.metrics import baselines, individual
from narriva.metrics.cases import Cases
from narriva.settings import Settings
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

Rows = list[dict[Any, Any]]


def split(rows: Rows, hide: str, seed: int) -> tuple[Rows, Rows]:
    table = pd.DataFrame(rows)
    if hide == "marked":
        hidden = table["split"] == "test"
    elif hide == "answers":
        hidden = pd.Series(table.index.isin(table.groupby("respondent").sample(frac=0.2, random_state=seed).index))
    else:
        values = table[hide.removesuffix("s")]
        hidden = values.isin(values.drop_duplicates().sample(frac=0.2, random_state=seed))
    return table[~hidden].to_dict("records"), table[hidden].to_dict("records")


def surveys(shown: Rows, hidden: Rows) -> tuple[Survey, Survey]:
    """The shown and the hidden answers, over the same respondents and questions."""
    whole = narriva.read_survey(pd.DataFrame(shown + hidden).drop(columns="split", errors="ignore"))
    seen = narriva.read_survey(pd.DataFrame(shown).drop(columns="split", errors="ignore"))
    answers = np.full_like(whole.answers, -1)
    answers[: len(seen.respondents), : len(seen.questions)] = seen.answers
    generation = replace(whole, questions=seen.questions + whole.questions[len(seen.questions) :], answers=answers)
    return generation, replace(generation, answers=whole.answers).only((answers < 0) & generation.responded[:, None])


def each(hidden: Survey, predict: Callable[[str, list[Question]], list[Floats]]) -> Floats:
    asked = ((name, [answer.question for answer in hidden.history(name)]) for name in hidden.respondents)
    return np.concatenate([chances for name, questions in asked if questions for chances in predict(name, questions)])


def newcomers(generation: Survey, hidden: Survey) -> Floats:
    """Each quarter of the respondents is predicted with a population model that never saw them."""
    quarter = np.arange(len(generation.respondents)) % 4
    engines = [Engine(fit_calibrated(generation.only((quarter != n)[:, None]), Settings.length)) for n in range(4)]

    def predict(name: str, questions: list[Question]) -> list[Floats]:
        engine: Engine = engines[quarter[generation.rows[name]]]
        engine.predictor.prepare(generation.questions)
        return engine.predict(engine.one_pass(generation.history(name), Settings.length), questions)

    return each(hidden, predict)


def compare(generation: Survey, hidden: Survey, *, with_newcomers: bool) -> dict[str, Any]:
    cases, start = Cases.of(hidden), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        panel = narriva.compile(generation, holdout="none")
        seconds, engine, personas = time.perf_counter() - start, panel.engine, panel.learned()
        singles = narriva.summary(panel)["single_answer_share"]
    assert engine is not None
    engine.predictor.prepare(generation.questions)

    def one_pass(name: str) -> str:
        return engine.one_pass(generation.history(name), Settings.length)

    arms = {
        "persona": each(hidden, lambda name, asked: engine.predict(personas[name], asked)),
        "one_pass": each(hidden, lambda name, asked: engine.predict(one_pass(name), asked)),
        "all_answers": each(hidden, lambda name, asked: engine.predict_from_answers(generation.history(name), asked)),
        "logistic_regression": logistic_regression(generation, cases),
        "gradient_boosting": gradient_boosting(generation, cases),
        "crowd": baselines.crowd(generation, cases),
        **({"newcomers": newcomers(generation, hidden)} if with_newcomers else {}),
    }
    hits = pd.DataFrame({arm: individual.hits(cases, chances) for arm, chances in arms.items()})
    by_person = hits.groupby(cases.rows).mean()
    gain = by_person["persona"] - by_person["one_pass"]
    figures = {"loop_gain": gain.mean(), "loop_gain_error": gain.sem(), "single_answer_share": singles}
    return {**{arm: by_person[arm].mean() for arm in arms}, **figures, "compile_seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--hide", choices=["answers", "questions", "requests", "marked"], default="answers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--splitter")
    parser.add_argument("--newcomers", action="store_true", help="also score people whom the population never saw")
    given = parser.parse_args()
    rows = pd.read_csv(given.table, dtype=str, keep_default_na=False).to_dict("records")
    splitter = runpy.run_path(given.splitter)["split"] if given.splitter else split
    found = compare(*surveys(*splitter(rows, given.hide, given.seed)), with_newcomers=given.newcomers)
    print(json.dumps({name: round(value, 4) for name, value in found.items()}))


if __name__ == "__main__":
    main()
