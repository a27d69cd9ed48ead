"""Mixes a strong model's recorded probabilities with the embedded engine's, and scores all three.

    python -m benchmarks.blend FOLDER

FOLDER holds data/agent_permissions/decisions.csv, and reference/ with predictions.csv and hidden_questions.txt.
The mix is learned on a quarter of the recorded answers and scored on the rest, four times over.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from narriva import read_survey
from narriva.blend import Blend, CalibrationCase
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.settings import Settings
from narriva.text import tidy

FOLDS = 4


def load_cases(folder: Path, kind: str) -> list[CalibrationCase]:
    """Return a case for each recorded prediction, with the embedded engine's prediction beside it.

    For the kind `new`, the hidden questions are hidden from everyone; for `known`, only from those who were predicted.
    """
    is_new = kind == "new"
    survey = read_survey(folder / "data/agent_permissions/decisions.csv")
    recorded = pd.read_csv(folder / "reference/predictions.csv")
    hidden_texts = (folder / "reference/hidden_questions.txt").read_text(encoding="utf-8").splitlines()
    hidden_questions = np.isin([question.text for question in survey.questions], [tidy(text) for text in hidden_texts])
    hidden_from = survey.respondents if is_new else recorded["respondent"]
    hidden_respondents = np.isin(survey.respondents, hidden_from)
    generation = survey.only(~np.outer(hidden_respondents, hidden_questions))
    engine = Engine(fit_calibrated(generation, Settings.length))

    cases = []
    for respondent, rows in recorded.groupby("respondent"):
        persona = engine.write(generation.history(str(respondent)), Settings.length)
        answers_by_text = {answer.question.text: answer for answer in survey.history(str(respondent))}
        answers = [answers_by_text[tidy(text)] for text in rows["question"]]
        model_predictions = [np.array(text.split("|"), dtype=float) for text in rows["probabilities"]]
        embedded_predictions = engine.predict(persona, [answer.question for answer in answers])
        for answer, model, embedded in zip(answers, model_predictions, embedded_predictions, strict=True):
            cases.append(CalibrationCase(model, embedded, answer.choice, is_new))
    return cases


def compare(folder: Path, kind: str) -> dict[str, dict[str, float]]:
    """Return the accuracy and log loss of the model, of the embedded engine and of their mix."""
    cases = load_cases(folder, kind)
    folds = np.random.default_rng(0).permutation(len(cases)) % FOLDS
    rows = []
    for fold in range(FOLDS):
        training_cases = [cases[index] for index in np.flatnonzero(folds == fold)]
        test_cases = [cases[index] for index in np.flatnonzero(folds != fold)]
        blend = Blend.fit(training_cases)
        for case in test_cases:
            mix = blend.apply(case.model, case.embedded, new=case.new)
            for arm, probabilities in {"model": case.model, "embedded": case.embedded, "mix": mix}.items():
                is_right = probabilities.argmax() == case.choice
                log_loss = -np.log(max(probabilities[case.choice], 1e-4))
                rows.append({"arm": arm, "accuracy": is_right, "log_loss": log_loss})
    means = pd.DataFrame(rows).groupby("arm").mean()
    return {
        str(arm): {"accuracy": float(scores["accuracy"]), "log_loss": float(scores["log_loss"])}
        for arm, scores in means.iterrows()
    }


if __name__ == "__main__":
    for kind in ("new", "known"):
        table = pd.DataFrame(compare(Path(sys.argv[1]), kind))
        print(f"{kind} questions\n{table.round(3)}")
