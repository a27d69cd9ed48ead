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


def read_rows(path: Path) -> Rows:
    """Return the rows of a long table, with every value as text."""
    return pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")


def survey_table(rows: Rows) -> pd.DataFrame:
    """Return the rows as a table without the column `split`, which Narriva would take for context."""
    return pd.DataFrame(rows).drop(columns="split", errors="ignore")


def split(rows: Rows, hide: str, seed: int) -> tuple[Rows, Rows]:
    """Return the shown rows and the hidden rows."""
    table = pd.DataFrame(rows)
    if hide == "marked":
        hidden = table["split"] == "test"
    elif hide == "answers":
        sampled = table.groupby("respondent").sample(frac=0.2, random_state=seed)
        hidden = pd.Series(table.index.isin(sampled.index))
    else:
        column = table[hide.removesuffix("s")]
        hidden = column.isin(column.drop_duplicates().sample(frac=0.2, random_state=seed))
    return table[~hidden].to_dict("records"), table[hidden].to_dict("records")


def aligned_surveys(shown_rows: Rows, hidden_rows: Rows) -> tuple[Survey, Survey]:
    """Return a survey of the shown answers and one of the hidden answers, with the same respondents and questions."""
    whole = narriva.read_survey(survey_table(shown_rows + hidden_rows))
    shown = narriva.read_survey(survey_table(shown_rows))
    # The shown rows come first, so their respondents and questions are the first ones of the whole survey.
    shown_answers = np.full_like(whole.answers, -1)
    shown_answers[: len(shown.respondents), : len(shown.questions)] = shown.answers
    questions = shown.questions + whole.questions[len(shown.questions) :]
    generation = replace(whole, questions=questions, answers=shown_answers)
    is_hidden = (shown_answers < 0) & generation.responded[:, None]
    return generation, replace(generation, answers=whole.answers).only(is_hidden)


def predict_hidden(hidden: Survey, predict: Callable[[str, list[Question]], list[Floats]]) -> Floats:
    """Call `predict(respondent, questions)` for everybody with hidden answers, and join the probabilities."""
    probabilities = []
    for respondent in hidden.respondents:
        questions = [answer.question for answer in hidden.history(respondent)]
        if questions:
            probabilities += predict(respondent, questions)
    return np.concatenate(probabilities)


def predict_as_newcomers(generation: Survey, hidden: Survey) -> Floats:
    """Predict each quarter of the respondents with a population model that never saw them."""
    quarters = np.arange(len(generation.respondents)) % 4
    engines = []
    for quarter in range(4):
        others = generation.only((quarters != quarter)[:, None])
        engines.append(Engine(fit_calibrated(others, Settings.length)))

    def predict(respondent: str, questions: list[Question]) -> list[Floats]:
        engine: Engine = engines[quarters[generation.rows[respondent]]]
        return engine.predict(engine.write(generation.history(respondent), Settings.length), questions)

    return predict_hidden(hidden, predict)


def compare(generation: Survey, hidden: Survey, *, with_newcomers: bool) -> dict[str, Any]:
    """Return each method's mean accuracy over respondents, the loop's gain over one pass, and the time to compile."""
    cases = Cases.of(hidden)
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        panel = narriva.compile(generation, holdout="none")
        compile_seconds = time.perf_counter() - start
        engine = panel.engine
        personas = panel.learned()
        single_answer_share = narriva.summary(panel)["single_answer_share"]
    assert engine is not None

    def from_persona(respondent: str, questions: list[Question]) -> list[Floats]:
        return engine.predict(personas[respondent].statements, questions)

    def from_one_pass(respondent: str, questions: list[Question]) -> list[Floats]:
        return engine.predict(engine.write(generation.history(respondent), Settings.length), questions)

    def from_all_answers(respondent: str, questions: list[Question]) -> list[Floats]:
        return engine.predict_from_answers(generation.history(respondent), questions)

    arms = {
        "persona": predict_hidden(hidden, from_persona),
        "one_pass": predict_hidden(hidden, from_one_pass),
        "all_answers": predict_hidden(hidden, from_all_answers),
        "logistic_regression": logistic_regression(generation, cases),
        "gradient_boosting": gradient_boosting(generation, cases),
        "crowd": baselines.crowd(generation, cases),
    }
    if with_newcomers:
        arms["newcomers"] = predict_as_newcomers(generation, hidden)
    hits = pd.DataFrame({arm: individual.hits(cases, probabilities) for arm, probabilities in arms.items()})
    accuracies = hits.groupby(cases.rows).mean()
    gain = accuracies["persona"] - accuracies["one_pass"]
    return {
        **{arm: accuracies[arm].mean() for arm in arms},
        "loop_gain": gain.mean(),
        "loop_gain_error": gain.sem(),
        "single_answer_share": single_answer_share,
        "compile_seconds": compile_seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--hide", choices=["answers", "questions", "requests", "marked"], default="answers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--splitter")
    parser.add_argument("--newcomers", action="store_true", help="also score people whom the population never saw")
    arguments = parser.parse_args()
    splitter = runpy.run_path(arguments.splitter)["split"] if arguments.splitter else split
    shown_rows, hidden_rows = splitter(read_rows(arguments.table), arguments.hide, arguments.seed)
    generation, hidden = aligned_surveys(shown_rows, hidden_rows)
    figures = compare(generation, hidden, with_newcomers=arguments.newcomers)
    print(json.dumps({name: round(value, 4) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
